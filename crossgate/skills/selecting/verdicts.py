"""From an answer in each world to one piece of evidence."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crossgate.context import LIKELY, Kind
from crossgate.operators import Points, Unit
from crossgate.query.constraint import Constraint
from crossgate.query.selection import Relation
from crossgate.skills.evidence import (
    MIN_AGREEMENT,
    Evidence,
    Obstacle,
    QualityFlag,
    Refusal,
    flags_raised,
)
from crossgate.skills.hypotheses import best_hypothesis
from crossgate.skills.scale import in_asked_unit
from crossgate.skills.selecting.layout import Rows
from crossgate.skills.selecting.worlds import Worlds
from crossgate.vocabulary.names import plain_label

_LEAST_SUPPORT = 0.02
# The assumed chance that no missed object would change an answer. Worlds hold only what was found.
_COMPLETE = {Kind.DETECTED_BOXES: 0.85, Kind.DENSE_DEPTH: 0.75, Kind.SPARSE_POINTS: 0.5}
# A label goes into a prompt only if it reads as a name.
_NAME = re.compile(r"[^\W_]{1,20}(?:[ _'-][^\W_]{1,20}){0,3}")


def verdict(
    worlds: Worlds,
    constraint: Constraint,
    answers: Sequence[Any] | NDArray[Any],
    found: dict[str, Rows] | None = None,
    *,
    none: NDArray[np.bool_] | None = None,
) -> Evidence:
    """The answer that most worlds give.

    `found` are more objects to show for it, by name. `none` marks the worlds whose answer rests on
    having found nothing.
    """
    answers, weights = np.asarray(answers), supported(worlds)
    distinct, place = np.unique(answers, return_inverse=True)
    shares = np.bincount(place, weights)
    value, agreement = distinct[shares.argmax()].item(), min(1.0, float(shares.max()))
    agreeing = weights * (place == shares.argmax())
    shown = {name: np.array([_commonest(rows, agreeing)]) for name, rows in worlds.used.items()}
    ids = {
        name: tuple(n for row in rows if (n := worlds.layout.instances[row].id) >= 0)
        for name, rows in (shown | (found or {})).items()
    }
    is_number, kind = isinstance(value, int), worlds.context.contract.kind
    existence = float(worlds.weights.mean())
    rests_on_absence = none is not None and bool(agreeing @ none > agreement / 2)
    return Evidence(
        constraint,
        value,
        0.0,
        bindings={name: own for name, own in ids.items() if own},
        existence=existence * _COMPLETE.get(kind, 1),
        margin=None if is_number else 1.0,
        agreement=agreement,
        hypothesis_spread=math.sqrt(weights @ (answers - value) ** 2) if is_number else 0.0,
        doubts=_doubts(constraint) | {"none_found": rests_on_absence},
        flags=flags_raised(
            {
                QualityFlag.DOUBTFUL_OBJECT: existence < LIKELY,
                QualityFlag.AMBIGUOUS_ROLE: agreement < MIN_AGREEMENT,
                QualityFlag.NOT_ALL_SEEN: rests_on_absence
                and not (kind.is_labelled or kind is Kind.DETECTED_BOXES),
                QualityFlag.NO_WALLS: _names_a_wall(constraint) and worlds.layout.flags,
            }
        ),
    )


def amount(
    worlds: Worlds, constraint: Constraint, values: Points, unit: Unit, error: float = 0.0
) -> Evidence:
    """The value that scores best across the worlds, in the asked unit."""
    best = best_hypothesis(values, supported(worlds))
    evidence = verdict(worlds, constraint, ["measured"] * len(values))
    errors = (worlds.layout.instances[rows[best.place]].size_error for rows in worlds.used.values())
    evidence = replace(
        evidence,
        value=float(values[best.place]),
        error=math.hypot(error, *map(max, errors)),
        margin=None,
        agreement=min(1.0, best.agreement),
        hypothesis_spread=best.hypothesis_spread,
    )
    open_role = flags_raised({QualityFlag.AMBIGUOUS_ROLE: best.agreement < MIN_AGREEMENT})
    return in_asked_unit(worlds.context, with_flags(evidence, *open_role), unit)


def with_flags(evidence: Evidence, *flags: QualityFlag) -> Evidence:
    return replace(evidence, flags=tuple(dict.fromkeys((*evidence.flags, *flags))))


def _names_a_wall(constraint: Constraint) -> bool:
    things, conditions = constraint.objective.parts, constraint.objective.conditions
    return any(plain_label(one.name or "") == "wall" for one in things) or any(
        one.relation is Relation.IN_A_CORNER for one in conditions
    )


def _doubts(constraint: Constraint) -> dict[str, float]:
    things, asker = constraint.objective.parts, constraint.asker
    return {
        "unchecked": sum(bool(thing.looks) for thing in things),
        "vague": sum(len(thing.where) for thing in things) / 2,
        "guessed_place": bool(asker and not asker.viewer),
    }


def supported(worlds: Worlds) -> NDArray[Any]:
    """The worlds' weights, which sum to 1."""
    if worlds.weights.mean() < _LEAST_SUPPORT:
        raise Refusal(Obstacle.NOT_FOUND, "nothing in the scene fits what the question describes")
    weights = worlds.weights * worlds.odds
    return np.asarray(weights / weights.sum())


def _commonest(rows: Rows, weights: NDArray[Any]) -> int:
    return int(np.bincount(rows, weights).argmax())


def mostly(rows: Rows, holds: NDArray[Any], worlds: Worlds) -> Rows:
    """Those that a phrase is true of in most worlds."""
    return np.asarray(rows[supported(worlds) @ holds > LIKELY])


def yes_or_no(holds: NDArray[Any]) -> NDArray[Any]:
    return np.where(holds, "yes", "no")


def label_of(worlds: Worlds, row: int) -> str:
    label = worlds.layout.instances[row].label
    return label.casefold() if _NAME.fullmatch(label) else "unnamed object"


def listed(worlds: Worlds, rows: Rows) -> tuple[str, ...]:
    """Their labels, with the most prominent first."""
    by_size = sorted(rows, key=lambda row: -worlds.layout.girth[row])
    return tuple(Counter(label_of(worlds, row) for row in by_size))
