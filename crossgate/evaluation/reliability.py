"""How well confidence foretells credit."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.stats import mannwhitneyu

from crossgate.operators import Points

_GOOD, _BINS = 0.5, 10


class Bin(NamedTuple):
    questions: int
    confidence: float
    credit: float


def auroc(confidence: Points, credit: Points) -> float | None:
    """The area under the ROC curve for half marks or more, from the Mann-Whitney U statistic."""
    good, bad = confidence[credit >= _GOOD], confidence[credit < _GOOD]
    pairs = len(good) * len(bad)
    return float(mannwhitneyu(good, bad, method="asymptotic").statistic / pairs) if pairs else None


def bins(confidence: Points, credit: Points) -> list[Bin]:
    place = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
    return [
        Bin(int(own.sum()), float(confidence[own].mean()), float(credit[own].mean()))
        for own in (place == number for number in np.unique(place))
    ]


def calibration_error(confidence: Points, credit: Points) -> float | None:
    """The expected calibration error: the mean gap between confidence and credit, in ten bins."""
    gaps = [n * abs(expected - got) for n, expected, got in bins(confidence, credit)]
    return sum(gaps) / len(credit) if gaps else None


def interval_figures(
    outcomes: Iterable[tuple[float, float, float]],
) -> tuple[float | None, float | None]:
    """From each truth and its interval's ends: the share that hold, and their median width."""
    truth, low, high = np.reshape(list(outcomes), (-1, 3)).T
    if not truth.any():
        return None, None
    widths = (high - low)[truth != 0] / np.abs(truth[truth != 0])
    return float(np.mean((low <= truth) & (truth <= high))), float(np.median(widths))
