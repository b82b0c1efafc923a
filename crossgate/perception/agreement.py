"""How well views of dense depth agree about where the surfaces are."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from crossgate.operators import Points
from crossgate.perception.camera import project, unproject
from crossgate.perception.images import fit_within, resample
from crossgate.perception.interfaces import FrameGeometry

_View = TypeVar("_View")

_VIEWS, _SIDE, _POINTS = 48, 160, 300
# As shares of the depth: a step that is an edge, a miss that confirms, and the most that counts.
_EDGE, _CONFIRMED, _WORST = 0.1, 0.02, 0.5
# Most points lie on floors and walls, which a slip along them does not move.
_TELLING_QUANTILE = 0.85
_USUAL_QUANTILE = 0.95
# A few pixels at the edge of two views prove nothing.
_LEAST_POINTS = 40


class Agreement(NamedTuple):
    residual: float
    """How far one view's points are from another's surfaces, as a share of their depth."""
    usual_residual: float
    """The same without the pull of a few bad pairs, which every real capture has."""
    confirmed: float
    """How many points were found where they should be."""


class Comparison(NamedTuple):
    """Each entry is one point of a `source` view, in the picture of a `witness`."""

    source: NDArray[np.intp]
    witness: NDArray[np.intp]
    points: Points
    misses: Points
    """How far behind the point the witness's surface is, as a share. Below 0 it is hidden."""


def spread_out(views: Iterable[_View], count: int) -> Iterator[_View]:
    """As many of so many as are worth comparing."""
    return islice(views, 0, None, 1 + count // (_VIEWS + 1))


def thumbnail(view: FrameGeometry) -> FrameGeometry:
    assert view.depth is not None
    shape = fit_within(len(view.depth), len(view.depth.T), _SIDE)
    return replace(view, depth=resample(view.depth, shape))


def compare(views: Sequence[FrameGeometry]) -> Comparison:
    clouds = [_some_points(view) for view in views]
    points = np.vstack([np.empty((0, 3)), *clouds])
    owners = np.repeat(np.arange(len(views)), list(map(len, clouds)))
    parts = [(owners[:0], owners[:0], points[:0], points[:0, 0])]
    for place, witness in enumerate(views):
        positions, depths = project(witness, points)
        across, down = np.abs(positions.T - 0.5)
        is_inside = (across < 0.5) & (down < 0.5) & (owners != place)
        seen = np.flatnonzero(is_inside)
        misses = depth_between_pixels(witness, positions[seen]) / depths[seen] - 1
        seen, misses = seen[np.isfinite(misses)], misses[np.isfinite(misses)]
        parts.append((owners[seen], np.full(len(seen), place), points[seen], misses))
    return Comparison(*map(np.concatenate, zip(*parts, strict=True)))


def agreement_of(views: Sequence[FrameGeometry]) -> Agreement | None:
    """None if they overlap too little to tell."""
    found = compare(views)
    if not (residuals := list(_by_pair(found).values())):
        return None
    confirmed = np.exp(-((found.misses / _CONFIRMED) ** 2) / 2).sum()
    usual = np.minimum(residuals, np.quantile(residuals, _USUAL_QUANTILE))
    every, most = np.sqrt(np.square(np.vstack([residuals, usual])).mean(axis=1)).tolist()
    return Agreement(every, most, float(confirmed))


def pair_residuals(views: Sequence[FrameGeometry]) -> dict[tuple[int, int], float]:
    """By the places of two views that overlap, the earlier first."""
    return _by_pair(compare(views))


def _by_pair(found: Comparison) -> dict[tuple[int, int], float]:
    """A hidden point proves nothing. But where two views differ, one sees through the other's."""
    is_visible = found.misses > -_CONFIRMED
    pairs = np.sort([found.source[is_visible], found.witness[is_visible]], axis=0)
    misses = np.abs(found.misses[is_visible]).clip(0, _WORST)
    order = np.lexsort([misses, *pairs[::-1]])
    pairs, misses = pairs[:, order], misses[order]
    starts = np.flatnonzero(np.diff(pairs, prepend=-1).any(axis=0))
    counts = np.diff(starts, append=len(misses))
    telling = (starts + (_TELLING_QUANTILE * counts).astype(int))[counts >= _LEAST_POINTS]
    return dict(zip(map(tuple, pairs.T[telling].tolist()), misses[telling].tolist(), strict=True))


def depth_between_pixels(view: FrameGeometry, positions: Points) -> Points:
    """NaN at an edge or a hole. It blends inverse depth, which is linear across a plane."""
    assert view.depth is not None
    height, width = view.depth.shape
    x, y = (positions * (width, height) - 0.5).T
    left, top = x.astype(int).clip(0, width - 2), y.astype(int).clip(0, height - 2)
    corners = view.depth[top + np.c_[[0, 0, 1, 1]], left + np.c_[[0, 1, 0, 1]]]
    across, down = x - left, y - top
    weights = (
        np.array([1 - across, across])[[0, 1, 0, 1]] * np.array([1 - down, down])[[0, 0, 1, 1]]
    )
    is_smooth = corners.max(axis=0) < (1 + _EDGE) * corners.min(axis=0)
    return np.asarray(1 / np.where(is_smooth, (weights / corners.clip(1e-9)).sum(axis=0), np.nan))


def _some_points(view: FrameGeometry) -> Points:
    assert view.depth is not None
    return unproject(view, _chosen_pixels(view.depth.shape) & (view.depth > 0))


@lru_cache(maxsize=8)
def _chosen_pixels(shape: tuple[int, ...]) -> NDArray[np.bool_]:
    return np.random.default_rng(0).random(shape) < _POINTS / np.prod(shape)
