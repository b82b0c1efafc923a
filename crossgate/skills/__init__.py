"""From a question to a constraint, and from a constraint and a context to evidence."""

from collections.abc import Callable
from dataclasses import replace

from crossgate.context import Context
from crossgate.skills import area, direction, distance, heading, motion, own_axes, travel, view
from crossgate.skills.constraint import Constraint, ObjectFrame, Quantity
from crossgate.skills.counting import count
from crossgate.skills.descriptions import Picker, narrowed
from crossgate.skills.evidence import Evidence, Obstacle, QualityFlag, Refusal
from crossgate.skills.options import Choice, choose_option, label_options
from crossgate.skills.order import appearance_order
from crossgate.skills.parser import parse_question
from crossgate.skills.size import object_size

__all__ = [
    "Choice",
    "QualityFlag",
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

Skill = Callable[[Context, Constraint], Evidence]

_SKILLS: dict[Quantity, Skill] = {
    Quantity.COUNT: count,
    Quantity.DISTANCE: distance.absolute_distance,
    Quantity.CLOSEST: distance.relative_distance,
    Quantity.FARTHEST: distance.relative_distance,
    Quantity.SIZE: object_size,
    Quantity.DIRECTION: direction.relative_direction,
    Quantity.AREA: area.room_area,
    Quantity.MAIN_ROOM_AREA: area.room_area,
    Quantity.ROUTE: direction.route,
    Quantity.ORDER: appearance_order,
    Quantity.DISPLACEMENT: travel.displacement,
    Quantity.PATH_LENGTH: travel.path_length,
    Quantity.DISTANCE_MOVED: travel.distance_moved,
    Quantity.SPEED: travel.speed,
    Quantity.VELOCITY: travel.velocity,
    Quantity.ACCELERATION: travel.acceleration,
    Quantity.HEADING_CHANGE: heading.heading_change,
    Quantity.POSE: heading.pose,
    Quantity.TRAJECTORY: heading.trajectory,
    Quantity.MOUNTING: heading.mounting,
    Quantity.MOTION: motion.motion,
    Quantity.BEARING_CHANGE: own_axes.bearing_change,
    Quantity.RANGE: view.camera_range,
    Quantity.RANGE_CHANGE: view.range_change,
    Quantity.BOX: view.box_in_camera,
    Quantity.RELATION: view.relation,
}


def measure(
    context: Context, constraint: Constraint, pick: Picker | None = None, solve: Skill | None = None
) -> Evidence:
    """Run the constraint's skill. Raises `Refusal` if the context cannot answer.

    `pick` chooses among like objects where geometry cannot, and `solve` stands in for a skill.
    """
    quantity = constraint.objective.quantity
    skill = _SKILLS.get(quantity, solve)
    if quantity is Quantity.SIZE and isinstance(constraint.frame, ObjectFrame):
        skill = own_axes.size_along_heading
    if skill is None:
        raise Refusal(Obstacle.NOT_UNDERSTOOD, "no skill measures this, and the solver is off")
    context, trust = narrowed(context, constraint, pick)
    evidence = skill(context, constraint)
    if trust < 1:
        evidence = replace(evidence, trust=trust * evidence.trust)
    # A count can do without the reconstruction, by keeping to what one frame shows.
    if context.contract.is_broken and quantity is not Quantity.COUNT:
        return replace(evidence, flags=(*evidence.flags, QualityFlag.BROKEN_PATH))
    return evidence
