import math
import re
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path

import numpy as np

from crossgate._errors import CrossgateError
from crossgate._files import encodable
from crossgate._sequences import evenly_spaced
from crossgate.answering.advice import advise
from crossgate.answering.analysis import Analyst
from crossgate.answering.checking import check_objects, doubtful_among, is_settled
from crossgate.answering.context_text import screened_context, whole_context
from crossgate.answering.marks import best_views
from crossgate.answering.measuring import Measured, measure_question, names_to_search, read_question
from crossgate.answering.prompt import DEFAULT_TEMPLATE, Form, write_prompt
from crossgate.answering.replies import read_reply
from crossgate.answering.rows import Answer, Outcome, Question, Trace
from crossgate.context import Context, Store
from crossgate.context.checksums import first_damaged
from crossgate.correcting import load_corrected
from crossgate.gating import (
    Decision,
    Gate,
    contradiction_in,
    decide,
    default_gate,
    describe,
    facts_of,
)
from crossgate.query.constraint import Constraint
from crossgate.query.options import label_options
from crossgate.skills.catalog import Skills, default_skills
from crossgate.skills.evidence import Evidence, Obstacle, Refusal
from crossgate.vlm import MARK_COLOUR, Picture, Reply, Vlm

STANDS = 0.9
"""At this confidence a measurement is the answer, whatever the VLM replies."""

_MARKED, _ROUNDING = 2, 0.05
_FAILURES = {"unreadable": "could not be read", "cut_off": "was cut off"}


class Mode(StrEnum):
    """What the VLM gets beside the video: the arms of the CROSS paper's Table 11, and one more."""

    VIDEO = "video"
    CONTEXT = "context"
    SCREENED = "screened"
    SKILLS = "skills"
    UNGATED = "ungated"

    @classmethod
    def named(cls, name: str) -> "Mode":
        try:
            return cls(name.strip().lower())
        except ValueError:
            raise CrossgateError(f"--mode must be one of {', '.join(cls)}, not {name!r}.") from None

    @property
    def gives_evidence(self) -> bool:
        return self in (Mode.SKILLS, Mode.UNGATED)

    @property
    def gives_context(self) -> bool:
        return self in (Mode.CONTEXT, Mode.SCREENED)


@dataclass(frozen=True)
class Call:
    """A question that waits for the VLM. It no longer needs its context."""

    row: Answer
    why: str
    form: Form
    pictures: Sequence[Picture]

    def failed(self, error: object) -> Answer:
        return replace(self.row, prediction=None, route="error", reason=encodable(str(error)))

    def without_frames(self, damaged: Path) -> Answer:
        why = encodable(
            f"the stored frame {damaged} is missing or damaged, so the VLM was not asked. "
            "Build the scene again."
        )
        if self.row.prediction is None:
            return self.failed(f"There is no answer, because {why}")
        return replace(self.row, reason=f"The measurement is the answer, because {why}")


@dataclass(frozen=True)
class Answerer:
    store_root: Path
    vlm: Vlm | None = None
    fallback_answers: Mapping[str, str | None] = field(default_factory=dict)
    """Answers from video alone, by question id. One that is there saves asking the VLM."""
    skip_above: float | None = None
    """Accepted evidence with a higher confidence is the answer, and no VLM is asked."""
    mode: Mode = Mode.SKILLS
    gate: Gate = field(default_factory=default_gate)
    skills: Skills = field(default_factory=default_skills)
    analyst: Analyst | None = None
    template: str = DEFAULT_TEMPLATE
    checks: bool = False
    """Whether the VLM is asked what doubtful objects are."""
    vlm_decides: bool = False
    films: dict[str, Context] = field(default_factory=dict)
    """By scene, the frames of a video that goes with imported boxes."""

    def __post_init__(self) -> None:
        stands_in = self.mode is Mode.VIDEO and self.fallback_answers
        if not self.mode.gives_evidence and self.vlm is None and not stands_in:
            raise CrossgateError(f"--mode {self.mode} is answered by a VLM. Name one with --vlm.")

    def answer(
        self, question: Question, context: Context, given: Constraint | Refusal | None = None
    ) -> Answer:
        prepared = self.prepare(question, context, given)
        return self.call(prepared) if isinstance(prepared, Call) else prepared

    def read(self, question: Question) -> Constraint | Refusal:
        choices = label_options(question.options)
        return read_question(
            question.whole_text, choices, self.skills, self.analyst, question.viewer
        )

    def needs_of(self, questions: Iterable[Question]) -> set[str] | None:
        """The names to search for, or None if the questions are all about the camera alone."""
        readings = [self.read(question) for question in questions]
        read = [one for one in readings if isinstance(one, Constraint)]
        names = set[str]().union(*map(names_to_search, read))
        is_of_a_path = all(self.skills[one.objective.quantity].is_of_a_path for one in read)
        needs_objects = names or len(read) < len(readings) or self.mode.gives_context
        return None if is_of_a_path and not needs_objects else names

    def checked(self, questions: Sequence[Question], context: Context) -> Context:
        """After the VLM has seen the doubtful objects that unsure answers about it turn on."""
        store = Store(self.store_root)
        has_frames = any(view.image for view in context.trajectory)
        if not (self.checks and self.vlm and has_frames and context.scene in store):
            return context
        # A verdict may bring another object into question.
        while True:
            choices = ((one, label_options(one.options)) for one in questions)
            measured = (
                measure_question(one.whole_text, own, context, self.skills, viewer=one.viewer)
                for one, own in choices
            )
            names = {
                name
                for one in measured
                if one.constraint and not (one.evidence and is_settled(one.evidence, context))
                for name in one.constraint.names
            }
            doubtful = doubtful_among(context, names)
            if not (doubtful and check_objects(self.vlm, store, context.scene, doubtful)):
                return context
            context = load_corrected(context.scene, store)

    def prepare_all(
        self, questions: Sequence[Question], context: Context, lack: Refusal | None
    ) -> list[Answer | Call]:
        """A server is asked for several questions' picks at once."""
        analyst, at_once = (
            self.analyst,
            min(len(questions), self.vlm.concurrency if self.vlm else 1),
        )
        if analyst is None or at_once < 2:
            # One step for all and then the next keeps its code in the processor's caches.
            measured = [self._measure(question, context, lack) for question in questions]
            decided = [self._decide(one, context) for one in measured]
            steps = zip(questions, measured, decided, strict=True)
            return [self._row(one, context, lack, found, *how) for one, found, how in steps]

        def prepare(question: Question) -> Answer | Call:
            with analyst.taking_turns():
                return self.prepare(question, context, lack)

        with ThreadPool(at_once) as pool:
            return pool.map(prepare, questions, chunksize=1)

    def prepare(
        self, question: Question, context: Context, given: Constraint | Refusal | None = None
    ) -> Answer | Call:
        measured = self._measure(question, context, given)
        return self._row(question, context, given, measured, *self._decide(measured, context))

    def _measure(
        self, question: Question, context: Context, given: Constraint | Refusal | None
    ) -> Measured:
        choices = label_options(question.options)
        return measure_question(
            question.whole_text, choices, context, self.skills, self.analyst, given, question.viewer
        )

    def _row(
        self,
        question: Question,
        context: Context,
        given: Constraint | Refusal | None,
        measured: Measured,
        decision: Decision,
        advice: str | None,
    ) -> Answer | Call:
        choices = label_options(question.options)
        evidence, constraint = measured.evidence, measured.constraint
        trace = Trace(
            scene=context.scene,
            context=context.provenance.key,
            constraint=constraint,
            objects=evidence.bindings if evidence else None,
            value=evidence.text if evidence else None,
            sentence=evidence.sentence if evidence else None,
            operators=measured.operators if evidence else None,
            cause=decision.cause,
            by_vlm=measured.by_vlm or None,
        )
        injected = describe(evidence) if evidence and decision.inject else None
        # A reading that was not trusted must not shape the answer from video.
        form = Form.of(
            question.text, choices, None if measured.by_vlm and not decision.inject else constraint
        )
        unit = constraint.objective.unit if constraint and evidence else form.unit
        stated = None if contradiction_in(context) else evidence and evidence.interval
        low, high = decision.interval or stated or (None, None)
        focus = self._focus(measured, context)
        row = partial(
            Answer,
            id=question.id,
            scene=question.scene,
            question=question.text,
            prediction=measured.skill_answer if decision.inject else None,
            route="evidence" if decision.inject else "video",
            skill_answer=measured.skill_answer,
            confidence=round(decision.confidence, 4),
            unit=unit.value if unit else None,
            low=low and round(low, 5),
            high=high and round(high, 5),
            evidence=injected,
            focus=focus.text if focus else None,
            advice=advice,
            trace=trace.model_dump_json(exclude_none=True),
        )
        pictures = self.pictures(context, focus)
        if self.mode.gives_context and not isinstance(given, Refusal):
            text = (
                whole_context(context)
                if self.mode is Mode.CONTEXT
                else screened_context(
                    context, " ".join([question.whole_text, *question.options]), constraint
                )
            )
            prompt = write_prompt(question.shown_text, form, None, text, self.template)
            asked = row(route="evidence", evidence=text, prompt=prompt, reason="")
            return Call(asked, decision.why, form, pictures)
        recorded = None if question.id is None else self.fallback_answers.get(str(question.id))
        sure = self.skip_above is not None and decision.confidence > self.skip_above

        if injected and (sure or not pictures):
            opening = "The measurement is the answer"
            row = partial(row, vlm_outcome="skipped") if pictures else row
        elif not injected and recorded is not None:
            opening = "The recorded video-only answer was taken"
            row = partial(row, prediction=recorded)
        elif not pictures:
            opening = f"This needs {'frames, which the scene lacks' if self.vlm else 'a VLM'}"
        else:
            if any(picture.mark for picture in pictures):
                injected = f"The object that is asked about is in a {MARK_COLOUR} box."
            prompt = write_prompt(question.shown_text, form, injected, None, self.template)
            return Call(row(prompt=prompt, reason=""), decision.why, form, pictures)
        return row(reason=f"{opening}, because {decision.why}.")

    def _decide(self, measured: Measured, context: Context) -> tuple[Decision, str | None]:
        """Also gives advice."""
        refusal = measured.refusal
        if refusal and measured.constraint and (problem := contradiction_in(context)):
            # It is the likely cause of whatever is missing.
            decision, advice = Decision.distrusting(problem), None
        elif refusal:
            decision = Decision(False, 0.0, refusal.why, refusal.obstacle.value)
            advice = advise(context, refusal.obstacle, name=refusal.name, store=self.store_root)
        else:
            assert measured.evidence is not None
            facts = facts_of(measured.evidence, context, measured.options)
            decision = decide(facts, self.gate)
            is_clear = decision.inject or facts.contradiction
            flags = measured.evidence.flags
            advice = None if is_clear else advise(context, *flags, store=self.store_root)
        is_kept = refusal and (
            self.mode.gives_evidence or refusal.obstacle is Obstacle.PERCEPTION_FAILED
        )
        if self.mode is Mode.SKILLS or is_kept:
            return decision, advice
        why = f"the mode is '{self.mode}'"
        if self.mode is Mode.UNGATED:
            return replace(decision, inject=True, why=why, cause=None), None
        return replace(decision, inject=False, why=why, cause=why), None

    def _focus(self, measured: Measured, context: Context) -> Evidence | None:
        """To point at the wrong object would mislead, so this passes the gate too."""
        if (referent := measured.referent) is None or not self.mode.gives_evidence:
            return None
        is_sure = self.mode is Mode.UNGATED or decide(facts_of(referent, context), self.gate).inject
        return referent if is_sure else None

    def call(self, call: Call) -> Answer:
        """A failure gives an error row, which keeps what was measured."""
        assert self.vlm is not None and call.row.prompt is not None
        if frame := first_damaged([picture.path for picture in call.pictures]):
            return call.without_frames(frame)
        # A prompt without our instruction may ask for reasoning, which a pattern would forbid.
        pattern = call.form.pattern if "{instruction}" in self.template else None
        start = time.perf_counter()
        try:
            reply = self.vlm.reply(call.pictures, call.row.prompt, pattern=pattern)
        except CrossgateError as error:
            return call.failed(error)
        prediction, outcome = _read(reply, call.form)
        measured, opening = call.row.prediction, _opening(outcome, call.row)
        followed = _agrees(prediction, measured) if prediction and measured else None
        if followed is False and call.row.confidence >= STANDS and not self.vlm_decides:
            prediction, opening = None, "The measurement stands against the VLM's reply"
        return replace(
            call.row,
            prediction=None if outcome == "pending" else prediction or measured,
            reason=f"{opening}, because {call.why}.",
            followed=followed,
            vlm_outcome=outcome,
            reply=reply.text or None,
            reasoning=reply.reasoning,
            prompt_tokens=reply.prompt_tokens,
            completion_tokens=reply.completion_tokens,
            seconds=None if self.vlm.is_offline else round(time.perf_counter() - start, 3),
        )

    def pictures(self, context: Context, focus: Evidence | None = None) -> list[Picture]:
        """The frames that best show the `focus` take the places of those nearest to them."""
        if self.vlm is None:
            return []
        path = self.films.get(context.scene, context).trajectory
        shown = [view for view in path if view.image]
        numbered = len(path) == len(shown) <= self.vlm.frames
        chosen = evenly_spaced(shown, self.vlm.frames)
        name = focus.constraint.objective.roles[0] if focus else ""
        meant = focus.bindings.get(name, ()) if focus else ()
        marks = {seen.frame: seen for n in meant for seen in best_views(context, n)[:_MARKED]}
        for view in (view for view in shown if view.frame in marks):
            chosen[int(np.argmin([abs(one.frame - view.frame) for one in chosen]))] = view
        return [
            Picture(
                self.store_root / str(view.image),
                view.time,
                view.frame + 1 if numbered else None,
                marks[view.frame].box_xyxy if view.frame in marks else None,
            )
            for view in chosen
        ]


def _opening(outcome: Outcome, row: Answer) -> str:
    """The start of the reason for a row that went to the VLM."""
    given = "the measurement" if row.prediction else "the context" if row.evidence else None
    if outcome == "answered":
        return f"The VLM was given {given}" if given else "The VLM answered from video alone"
    if outcome == "pending":
        return f"A request with {given or 'only the video'} was written for the batch"
    instead = (
        ", so the measurement is the answer"
        if row.prediction
        else f"; it had {given or 'only the video'}"
    )
    return f"The VLM's reply {_FAILURES[outcome]}{instead}"


def _agrees(reply: str, measured: str) -> bool:
    """A number may be rounded, and words may be part of a sentence."""
    try:
        return math.isclose(float(reply), float(measured), rel_tol=_ROUNDING)
    except ValueError:
        said, own = (re.findall(r"\w+", text.casefold()) for text in (reply, measured))
        return any(said[n : n + len(own)] == own for n in range(len(said)))


def _read(reply: Reply, form: Form) -> tuple[str | None, Outcome]:
    if reply.state != "finished":
        return None, reply.state
    prediction = read_reply(reply.text, form)
    return prediction, "unreadable" if prediction is None else "answered"
