"""Fitting a gate to a user's questions, and judging it on scenes that it was not fitted on."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np

from crossgate._errors import CrossgateError, DamagedContextError
from crossgate._progress import log, track
from crossgate.answering import Question
from crossgate.answering.measuring import measure_question
from crossgate.answering.reading import Recorded
from crossgate.context import Context
from crossgate.evaluation import reliability
from crossgate.evaluation.cases import Case
from crossgate.evaluation.fitting import Sample, fit_gate, folds_of
from crossgate.evaluation.marking import mark
from crossgate.gating import Decision, Gate, decide, facts_of
from crossgate.gating.features import task_of
from crossgate.skills.catalog import Skills
from crossgate.skills.evidence import Refusal


@dataclass(frozen=True)
class Row:
    """Scores run from 0 to 100, over the questions that have a video-only answer."""

    task: str
    questions: int
    video_only: float
    always_injected: float
    gated: float
    coverage: float


@dataclass(frozen=True)
class Calibration:
    """Each question is judged by a gate that was fitted without its scene."""

    folds: int
    """0 if there is only one scene, which leaves nothing to judge by."""
    rows: tuple[Row, ...] = ()
    """The tasks, then their average."""
    auroc: float | None = None
    calibration_error: float | None = None
    outcomes: tuple[tuple[float, float], ...] = field(default=(), repr=False)
    """The confidence and the credit of each measurement."""
    intervals_holding: float | None = None
    """The share of the fitted 90% intervals that hold the truth."""
    interval_width: float | None = None
    """Their median width, as a share of the truth."""


def gather(
    cases: Sequence[Case],
    video_answers: Mapping[str, str | None],
    context_of: Callable[[Question], Context],
    skills: Skills,
) -> list[Sample]:
    """A question whose scene is not stored still tells how well the VLM does."""
    ids = [str(case.question.id) for case in cases if case.question.id is not None]
    if video_answers and video_answers.keys().isdisjoint(ids):
        raise CrossgateError("No id among the video-only answers is that of a question.")
    by_scene = defaultdict(list)
    for case in cases:
        by_scene[case.question.video or case.question.scene].append(case)
    samples, missing = [], []
    for own in track(by_scene.values(), "Measuring, scene by scene"):
        try:
            context = context_of(own[0].question)
        except DamagedContextError:
            raise
        except CrossgateError as error:
            context = None
            missing.append(error)
        samples += [_sample(case, video_answers, context, skills) for case in own]
    if len(missing) == len(by_scene):
        raise missing[0]
    if missing:
        log.warning("%d of %d scenes are not stored. %s", len(missing), len(by_scene), missing[0])
    return samples


def _sample(
    case: Case, video_answers: Mapping[str, str | None], context: Context | None, skills: Skills
) -> Sample:
    text, key, viewer = case.question.whole_text, case.question.id, case.question.viewer
    task = facts = video_credit = None
    credit = 0.0
    with suppress(Refusal):
        task = task_of(skills.parse(text, case.choices, viewer), has_options=bool(case.choices))
    if (
        context
        and (
            measured := measure_question(text, case.choices, context, skills, viewer=viewer)
        ).evidence
    ):
        facts = facts_of(measured.evidence, context, measured.options)
        credit = mark(case, Recorded(prediction=measured.skill_answer)).credit
    if key is not None and str(key) in video_answers:
        video_credit = mark(case, Recorded(prediction=video_answers[str(key)])).credit
    truth = case.truth if isinstance(case.truth, float) else None
    return Sample(case.cluster, task, facts, credit, video_credit, context is not None, truth)


def cross_validate(samples: Sequence[Sample]) -> Calibration:
    if not (folds := folds_of(samples)):
        return Calibration(0)
    judged: list[tuple[Sample, Decision | None]] = []
    for held_out in folds:
        gate = fit_gate([sample for sample in samples if sample.scene not in held_out], "")
        judged += [(s, _decision(s, gate)) for s in samples if s.scene in held_out]
    return summarise(judged, len(folds))


def _decision(sample: Sample, gate: Gate) -> Decision | None:
    return decide(sample.facts, gate) if sample.facts else None


def summarise(judged: Sequence[tuple[Sample, Decision | None]], folds: int) -> Calibration:
    by_task = defaultdict(list)
    for sample, decision in judged:
        if (video := sample.video_credit) is not None:
            injected = bool(decision and decision.inject)
            always = sample.credit if decision else video
            scores = (video, always, sample.credit if injected else video, injected)
            by_task[sample.task or "not understood"].append(scores)
    means = {task: 100 * np.mean(by_task[task], axis=0) for task in sorted(by_task)}
    rows = [Row(task, len(by_task[task]), *own.tolist()) for task, own in means.items()]
    if rows:
        average = map(fmean, zip(*means.values(), strict=True))
        rows.append(Row("average", sum(row.questions for row in rows), *average))
    outcomes = tuple((made.confidence, sample.credit) for sample, made in judged if made)
    confidence, credit = np.reshape(outcomes, (-1, 2)).T
    return Calibration(
        folds,
        tuple(rows),
        reliability.auroc(confidence, credit),
        reliability.calibration_error(confidence, credit),
        outcomes,
        *reliability.interval_figures(
            (sample.truth, *made.interval)
            for sample, made in judged
            if made and made.interval and sample.truth is not None
        ),
    )
