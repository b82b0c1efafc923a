"""Normalised split-conformal intervals (Lei et al., 2018), on a log scale for what is positive."""

import math
from dataclasses import dataclass

COVERAGE = 0.9
# A number that is likely to score badly is likely to be of the wrong object, and far off.
_DOUBT_WEIGHT = 0.5
_TINY, _WIDEST = 1e-6, 10.0


@dataclass(frozen=True)
class Reading:
    """A measured number, with its stated standard deviation."""

    value: float
    spread: float
    is_signed: bool = False
    is_whole: bool = False

    def nonconformity(self, truth: float, confidence: float) -> float:
        return abs(self._placed(truth) - self._placed(self.value)) / self._scale(confidence)

    def interval(self, quantile: float, confidence: float) -> tuple[float, float]:
        """Every truth whose nonconformity is at most `quantile`."""
        reach = quantile * self._scale(confidence)
        if self.is_signed:
            return self.value - reach, self.value + reach
        factor, shifted = math.exp(min(reach, _WIDEST)), self.value + self._offset
        low, high = max(0.0, shifted / factor - self._offset), shifted * factor - self._offset
        if self.is_whole:
            return math.ceil(low - _TINY), math.floor(high + _TINY)
        return low, high

    @property
    def _offset(self) -> float:
        """Errors multiply a large number, but add to one that is within its spread of zero."""
        return max(self.spread, _TINY)

    def _placed(self, number: float) -> float:
        return number if self.is_signed else math.log(max(number, 0) + self._offset)

    def _scale(self, confidence: float) -> float:
        doubt = _DOUBT_WEIGHT * (1 - confidence)
        if self.is_signed:
            return math.hypot(self._offset, doubt * self.value)
        return math.hypot(self._offset / (self.value + self._offset), doubt)
