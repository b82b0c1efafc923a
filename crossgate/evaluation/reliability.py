"""How well confidence foretells credit."""

from typing import NamedTuple

import numpy as np

from crossgate.operators import Points

_GOOD, _BINS = 0.5, 10


class Bin(NamedTuple):
    questions: int
    confidence: float
    credit: float


def auroc(confidence: Points, credit: Points) -> float | None:
    """How often an answer with half marks or more has more confidence than one with less."""
    good, bad = confidence[credit >= _GOOD], np.sort(confidence[credit < _GOOD])
    if not (len(good) and len(bad)):
        return None
    below = np.searchsorted(bad, good, "left") + np.searchsorted(bad, good, "right")
    return float(below.mean() / 2 / len(bad))


def bins(confidence: Points, credit: Points) -> list[Bin]:
    place = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
    return [
        Bin(int(own.sum()), float(confidence[own].mean()), float(credit[own].mean()))
        for own in (place == number for number in np.unique(place))
    ]


def calibration_error(confidence: Points, credit: Points) -> float | None:
    """The mean gap between confidence and credit, over ten bins."""
    gaps = [n * abs(expected - got) for n, expected, got in bins(confidence, credit)]
    return sum(gaps) / len(credit) if gaps else None
