"""The sizes and counts on a scene's page, each with the interval that `ask` gives it."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from crossgate._errors import CrossgateError
from crossgate.context import LIKELY, Context, Instance
from crossgate.gating import contradiction_in, decide, default_gate, facts_of
from crossgate.operators import Unit
from crossgate.perception.siglip import learn_names
from crossgate.query.constraint import Constraint, Dimension, Objective
from crossgate.query.selection import Thing
from crossgate.query.units import write
from crossgate.skills.caching import once_a_context
from crossgate.skills.catalog import default_skills
from crossgate.skills.evidence import Evidence, QualityFlag, Refusal
from crossgate.skills.extents import extent_of, height_of
from crossgate.skills.inventory import counts, likely_names
from crossgate.skills.open_vocabulary import names_to_encode

SIDES = {
    "Long side": Dimension.LONGER_SIDE,
    "Short side": Dimension.SHORTER_SIDE,
    "Height": Dimension.HEIGHT,
}


class Shown(NamedTuple):
    value: str
    interval: tuple[str, str] | None = None
    at_least: bool = False
    confidence: float | None = None
    doubt: str | None = None
    """Why the gate would refuse it."""


def counts_of(context: Context) -> dict[str, Shown]:
    with suppress(CrossgateError):
        learn_names(names_to_encode(context, likely_names(context)))
    return {
        name: _judged(context, default_skills().measure(context, evidence.constraint))
        for name, evidence in sorted(counts(context).items())
    }


def sides_of(context: Context, one: Instance) -> list[Shown]:
    return [_side(context, one, dimension) for dimension in SIDES.values()]


def _side(context: Context, one: Instance, dimension: Dimension) -> Shown:
    evidence = _by_name(context, one.label, dimension)
    if (
        evidence is None
        or evidence.bindings[one.label] != (one.id,)
        or QualityFlag.AMBIGUOUS_ROLE in evidence.flags
    ):
        evidence = _size(_alone(context, one), one.label, dimension)
    if evidence:
        return _judged(context, evidence)
    plain = Dimension.VERTICAL if dimension is Dimension.HEIGHT else dimension
    length, _, axis = extent_of(context, one, plain)
    return Shown(write(length, Unit.METRE), at_least=one.truncated[axis])


def _size(context: Context, name: str, dimension: Dimension) -> Evidence | None:
    thing = Thing(name=name, definite=True)
    asked = Objective(quantity="size", things=(thing,), unit=Unit.METRE, dimension=dimension)
    try:
        return default_skills().measure(context, Constraint(objective=asked))
    except Refusal:
        return None


_by_name = once_a_context(_size)


def _alone(context: Context, one: Instance) -> Context:
    """In which its name means only it. The lowest object stays, as it may stand for the floor."""
    others = (other for other in _lowest(context) if other.id != one.id)
    return replace(context, instances=(replace(one, aliases=(one.label,)), *others))


@once_a_context
def _lowest(context: Context) -> list[Instance]:
    likely = (one for one in context.instances if one.score >= LIKELY)
    return sorted(likely, key=lambda one: one.box.center[2] - height_of(one.box) / 2)[:1]


def _judged(context: Context, evidence: Evidence) -> Shown:
    decision = decide(facts_of(evidence, context), default_gate())
    ends = None if contradiction_in(context) else decision.interval or evidence.interval
    unit = evidence.constraint.objective.unit
    low, high = (write(end, unit) if unit else f"{end:.0f}" for end in ends or (0, 0))
    return Shown(
        evidence.text,
        None if low == high else (low, high),
        not {QualityFlag.TRUNCATED, QualityFlag.AT_LEAST}.isdisjoint(evidence.flags),
        decision.confidence,
        decision.cause,
    )
