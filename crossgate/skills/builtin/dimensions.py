"""An object's length, width and height in one answer, or the room's length and width."""

from dataclasses import replace

from crossgate.context import Context
from crossgate.operators import Unit
from crossgate.query.constraint import Constraint, Dimension
from crossgate.query.grammar import FUNCTION_WORDS, Parsed, Production
from crossgate.query.signature import Signature
from crossgate.skills.builtin.room_size import room_size
from crossgate.skills.builtin.size import object_size
from crossgate.skills.evidence import Evidence
from crossgate.skills.skill import Skill
from crossgate.skills.worlds.layout import SURFACES

# It counts as right if every side is within this share of the longest.
_TOLERANCE = 0.15
_OF_AN_OBJECT = (Dimension.LONGER_SIDE, Dimension.SHORTER_SIDE, Dimension.VERTICAL)


def dimensions(context: Context, constraint: Constraint) -> Evidence:
    objective = constraint.objective
    measure = object_size if objective.things else room_size
    asked = (
        objective.model_copy(update={"dimension": one})
        for one in (_OF_AN_OBJECT if objective.roles else (Dimension.LENGTH, Dimension.WIDTH))
    )
    sides = [measure(context, constraint.model_copy(update={"objective": one})) for one in asked]
    return replace(
        min(sides, key=lambda side: side.agreement),
        constraint=constraint,
        value=" x ".join(side.text for side in sides),
        error=max(side.spread for side in sides),
        hypothesis_spread=0.0,
        margin=_TOLERANCE * max(side.number or 0 for side in sides),
        flags=tuple(dict.fromkeys(flag for side in sides for flag in side.flags)),
    )


def _of_an_object(skill: Signature, parsed: Parsed) -> Constraint:
    thing = parsed.things[0]
    if thing.name in SURFACES or not (thing.name and thing.definite):
        raise ValueError("that is no one object")
    return parsed.amount(skill, [thing])


DIMENSIONS = Skill(
    name="dimensions",
    measure=dimensions,
    unit=Unit.METRE,
    sentence="the longer side, shorter side and height of the {a} are {value}",
    description="one object. It gives all three of its sides",
    cues="dimensions|measurements|how (?:big|large)|size|length and|width and",
    grammar=[
        Production(
            "(DIMENSIONS | HOW_BIG) (OF | FOR)? thing | thing POSSESSIVE? (DIMENSIONS | HOW_BIG)",
            _of_an_object,
            f"{FUNCTION_WORDS} TOTAL",
        )
    ],
)
OF_THE_ROOM = replace(
    DIMENSIONS,
    name="room dimensions",
    roles=(0, 0),
    sentence="the length and width of the room are {value}",
    description="no objects",
    grammar=[
        Production(
            "DIMENSIONS OF? ROOM | ROOM POSSESSIVE? DIMENSIONS",
            lambda skill, parsed: parsed.amount(skill),
            f"{FUNCTION_WORDS} TOTAL",
        )
    ],
)
