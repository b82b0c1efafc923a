"""Motion over time."""

import math
import warnings
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from crossgate.operators._ego import relative_vector
from crossgate.operators._units import Amount, MismatchError, Unit
from crossgate.operators._values import WORLD, Frame, Point, Points, Vector
from crossgate.operators.recording import recorded

_PER_SECOND = {
    Unit.METRE: Unit.METRE_PER_SECOND,
    Unit.METRE_PER_SECOND: Unit.METRE_PER_SECOND_SQUARED,
    Unit.RELATIVE: Unit.RELATIVE_PER_SECOND,
    Unit.RELATIVE_PER_SECOND: Unit.RELATIVE_PER_SECOND_SQUARED,
}
_STEPS_A_SAMPLE = 8
_SAMPLES_A_CURVE = 128
_SAMPLES_BEYOND = 16
_MIN_SAMPLES_TO_SMOOTH = 8
# The median length of a normal vector in 3D, in standard deviations of one axis.
_MEDIAN_OF_CHI3 = 1.538


@dataclass(frozen=True, eq=False)
class Path:
    """Where something was at each of some times."""

    times: Points
    """(N,) seconds, rising."""
    xyz: Points
    """(N, 3)"""
    frame: Frame = WORLD

    def __post_init__(self) -> None:
        if not 0 < len(self.times) == len(self.xyz) or np.any(np.diff(self.times) <= 0):
            raise ValueError("a path needs one place for each time, and times that rise")

    def at(self, time: float) -> Point:
        """Interpolated, and never extrapolated."""
        if not self.times[0] <= time <= self.times[-1]:
            raise ValueError(f"{time:g} s is outside {self.times[0]:g} to {self.times[-1]:g} s")
        return Point(np.array([np.interp(time, self.times, x) for x in self.xyz.T]), self.frame)


@recorded
def endpoint_displacement(path: Path, start: float, end: float) -> Vector:
    """The straight step from where the path was at `start` to where it was at `end`."""
    return relative_vector(path.at(start), path.at(end))


@recorded
def path_integral(path: Path, start: float, end: float, max_jitter: float = 0.0) -> Amount:
    """The length travelled from `start` to `end`, along a smoothing spline through the samples.

    The curve keeps clear of the samples' own jitter, which is estimated from them. `max_jitter`,
    in the path's unit, caps that estimate, since quick real motion looks the same.
    """
    chord = endpoint_displacement(path, start, end).length
    if len(path.times) < 3 or start == end:
        return chord
    start, end = sorted((start, end))
    jitter = min(max_jitter, _jitter(path))
    # Fitting one curve takes time that grows with the square of its samples.
    inner = path.times[(path.times > start) & (path.times < end)]
    cuts = [start, *inner[_SAMPLES_A_CURVE::_SAMPLES_A_CURVE], end]
    return Amount(sum(_curve_length(path, *span, jitter) for span in pairwise(cuts)), chord.unit)


def _curve_length(path: Path, start: float, end: float, jitter: float) -> float:
    from scipy.interpolate import make_splprep

    first, last = np.searchsorted(path.times, [start, end])
    near = slice(max(0, first - _SAMPLES_BEYOND), last + _SAMPLES_BEYOND)
    count = len(path.times[near])
    # The misfit allowed is the jitter's own, and two of its standard deviations more.
    misfit = jitter**2 * (3 * count + 2 * math.sqrt(6 * count))
    with warnings.catch_warnings():
        # It warns when the curve's misfit is only near the one asked for, which serves as well.
        warnings.simplefilter("ignore", RuntimeWarning)
        curve, _ = make_splprep(path.xyz[near].T, u=path.times[near], k=min(3, count - 1), s=misfit)
    places = curve(np.linspace(start, end, _STEPS_A_SAMPLE * (last - first + 2)))
    return float(np.linalg.norm(np.diff(places), axis=0).sum())


def _jitter(path: Path) -> float:
    """One axis's standard deviation, from fourth differences, where smooth motion cancels."""
    if len(path.times) < _MIN_SAMPLES_TO_SMOOTH:
        return 0.0
    windows = np.lib.stride_tricks.sliding_window_view
    times = windows(path.times, 5)
    weights = 1 / (times[:, :, None] - times[:, None, :] + np.eye(5)).prod(axis=2)
    weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    residuals = np.einsum("nk,nak->na", weights, windows(path.xyz, 5, axis=0))
    return float(np.median(np.linalg.norm(residuals, axis=1)) / _MEDIAN_OF_CHI3)


@recorded
def interval_rate(change: Amount, start: float, end: float) -> Amount:
    """A length over an interval as a speed, or a change of speed as an acceleration."""
    base = change.unit.base
    if base not in _PER_SECOND:
        raise MismatchError(f"An amount in {change.unit} has no rate here.")
    if end <= start:
        raise ValueError("the interval must end after it starts")
    return Amount(change.to(base) / (end - start), _PER_SECOND[base])
