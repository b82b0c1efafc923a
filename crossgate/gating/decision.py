from dataclasses import dataclass

from crossgate.gating.features import DOUBTS, Facts, feature_name
from crossgate.gating.gate import Gate, TaskFit
from crossgate.skills.evidence import QualityFlag

# Every other flag is a fallback condition. docs/gate.md matches them to the paper's Table 10.
WARNINGS = {QualityFlag.NEAREST_OF_SEVERAL, QualityFlag.NOT_SEEN_TOGETHER}
"""These never forbid injection."""
WEIGHABLE = WARNINGS | {
    QualityFlag.DOUBTFUL_OBJECT,
    QualityFlag.STAND_IN,
    QualityFlag.MISSING_CANDIDATE,
    QualityFlag.FRAGMENTED,
    QualityFlag.AT_LEAST,
    QualityFlag.INCOMPLETE,
    QualityFlag.UNCERTAIN_GEOMETRY,
    QualityFlag.SCALE_NOT_MEASURED,
    QualityFlag.TRUNCATED,
    QualityFlag.UNSTABLE_EXTENT,
    QualityFlag.DEGENERATE_FACING,
    QualityFlag.NEAR_BOUNDARY,
    QualityFlag.AMBIGUOUS_ROLE,
    QualityFlag.OPEN_FLOOR,
}
"""These forbid it unless a fit has learned what they cost. The rest always do."""

_FORBIDDEN_FACTOR = 0.5
_UNCALIBRATED_LEAD = 0.05
_WORTH_SAYING, _DOUBTED = -0.3, 0.9


@dataclass(frozen=True)
class Decision:
    inject: bool
    confidence: float
    why: str
    """A clause that a sentence can be built around."""
    cause: str | None = None
    """Its main reason for refusing, without the figures."""


def decide(facts: Facts, gate: Gate) -> Decision:
    fit, video_only = gate.fit_for(facts), gate.video_only_score(facts.task)
    confidence = facts.trust * (fit.expected_score(facts) if fit else facts.reasoned)
    weighed = WARNINGS | {c for c in WEIGHABLE if fit and feature_name(c) in fit.weights}
    if forbidding := [flag.value for flag in facts.flags if flag not in weighed]:
        return Decision(
            False, confidence * _FORBIDDEN_FACTOR, " and ".join(forbidding), forbidding[0]
        )

    inject = confidence > video_only + (0 if fit else _UNCALIBRATED_LEAD)
    beats = "beats" if fit else "clearly beats"
    why = (
        f"the measurement's {'' if fit else 'uncalibrated '}expected score of {confidence:.2f} "
        f"{beats if inject else 'does not ' + beats[:-1]} {video_only:.2f} from video alone"
    )
    doubts = [flag.value for flag in facts.flags]
    if not (inject or doubts):
        doubts = [_main_doubt(facts, fit)]
    if doubts:
        why += f", {'although' if inject else 'as'} {' and '.join(doubts)}"
    return Decision(inject, confidence, why, None if inject else doubts[0])


def _main_doubt(facts: Facts, fit: TaskFit | None) -> str:
    if facts.trust < _DOUBTED:
        return "it rests on a front that was estimated, or on a VLM's reading of the question"
    terms = fit.terms(facts) if fit else {}
    weight, name = min((terms.get(name, 0.0), name) for name in DOUBTS)
    if weight < _WORTH_SAYING:
        return DOUBTS[name]
    weakest = {
        "precision": "its error leaves room for other answers",
        "belief": "an object may not be what it was taken for",
        "agreement": QualityFlag.AMBIGUOUS_ROLE.value,
    }
    name = min(weakest, key=facts.features.__getitem__)
    return weakest[name] if facts.features[name] < 2 else "video alone does well at this task"
