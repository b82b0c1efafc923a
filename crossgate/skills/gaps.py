"""The gap between two objects, and between the nearest two of several."""

import heapq
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from crossgate.context import Context, Instance
from crossgate.operators import Box, Cloud, Points, relative_vector, surface_distance
from crossgate.skills.caching import once_a_context

MAX_RELATIVE_ERROR = 0.25
_FEW_PAIRS, _FEW_POINTS = 400, 400


class Meant(NamedTuple):
    instances: Sequence[Instance]
    real: NDArray[np.bool_]
    """(worlds, instances): which of them each world has."""
    likely: Sequence[Instance] = ()
    """Those that a name alone plainly means."""


def face_error(instance: Instance, toward: Points) -> float:
    """The error of the side that faces a place: one of the two ends that a size's error spans."""
    if not any(instance.size_error):
        return 0.0
    local = instance.box.to_local(toward)
    return math.hypot(*local * instance.size_error) / (math.hypot(*local) or 1) / math.sqrt(2)


def gap_error(a: Instance, b: Instance) -> float:
    return math.hypot(face_error(a, b.box.center), face_error(b, a.box.center))


@once_a_context
def gap_between(context: Context, a: Instance, b: Instance, centres: bool = False) -> float:
    if centres:
        return relative_vector(a.box.centroid, b.box.centroid).length.value
    return surface_distance(a.surface, b.surface).value


@once_a_context
def rough_gap_between(context: Context, a: Instance, b: Instance) -> float:
    """From a few of their points, which is enough for a vague word such as "near"."""
    return surface_distance(_thinned(context, a), _thinned(context, b)).value


@once_a_context
def _thinned(context: Context, instance: Instance) -> Box | Cloud:
    return replace(
        instance, points=instance.points[:: 1 + len(instance.points) // _FEW_POINTS]
    ).surface


def nearest_pairs(
    context: Context, first: Meant, second: Meant, centres: bool
) -> list[tuple[Instance, Instance] | None]:
    """For each world, the two different objects that are nearest to each other."""
    least = np.full(max(len(first.real), len(second.real)), np.inf)
    nearest = np.zeros(len(least), int)
    pairs: list[tuple[Instance, Instance] | None] = [None]
    for bound, i, j in _nearest_first(first.instances, second.instances):
        if bound >= least.max():
            break
        a, b = first.instances[i], second.instances[j]
        is_open = first.real[:, i] & second.real[:, j] & (least > bound)
        if a.id != b.id and is_open.any():
            gap = gap_between(context, a, b, centres)
            closer = is_open & (gap < least)
            least[closer], nearest[closer] = gap, len(pairs)
            pairs.append((a, b))
    return [pairs[place] for place in nearest.tolist()]


def _nearest_first(
    first: Sequence[Instance], second: Sequence[Instance]
) -> Iterator[tuple[float, int, int]]:
    """Each pair with a lower bound on its gap, in order of that. Few are ever taken."""
    a, b = ([one.box.center.tolist() for one in side] for side in (first, second))
    radii_a, radii_b = ([one.box.radius for one in side] for side in (first, second))
    if len(a) * len(b) <= _FEW_PAIRS:
        pairs = product(range(len(a)), range(len(b)))
        yield from sorted(
            (math.dist(a[i], b[j]) - (radii_a[i] + radii_b[j]), i, j) for i, j in pairs
        )
        return
    tree, reach = KDTree(b), np.add(radii_a, max(radii_b))

    def neighbours(i: int) -> Iterator[tuple[float, int, int]]:
        given: set[int] = set()
        while len(given) < len(b):
            apart, places = tree.query(a[i], range(1, min(len(b), 2 * len(given) + 1) + 1))
            each = zip((apart - reach[i]).tolist(), places.tolist(), strict=True)
            yield from [(bound, i, j) for bound, j in each if j not in given]
            given.update(places.tolist())

    yield from heapq.merge(*map(neighbours, range(len(a))))


def center_error(instance: Instance) -> float:
    return max(instance.size_error) / 2
