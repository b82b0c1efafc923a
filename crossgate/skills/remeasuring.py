"""Measuring again from each half of the views. How far the results scatter foretells the error.

The idea is that of Measure Twice (VaibhavKanojia3773/measure-twice).
"""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from statistics import fmean

import numpy as np

from crossgate.context import Context, Instance
from crossgate.skills.caching import once_a_context
from crossgate.skills.compounds import Compound
from crossgate.skills.evidence import TOLERANCES, Evidence, Refusal


def remeasured(
    evidence: Evidence, context: Context, measure: Callable[[Context], Evidence]
) -> Evidence:
    """With its `repeatability` and `view_spread`, where its objects have halves."""
    bound = set(chain(*evidence.bindings.values()))
    if isinstance(evidence.value, Compound) or not any(
        _has_halves(one) for one in context.instances if one.id in bound
    ):
        return evidence
    again = [_attempt(measure, half) for half in _halves_of(context)]
    if (number := evidence.number) is None:
        matches = [_likeness(evidence, one) if one else 0 for one in again]
        return replace(evidence, repeatability=fmean(matches))
    gaps = [abs(((one and one.number) or 0) - number) for one in again]
    return replace(
        evidence,
        repeatability=float(np.mean(np.c_[gaps] <= TOLERANCES * abs(number))),
        view_spread=math.hypot(*gaps) / math.sqrt(len(gaps)),
    )


def _likeness(first: Evidence, second: Evidence) -> float:
    """From 0 to 1, of two answers that are not one number."""
    quantity, a, b = first.constraint.objective.quantity, first.value, second.value
    if quantity in ("list", "which") and isinstance(a, tuple) and isinstance(b, tuple):
        return len({*a} & {*b}) / len({*a, *b})
    if quantity.endswith("dimensions") and first.margin:
        sides = (np.array(str(one).split(" x "), float) for one in (a, b))
        return float(np.abs(np.subtract(*sides)).max() <= first.margin)
    return a == b


def _attempt(measure: Callable[[Context], Evidence], context: Context) -> Evidence | None:
    try:
        return measure(context)
    except Refusal:
        return None


def _has_halves(instance: Instance) -> bool:
    """What a user has vouched for stays as it is."""
    return bool(instance.halves) and not instance.given


@once_a_context
def _halves_of(context: Context) -> list[Context]:
    return [
        replace(context, instances=tuple(_half(one, place) for one in context.instances))
        for place in range(2)
    ]


def _half(instance: Instance, place: int) -> Instance:
    if not _has_halves(instance):
        return instance
    half, looks = instance.halves[place], instance.appearance
    if looks and half.embedding is not None:
        looks = replace(looks, embedding=half.embedding)
    box = replace(half.box, frame=instance.box.frame)
    return replace(instance, box=box, points=instance.points[half.seen], appearance=looks)
