"""Joining the parts that a segmenter outlined separately, such as a chair's seat and its back."""

import heapq
import math
from collections.abc import Sequence
from itertools import count

import numpy as np
from scipy.spatial import KDTree

from crossgate.operators import Box, Cloud, oriented_extent
from crossgate.perception.fusion.instance import surface_of
from crossgate.perception.fusion.lift import Detection, Tolerances
from crossgate.perception.fusion.naming import Namer, mean_embedding
from crossgate.vocabulary.matching import Shapes, family_of, usual_length

_POINTS = 1500
_INSIDE_SHARE = 0.6
# In log-odds: what joining must gain, and the most that being rid of a fragment can add to that.
_LEAST_GAIN, _FRAGMENT_GAIN = 0.5, 1.0


class _Part:
    def __init__(self, group: list[Detection], namer: Namer, tolerances: Tolerances) -> None:
        surface = surface_of(group, tolerances).xyz
        self.group, self.points = group, surface[:: 1 + len(surface) // _POINTS]
        self.box = box = oriented_extent(Cloud(self.points))
        shape = Shapes([box.size.max()], [box.center[2]], are_parts=True)
        self.name = namer.best_name(mean_embedding(group), shape)[0]
        self.family = family_of(self.name)
        self.low, self.high = self.points.min(axis=0), self.points.max(axis=0)

    def misfit(self, box: Box) -> float:
        metres, spread = usual_length(self.name)
        return (math.log(max(box.size.max(), 1e-3) / metres) / spread) ** 2 / 2


def join_components(
    groups: Sequence[list[Detection]], namer: Namer, tolerances: Tolerances
) -> list[list[Detection]]:
    """Greedy agglomeration of touching parts of one name, while that gives a likelier size.

    So a seat joins a back, and two whole chairs side by side stay two.
    """
    parts: dict[int, _Part] = {}
    numbers, joins = count(), list[tuple[float, int, int]]()

    def add(group: list[Detection]) -> None:
        new, part = next(numbers), _Part(group, namer, tolerances)
        for old, other in parts.items():
            if other.family == part.family and (gain := _gain(part, other, namer, tolerances)) > 0:
                heapq.heappush(joins, (-gain, old, new))
        parts[new] = part

    for group in groups:
        add(group)
    while joins:
        _, first, second = heapq.heappop(joins)
        if first in parts and second in parts:
            add(parts.pop(first).group + parts.pop(second).group)
    return [sorted(part.group, key=lambda one: one.frame) for part in parts.values()]


def _gain(a: _Part, b: _Part, namer: Namer, tolerances: Tolerances) -> float:
    reach = tolerances.gap + tolerances.surface_error
    if np.any(a.low - b.high > reach) or np.any(b.low - a.high > reach):
        return 0
    small, large = sorted((a, b), key=lambda part: part.box.size.max())
    local = np.abs(large.box.to_local(small.points))
    if (local < large.box.size / 2 + tolerances.touch).all(axis=1).mean() > _INSIDE_SHARE:
        return math.inf
    gaps = KDTree(large.points).query(small.points, distance_upper_bound=reach)[0]
    if namer.scale_error is None or np.isinf(gaps.min()):
        return 0
    whole = oriented_extent(Cloud(np.vstack([a.points, b.points])))
    apart = large.misfit(large.box) + min(small.misfit(small.box), _FRAGMENT_GAIN)
    return apart - large.misfit(whole) - _LEAST_GAIN
