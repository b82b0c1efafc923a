"""The chance that people would say a relation holds. Lengths are metres, and angles degrees."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from crossgate.operators import Points
from crossgate.query.selection import Condition, Relation
from crossgate.skills.worlds.layout import Layout, Rows
from crossgate.vocabulary.priors import is_worktop


class Limit(NamedTuple):
    """A soft threshold: where half of people would agree, and how gradually they stop."""

    at: float
    blur: float

    def kept_by(self, values: Points) -> Points:
        return np.asarray(expit((self.at - values) / self.blur))

    def passed_by(self, values: Points) -> Points:
        return 1 - self.kept_by(values)


_GAPS = {
    Relation.AGAINST: Limit(0.2, 0.05),
    Relation.NEXT_TO: Limit(0.6, 0.15),
    Relation.AROUND: Limit(0.45, 0.1),
    Relation.NEAR: Limit(1.0, 0.22),
}
_GAPS_FROM_THE_ASKER = {
    Relation.ON: Limit(0.05, 0.05),
    Relation.UNDER: Limit(0.08, 0.05),
    Relation.ABOVE: Limit(0.2, 0.1),
    Relation.IN_REACH: Limit(0.9, 0.15),
    Relation.NEXT_TO: Limit(0.7, 0.15),
    Relation.AROUND: Limit(1.2, 0.25),
    Relation.NEAR: Limit(1.3, 0.25),
}
_STATED_BLUR, _BLURS_TO_ZERO = 0.01, 5
# Half of the angle that a side spans, by its bearing.
_HALF_ANGLES, _DIAGONAL, _NARROW, _VIEW = {0.0: 50, 90.0: 62, 180.0: 65}, 40, 25, 80
ANGLE_BLUR = 8

# Of one thing over another: the level gap beyond which it is not, and the shares that overlap.
_STACK_REACH = 0.5
_RESTING_SHARE, _STACKED_SHARE = Limit(0.45, 0.1), Limit(0.3, 0.08)
_TUCKED_SHARE, _INSIDE_SHARE = Limit(0.5, 0.1), Limit(0.6, 0.1)
_LEVEL_WITH = Limit(0, 0.04)
_HOVERING, _LEAST_SEAT_HEIGHT, _OVERHANG_RATIO = Limit(0.16, 0.04), 0.2, Limit(1.5, 0.2)
_FLUSH, _THIN_COUNTER, _RAISED = Limit(0.2, 0.05), Limit(0.45, 0.05), Limit(0.4, 0.05)
_AT_THE_WALL, _HUNG, _FLAT = Limit(0.15, 0.04), Limit(0.35, 0.08), Limit(0.2, 0.04)
_ON_THE_FLOOR, _AT_THE_CEILING = Limit(0.22, 0.05), Limit(0.2, 0.05)
_IN_LINE, _OFF_CENTRE = Limit(0.2, 0.06), Limit(0.1, 0.1)
_CLEAR_OF, _SUNK_INTO, _ON_ONE_FLOOR = Limit(0.1, 0.05), Limit(0.12, 0.05), Limit(0.2, 0.05)
_CORNER, _CROSSING_COSINE = Limit(0.45, 0.12), 0.5
# Of what is between two things: the share of the way from the middle, and the step aside.
_FROM_MIDWAY, _ASIDE = Limit(0.4, 0.04), Limit(0.25, 0.1)


def off_by(angles: Points, bearing: float | Points) -> Points:
    return np.asarray(np.abs((angles - bearing + 180) % 360 - 180))


def angles_of(steps: Points) -> Points:
    return np.asarray(np.degrees(np.arctan2(steps[..., 1], steps[..., 0])))


def on_side(angles: Points, condition: Condition) -> Points:
    """`angles` are to the left of forward."""
    bearing = condition.bearing
    wide = _VIEW if bearing is None else _HALF_ANGLES.get(abs(bearing), _DIAGONAL)
    half_angle = Limit(_NARROW if condition.narrow else wide, ANGLE_BLUR)
    return half_angle.kept_by(off_by(angles, bearing or 0))


def gap_limit(condition: Condition, *, from_the_asker: bool = False) -> Limit | None:
    """None for a relation that is not one of nearness."""
    if condition.metres:
        return Limit(condition.metres, _STATED_BLUR)
    return (_GAPS_FROM_THE_ASKER if from_the_asker else _GAPS).get(condition.relation)


def reach_of(condition: Condition) -> float | None:
    """The level gap beyond which it cannot hold, or None if there is none."""
    if limit := gap_limit(condition):
        return limit.at + _BLURS_TO_ZERO * limit.blur
    return _STACK_REACH if condition.relation in STACKS else None


def _covered(layout: Layout, a: Rows, b: Rows) -> Points:
    """The share of each `a` that is over or under its `b`."""
    import shapely

    shared = shapely.area(shapely.intersection(layout.shapes[a], layout.shapes[b]))
    return np.asarray(shared / shapely.area(layout.shapes[a]))


def _on(layout: Layout, a: Rows, b: Rows) -> Points:
    """A sofa's box holds its backrest, and a desk's may hold a shelf, so on may be within."""
    low, high, own = layout.bottom[b], layout.top[b], layout.bottom[a]
    raised = own - layout.floor[a]
    seat = low + np.minimum(_LEAST_SEAT_HEIGHT, (high - low) / 2)
    stands = _HOVERING.kept_by(own - high) * _LEVEL_WITH.passed_by(own - seat)
    # A sink is let into its counter.
    is_let_in = _FLUSH.kept_by(np.abs(layout.top[a] - high)) * _THIN_COUNTER.kept_by(high - low)
    rests = np.maximum(stands, is_let_in * _RAISED.passed_by(raised))
    rests *= _RESTING_SHARE.passed_by(_covered(layout, a, b))
    rests *= _OVERHANG_RATIO.kept_by(layout.half[a].prod(axis=1) / layout.half[b].prod(axis=1))
    hangs = _AT_THE_WALL.kept_by(layout.level_gaps(a, b)) * _HUNG.passed_by(raised)
    hangs *= _FLAT.kept_by(layout.half[a].min(axis=1))
    by_kind = {
        "floor": _ON_THE_FLOOR.kept_by(raised),
        "wall": hangs,
        "ceiling": _AT_THE_CEILING.kept_by(low - layout.top[a]),
    }
    return np.select([layout.kinds[b] == kind for kind in by_kind], [*by_kind.values()], rests)


def _above(layout: Layout, a: Rows, b: Rows) -> Points:
    """A picture hangs above a sofa that stands a little way from the wall."""
    shared = np.maximum(_covered(layout, a, b), _covered(layout, b, a))
    across = np.linalg.norm(layout.centre[a] - layout.centre[b], axis=1)
    widest = np.maximum(layout.half[a].max(axis=1), layout.half[b].max(axis=1))
    sunk = layout.top[b] - layout.bottom[a]
    in_line = _IN_LINE.kept_by(layout.level_gaps(a, b)) * _OFF_CENTRE.kept_by(across - widest)
    stacked = np.maximum(_STACKED_SHARE.passed_by(shared), in_line * _CLEAR_OF.kept_by(sunk))
    return np.asarray(stacked * _SUNK_INTO.kept_by(sunk))


def _tucked_under(layout: Layout, a: Rows, b: Rows) -> Points:
    """A table's box reaches the floor, and so holds what is under it."""
    within = _TUCKED_SHARE.passed_by(_covered(layout, a, b))
    is_lower = _LEVEL_WITH.kept_by(layout.top[a] - layout.top[b])
    return within * is_lower * _ON_ONE_FLOOR.kept_by(layout.bottom[a] - layout.bottom[b])


def _under(layout: Layout, a: Rows, b: Rows) -> Points:
    ways = _tucked_under(layout, a, b), _above(layout, b, a), _on(layout, b, a)
    return np.asarray(np.maximum.reduce(ways))


def _in(layout: Layout, a: Rows, b: Rows) -> Points:
    middle = layout.centres[a, 2]
    within = _LEVEL_WITH.kept_by(middle - layout.top[b])
    within *= _LEVEL_WITH.passed_by(middle - layout.bottom[b])
    return within * _INSIDE_SHARE.passed_by(_covered(layout, a, b))


def _covering(layout: Layout, a: Rows, b: Rows) -> Points:
    """Only a table or a bed has room under it."""
    has_room = [is_worktop(kind) or kind == "bed" for kind in layout.kinds[a]]
    return np.asarray(_tucked_under(layout, b, a) * has_room)


STACKS: dict[Relation, Callable[[Layout, Rows, Rows], Points]] = {
    Relation.ON: _on,
    Relation.ABOVE: _above,
    Relation.UNDER: _under,
    Relation.IN: _in,
    Relation.HOLDING: lambda layout, a, b: _on(layout, b, a),
    Relation.COVERING: _covering,
}


def in_a_corner(layout: Layout, rows: Rows) -> Points:
    """Close to two walls that are about square to each other."""
    walls = layout.likely("wall")
    near = _CORNER.kept_by(layout.level_gaps(rows[:, None], walls))
    runs = layout.axes[walls, layout.half[walls].argmax(axis=1)]
    crossing = np.abs(runs @ runs[near.argmax(axis=1)].T).T < _CROSSING_COSINE
    return np.asarray(near.max(axis=1) * (near * crossing).max(axis=1))


def between(places: Points, sizes: Points, first: Points, second: Points) -> Points:
    """(W, n), for (n, 2) places with radii, and (W, 2) ends."""
    span = second - first
    length = np.linalg.norm(span, axis=1, keepdims=True) + 1e-6
    steps, way = places - first[:, None], (span / length)[:, None]
    along = (steps * way).sum(axis=2) / length
    aside = np.abs(steps[..., 0] * way[..., 1] - steps[..., 1] * way[..., 0])
    return _FROM_MIDWAY.kept_by(np.abs(along - 0.5)) * _ASIDE.kept_by(aside - sizes / 2)
