"""Floor area, from the outline that the scene's points have when seen from above."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from crossgate.context import LIKELY, Context
from crossgate.context.rescaling import rescaled
from crossgate.operators import (
    Cloud,
    Footprint,
    Points,
    aggregate_geometry,
    clean_geometry,
    floor_polygon,
    polygon_area,
)
from crossgate.skills.binding import once_a_context
from crossgate.skills.evidence import Obstacle, Refusal

# All in metres. Furniture stands on floor too, so everything up to the lintels is flattened.
_LOWEST, _WAIST, _CHEST, _LINTEL = -0.15, 0.7, 1.25, 1.95
_CELL = 0.06
_BRIDGED = 0.6
_WALL_REACH = 0.3
_WIDEST_DOOR = 1.1
_LEAST_CORE_AREA = 0.2

_MAX_OPEN_SHARE = 0.3
_OUTLINE_ERROR = 0.04
_SPLIT_ERROR = 0.08


class Floor(NamedTuple):
    area: float
    """With the floor under furniture."""
    error: float
    open_share: float
    """Of the area or its outline, where nothing was seen, or of the objects, which it misses."""
    seen_share: float
    """Of the area, where the floor itself was seen."""
    outline: Footprint

    @property
    def is_open(self) -> bool:
        return self.open_share > _MAX_OPEN_SHARE


@once_a_context
def measure_floor(context: Context, main: bool) -> Floor:
    import shapely

    # The outline is found as it was built, so that a known length scales it and changes no more.
    if (stretch := context.stretch) != 1:
        built = replace(rescaled(context, 1 / stretch, context.contract.scale), stretch=1.0)
        area, error, *shares, edge = measure_floor(built, main)
        edge = Footprint(shapely.transform(edge.shape, lambda xy: stretch * xy), context.frame)
        return Floor(stretch**2 * area, stretch**2 * error, shares[0], shares[1], edge)
    whole = clean_geometry(_plan(context, _LOWEST), _WALL_REACH)
    plan = _main_room(context, whole) if main else whole
    seen = floor_polygon(plan, _BRIDGED)
    if seen.shape.is_empty or not context.contract.floor_found:
        raise Refusal(
            Obstacle.NO_FLOOR, "no floor was seen, and the span of the objects is not its area"
        )
    # A hole is floor that the camera stood on or could not see.
    floor = _filled(seen)
    area = polygon_area(floor).value
    unseen_share = 1 - polygon_area(seen).value / area
    # Where the outline meets no wall, the floor may go on.
    rings = shapely.get_parts(floor.shape.boundary)
    outline = np.vstack([_along(ring) for ring in rings])
    to_wall = KDTree(_plan(context, _WAIST).xyz[:, :2]).query(outline)[0]
    open_share = float(np.mean(to_wall > _WALL_REACH))
    is_split = len(plan.xyz) < len(whole.xyz)
    missed = _share_outside(context, measure_floor(context, False).outline if is_split else floor)
    split_error = _SPLIT_ERROR if is_split else 0
    share = math.hypot(_OUTLINE_ERROR, split_error, open_share / 2, unseen_share / 4, missed)
    ground = Cloud(context.cloud[np.abs(context.cloud[:, 2]) < -_LOWEST] * (1, 1, 0), context.frame)
    bare = floor_polygon(aggregate_geometry([ground], _CELL), 3 * _CELL).shape
    in_view = shapely.intersection(bare, floor.shape).area / area
    return Floor(area, share * area, max(open_share, unseen_share / 2, missed), in_view, floor)


def _share_outside(context: Context, floor: Footprint) -> float:
    """Objects stand on floor, so an outline without them is incomplete, or the points are wrong."""
    import shapely

    places = [i.box.center[:2] for i in context.instances if i.score >= LIKELY and not i.moving]
    if not places:
        return 0.0
    return float(np.mean(shapely.distance(shapely.points(places), floor.shape) > _WALL_REACH))


def _plan(context: Context, lowest: float) -> Cloud:
    heights = context.cloud[:, 2]
    flat = context.cloud[(heights > lowest) & (heights < _LINTEL)] * (1, 1, 0)
    return aggregate_geometry([Cloud(flat, context.frame)], _CELL)


def _filled(footprint: Footprint) -> Footprint:
    import shapely

    shells = shapely.polygons(shapely.get_exterior_ring(shapely.get_parts(footprint.shape)))
    return Footprint(shapely.union_all(shells), footprint.frame)


def _along(ring: object) -> Points:
    import shapely

    places = np.arange(0, shapely.length(ring), _CELL)
    return np.asarray(shapely.get_coordinates(shapely.line_interpolate_point(ring, places)))


def _main_room(context: Context, plan: Cloud) -> Cloud:
    """Thickening the walls shuts the doorways. Of the rooms left, the camera was most in one."""
    import shapely

    floor = _filled(floor_polygon(plan, _BRIDGED)).shape
    walls = shapely.points(_plan(context, _CHEST).xyz[:, :2])
    thick = shapely.union_all(shapely.buffer(walls, _WIDEST_DOOR / 2, quad_segs=3))
    parts = shapely.get_parts(floor.buffer(-_WIDEST_DOOR / 2).difference(thick))
    cores = parts[shapely.area(parts) > _LEAST_CORE_AREA]
    cameras = [v.T_world_camera[:2, 3] for v in context.trajectory if v.T_world_camera is not None]
    if len(cores) < 2 or not cameras:
        return plan

    def room_of(places: Points) -> Points:
        return np.asarray(shapely.distance(shapely.points(places)[:, None], cores).argmin(axis=1))

    main = np.bincount(room_of(np.array(cameras)).astype(int)).argmax()
    return Cloud(plan.xyz[room_of(plan.xyz[:, :2]) == main], plan.frame)
