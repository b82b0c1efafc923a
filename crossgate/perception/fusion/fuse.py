import tempfile
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from crossgate.context import Basis, Instance, Knowledge, Observation
from crossgate.operators import Points
from crossgate.perception.fusion.belief import with_beliefs
from crossgate.perception.fusion.instance import make_instance, make_observation
from crossgate.perception.fusion.lift import DENSE, SPARSE, lift
from crossgate.perception.fusion.merge import merge_sightings
from crossgate.perception.fusion.pieces import join_pieces
from crossgate.perception.fusion.world import Views, find_world, sample_cloud
from crossgate.perception.interfaces import FrameGeometry, GeometrySummary, Mask

_CLOUD_VOXEL = 0.05
_UNKNOWN = Knowledge(Basis.UNKNOWN, None, "not measured; no geometry was recovered")


@dataclass(frozen=True, eq=False)
class Fused:
    up: Knowledge = _UNKNOWN
    scale: Knowledge = _UNKNOWN
    floor_found: bool = False
    instances: tuple[Instance, ...] = ()
    observations: tuple[Observation, ...] = ()
    views: dict[int, FrameGeometry] = field(default_factory=dict)
    """By frame, in the upright world, without depth."""
    cloud: Points = field(default_factory=lambda: np.empty((0, 3)))


def fuse(
    views: Views,
    summary: GeometrySummary,
    key_frames: Collection[int],
    masks_of: Callable[[int], Sequence[Mask]],
    *,
    trusted_masks: bool = False,
) -> Fused:
    """Memory follows the size of the scene, not the number of frames.

    So `views` is read several times over, and the sightings' points wait on disk.
    """
    world = find_world(views, summary)
    if world is None:
        return Fused()

    def key_views() -> Iterator[FrameGeometry]:
        return (world.place(view) for view in views() if view.index in key_frames)

    tolerances = DENSE if summary.dense else SPARSE
    with tempfile.TemporaryFile() as shelf:
        sightings = [
            sighting
            for view in key_views()
            for sighting in lift(view, masks_of(view.index), tolerances, shelf)
        ]
        groups = merge_sightings(sightings, tolerances.touch, trust_tracks=trusted_masks)
        if not trusted_masks:
            groups = join_pieces(groups, tolerances)
        groups.sort(key=lambda group: (-len(group), group[0].frame))
        numbered = list(enumerate(groups))
        instances = [make_instance(*item, tolerances, trusted=trusted_masks) for item in numbered]
        observations = [make_observation(n, seen) for n, group in numbered for seen in group]
    if not trusted_masks:
        instances = with_beliefs(instances, groups, key_views(), tolerances)
    return Fused(
        up=world.up,
        scale=world.scale,
        floor_found=world.floor_found,
        instances=tuple(instances),
        observations=tuple(observations),
        views={view.index: world.place(replace(view, depth=None)) for view in views()},
        cloud=sample_cloud(map(world.place, views()), _CLOUD_VOXEL),
    )
