"""One rule: inject when the expected score beats the bar."""

import math
from dataclasses import dataclass

from crossgate.gating.features import COSTLY, DOUBTS, NAMING, Facts, feature_name
from crossgate.gating.gate import Gate, TaskFit
from crossgate.skills.binding import WORLDS
from crossgate.skills.evidence import QualityFlag

# What a flag is taken to cost until a fit has met it.
_UNLEARNED_FACTOR = 0.5
_WORTH_SAYING, _DOUBTED, _SURE_ODDS = -0.3, 0.9, 2
# About what a detector's boxes scored where an object was likelier false than real.
_OF_A_WEAK_OBJECT = 0.65
# Two standard deviations of the share that a coin flip gets in a vote among the worlds.
_EVEN, _SAMPLING_ERROR = 0.5, 1 / math.sqrt(WORLDS)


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


def expected_score(facts: Facts, fit: TaskFit | None) -> float:
    learned = fit.weights if fit else {}
    unlearned = sum(flag in COSTLY and feature_name(flag) not in learned for flag in facts.flags)
    score = fit.expected_score(facts) if fit else facts.reasoned
    return float(min(score, _most_to_expect(facts)) * _UNLEARNED_FACTOR**unlearned)


def _most_to_expect(facts: Facts) -> float:
    """A fit meets few coin flips and few objects that are hardly there, so it is held to these."""
    is_even = _EVEN < facts.ceiling < _EVEN + _SAMPLING_ERROR
    is_likelier_false = facts.features.get("belief", 0) < 0
    return min(_EVEN if is_even else facts.ceiling, _OF_A_WEAK_OBJECT if is_likelier_false else 1)


def decide(facts: Facts, gate: Gate) -> Decision:
    if facts.contradiction:
        return Decision.distrusting(facts.contradiction)
    fit, video_only = gate.fit_for(facts), gate.video_only_score(facts.task)
    expected, interval = expected_score(facts, fit), facts.uncalibrated_interval
    if fit and fit.interval is not None and facts.reading:
        interval = facts.reading.interval(fit.interval, expected)
    if not fit:
        expected = min(expected, facts.published)

    confidence, bar = facts.trust * expected, max(video_only, facts.chance)
    inject = confidence > bar
    assumed = "an assumed " if gate.assumes_bar(facts.task) else ""
    rival = (
        f"{bar:.2f} from guessing" if bar > video_only else f"{assumed}{bar:.2f} from video alone"
    )
    if f"{confidence:.2f}" == f"{bar:.2f}":
        verdict = f"is {'just above' if inject else 'no better than'} {rival}"
    else:
        verdict = f"of {confidence:.2f} {'beats' if inject else 'does not beat'} {rival}"
    why = f"the measurement's {'' if fit else 'uncalibrated '}expected score {verdict}"
    causes = [flag.value for flag in facts.flags] or ([] if inject else [_main_doubt(facts, fit)])
    doubts = [flag.value for flag in facts.flags if not (facts.doubted and flag in NAMING)]
    if said := [*filter(None, [facts.doubted]), *doubts] or causes:
        why += f", {'although' if inject else 'as'} {' and '.join(said)}"
    return Decision(inject, confidence, why, None if inject else causes[0], interval)


def _main_doubt(facts: Facts, fit: TaskFit | None) -> str:
    if facts.trust < _DOUBTED:
        return "it rests on a front that was estimated, or on a VLM's reading of the question"
    if not fit and facts.published < facts.reasoned:
        return "these models are known to gain nothing over video at this task"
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
    is_weak = facts.features[name] < _SURE_ODDS
    return weakest[name] if is_weak else "video alone does well at this task"
