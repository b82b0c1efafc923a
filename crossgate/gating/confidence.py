"""The score that evidence can expect if its error is normal. Reasoned, not fitted to data."""

import math
from statistics import fmean

from crossgate.skills import Evidence, Quantity

# A number scores the share of these relative errors that it stays within (VSI-Bench's metric).
_TOLERANCES = [step / 20 for step in range(1, 11)]


def expected_score(evidence: Evidence) -> float:
    return evidence.belief * _precision(evidence)


def _precision(evidence: Evidence) -> float:
    if evidence.margin is not None:
        return _within(evidence.margin, evidence.error)
    assert evidence.number is not None
    slacks = [tolerance * abs(evidence.number) for tolerance in _TOLERANCES]
    if evidence.constraint.objective.quantity is Quantity.COUNT:
        slacks = [math.floor(slack) + 0.5 for slack in slacks]
    return fmean(_within(slack, evidence.error) for slack in slacks)


def _within(slack: float, error: float) -> float:
    return math.erf(slack / error / math.sqrt(2)) if error else 1.0
