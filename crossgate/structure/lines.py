"""The lines along which points stand one above another, as those of walls do."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from crossgate.operators import Points
from crossgate.structure.options import OPTIONS

_LEVEL, _BIN, _MOST_SLANTED, _LEAST_SLANT = 0.1, 0.02, 4, np.radians(8)
_SQUARE_FAVOUR = 1.3


class Columns(NamedTuple):
    """Cells of the plan that hold points at the height of a wall."""

    places: Points
    heights: Points
    """How much of each is filled."""
    tops: Points

    @classmethod
    def of(cls, points: Points) -> "Columns":
        low, high = OPTIONS.wall_heights
        points = points[(points[:, 2] > low) & (points[:, 2] < high)]
        voxels = np.unique(np.floor(points / (OPTIONS.cell, OPTIONS.cell, _LEVEL)), axis=0)
        cells, counts = np.unique(voxels[:, :2], axis=0, return_counts=True)
        tops = (voxels[counts.cumsum() - 1, 2] + 1) * _LEVEL
        return cls((cells + 0.5) * OPTIONS.cell, counts * _LEVEL, tops)

    def only(self, chosen: object) -> "Columns":
        return Columns(*(part[chosen] for part in self))  # type: ignore[call-overload]


class Line(NamedTuple):
    angle: float
    """Of its normal, in radians."""
    offset: float

    @property
    def normal(self) -> Points:
        return np.array([np.cos(self.angle), np.sin(self.angle)])

    @property
    def along(self) -> Points:
        return np.asarray(self.normal[::-1] * (-1, 1))

    def holds(self, places: Points) -> np.ndarray:
        return np.asarray(np.abs(places @ self.normal - self.offset) < OPTIONS.wall_reach)

    def at(self, distances: Points) -> Points:
        return np.asarray(self.offset * self.normal + np.outer(distances, self.along))


def main_angle(columns: Columns) -> float:
    """That of the two axes, square to each other, along which the points pile up most sharply."""
    angles = np.radians(np.arange(0, 90, 0.5))

    def sharpness(angle: float) -> float:
        return sum(np.square(_profile(columns, angle + turn)[1]).sum() for turn in (0, np.pi / 2))

    return float(max(angles, key=sharpness)) if len(columns.places) else 0.0


def wall_lines(columns: Columns, angle: float) -> list[Line]:
    """Peaks of the Hough transform: all along the main axes, and then the best that are left."""
    lines = [
        line
        for turn in (0, np.pi / 2)
        for _, line in _peaks(columns, angle + turn, OPTIONS.least_wall_area)
    ]
    slants = np.arange(_LEAST_SLANT, np.pi / 2 - _LEAST_SLANT, np.radians(2))
    for line in lines:
        is_own = line.holds(columns.places)
        # A slanted wall crosses weak lines, which must not take its points.
        if columns.heights[is_own].sum() * OPTIONS.cell > 2 * OPTIONS.least_slanted_area:
            columns = columns.only(~is_own)
    columns = columns.only(columns.tops > OPTIONS.partition_height)
    for _ in range(_MOST_SLANTED):
        others = angle + np.r_[slants, slants + np.pi / 2]
        found = [
            peak for one in others for peak in _peaks(columns, one, OPTIONS.least_slanted_area)
        ]
        if not found:
            break
        lines.append(max(found)[1])
        columns = columns.only(~lines[-1].holds(columns.places))
    return lines


def best_line(columns: Columns, angle: float) -> Line | None:
    """At any angle, though one along the main axes is preferred."""
    found = [
        (area * (1 if turn % 90 else _SQUARE_FAVOUR), line)
        for turn in range(0, 180, 5)
        for area, line in _peaks(columns, angle + np.radians(turn), OPTIONS.least_wall_area)
    ]
    return max(found)[1] if found else None


def _profile(columns: Columns, angle: float) -> tuple[float, Points]:
    """Its first offset, and about the square metres of points that lie at each."""
    offsets = columns.places @ Line(angle, 0).normal
    first = offsets.min() - OPTIONS.joint
    bins = ((offsets - first) / _BIN).round().astype(int)
    areas = np.bincount(bins, columns.heights * OPTIONS.cell, bins.max() + 20)
    return first, gaussian_filter1d(areas, OPTIONS.cell / _BIN / 1.5) * OPTIONS.cell / _BIN


def _peaks(columns: Columns, angle: float, least: float) -> Iterator[tuple[float, Line]]:
    if len(columns.places):
        first, areas = _profile(columns, angle)
        apart = 1.5 * OPTIONS.wall_reach / _BIN
        for peak in find_peaks(areas, distance=apart, prominence=least)[0]:
            yield areas[peak], Line(float(angle), first + peak * _BIN)
