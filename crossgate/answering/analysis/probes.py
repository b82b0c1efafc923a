"""How far a VLM's constraints can be trusted, from questions whose constraints are known."""

from typing import Any

from crossgate.answering.analysis.formaliser import formalise
from crossgate.query.constraint import Constraint
from crossgate.skills.catalog import Skills
from crossgate.skills.evidence import Refusal
from crossgate.skills.spec import ConstraintSpec
from crossgate.vlm import Vlm

# Each has a wrong reading that passes every check, such as roles the other way round.
PROBES: dict[str, dict[str, Any] | None] = {
    "The stove is what I want to find. I have my back to the sink and lean on the counter. "
    "Which way is it?": {
        "quantity": "direction",
        "objects": ["stove"],
        "frame": "facing",
        "anchor": "counter",
        "toward": "sink",
        "away": True,
    },
    "The bathtub lies in which direction for someone who is using the toilet?": {
        "quantity": "direction",
        "objects": ["bathtub"],
        "frame": "object",
        "anchor": "toilet",
    },
    "How many of the chairs were a gift?": None,
    "Heading south from the door brings you to the bed. Which way from the sofa is the tv?": {
        "quantity": "direction",
        "objects": ["sofa", "tv"],
        "frame": "facing",
        "anchor": "door",
        "toward": "bed",
        "compass": "south",
    },
    "Would the window or the door be nearer, for a cat that sleeps in the bed?": {
        "quantity": "closest",
        "objects": ["bed", "window", "door"],
    },
    "I need the height that the white cabinet reaches from foot to top, in inches.": {
        "quantity": "size",
        "objects": ["white cabinet"],
        "dimension": "height",
        "unit": "in",
    },
}
_MOST_FAILURES = 2


def measure_trust(vlm: Vlm, skills: Skills) -> float:
    """Laplace's rule of succession. After two failures the rest are counted as failed."""
    passed = 0
    for tried, (question, fields) in enumerate(PROBES.items(), start=1):
        try:
            written: Constraint | None = formalise(vlm, question, (), skills)
        except Refusal:
            written = None
        passed += gist(written) == gist(
            ConstraintSpec(**fields).as_constraint(skills) if fields else None
        )
        if tried - passed == _MOST_FAILURES:
            break
    return (passed + 1) / (len(PROBES) + 2)


def gist(constraint: Constraint | None) -> object:
    """What two constraints that mean the same share."""
    if constraint is None:
        return None
    objective, frame = constraint.objective, constraint.frame
    first, *rest = objective.roles or ("",)
    if rest and first in frame.names[:1]:
        first, *rest = rest
    return (
        frame,
        objective.quantity,
        objective.dimension,
        objective.ranking,
        sorted([first, *rest]) if objective.ranking else [first, *sorted(rest)],
    )
