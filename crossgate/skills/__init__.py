"""From a question to a constraint, and from a constraint and a context to evidence."""

from dataclasses import replace

from crossgate.context import Context
from crossgate.skills.constraint import Constraint, Quantity
from crossgate.skills.counting import count
from crossgate.skills.direction import relative_direction
from crossgate.skills.distance import absolute_distance
from crossgate.skills.evidence import Concern, Evidence, Obstacle, Refusal
from crossgate.skills.options import Choice, choose_option, label_options
from crossgate.skills.parser import parse_question
from crossgate.skills.size import object_size

__all__ = [
    "Choice",
    "Concern",
    "Constraint",
    "Evidence",
    "Obstacle",
    "Quantity",
    "Refusal",
    "choose_option",
    "label_options",
    "measure",
    "parse_question",
]

_MAX_JOIN_RESIDUAL = 0.1
_SKILLS = {
    Quantity.COUNT: count,
    Quantity.DISTANCE: absolute_distance,
    Quantity.SIZE: object_size,
    Quantity.DIRECTION: relative_direction,
}


def measure(context: Context, constraint: Constraint) -> Evidence:
    """Run the constraint's skill. Raises `Refusal` if the context cannot answer."""
    evidence = _SKILLS[constraint.objective.quantity](context, constraint)
    # Across a bad join objects are doubled and displaced, whichever skill asks.
    if any(join.residual > _MAX_JOIN_RESIDUAL for join in context.contract.joins):
        return replace(evidence, concerns=(*evidence.concerns, Concern.BROKEN_PATH))
    return evidence
