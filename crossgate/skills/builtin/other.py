"""What no other skill measures. Only the solver takes it."""

from typing import NoReturn

from crossgate.context import Context
from crossgate.query.constraint import MAX_ROLES, Constraint
from crossgate.skills.evidence import Obstacle, Refusal
from crossgate.skills.skill import Skill


def _refuse(context: Context, constraint: Constraint) -> NoReturn:
    raise Refusal(Obstacle.NOT_UNDERSTOOD, "no skill measures this, and the solver is off")


SKILL = Skill(
    name="other",
    measure=_refuse,
    roles=(1, MAX_ROLES),
    frames=("world", "facing", "object", "camera"),
    allows=("unit", "compass"),
    sentence="computed from the boxes of the {all}, the answer is {value}",
    description="anything else that follows from the objects' places and sizes",
    cues="fit|more|fewer|less|small|short|low|volume|ratio|times|above|below|angle",
)
