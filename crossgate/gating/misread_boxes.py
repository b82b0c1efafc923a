"""Whether imported boxes would make a likelier room if their numbers meant something else."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from crossgate.context import LIKELY, Context, Instance
from crossgate.operators import Points
from crossgate.skills.caching import once_a_context
from crossgate.vocabulary.matching import usual_length, usual_middle
from crossgate.vocabulary.names import plain_label
from crossgate.vocabulary.priors import has_usual_height, size_prior

# In log-odds: how much better another reading must explain the boxes.
_LEAD, _LEVELLING = 6.0, 1.5
_TELLING_SHARE = 0.2
# In metres: how far from the floor the underside of furniture usually is.
_UNDERSIDE_SPREAD = 0.04
# How likely any other height is, beside that of the floor.
_OFF_THE_FLOOR, _MOST_FURNITURE = 0.05, 100


class _Reading(NamedTuple):
    words: str
    up: tuple[int, int, int] = (0, 0, 1)
    growth: float = 1
    lift: float = 0
    """How far its middle is above the point given, in half heights."""
    favour: float = 0
    """In log-odds, for a mistake that is commoner than those that look like it."""


def _on_its_side(name: str, up: tuple[int, int, int], favour: float = 0) -> _Reading:
    words = f"its furniture lies on its side, as if {name} were up (import with --up {name})"
    return _Reading(words, up, favour=favour)


_BOTTOM = "each center were the middle of the box's bottom (name that field bottom_center)"
_HALF = "each size held half extents (name that field half_extents)"
_READINGS = (
    _Reading("as given"),
    _on_its_side("y", (0, 1, 0), favour=_LEAD),
    _on_its_side("-y", (0, -1, 0)),
    _on_its_side("x", (1, 0, 0)),
    _on_its_side("-x", (-1, 0, 0)),
    _Reading(f"its furniture is sunk into the floor, as if {_BOTTOM}", lift=1),
    _Reading(f"its furniture is small and floats, as if {_HALF}", growth=2),
    _Reading(f"its furniture is small and sunk, as if {_BOTTOM} and {_HALF}", growth=2, lift=1),
)


class _Verdict(NamedTuple):
    misfits: Points
    """The negative log-likelihood of each reading."""
    best: int
    """The reading that is beyond doubt, or else 0."""


def misreading_of(context: Context) -> str | None:
    """A clause that names it."""
    best = _verdict(context).best
    return _READINGS[best].words if best else None


def with_shared_misreading(contexts: Sequence[Context]) -> list[Context]:
    """One file has one convention. What some of its scenes prove, the others need only suggest."""
    verdicts = list(map(_verdict, contexts))
    proven = Counter(verdict.best for verdict in verdicts if verdict.best)
    best, count = proven.most_common(1)[0] if proven else (0, 0)
    return [
        replace(one, contract=replace(one.contract, contradiction=_READINGS[best].words))
        if count >= _TELLING_SHARE * len(contexts) and misfits[best] < misfits[0] and not own
        else one
        for one, (misfits, own) in zip(contexts, verdicts, strict=True)
    ]


@once_a_context
def _verdict(context: Context) -> _Verdict:
    """A filmed scene is as given, since its boxes are fitted to points."""
    likely = [one for one in context.instances if one.score >= LIKELY and not one.given]
    if context.trajectory or not any(has_usual_height(one.label) for one in likely):
        return _Verdict(np.zeros(len(_READINGS)), 0)
    by_priors, uneven = _misfits(likely)
    misfits = by_priors + uneven
    # Lifting flatters a tilted scan too. It is believed only if it brings more to one level.
    others = (
        n
        for n, one in enumerate(_READINGS)
        if n and (not one.lift or uneven[0] - uneven[n] > _LEVELLING)
    )
    best = min(others, key=lambda n: misfits[n] - _READINGS[n].favour)
    return _Verdict(misfits, best if misfits[0] - misfits[best] > _LEAD else 0)


def _misfits(instances: Sequence[Instance]) -> tuple[Points, Points]:
    """Of each reading: by the usual sizes and heights, and by the level of the furniture."""
    centers = np.array([one.box.center for one in instances])
    sizes = np.array([one.box.size for one in instances])
    edges = np.array([one.box.R_world_box for one in instances]) * sizes[:, None]
    priors = np.array([_priors(one.label) for one in instances]).T
    top, top_spread, middle, middle_spread, length, length_spread = priors
    # Things of one kind are alike, so ten of them say less than ten kinds.
    counts = Counter(one.label for one in instances)
    weights = np.array([counts[one.label] ** -0.5 for one in instances])
    # From here on, each reading has a row and each object a column.
    ups = np.array([reading.up for reading in _READINGS], float)
    growths, lifts = np.array([(one.growth, one.lift) for one in _READINGS]).T[..., None]
    halves = growths * np.linalg.norm(ups @ edges, axis=2).T / 2
    middles = ups @ centers.T + lifts * halves
    # The floor is the first decile of the undersides. `np.quantile` would double the time taken.
    ranks = np.arange(len(instances))
    middles -= [[np.interp(ranks[-1] / 10, ranks, row)] for row in np.sort(middles - halves)]
    errors = np.array(
        [
            np.log(np.maximum(middles + halves, 1e-3) / top) / top_spread,
            (middles - middle) / middle_spread,
            np.log(np.maximum(growths * sizes.max(axis=1), 1e-3) / length) / length_spread,
        ]
    )
    by_priors = np.nansum(2 * np.log1p(errors**2 / 3), axis=0) @ weights
    stands = np.flatnonzero(~np.isnan(top))[:_MOST_FURNITURE]
    return by_priors, _unevenness((middles - halves)[:, stands], weights[stands])


def _unevenness(undersides: Points, weights: Points) -> Points:
    """Most furniture stands on one level, which is taken to be that of the piece that fits best."""
    apart = (undersides[:, :, None] - undersides[:, None]) / _UNDERSIDE_SPREAD
    return np.asarray((-np.log(np.exp(-(apart**2) / 2) + _OFF_THE_FLOOR) @ weights).min(axis=1))


@lru_cache(maxsize=4096)
def _priors(label: str) -> tuple[float, ...]:
    """Of its top, its middle and its length: what is usual and the spread of that, or NaN."""
    name = plain_label(label)
    return *(size_prior(label, "top") or (math.nan,) * 2), *usual_middle(name), *usual_length(name)
