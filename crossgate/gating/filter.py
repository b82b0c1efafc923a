"""The only part of a context that reaches a prompt: one quantity, its unit, frame and warnings."""

from collections.abc import Collection

from crossgate.skills import Constraint, Evidence, Quantity
from crossgate.skills.constraint import CameraFrame, FacingFrame, ObjectFrame, ReferenceFrame
from crossgate.skills.units import plural

_RANKED = "of {rest}, the {quantity} by distance to the {a}, between {ends}, is the {value}"
_FACTS = {
    Quantity.COUNT: "the number of {all} in the whole scene is {value}",
    Quantity.DISTANCE: "the distance between the {ends} of the {a} and the {b} is {value}",
    Quantity.CLOSEST: _RANKED,
    Quantity.FARTHEST: _RANKED,
    Quantity.SIZE: "the {dimension} of the {a} is {value}",
    Quantity.DIRECTION: "{stance}, the {b} is to the {value}{of_a}",
    Quantity.AREA: "the floor area of the whole scene is {value}",
    Quantity.MAIN_ROOM_AREA: "the floor area of the main room is {value}",
    Quantity.ROUTE: "{stance}, the turns in order are: {value}",
    Quantity.ORDER: "the order of first appearance is: {value}",
    Quantity.DISPLACEMENT: "the straight-line displacement of the {a} {when} is {value}",
    Quantity.PATH_LENGTH: "the length of the path of the {a} {when} is {value}",
    Quantity.DISTANCE_MOVED: "the length of the path of the {a} {when} is {value}",
    Quantity.SPEED: "the speed of the {a} along its path {when} is {value}",
    Quantity.VELOCITY: "the displacement of the {a} over the time taken {when} is {value}",
    Quantity.ACCELERATION: "the magnitude of the acceleration of the {a} {when} is {value}",
    Quantity.HEADING_CHANGE: "the camera's heading change {when}, with left positive, is {value}",
    Quantity.POSE: "the camera's pose at {end}, in the question's frame, is {value}",
    Quantity.TRAJECTORY: "the camera's trajectory {when} is: {value}",
    Quantity.MOTION: "the {a} {when}, as {viewer} at its start would see it, is {value}",
    Quantity.MOUNTING: "relative to its direction of travel, the camera looks to the {value}",
    Quantity.BEARING_CHANGE: "{when}, the camera goes from the {a}'s {value}",
    Quantity.OTHER: "computed from the boxes of the {all}, the answer is {value}",
    Quantity.RANGE: "at {at}, the distance from the camera to the {part} of the {a} is {value}",
    Quantity.RANGE_CHANGE: "the distance between the camera and the {a} {when} ends {value}",
    Quantity.BOX: "at {at}, the box of the {a} in OpenCV camera axes, in meters, is {value}",
    Quantity.RELATION: "seen from the camera at {at}, the {b} relative to the {a} is: {value}",
}


def describe(evidence: Evidence) -> str:
    warnings = "".join(f" Note: {flag.value}." for flag in evidence.flags)
    fact = fact_of(evidence.constraint, evidence.text, evidence.bindings)
    return f"Measured in 3D: {fact}.{warnings}"


def fact_of(constraint: Constraint, value: str, found: Collection[str]) -> str:
    """Objects go by the question's names, so no text of the context's own is passed on."""
    frame, objective = constraint.frame, constraint.objective
    names, unit = objective.roles or ("camera",), objective.unit
    start, end = objective.start, objective.end
    return _FACTS[objective.quantity].format(
        value=f"{value} {plural(unit)}" if unit else value,
        quantity=objective.quantity,
        a=names[0],
        b=names[-1],
        all=" and ".join(names),
        rest=", ".join(name for name in names[1:] if name in found),
        ends="centers" if objective.centres else "closest surfaces",
        part="center" if objective.centres else "closest surface",
        dimension=objective.dimension,
        stance=_stance(frame, "starting" if objective.steps else "standing"),
        of_a=f" of the {names[0]}" * (len(names) > 1),
        viewer="it" if isinstance(frame, ObjectFrame) else "the camera",
        at=frame.at if isinstance(frame, CameraFrame) else None,
        when=f"at {start}" if start == end else f"from {start} to {end}",
        end=end,
    )


def _stance(frame: ReferenceFrame, verb: str) -> str | None:
    if isinstance(frame, FacingFrame) and frame.compass and not frame.away:
        return f"with the {frame.toward} {frame.compass} of the {frame.origin}"
    if isinstance(frame, FacingFrame):
        where = (
            f"{verb} by the {frame.origin} and facing {'away from ' * frame.away}the {frame.toward}"
        )
    elif isinstance(frame, ObjectFrame):
        where = f"facing the way that the {frame.of} does"
    elif isinstance(frame, CameraFrame):
        where = f"facing the way that the camera does at {frame.at}"
    else:
        return None
    return f"{where}, which is {frame.compass}" if frame.compass else where
