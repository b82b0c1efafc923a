from dataclasses import dataclass

from crossgate.gating.features import DOUBTS, Facts, feature_name
from crossgate.gating.gate import Gate, TaskFit
from crossgate.skills.evidence import QualityFlag

# Every other flag is a fallback condition. docs/gate.md matches them to the paper's Table 10.
WARNINGS = {QualityFlag.NEAREST_OF_SEVERAL, QualityFlag.NOT_SEEN_TOGETHER}
"""These never forbid injection."""
WEIGHABLE = WARNINGS | {
    QualityFlag.STAND_IN,
    QualityFlag.MISSING_CANDIDATE,
    QualityFlag.FRAGMENTED,
    QualityFlag.AT_LEAST,
    QualityFlag.INCOMPLETE,
    QualityFlag.UNCERTAIN_GEOMETRY,
    QualityFlag.SCALE_NOT_MEASURED,
    QualityFlag.TRUNCATED,
    QualityFlag.UNSTABLE_EXTENT,
    QualityFlag.OPEN_FLOOR,
}
"""These forbid it unless a fit has learned what they cost. The rest are vetoes."""

_UNLEARNED_FACTOR = 0.5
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
    interval: tuple[float, float] | None = None
    """A number's 90% interval, where more is known of it than its stated error."""

    @classmethod
    def distrusting(cls, contradiction: str) -> "Decision":
        cause = "the context cannot be trusted"
        return cls(False, 0.0, f"{cause}, as {contradiction}", cause)


def decide(facts: Facts, gate: Gate) -> Decision:
    if facts.contradiction:
        return Decision.distrusting(facts.contradiction)
    fit, video_only = gate.fit_for(facts), gate.video_only_score(facts.task)
    expected = fit.expected_score(facts) if fit else facts.reasoned
    interval = facts.uncalibrated_interval
    if fit and fit.interval is not None and facts.reading:
        interval = facts.reading.interval(fit.interval, expected)

    confidence = facts.trust * expected
    learned = WARNINGS | {f for f in facts.flags if fit and feature_name(f) in fit.weights}
    allowed = learned & WEIGHABLE
    if forbidding := [flag.value for flag in facts.flags if flag not in allowed]:
        confidence *= 1 if learned.issuperset(facts.flags) else _UNLEARNED_FACTOR
        # What the context does not settle is at best the toss of a coin.
        confidence = min(confidence, (1 + facts.reasoned) / 2)
        return Decision(False, confidence, " and ".join(forbidding), forbidding[0], interval)

    inject = confidence > video_only + (0 if fit else _UNCALIBRATED_LEAD)
    beats = "beats" if fit else "clearly beats"
    why = (
        f"the measurement's {'' if fit else 'uncalibrated '}expected score of {confidence:.2f} "
        f"{beats if inject else 'does not ' + beats[:-1]} "
        f"{'an assumed ' * gate.assumes_bar(facts.task)}{video_only:.2f} from video alone"
    )
    doubts = [flag.value for flag in facts.flags]
    if not (inject or doubts):
        doubts = [_main_doubt(facts, fit)]
    if doubts:
        why += f", {'although' if inject else 'as'} {' and '.join(doubts)}"
    return Decision(inject, confidence, why, None if inject else doubts[0], interval)


def _main_doubt(facts: Facts, fit: TaskFit | None) -> str:
    if facts.trust < _DOUBTED:
        return "it rests on a front that was estimated, or on a VLM's reading of the question"
    if facts.uncalibrated_interval and not fit:
        return "lengths from a depth model are known to vary widely"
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
