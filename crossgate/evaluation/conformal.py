"""The quantile that makes an interval hold the truth nine times in ten, on a new scene."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from crossgate.gating.intervals import COVERAGE


def conformal_quantile(errors: Sequence[tuple[str, float, float]]) -> float | None:
    """From each question's scene, weight and nonconformity. None if there are too few.

    A scene's questions err together, so each scene counts alike (pooled CDFs: Dunn, Wasserman
    and Ramdas, 2023). With one question a scene this is plain split conformal prediction.
    """
    totals: dict[str, float] = defaultdict(float)
    for scene, weight, _ in errors:
        totals[scene] += weight
    if not totals or (level := COVERAGE * (1 + 1 / sum(totals.values()))) > 1:
        return None
    scores, shares = np.transpose([(error, w / totals[scene]) for scene, w, error in errors])
    # Rounding must not carry a level that falls on a step over to the next one.
    quantile = np.quantile(scores, level - 1e-9, weights=shares, method="inverted_cdf")
    return float(np.ceil(1000 * quantile) / 1000)
