"""The levels of floors and ceilings."""

from collections.abc import Sequence
from statistics import median

import numpy as np

from crossgate.context import LIKELY, Context, Instance, Storey
from crossgate.operators import Points
from crossgate.structure.options import OPTIONS
from crossgate.vocabulary.names import is_furniture, plain_label
from crossgate.vocabulary.priors import has_usual_height

# In metres: how far below its floor the middle of an object may seem to be.
_SUNK = 0.15
_SLAB_CELL = 0.2
# That the lowest thing stands on the floor: if some furniture is among them, and if none is.
_BY_FURNITURE, _BY_ANYTHING = 0.9, 0.2


def storey_at(storeys: Sequence[Storey], level: float) -> int:
    return sum(one.floor - _SUNK < level for one in storeys[1:])


def likely(context: Context, *kinds: str) -> list[Instance]:
    found = (one for one in context.instances if one.score >= LIKELY)
    return [one for one in found if not kinds or plain_label(one.label) in kinds]


def find_storeys(context: Context) -> tuple[Storey, ...]:
    if context.contract.floor_found and (len(context.cloud) or not likely(context, "floor")):
        floors = [0.0, *_other_floors(context)]
        bare = [Storey(level, None, True, 1.0) for level in sorted(floors)]
    else:
        bare = _by_boxes(context)
    tops = [*(one.floor for one in bare[1:]), np.inf]
    return tuple(
        Storey(one.floor, _ceiling(context, one.floor, top), one.seen, one.chance)
        for one, top in zip(bare, tops, strict=True)
    )


def _span(instance: Instance) -> tuple[float, float]:
    """Its underside and its top, by the ellipsoid within its box."""
    box = instance.box
    half = float(np.linalg.norm(box.size * box.R_world_box[2])) / 2
    return float(box.center[2]) - half, float(box.center[2]) + half


def _by_boxes(context: Context) -> list[Storey]:
    things = likely(context)
    standing = [_span(i)[0] for i in things if is_furniture(i.label) or has_usual_height(i.label)]
    slabs = sorted(map(_span, likely(context, "floor")))
    if not slabs:
        has_ground = standing or likely(context, "wall")
        lowest = min((_span(one)[0] for one in things), default=0.0)
        return [Storey(lowest, None, False, _BY_FURNITURE if has_ground else _BY_ANYTHING)]
    steps = np.flatnonzero(np.diff([low for low, _ in slabs]) > OPTIONS.least_storey) + 1
    storeys = []
    for own in np.split(np.array(slabs), steps):
        low, high = np.median(own, axis=0).tolist()
        # A scan's box is as thick as its floor is uneven, and the furniture shows the true level.
        feet = [level for level in standing if low - _SUNK < level < high + _SUNK]
        storeys.append(Storey(min(max(median(feet or [high]), low), high), None, True, 1.0))
    return storeys


def _slabs(points: Points) -> dict[float, float]:
    """The area of each level that is wide enough, by its height."""
    import shapely

    cells = np.unique(np.floor(points / (_SLAB_CELL, _SLAB_CELL, OPTIONS.slab)), axis=0)
    areas = {}
    for level in np.unique(cells[:, 2]):
        own = cells[cells[:, 2] == level, :2]
        if len(own) * _SLAB_CELL**2 >= OPTIONS.least_slab_area:
            # Walls pass through every level, but are nowhere more than two cells wide.
            covered = shapely.coverage_union_all(shapely.box(*own.T, *own.T + 1))
            wide = covered.buffer(-1.1, join_style="mitre").buffer(1.1, join_style="mitre")
            is_near = np.abs(points[:, 2] / OPTIONS.slab - 0.5 - level) < 1
            areas[float(np.median(points[is_near, 2]))] = wide.area * _SLAB_CELL**2
    return {level: area for level, area in areas.items() if area >= OPTIONS.least_slab_area}


def _other_floors(context: Context) -> list[float]:
    """Wide levels that the camera was carried over."""
    poses = (view.T_world_camera for view in context.trajectory)
    cameras = np.array([pose[2, 3] for pose in poses if pose is not None])
    (low, high), floors = OPTIONS.camera_heights, [0.0]
    if not len(cameras) or np.ptp(cameras) < OPTIONS.least_storey:
        return []
    slabs = _slabs(context.cloud)
    for level in sorted(slabs, key=slabs.__getitem__, reverse=True):
        is_apart = np.abs(np.subtract(floors, level)).min() > OPTIONS.least_storey
        walked = np.mean((cameras > level + low) & (cameras < level + high))
        if is_apart and walked >= OPTIONS.least_camera_share:
            floors.append(level)
    return floors[1:]


def _ceiling(context: Context, floor: float, next_floor: float) -> float | None:
    lowest = floor + OPTIONS.least_storey
    # A slab's underside is the ceiling. A scan's box is thick where its ceiling is uneven.
    spans = map(_span, likely(context, "ceiling"))
    levels = [low if high - low <= OPTIONS.joint else (low + high) / 2 for low, high in spans]
    if own := [level for level in levels if lowest < level <= next_floor]:
        return median(own)
    heights = context.cloud[:, 2]
    is_high = (heights > lowest) & (heights < next_floor - OPTIONS.slab)
    slabs = _slabs(context.cloud[is_high]) if context.contract.floor_found else {}
    return max(slabs, key=slabs.__getitem__, default=None)
