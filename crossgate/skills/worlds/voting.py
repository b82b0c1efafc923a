"""From a reading in each world to one piece of evidence."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crossgate.context import LIKELY, Context, Instance, Kind
from crossgate.operators import Points
from crossgate.query.constraint import Constraint
from crossgate.skills.binding import identity_flags
from crossgate.skills.evidence import (
    MIN_AGREEMENT,
    TOLERANCES,
    Evidence,
    Obstacle,
    QualityFlag,
    Refusal,
    flags_raised,
)
from crossgate.skills.scale import in_asked_unit
from crossgate.skills.tracks import Track, camera_of, instance_track
from crossgate.skills.worlds.engine import Worlds
from crossgate.skills.worlds.layout import Rows

_LEAST_SUPPORT, _NUMBERS_TRIED = 0.02, 20
# The assumed chance that no missed object would change an answer. Worlds hold only what was found.
_COMPLETE = {Kind.DETECTED_BOXES: 0.85, Kind.DENSE_DEPTH: 0.75, Kind.SPARSE_POINTS: 0.5}
# A label goes into a prompt only if it reads as a name.
_NAME = re.compile(r"[^\W_]{1,20}(?:[ _'-][^\W_]{1,20}){0,3}")


class Reading(NamedTuple):
    """What a skill measures in one world. A length is in the context's own unit."""

    value: Any
    error: float = 0.0
    margin: float = 1.0
    """For words, in the unit of `error`."""
    flags: Mapping[QualityFlag, object] = {}
    """These overrule what the vote itself finds."""
    found: Mapping[str, Sequence[Instance]] = {}
    """Objects to show for it, by phrase, besides those that a "the" referred to."""
    is_of_none: bool = False
    """Whether it rests on having found nothing."""
    losers: Sequence[str] = ()
    """Phrases whose objects need not be real for it to be right."""
    trust: float = 1.0
    odds: float = 1.0
    """How likely the question is to be asked in such a world."""

    def flagged(self, *flags: QualityFlag) -> "Reading":
        return self._replace(flags={**self.flags, **dict.fromkeys(flags, True)})


def weights_of(worlds: Worlds) -> Points:
    if worlds.support.mean() < _LEAST_SUPPORT:
        raise Refusal(Obstacle.NOT_FOUND, "nothing in the scene fits what the question describes")
    return np.asarray(worlds.support / worlds.support.sum())


def vote(
    worlds: Worlds,
    read: Callable[..., Reading | None],
    *columns: Any,
    word_for: Callable[[Any], str] | None = None,
) -> Evidence:
    """The value that scores best across the worlds. Each column has an entry for each world.

    `read` gets one world's entries, and runs once for each different set of them.
    An answer that is the `word_for` a number is that of the winning number, so that the two agree.
    """
    lists = [one.tolist() if isinstance(one, np.ndarray) else one for one in columns]
    used = [rows.tolist() for rows in worlds.used.values()]
    table = [weights_of(worlds).tolist(), *used, *lists]
    count = max(map(len, table))
    shares: dict[tuple[Any, ...], float] = defaultdict(float)
    for weight, *entries in zip(*(one * (count // len(one)) for one in table), strict=True):
        shares[tuple(entries)] += weight
    readings = {key: read(*key) for key in dict.fromkeys(key[len(used) :] for key in shares)}
    ballots = [
        _Ballot(reading, key[: len(used)], share * reading.odds)
        for key, share in shares.items()
        if share and (reading := readings[key[len(used) :]])
    ]
    if not ballots:
        raise Refusal(Obstacle.DEGENERATE, "the objects named stand on one spot, or are one object")
    value, agreement, spread = _winner(_totals(ballots, lambda one: one.reading.value))
    if word_for:
        ballots = [one.worded(word_for) for one in ballots]
        value, spread = word_for(value), 0.0
        agreement = _totals(ballots, lambda one: one.reading.value)[value]
    agreeing = [one for one in ballots if one.reading.value == value]
    casts = _totals(agreeing, lambda one: one.cast)
    best = max(agreeing, key=lambda one: (casts[one.cast], one.share))
    # A weak rival lowers the agreement. Only a likely one leaves the question open.
    rivals = (one for one in ballots if one.reading.value != value)
    is_open = agreement < MIN_AGREEMENT and any(_is_likely(worlds, one.cast) for one in rivals)
    is_of_none = _totals(agreeing, lambda one: bool(one.reading.is_of_none)).get(True, 0) > 0.5
    evidence = _evidence(worlds, best, is_open=is_open, is_of_none=is_of_none)
    return replace(evidence, agreement=min(1.0, agreement), hypothesis_spread=spread)


def of_objects(
    context: Context, constraint: Constraint, read: Callable[..., Reading | None]
) -> Evidence:
    """A vote in which `read` gets one object for each thing that the question is about."""
    worlds = Worlds(context, constraint)
    chosen = map(worlds.one_of, constraint.objective.things)
    return vote(worlds, lambda *rows: read(*map(worlds.instance, rows)), *chosen)


def of_tracks(
    context: Context, constraint: Constraint, read: Callable[[Track], Reading]
) -> Evidence:
    """A vote in which `read` gets the track of the one thing named, or else the camera's."""
    worlds = Worlds(context, constraint)
    if not constraint.objective.things:
        return vote(worlds, lambda: read(camera_of(context)))
    (thing,), instances = constraint.objective.things, worlds.layout.instances
    chosen = worlds.one_of(thing)
    return vote(
        worlds, lambda row: read(instance_track(context, instances[row], thing.phrase)), chosen
    )


def verdict(
    worlds: Worlds, answers: NDArray[Any], *, none: Any = (False,), found: Any = None
) -> Evidence:
    """A vote on words that are ready. `none` marks the worlds that found nothing."""
    return vote(
        worlds,
        lambda one, none: Reading(one, found=found or {}, is_of_none=none),
        answers,
        np.array(none),
    )


def amount(worlds: Worlds, values: Points, error: float = 0.0) -> Evidence:
    """A vote on lengths or areas that are ready, in the asked unit."""
    unit = worlds.constraint.objective.unit
    assert unit is not None

    def read(value: float, *rows: int) -> Reading:
        errors = (max(worlds.instance(row).size_error) for row in rows)
        return Reading(value, math.hypot(error, *errors))

    return in_asked_unit(
        worlds.context, vote(worlds, read, values, *worlds.used.values()), unit.base
    )


class _Ballot(NamedTuple):
    reading: Reading
    cast: tuple[int, ...]
    """The row that each phrase referred to."""
    share: float

    def worded(self, word_for: Callable[[Any], str]) -> "_Ballot":
        return self._replace(reading=self.reading._replace(value=word_for(self.reading.value)))


def _totals(ballots: Sequence[_Ballot], key: Callable[[_Ballot], Hashable]) -> dict[Any, float]:
    totals: dict[Hashable, float] = defaultdict(float)
    whole = sum(one.share for one in ballots)
    for one in ballots:
        totals[key(one)] += one.share / whole
    return totals


def _winner(shares: dict[Any, float]) -> tuple[Any, float, float]:
    """Minimum Bayes risk: the value, what it scores if another is the truth, and its distance."""
    value = max(shares, key=shares.__getitem__)
    if len(shares) == 1 or not isinstance(value, int | float):
        return value, shares[value], 0.0
    values, weights = np.array([*shares]), np.array([*shares.values()])
    score = shares[value]
    if isinstance(value, float):
        # Only the likeliest are tried, which keeps the work linear.
        tried = values[np.argsort(-weights, kind="stable")[:_NUMBERS_TRIED]]
        is_near = np.abs(tried[:, None] - values)[..., None] <= TOLERANCES * values[:, None]
        scores = is_near.mean(axis=2) @ weights
        value, score = float(tried[scores.argmax()]), float(scores.max())
    return value, score, math.sqrt(weights @ (values - value) ** 2)


def _is_likely(worlds: Worlds, cast: Sequence[int]) -> bool:
    best = {role.candidates[0].id for role in worlds.roles.values()}
    return all(one.score >= LIKELY or one.id in best for one in map(worlds.instance, cast))


def _evidence(worlds: Worlds, best: _Ballot, *, is_open: bool, is_of_none: bool) -> Evidence:
    reading, constraint, kind = best.reading, worlds.constraint, worlds.context.contract.kind
    cast = {name: [worlds.instance(row)] for name, row in zip(worlds.used, best.cast, strict=True)}
    shown = cast | dict(reading.found)
    bindings = {name: tuple(one.id for one in own if one.id >= 0) for name, own in shown.items()}
    granted = [role for name, role in worlds.granted.items() if name not in reading.losers]
    support, things = float(worlds.support.mean()), constraint.objective.mentioned
    existence = support * math.prod(role.existence for role in granted)
    flags = identity_flags(granted) | {
        QualityFlag.AMBIGUOUS_ROLE: is_open,
        QualityFlag.MOVING: any(i.moving for role in worlds.roles.values() for i in role.instances),
        QualityFlag.NEAR_BOUNDARY: reading.margin <= reading.error and not _is_number(reading),
        QualityFlag.NOT_ALL_SEEN: is_of_none
        and not (kind.is_labelled or kind is Kind.DETECTED_BOXES),
        QualityFlag.NO_WALLS: worlds.layout.flags and _names_a_wall(worlds),
    }
    if support < LIKELY:
        flags[QualityFlag.DOUBTFUL_OBJECT] = True
    doubts = {
        "none_found": is_of_none,
        "unchecked": sum(bool(thing.looks) for thing in things),
        "vague": sum(len(thing.where) for thing in things) / 2,
        "guessed_place": bool(constraint.asker and not constraint.asker.viewer),
    }
    return Evidence(
        constraint,
        reading.value,
        reading.error,
        bindings={name: ids for name, ids in bindings.items() if ids},
        existence=existence * (_COMPLETE.get(kind, 1) if worlds.has_searched else 1),
        flags=flags_raised(flags | dict(reading.flags)),
        margin=None if _is_number(reading) else reading.margin,
        trust=reading.trust,
        doubts={name: doubt for name, doubt in doubts.items() if doubt},
    )


def _is_number(reading: Reading) -> bool:
    return isinstance(reading.value, int | float)


def _names_a_wall(worlds: Worlds) -> bool:
    objective = worlds.constraint.objective
    words = chain(objective.names, (one.relation for one in objective.conditions))
    return not {"wall", "walls", "in a corner"}.isdisjoint(words)


def with_flags(evidence: Evidence, *flags: QualityFlag) -> Evidence:
    return replace(evidence, flags=tuple(dict.fromkeys((*evidence.flags, *flags))))


def share_of(worlds: Worlds, values: NDArray[Any]) -> Points:
    """Their mean over the worlds."""
    weights = weights_of(worlds)
    return np.asarray(weights @ values if len(weights) == len(values) else values.mean(axis=0))


def mostly(worlds: Worlds, rows: Rows, is_so: NDArray[Any]) -> list[Instance]:
    """Those that a phrase is true of in most worlds."""
    return [worlds.layout.instances[row] for row in rows[share_of(worlds, is_so) > LIKELY]]


def yes_or_no(is_so: NDArray[Any]) -> NDArray[Any]:
    return np.where(is_so, "yes", "no")


def label_of(named: Instance | str) -> str:
    label = named if isinstance(named, str) else named.label
    return label.casefold() if _NAME.fullmatch(label) else "unnamed object"
