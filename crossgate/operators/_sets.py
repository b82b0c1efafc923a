"""Sets of instances, and choices among candidates."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from crossgate.operators._box import Box

_DUPLICATE_SHARE = 0.6


def deduplicate(boxes: Sequence[Box]) -> list[int]:
    """Indices of the boxes that do not mostly hold, or lie in, an earlier one. Give best first."""
    centers = np.array([box.center for box in boxes])
    radii = np.array([np.linalg.norm(box.size) / 2 for box in boxes])
    kept: list[int] = []
    for index, box in enumerate(boxes):
        apart = np.linalg.norm(centers[kept] - box.center, axis=1)
        near = (boxes[k] for k in itertools.compress(kept, apart <= radii[kept] + radii[index]))
        if all(box.overlap(other) < _DUPLICATE_SHARE for other in near):
            kept.append(index)
    return kept


def cardinality(chances: Sequence[float]) -> tuple[int, float]:
    """How many candidates are likelier real than not, and that count's root-mean-square error."""
    count = sum(chance >= 0.5 for chance in chances)
    variance = sum(chance * (1 - chance) for chance in chances)
    return count, math.sqrt(variance + (sum(chances) - count) ** 2)


def match_candidate(value: float, candidates: Sequence[float]) -> tuple[int, float]:
    """The nearest candidate, and how far `value` can move before another one is nearer."""
    best = min(range(len(candidates)), key=lambda index: abs(candidates[index] - value))
    chosen = candidates[best]
    margins = [
        abs((chosen + other) / 2 - value) if other != chosen else 0.0
        for index, other in enumerate(candidates)
        if index != best
    ]
    return best, min(margins, default=math.inf)
