from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from crossgate.answering.prompt import Form, read_reply, write_prompt
from crossgate.answering.rows import Answer, Question
from crossgate.context import Context
from crossgate.gating import decide, describe
from crossgate.skills import (
    Choice,
    Constraint,
    Refusal,
    choose_option,
    label_options,
    measure,
    parse_question,
)
from crossgate.vlm import Picture, Vlm

_FRAMES_SHOWN = 8


@dataclass(frozen=True)
class _Verdict:
    """What geometry and the gate make of a question, before any VLM is asked."""

    why: str
    constraint: Constraint | None = None
    skill_answer: str | None = None
    confidence: float = 0.0
    evidence: str | None = None


@dataclass(frozen=True)
class Answerer:
    store_root: Path
    vlm: Vlm | None = None
    fallback_answers: Mapping[str, str | None] = field(default_factory=dict)
    """Answers from video alone, by question id. One that is there saves asking the VLM."""

    def answer(self, question: Question, context: Context) -> Answer:
        choices = label_options(question.options)
        verdict = _judge(question.text, choices, context)
        form = Form.of(question.text, choices, verdict.constraint)
        pictures = self._pictures(context)
        recorded = None if question.id is None else self.fallback_answers.get(str(question.id))

        reply = prediction = None
        if self.vlm and pictures and (verdict.evidence or recorded is None):
            reply = self.vlm.reply(pictures, write_prompt(question.text, form, verdict.evidence))
            prediction = read_reply(reply, form)

        if verdict.evidence:
            outcome = "The VLM was given the measurement"
            if prediction is None:
                outcome, prediction = "The measurement is the answer", verdict.skill_answer
        elif recorded is not None:
            outcome, prediction = "The recorded video-only answer was taken", recorded
        elif reply is not None:
            outcome = f"The VLM {'answered' if prediction else 'found no answer'} from video alone"
        else:
            outcome = f"This needs {'frames, which the scene lacks' if self.vlm else 'a VLM'}"
        return Answer(
            id=question.id,
            scene=question.scene,
            question=question.text,
            prediction=prediction,
            route="evidence" if verdict.evidence else "video",
            skill_answer=verdict.skill_answer,
            confidence=round(verdict.confidence, 4),
            reason=f"{outcome}, because {verdict.why}.",
            unit=form.unit.value if form.unit else None,
            evidence=verdict.evidence,
            reply=reply,
        )

    def _pictures(self, context: Context) -> list[Picture]:
        pictures = [
            Picture(self.store_root / view.image, view.time)
            for view in context.trajectory
            if view.image
        ]
        picks = np.linspace(0, len(pictures) - 1, min(len(pictures), _FRAMES_SHOWN))
        return [pictures[round(pick)] for pick in picks]


def _judge(text: str, choices: Sequence[Choice], context: Context) -> _Verdict:
    constraint = None
    try:
        constraint = parse_question(text, choices)
        evidence = measure(context, constraint)
        choice = None
        if choices:
            choice, evidence = choose_option(evidence, choices)
    except Refusal as refusal:
        return _Verdict(refusal.why, constraint)
    decision = decide(evidence)
    return _Verdict(
        decision.why,
        constraint,
        skill_answer=choice.letter if choice else evidence.text,
        confidence=decision.confidence,
        evidence=describe(evidence) if decision.inject else None,
    )
