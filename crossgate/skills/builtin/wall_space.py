"""How much wall is free, and where along it a thing could stand."""

import math

import numpy as np

from crossgate.context import Context
from crossgate.operators import Unit
from crossgate.query.constraint import Constraint
from crossgate.query.grammar import FUNCTION_WORDS, Parsed, Production
from crossgate.query.lengths import metres_of
from crossgate.query.signature import Signature
from crossgate.skills.evidence import Evidence
from crossgate.skills.scale import in_asked_unit, scale_error, scale_flags
from crossgate.skills.skill import Skill
from crossgate.skills.worlds.engine import Worlds, noise
from crossgate.skills.worlds.free_walls import USUAL_DEPTH, free_stretches
from crossgate.skills.worlds.voting import label_of, verdict, with_flags

# In metres: the least stretch that is of any use, and the error of one's length.
_LEAST_STRETCH, _STRETCH_ERROR = 0.4, 0.1
_MISSED_SHARE = 0.3


def free_wall(context: Context, constraint: Constraint) -> Evidence:
    layout = Worlds(context, constraint, with_shell=True).layout
    lengths = [one.line.length for one in free_stretches(layout)]
    useful = [length for length in lengths if length >= _LEAST_STRETCH]
    missed = 0 if context.contract.kind.is_labelled else _MISSED_SHARE * sum(useful)
    error = math.hypot(_STRETCH_ERROR * math.sqrt(len(useful)), missed)
    evidence = Evidence(constraint, float(sum(useful)), error, flags=layout.flags)
    return in_asked_unit(context, evidence, Unit.METRE)


def placement(context: Context, constraint: Constraint) -> Evidence:
    worlds, objective = Worlds(context, constraint, with_shell=True), constraint.objective
    *_, depth, length = sorted([objective.metres or 0, objective.across or 0])
    stretches = free_stretches(worlds.layout, depth or USUAL_DEPTH)
    room, ends = (stretches[0].line.length, stretches[0].ends) if stretches else (0, ("", ""))
    error = math.hypot(_STRETCH_ERROR, scale_error(context) * room)
    fits = room + error * noise("fit") > length
    first, second = map(label_of, ends)
    between = f"the {first} and the {second}" if first != second else f"one {first} and the next"
    answers = np.where(fits, f"along the wall between {between}", "along no wall")
    evidence = verdict(worlds, answers, none=fits)
    return with_flags(evidence, *worlds.layout.flags, *scale_flags(context))


def _where(skill: Signature, parsed: Parsed) -> Constraint:
    (said,) = parsed.said("LENGTH", "TWO_LENGTHS")
    if said.endswith(("tall", "high")) or not parsed.things[0].is_bare:
        raise ValueError("its length along a wall is not known")
    length, *across = metres_of(said)
    return skill.constraint(metres=length, across=next(iter(across), None))


_SIZED = "A? ((LENGTH | TWO_LENGTHS) noun | noun (LENGTH | TWO_LENGTHS))"
FREE_WALL = Skill(
    name="free wall",
    measure=free_wall,
    roles=(0, 0),
    unit=Unit.METRE,
    sentence="the length of wall that nothing stands at is {value}",
    description="no objects",
    cues="(?:free|empty|clear|bare) wall|wall space",
    grammar=[Production("FREE_WALL", lambda skill, parsed: parsed.amount(skill), FUNCTION_WORDS)],
)
PLACEMENT = Skill(
    name="placement",
    measure=placement,
    roles=(0, 0),
    needs=("metres",),
    allows=("across",),
    sentence="something of {lengths} has room {value}",
    description="no objects, and the length in metres of what is to stand along a wall",
    cues="where .*(?:put|place|fit|go|stand)",
    grammar=[
        Production(f"WHERE CAN_I_FIT {_SIZED} | WHERE (CAN | DOES) {_SIZED} (FIT | MOVE)", _where)
    ],
)
