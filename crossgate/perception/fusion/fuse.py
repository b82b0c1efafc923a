import tempfile
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, compress, islice

import numpy as np

from crossgate.context import (
    Basis,
    Context,
    Contract,
    Estimate,
    Instance,
    Kind,
    Observation,
    Provenance,
    Sighting,
    Viewpoint,
)
from crossgate.operators import Points
from crossgate.perception.fusion.consensus import without_outvoted
from crossgate.perception.fusion.instance import make_instance, make_observation
from crossgate.perception.fusion.lift import DENSE, SPARSE, STEREO, Detection, lift
from crossgate.perception.fusion.merge import merge_detections, merge_regions, one_a_frame
from crossgate.perception.fusion.motion import MAX_WITNESSES, find_movers, make_mover, without
from crossgate.perception.fusion.naming import Namer
from crossgate.perception.fusion.parts import join_parts
from crossgate.perception.fusion.pieces import join_pieces
from crossgate.perception.fusion.scale import settle_scale
from crossgate.perception.fusion.scoring import with_existence_scores
from crossgate.perception.fusion.sightings import find_sightings
from crossgate.perception.fusion.world import Views, World, find_world, sample_cloud
from crossgate.perception.interfaces import FrameGeometry, GeometrySummary, Mask
from crossgate.vocabulary.matching import BACKGROUND

_CLOUD_VOXEL = 0.05
# Of the key frames, below which the rest must speak for themselves.
_WHOLE_SHARE = 0.9
# Of a frame's pixels. Matched features alone give depth to far fewer.
_STEREO_SHARE = 0.1
_UNKNOWN = Estimate(Basis.UNKNOWN, None, "not measured; no geometry was recovered")


@dataclass(frozen=True, eq=False)
class Fused:
    kind: Kind
    summary: GeometrySummary
    up: Estimate = _UNKNOWN
    scale: Estimate = _UNKNOWN
    floor_found: bool = False
    instances: tuple[Instance, ...] = ()
    observations: tuple[Observation, ...] = ()
    views: dict[int, FrameGeometry] = field(default_factory=dict)
    """By frame, in the upright world, without depth."""
    cloud: Points = field(default_factory=lambda: np.empty((0, 3)))
    world: World | None = None
    sightings: tuple[Sighting, ...] = ()

    def only(self, labels: Collection[str]) -> "Fused":
        """The objects with these labels, which can then be found by no other name."""
        kept = {i.id: replace(i, appearance=None) for i in self.instances if i.label in labels}
        observations = tuple(seen for seen in self.observations if seen.instance in kept)
        sightings = tuple(replace(s, embedding=None) for s in self.sightings if s.label in labels)
        instances = tuple(kept.values())
        return replace(self, instances=instances, observations=observations, sightings=sightings)

    def as_context(
        self,
        scene: str,
        provenance: Provenance,
        *,
        searched: tuple[str, ...],
        warnings: tuple[str, ...],
        trajectory: tuple[Viewpoint, ...],
    ) -> Context:
        contract = Contract(
            kind=self.kind,
            up=self.up,
            scale=self.scale,
            floor_found=self.floor_found,
            searched=searched,
            warnings=warnings + self.summary.warnings,
            joins=self.summary.joins,
            distorted=self.summary.distorted,
        )
        parts = self.instances, self.observations, trajectory, self.cloud
        return settle_scale(Context(scene, contract, provenance, *parts, sightings=self.sightings))


def fuse(
    views: Views,
    summary: GeometrySummary,
    key_frames: Collection[int],
    masks_of: Callable[[int], Sequence[Mask]],
    *,
    trusted_masks: bool = False,
    up: Points | None = None,
    names: Sequence[str] = (),
) -> Fused:
    """Memory follows the size of the scene, not the number of frames.

    So `views` is read several times over, and the detections' points wait on disk.
    With `names` the masks are regions, and each object gets the one that fits it best.
    """
    dense_kind = Kind.SUPPLIED_MASKS if trusted_masks else Kind.DENSE_DEPTH
    kind = dense_kind if summary.dense else Kind.SPARSE_POINTS
    world = find_world(views, summary, up)
    depths = (view.depth for view in views() if view.index in key_frames)
    filled = [np.mean(depth > 0) for depth in depths if depth is not None]
    is_whole = world and not summary.distorted and len(filled) >= _WHOLE_SHARE * len(key_frames)
    sightings = () if is_whole else find_sightings(key_frames, masks_of, names)
    if world is None:
        return Fused(kind, summary, sightings=sightings)

    def key_views(step: int = 1) -> Iterator[FrameGeometry]:
        keys = (view for view in views() if view.index in key_frames)
        return map(world.place, islice(keys, 0, None, step))

    is_stereo = filled and np.mean(filled) > _STEREO_SHARE
    tolerances = DENSE if summary.dense else STEREO if is_stereo else SPARSE
    placed = {view.index: world.place(replace(view, depth=None)) for view in views()}
    namer = Namer(names, world.scale.error, world.floor_found) if names else None
    with tempfile.TemporaryFile() as spool:
        detections = []
        for view in key_views():
            lifted = lift(view, masks_of(view.index), tolerances, spool)
            detections += namer.detections(lifted) if namer else [one for _, one in lifted]
        merge = merge_regions if namer else partial(merge_detections, trust_tracks=trusted_masks)
        groups = merge(detections, tolerances.touch)
        # Sparse points say nothing of the space between them.
        witnesses = key_views(1 + len(key_frames) // MAX_WITNESSES) if summary.dense else ()
        moves = find_movers(groups, witnesses, tolerances)
        movers = list(compress(groups, moves))
        groups = [group for group, moved in zip(groups, moves, strict=True) if not moved]
        if namer:
            groups = without_outvoted(groups, key_views(), tolerances, dense=summary.dense)
            groups = join_parts(groups, namer, tolerances)
        elif not trusted_masks:
            groups = join_pieces(groups, tolerances)
        groups.sort(key=lambda group: (-len(group), group[0].frame))
        numbered = list(enumerate(groups))
        instances = [make_instance(*item, tolerances, trusted=trusted_masks) for item in numbered]
        observations = [
            make_observation(number, seen)
            for number, group in numbered
            for seen in (one_a_frame(group) if namer else group)
        ]
        for item in enumerate(movers, start=len(groups)):
            instance, places = make_mover(*item, placed, tolerances, trusted=trusted_masks)
            instances.append(instance)
            observations += places
    if not trusted_masks:
        groups += movers
        support = list(map(one_a_frame, groups)) if namer else groups
        instances = with_existence_scores(instances, support, key_views(), tolerances)
        if namer:
            named = (namer.instance(one, groups[one.id]) for one in instances)
            instances = [one for one in named if one.label not in BACKGROUND]
        kept = {instance.id for instance in instances}
        observations = [seen for seen in observations if seen.instance in kept]
    # Only key frames have masks, so only they can be cleared of what moves.
    still = _cleared(key_views(), movers) if movers else map(world.place, views())
    return Fused(
        kind=kind,
        summary=summary,
        up=world.up,
        scale=world.scale,
        floor_found=world.floor_found,
        instances=tuple(instances),
        observations=tuple(observations),
        views=placed,
        cloud=sample_cloud(still, _CLOUD_VOXEL),
        world=world,
        sightings=sightings,
    )


def _cleared(
    views: Iterable[FrameGeometry], movers: Sequence[Sequence[Detection]]
) -> Iterator[FrameGeometry]:
    by_frame = defaultdict(list)
    for detection in chain.from_iterable(movers):
        by_frame[detection.frame].append(detection)
    return (without(view, by_frame[view.index]) for view in views)
