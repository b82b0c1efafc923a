"""What others have measured of lengths from depth models, until a user calibrates their own."""

import math
from typing import NamedTuple

import numpy as np

from crossgate.gating.intervals import COVERAGE
from crossgate.operators import Unit
from crossgate.skills.evidence import TOLERANCES, Evidence

# Measure Twice's 90% interval for a distance from video, with Depth Anything 3 and its like.
_FACTOR = 2.1
# Its errors are heavy-tailed, so their logarithm is taken to be Laplace with this scale.
_SCALE = math.log(_FACTOR) / -math.log(1 - COVERAGE)
_NOT_OF_LENGTH = (Unit.DEGREE, Unit.ONE)


class Spread(NamedTuple):
    precision: float
    interval: tuple[float, float]


def published_spread(evidence: Evidence) -> Spread | None:
    """None unless the value is a length, or follows from lengths."""
    unit, number, stated = evidence.constraint.objective.unit, evidence.number, evidence.interval
    if not (unit and number and stated) or unit.base in _NOT_OF_LENGTH:
        return None
    shares = TOLERANCES if evidence.margin is None else evidence.margin / abs(number)
    ends = (*stated, number / _FACTOR, number * _FACTOR)
    return Spread(float(np.mean(-np.expm1(-shares / _SCALE))), (min(ends), max(ends)))
