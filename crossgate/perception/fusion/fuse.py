from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice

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
from crossgate.perception.conventions import Conventions
from crossgate.perception.fusion.consistency import with_residual
from crossgate.perception.fusion.enclosure import enclosed, free_space
from crossgate.perception.fusion.lift import Detection
from crossgate.perception.fusion.motion import MAX_WITNESSES, without
from crossgate.perception.fusion.naming import Namer
from crossgate.perception.fusion.objects import ObjectFinder
from crossgate.perception.fusion.options import OPTIONS
from crossgate.perception.fusion.scale import settle_scale
from crossgate.perception.fusion.sightings import find_sightings
from crossgate.perception.fusion.world import Views, World, find_world, sample_cloud
from crossgate.perception.interfaces import FrameGeometry, GeometrySummary, Mask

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
    contradiction: str | None = None
    free: Points = field(default_factory=lambda: np.empty((0, 3)))

    def only(self, labels: Collection[str]) -> "Fused":
        """The objects with these labels, which can then be found by no other name."""
        kept = {i.id: _by_label_alone(i) for i in self.instances if i.label in labels}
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
            contradiction=self.contradiction,
        )
        parts = self.instances, self.observations, trajectory, self.cloud
        context = Context(scene, contract, provenance, *parts, sightings=self.sightings)
        return settle_scale(enclosed(context, self.free))


def fuse(
    views: Views,
    summary: GeometrySummary,
    key_frames: Collection[int],
    masks_of: Callable[[int], Sequence[Mask]],
    *,
    trusted_masks: bool = False,
    up: Points | None = None,
    names: Sequence[str] = (),
    conventions: Conventions | None = None,
) -> Fused:
    """Memory follows the size of the scene, not the number of frames.

    So `views` is read several times over, and the detections' points wait on disk.
    With `names` the masks are regions, and each object gets the one that fits it best.
    `conventions` are those of a capture whose own depth and poses these are.
    """

    def keys(step: int = 1) -> Iterator[FrameGeometry]:
        return islice((view for view in views() if view.index in key_frames), 0, None, step)

    dense_kind = Kind.SUPPLIED_MASKS if trusted_masks else Kind.DENSE_DEPTH
    kind = dense_kind if summary.dense else Kind.SPARSE_POINTS
    if summary.dense:
        summary = with_residual(summary, keys(), len(key_frames), conventions)
    contradiction = summary.contradiction
    world = find_world(views, summary, up)
    filled = [np.mean(view.depth > 0) for view in keys() if view.depth is not None]
    is_whole = (
        world and not summary.distorted and len(filled) >= OPTIONS.placed_share * len(key_frames)
    )
    sightings = () if is_whole else find_sightings(key_frames, masks_of, names)
    if world is None:
        return Fused(kind, summary, sightings=sightings)

    is_stereo = filled and np.mean(filled) > OPTIONS.stereo_share
    finder = ObjectFinder(
        lambda step: map(world.place, keys(step)),
        {view.index: world.place(replace(view, depth=None)) for view in views()},
        OPTIONS.dense if summary.dense else OPTIONS.stereo if is_stereo else OPTIONS.sparse,
        Namer(names, world.scale.error, world.floor_found) if names else None,
        trusted=trusted_masks,
        # Sparse points say nothing of the space between them, and in views that disagree
        # everything seems to move.
        witness_step=(
            1 + len(key_frames) // MAX_WITNESSES if summary.dense and not contradiction else None
        ),
    )
    instances, observations, movers = finder.find(masks_of)
    # Only key frames have masks, so only they can be cleared of what moves.
    still = _cleared(finder.key_views(1), movers) if movers else map(world.place, views())
    return Fused(
        kind=kind,
        summary=summary,
        up=world.up,
        scale=world.scale,
        floor_found=world.floor_found,
        instances=tuple(instances),
        observations=tuple(observations),
        views=finder.cameras,
        cloud=sample_cloud(still, OPTIONS.cloud_voxel),
        world=world,
        sightings=sightings,
        contradiction=contradiction,
        # Stereo's strays would let a ray through every wall.
        free=free_space(finder.key_views(1) if summary.dense else ()),
    )


def _by_label_alone(instance: Instance) -> Instance:
    halves = tuple(replace(half, embedding=None) for half in instance.halves)
    return replace(instance, appearance=None, halves=halves)


def _cleared(
    views: Iterable[FrameGeometry], movers: Sequence[Sequence[Detection]]
) -> Iterator[FrameGeometry]:
    by_frame = defaultdict(list)
    for detection in chain.from_iterable(movers):
        by_frame[detection.frame].append(detection)
    return (without(view, by_frame[view.index]) for view in views)
