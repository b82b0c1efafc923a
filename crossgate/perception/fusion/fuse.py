from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from crossgate.context import Basis, Instance, Knowledge, Observation
from crossgate.operators import Points
from crossgate.perception.fusion.instance import make_instance, make_observation
from crossgate.perception.fusion.lift import DENSE, SPARSE, lift
from crossgate.perception.fusion.merge import merge_sightings
from crossgate.perception.fusion.pieces import join_pieces
from crossgate.perception.fusion.world import find_world, sample_cloud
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
    """By frame, in the upright world."""
    cloud: Points = field(default_factory=lambda: np.empty((0, 3)))


def fuse(
    geometry: Iterable[FrameGeometry],
    summary: GeometrySummary,
    key_frames: Collection[int],
    masks_of: Callable[[int], Sequence[Mask]],
    *,
    trusted_masks: bool = False,
) -> Fused:
    views = list(geometry)
    world = find_world(views, summary)
    if world is None:
        return Fused()
    views = [world.place(view) for view in views]
    key_views = [view for view in views if view.index in key_frames and view.depth is not None]
    tolerances = DENSE if summary.dense else SPARSE
    sightings = [s for view in key_views for s in lift(view, masks_of(view.index), tolerances)]
    groups = merge_sightings(sightings, tolerances.touch, trust_tracks=trusted_masks)
    if not trusted_masks:
        groups = join_pieces(groups, tolerances)
    groups.sort(key=lambda group: (-len(group), group[0].frame))
    return Fused(
        up=world.up,
        scale=world.scale,
        floor_found=world.floor_found,
        instances=tuple(
            make_instance(number, group, key_views, tolerances, trusted=trusted_masks)
            for number, group in enumerate(groups)
        ),
        observations=tuple(
            make_observation(number, sighting)
            for number, group in enumerate(groups)
            for sighting in group
        ),
        views={view.index: view for view in views},
        cloud=sample_cloud(views, _CLOUD_VOXEL),
    )
