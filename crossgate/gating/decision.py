from dataclasses import dataclass

from crossgate.gating.confidence import expected_score
from crossgate.skills import Concern, Evidence, Quantity

# What a VLM scores from video alone: the "Direct" row of the CROSS paper's Table 11.
_VIDEO_ONLY_SCORE = {
    Quantity.COUNT: 0.608,
    Quantity.DISTANCE: 0.502,
    Quantity.SIZE: 0.739,
    Quantity.AREA: 0.613,
    Quantity.MAIN_ROOM_AREA: 0.613,
    Quantity.CLOSEST: 0.572,
    Quantity.FARTHEST: 0.572,
    Quantity.DIRECTION: 0.575,
    Quantity.ROUTE: 0.487,
    Quantity.ORDER: 0.687,
}
# The table has no task in time.
_ASSUMED_VIDEO_ONLY_SCORE = 0.5
# Every other concern is a fallback condition. docs/gate.md matches them to the paper's Table 10.
_WARNINGS_ONLY = {Concern.NEAREST_OF_SEVERAL}
_FALLBACK_FACTOR = 0.5


@dataclass(frozen=True)
class Decision:
    inject: bool
    confidence: float
    why: str
    """A clause that a sentence can be built around."""


def decide(evidence: Evidence) -> Decision:
    conditions = [concern for concern in evidence.concerns if concern not in _WARNINGS_ONLY]
    confidence = expected_score(evidence) * (_FALLBACK_FACTOR if conditions else 1)
    video_only = _VIDEO_ONLY_SCORE.get(
        evidence.constraint.objective.quantity, _ASSUMED_VIDEO_ONLY_SCORE
    )
    inject = not conditions and confidence > video_only
    why = " and ".join(concern.value for concern in conditions) or (
        f"the measurement's expected score of {confidence:.2f} "
        f"{'beats' if inject else 'does not beat'} {video_only:.2f} from video alone"
    )
    if inject and evidence.concerns:
        why += f", although {' and '.join(concern.value for concern in evidence.concerns)}"
    return Decision(inject, confidence, why)
