"""The only part of a context that reaches a prompt: one quantity, its unit, frame and warnings."""

from crossgate.skills import Evidence, Quantity
from crossgate.skills.constraint import FacingFrame


def describe(evidence: Evidence) -> str:
    """Objects go by the question's names, so no text of the context's own is passed on."""
    frame, objective = evidence.constraint.frame, evidence.constraint.objective
    names, unit = objective.roles, objective.unit
    amount = f"{evidence.text} {unit.plural}" if unit else evidence.text
    if isinstance(frame, FacingFrame):
        fact = (
            f"standing by the {frame.origin} and facing the {frame.toward}, "
            f"the {names[0]} is to the {amount}"
        )
    elif objective.quantity is Quantity.COUNT:
        fact = f"the number of {names[0]} in the whole scene is {amount}"
    elif objective.quantity is Quantity.DISTANCE:
        fact = (
            f"the distance between the closest surfaces of the {names[0]} "
            f"and the {names[1]} is {amount}"
        )
    else:
        fact = f"the {objective.dimension} of the {names[0]} is {amount}"
    warnings = "".join(f" Note: {concern.value}." for concern in evidence.concerns)
    return f"Measured in 3D: {fact}.{warnings}"
