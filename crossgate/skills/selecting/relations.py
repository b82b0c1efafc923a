"""The chance that people would say a relation holds. Lengths are metres, and angles degrees."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from crossgate.operators import Points
from crossgate.query.selection import Condition, Relation
from crossgate.skills.selecting.layout import Layout, Rows
from crossgate.vocabulary.priors import is_worktop

# The gap at which half of people would agree, and how gradually they stop.
_GAPS = {
    Relation.AGAINST: (0.2, 0.05),
    Relation.NEXT_TO: (0.6, 0.15),
    Relation.AROUND: (0.45, 0.1),
    Relation.NEAR: (1.0, 0.22),
}
_FROM_THE_ASKER = {
    Relation.ON: (0.05, 0.05),
    Relation.UNDER: (0.08, 0.05),
    Relation.ABOVE: (0.2, 0.1),
    Relation.IN_REACH: (0.9, 0.15),
    Relation.NEXT_TO: (0.7, 0.15),
    Relation.AROUND: (1.2, 0.25),
    Relation.NEAR: (1.3, 0.25),
}
# Half of the angle that a side spans.
_AHEAD, _ACROSS, _ASTERN, _DIAGONAL, _NARROW, _VIEW = 50, 62, 65, 40, 25, 80
_ANGLE_BLUR = 8
_ON_A_WALL, _OFF_THE_FLOOR = 0.15, 0.22
_CORNER = (0.45, 0.12)


def under(value: Points, limit: float | Points, blur: float | Points) -> Points:
    """A soft threshold."""
    return np.asarray(expit((limit - value) / blur))


def off_by(angles: Points, bearing: float | Points) -> Points:
    return np.asarray(np.abs((angles - bearing + 180) % 360 - 180))


def angles_of(steps: Points) -> Points:
    return np.asarray(np.degrees(np.arctan2(steps[..., 1], steps[..., 0])))


def on_side(angles: Points, condition: Condition) -> Points:
    """`angles` are to the left of forward."""
    if condition.bearing is None:
        return under(off_by(angles, 0), _VIEW, _ANGLE_BLUR)
    wide = {0.0: _AHEAD, 90.0: _ACROSS, 180.0: _ASTERN}.get(abs(condition.bearing), _DIAGONAL)
    return under(
        off_by(angles, condition.bearing), _NARROW if condition.narrow else wide, _ANGLE_BLUR
    )


def at_distance(gaps: Points, condition: Condition) -> Points | None:
    """From the asker. None for a relation that is not one of distance."""
    if condition.metres:
        return under(gaps, condition.metres, 0.01)
    if condition.relation is Relation.FAR_FROM:
        return 1 - under(gaps, *_FROM_THE_ASKER[Relation.NEAR])
    limits = _FROM_THE_ASKER.get(condition.relation)
    return under(gaps, *limits) if limits else None


def _covered(layout: Layout, a: Rows, b: Rows) -> Points:
    """The share of each `a` that is over or under its `b`."""
    import shapely

    shared = shapely.area(shapely.intersection(layout.shapes[a], layout.shapes[b]))
    return np.asarray(shared / shapely.area(layout.shapes[a]))


def _on(layout: Layout, a: Rows, b: Rows) -> Points:
    """A sofa's box holds its backrest, and a desk's may hold a shelf, so on may be within."""
    low, high, own = layout.bottom[b], layout.top[b], layout.bottom[a]
    rests = under(own, high + 0.16, 0.04) * under(
        low + np.minimum(0.2, (high - low) / 2), own, 0.04
    )
    # A sink is let into its counter.
    rests = np.maximum(
        rests,
        under(np.abs(layout.top[a] - high), 0.2, 0.05)
        * under(high - low, 0.45, 0.05)
        * under(-own, -layout.floor - 0.4, 0.05),
    )
    rests *= under(-_covered(layout, a, b), -0.45, 0.1)
    rests *= under(layout.half[a].prod(axis=1) / layout.half[b].prod(axis=1), 1.5, 0.2)
    hangs = under(layout.level_gaps(a, b), _ON_A_WALL, 0.04)
    hangs *= under(-own, -layout.floor - 0.35, 0.08) * under(layout.half[a].min(axis=1), 0.2, 0.04)
    kind = layout.kinds[b]
    return np.select(
        [kind == "floor", kind == "wall", kind == "ceiling"],
        [
            under(own, layout.floor + _OFF_THE_FLOOR, 0.05),
            hangs,
            under(layout.gaps(a, b), 0.2, 0.05),
        ],
        rests,
    )


def _stacked(layout: Layout, a: Rows, b: Rows) -> Points:
    """A picture hangs above a sofa that stands a little way from the wall."""
    shared = np.maximum(_covered(layout, a, b), _covered(layout, b, a))
    across = np.linalg.norm(layout.centre[a] - layout.centre[b], axis=1)
    in_line = under(layout.level_gaps(a, b), 0.2, 0.06) * under(
        across, np.maximum(layout.half[a].max(axis=1), layout.half[b].max(axis=1)) + 0.1, 0.1
    )
    is_clear = under(layout.top[b], layout.bottom[a] + 0.1, 0.05)
    return np.asarray(np.maximum(under(-shared, -0.3, 0.08), in_line * is_clear))


def _above(layout: Layout, a: Rows, b: Rows) -> Points:
    return np.asarray(_stacked(layout, a, b) * under(layout.top[b], layout.bottom[a] + 0.12, 0.05))


def _tucked_under(layout: Layout, a: Rows, b: Rows) -> Points:
    """A table's box reaches the floor, and so holds what is under it."""
    within = under(-_covered(layout, a, b), -0.5, 0.1) * under(layout.top[a], layout.top[b], 0.04)
    return np.asarray(within * under(layout.bottom[a], layout.bottom[b] + 0.2, 0.05))


def _under(layout: Layout, a: Rows, b: Rows) -> Points:
    ways = _tucked_under(layout, a, b), _above(layout, b, a), _on(layout, b, a)
    return np.asarray(np.maximum.reduce(ways))


def _in(layout: Layout, a: Rows, b: Rows) -> Points:
    middle = (layout.bottom[a] + layout.top[a]) / 2
    within = under(middle, layout.top[b], 0.04) * under(layout.bottom[b], middle, 0.04)
    return np.asarray(within * under(-_covered(layout, a, b), -0.6, 0.1))


def _covering(layout: Layout, a: Rows, b: Rows) -> Points:
    """Only a table or a bed has room under it."""
    has_room = [is_worktop(kind) or kind == "bed" for kind in layout.kinds[a]]
    return np.asarray(_tucked_under(layout, b, a) * has_room)


_STACKS: dict[Relation, Callable[[Layout, Rows, Rows], Points]] = {
    Relation.ON: _on,
    Relation.ABOVE: _above,
    Relation.UNDER: _under,
    Relation.IN: _in,
    Relation.HOLDING: lambda layout, a, b: _on(layout, b, a),
    Relation.COVERING: _covering,
}


def reach_of(condition: Condition) -> float | None:
    """The level gap beyond which it cannot hold, or None if there is none."""
    if condition.relation in _STACKS:
        return 0.5
    limit, blur = _GAPS.get(condition.relation, (condition.metres, 0.01))
    return limit and limit + 5 * blur


def of_pairs(layout: Layout, a: Rows, b: Rows, condition: Condition) -> Points:
    """For a relation that has a reach."""
    if condition.relation in _STACKS:
        return _STACKS[condition.relation](layout, a, b)
    limit, blur = _GAPS.get(condition.relation, (condition.metres or 0, 0.01))
    return under(layout.gaps(a, b), limit, blur)


def in_a_corner(layout: Layout, rows: Rows) -> Points:
    """Close to two walls that are about square to each other."""
    walls = layout.likely("wall")
    near = under(layout.level_gaps(rows[:, None], walls), *_CORNER)
    runs = layout.axes[walls, layout.half[walls].argmax(axis=1)]
    crossing = np.abs(runs @ runs[near.argmax(axis=1)].T).T < 0.5
    return np.asarray(near.max(axis=1) * (near * crossing).max(axis=1))


def between(places: Points, sizes: Points, first: Points, second: Points) -> Points:
    """(W, n), for (n, 2) places with radii, and (W, 2) ends."""
    span = second - first
    length = np.linalg.norm(span, axis=1, keepdims=True) + 1e-6
    steps, way = places - first[:, None], (span / length)[:, None]
    along = (steps * way).sum(axis=2) / length
    aside = np.abs(steps[..., 0] * way[..., 1] - steps[..., 1] * way[..., 0])
    return np.asarray(under(np.abs(along - 0.5), 0.4, 0.04) * under(aside, 0.25 + sizes / 2, 0.1))
