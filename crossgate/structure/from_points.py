"""A storey's outline and walls, from its points.

Lines of walls cut the plan into faces, and a minimum cut chooses those that are inside (Ochmann et
al., 2016). So the outline is straight, and follows a wall behind the furniture that hides it.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import breadth_first_order, maximum_flow
from scipy.spatial import KDTree

from crossgate.context import Context, Instance, Storey, Wall
from crossgate.operators import Cloud, Points, aggregate_geometry, clean_geometry, floor_polygon
from crossgate.structure.lines import Columns, Line, best_line, main_angle, wall_lines
from crossgate.structure.options import OPTIONS
from crossgate.structure.shell import Shell, filled, place_of
from crossgate.structure.storeys import likely, storey_at
from crossgate.vocabulary.names import is_furniture
from crossgate.vocabulary.priors import has_usual_height

_BELOW_FLOOR, _STRAY, _MILLIMETRE = 0.15, 0.3, 1e-3
# The least height of points that shows a wall, and that a wall between rooms must have.
_WALL_SIGN, _PARTITION_SIGN = 0.3, 0.8
_BUSHY = ("plant", "tree", "lamp", "person", "coat rack", "clothes")
_MOST_SPARE_LINES, _MOST_PARTITIONS = 40, 60


def shell_of_points(
    context: Context, storeys: Sequence[Storey], number: int, free: Points | None
) -> Shell:
    level = np.array([0, 0, storeys[number].floor])
    points = context.cloud - level
    within = points if free is None else np.vstack([points, free - level])
    is_low = (within[:, 2] > -_BELOW_FLOOR) & (within[:, 2] < OPTIONS.lintel)
    flat = Cloud(within[is_low] * (1, 1, 0), context.frame)
    plan = clean_geometry(aggregate_geometry([flat], OPTIONS.cell), _STRAY)
    if (seen := floor_polygon(plan, OPTIONS.bridged).shape).is_empty:
        return Shell(seen, (), seen=False)
    # A hole is floor that the camera stood on or could not see.
    covered, columns = filled(seen), Columns.of(points)
    columns = columns.only(shapely.contains_xy(covered.buffer(_STRAY), *columns.places.T))
    angle = main_angle(columns)
    lines, signs = wall_lines(columns, angle), KDTree(columns.places[columns.heights > _WALL_SIGN])
    outline = filled(_inside([*lines, *_spare_lines(lines, angle, covered)], covered, signs))
    outline = covered.simplify(OPTIONS.wall_reach) if outline.is_empty else outline
    rings = [shapely.get_coordinates(one.exterior) for one in shapely.get_parts(outline)]
    sides = np.array([side for ring in rings for side in pairwise(ring)])
    shares = _seen_shares(sides, signs, 1.5 * OPTIONS.wall_reach).tolist()
    outer = [
        Wall(number, place_of(start), place_of(end), 0.0, share > 0.5, share)
        for (start, end), share in zip(sides, shares, strict=True)
    ]
    own = [i for i in likely(context) if storey_at(storeys, i.box.center[2]) == number]
    inner = _partitions(_without_furniture(columns, own), angle, outline, number)
    # Objects stand on floor, so an outline without them is incomplete, or the points are wrong.
    places = shapely.points([one.box.center[:2] for one in own if not one.moving] or [sides[0, 0]])
    missed = float(np.mean(shapely.distance(places, outline) > _STRAY))
    unseen = outline.difference(seen).area / outline.area
    return Shell(outline, (*outer, *inner), seen=True, doubt=max(missed, unseen / 2))


def _spare_lines(lines: Sequence[Line], angle: float, covered: Any) -> Iterator[Line]:
    corners = shapely.get_coordinates(covered)
    for turned in (angle, angle + np.pi / 2):
        offsets = corners @ Line(turned, 0).normal
        step = max(OPTIONS.spare_line_step, np.ptp(offsets) / _MOST_SPARE_LINES)
        known = [one.offset for one in lines if np.isclose(one.angle, turned)]
        for low, high in pairwise(sorted([offsets.min(), offsets.max(), *known])):
            count = max(1, round((high - low) / step))
            yield from (Line(turned, one) for one in np.linspace(low, high, count + 1))


def _inside(lines: Sequence[Line], covered: Any, signs: KDTree) -> Any:
    far = np.abs(covered.bounds).sum() + 1
    lines = list({(round(x.angle, 4), round(x.offset, 3)): x for x in lines}.values())
    drawn = shapely.linestrings([one.at(np.array([-far, far])) for one in lines])
    clipped = shapely.intersection(drawn, covered.envelope.buffer(covered.length / 8, quad_segs=1))
    edges = shapely.get_parts(shapely.union_all(clipped))
    faces = shapely.get_parts(shapely.polygonize(edges))
    ends = np.array([shapely.get_coordinates(edge)[[0, -1]] for edge in edges])
    lengths = np.linalg.norm(steps := ends[:, 1] - ends[:, 0], axis=1)
    aside = steps[:, ::-1] * (-1, 1) / lengths[:, None] * _MILLIMETRE
    inside, outside, tree = len(faces), len(faces) + 1, shapely.STRtree(faces)
    sides = np.full((2, len(edges)), outside)
    for side, step in zip(sides, (aside, -aside), strict=True):
        edge, face = tree.query(shapely.points(ends.mean(axis=1) + step), "within")
        side[edge] = face
    costs = OPTIONS.outline_cost * lengths * (1 - 0.9 * _seen_shares(ends, signs, OPTIONS.cell))
    shown = shapely.area(shapely.intersection(faces, covered))
    each, unseen = np.arange(len(faces)), OPTIONS.unseen_cost * (shapely.area(faces) - shown)
    tails = np.r_[sides[0], sides[1], np.full(len(faces), inside), each]
    heads = np.r_[sides[1], sides[0], each, np.full(len(faces), outside)]
    whole_numbers = (np.r_[costs, costs, shown, unseen] * 1e4).astype(np.int32) * (tails != heads)
    graph = coo_array((whole_numbers, (tails, heads)), (outside + 1,) * 2).tocsr()
    left = graph - maximum_flow(graph, inside, outside).flow
    left.eliminate_zeros()
    chosen = breadth_first_order(left, inside, return_predecessors=False)[1:]
    return shapely.union_all(faces[chosen]).simplify(OPTIONS.cell)


def _seen_shares(segments: Points, signs: KDTree, reach: float) -> Points:
    """Of each of (N, 2, 2) segments: the share that has a sign of a wall near it."""
    shares = (np.arange(16) + 0.5)[:, None] / 16
    places = segments[:, :1] + shares * (segments[:, 1:] - segments[:, :1])
    return np.asarray(np.isfinite(signs.query(places, distance_upper_bound=reach)[0]).mean(axis=1))


def _without_furniture(columns: Columns, instances: Sequence[Instance]) -> Columns:
    tops = [
        one.points[one.points[:, 2] > one.points[:, 2].max() - _STRAY, :2]
        for one in instances
        if len(one.points) and one.box.size[2] > 1 and not _is_flat(one)
    ]
    gaps = KDTree(np.vstack([np.empty((0, 2)), *tops])).query(columns.places)[0]
    return columns.only(gaps > OPTIONS.cell)


def _is_flat(instance: Instance) -> bool:
    """A door or a poster is as good as its wall. A wardrobe or a tall plant is not."""
    label = instance.label
    return not (is_furniture(label) or has_usual_height(label) or label in _BUSHY)


def _partitions(columns: Columns, angle: float, outline: Any, number: int) -> list[Wall]:
    """Runs of tall columns that stand clear of the outline, line by line, the best first."""
    is_tall = (columns.tops > OPTIONS.partition_height) & (columns.heights > _PARTITION_SIGN)
    inner = outline.buffer(-2 * OPTIONS.wall_reach, join_style="mitre")
    columns = columns.only(is_tall & shapely.contains_xy(inner, *columns.places.T))
    core, walls = outline.buffer(-OPTIONS.deepest_furniture, join_style="mitre"), []
    for _ in range(_MOST_PARTITIONS):
        if not (line := best_line(columns, angle)):
            break
        along = np.sort(columns.places[line.holds(columns.places)] @ line.along)
        runs = np.split(along, np.flatnonzero(np.diff(along) > OPTIONS.joint) + 1)
        run = shapely.LineString(line.at(max(runs, key=np.ptp)[[0, -1]]))
        # A wall's other face goes with it.
        band = shapely.dwithin(shapely.points(columns.places), run, OPTIONS.thickest_wall)
        columns = columns.only(~band)
        if (
            run.length >= OPTIONS.shortest_partition
            and run.intersection(core).length > run.length / 4
        ):
            start, end = map(place_of, run.coords)
            walls.append(Wall(number, start, end, 0.0, True, 0.8))
    return walls
