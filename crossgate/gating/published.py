"""What others have measured with depth models, which holds until a user calibrates their own."""

from crossgate.operators import Unit
from crossgate.skills.evidence import Evidence

# The CROSS paper's Table 11, on VSI-Bench. Its skills gain on the first four. It leaves the rest to
# the video, and those get its score with a screened context, or from video alone if that is less.
_SCORES = {"distance": 0.534, "area": 0.655, "direction": 0.626, "route": 0.492}
_SCORES |= {"count": 0.423, "size": 0.469, "closest": 0.559, "order of appearance": 0.687}
# Measure Twice's 90% interval for a distance from video, with Depth Anything 3 and its like.
_FACTOR = 2.1
_NOT_OF_LENGTH = (Unit.DEGREE, Unit.ONE)


def published_score(task: str) -> float:
    return _SCORES.get(task, 1.0)


def published_interval(evidence: Evidence) -> tuple[float, float] | None:
    """None unless the value is a length, or follows from lengths."""
    unit, number, stated = evidence.constraint.objective.unit, evidence.number, evidence.interval
    if not (unit and number and stated) or unit.base in _NOT_OF_LENGTH:
        return None
    ends = (*stated, number / _FACTOR, number * _FACTOR)
    return min(ends), max(ends)
