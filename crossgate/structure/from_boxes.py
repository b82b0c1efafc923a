"""A storey's outline and walls, from the boxes that were given for them."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import shapely

from crossgate.context import Context, Instance, Storey, Wall
from crossgate.structure.options import OPTIONS
from crossgate.structure.rooms import closed_up
from crossgate.structure.shell import Shell, filled, footprint_of, lines_of, long_axis, place_of
from crossgate.structure.storeys import likely, storey_at

# In metres. A lintel or a low parapet stops no one's view, and is left out.
_KNEE, _LEAST_WALL_HEIGHT = 0.6, 1.0
# Walls that enclose less of the objects' span than this have a side missing.
_ENCLOSED_SHARE = 0.5


def shell_of_boxes(context: Context, storeys: Sequence[Storey], number: int) -> Shell:
    def own(*kinds: str) -> list[Instance]:
        found = likely(context, *kinds)
        return [i for i in found if storey_at(storeys, i.box.corners[:, 2].mean() + 0.1) == number]

    walls = []
    for one in own("wall"):
        (start, end), thickness = long_axis(one)
        heights = one.box.corners[:, 2] - storeys[number].floor
        stands = heights.min() < _KNEE and heights.max() > _LEAST_WALL_HEIGHT
        if stands and thickness < OPTIONS.thickest_wall_box and (start != end).any():
            thickness = min(thickness, OPTIONS.thickest_wall)
            walls.append(Wall(number, place_of(start), place_of(end), thickness, True, one.score))
    if not (things := own()):
        return Shell(shapely.Polygon(), (), seen=False)
    corners = np.vstack([one.box.corners[:, :2] for one in things])
    span = shapely.multipoints(corners).convex_hull.buffer(0.01, quad_segs=1).oriented_envelope
    floors = [footprint_of(one).buffer(0) for one in own("floor")]
    if not (outline := shapely.union_all(floors)).is_empty:
        outline = filled(outline.buffer(OPTIONS.thickest_wall, join_style="mitre"))
        outline = outline.buffer(-OPTIONS.thickest_wall, join_style="mitre")
    elif walls:
        longer, gaps = closed_up(walls, shapely.Polygon())
        outline = filled(shapely.union_all(shapely.buffer(lines_of([*longer, *gaps]), 0.01)))
    is_seen = outline.area > (0 if floors else _ENCLOSED_SHARE * span.area)
    outline = outline if is_seen else span
    if not own("wall"):
        rings = (shapely.get_coordinates(part.exterior) for part in shapely.get_parts(outline))
        sides = (side for ring in rings for side in pairwise(ring))
        walls = [Wall(number, place_of(a), place_of(b), 0.0, False, 0.0) for a, b in sides]
    return Shell(outline, tuple(walls), seen=is_seen)
