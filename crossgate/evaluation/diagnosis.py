"""Sorting errors by source, as the CROSS paper does, from runs on true and predicted contexts."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from crossgate.answering import Question
from crossgate.answering.reading import Recorded, answers_to
from crossgate.context import Context
from crossgate.evaluation.cases import Case, read_cases
from crossgate.evaluation.marking import Mark, mark
from crossgate.evaluation.mistakes import CENTRE_DISTANCE, mistakes
from crossgate.evaluation.scoring import task_of
from crossgate.skills.catalog import default_skills
from crossgate.skills.evidence import Obstacle, QualityFlag, Refusal

_NOT_THE_CONTEXTS_FAULT = {
    Obstacle.NOT_UNDERSTOOD,
    Obstacle.DEGENERATE,
    Obstacle.NO_MATCHING_OPTION,
}
_LACKS = {
    QualityFlag.SPARSE_PATH,
    QualityFlag.AMBIGUOUS_ROLE,
    QualityFlag.OPEN_FLOOR,
    QualityFlag.SEVERAL_ROOMS,
}


class _Row(Recorded):
    skill_answer: str | None = None
    followed: bool | None = None
    reason: str | None = None


class Source(StrEnum):
    PERCEPTION = "perception"
    GATE = "refused by the gate"
    VLM = "ignored by the VLM"
    MISSING = "missing information"
    MEASUREMENT = "wrong measurement"
    FRAME = "wrong frame or state"
    UNEXPLAINED = "unexplained"


@dataclass(frozen=True)
class Finding:
    """A question that either run got less than full marks on."""

    id: int | str | None
    scene: str
    task: str
    source: Source
    rule: str
    """The rule that matched, or what the true context lacks."""
    true_score: float
    predicted_score: float


def diagnose_runs(
    questions: Path, true: Path, predicted: Path, true_context: Callable[[Question], Context]
) -> list[Finding]:
    """In the order of the questions."""
    cases = read_cases(questions)
    ids = [case.question.id for case in cases]
    true_rows, predicted_rows = (answers_to(ids, path, _Row) for path in (true, predicted))
    on_true, on_predicted = (list(map(mark, cases, rows)) for rows in (true_rows, predicted_rows))
    verdicts, by_scene = {}, defaultdict(list)
    for place, case in enumerate(cases):
        if on_true[place].credit < 1:
            if lost := _lost_after_measuring(case, true_rows[place]):
                verdicts[place] = lost
            else:
                by_scene[case.question.video or case.question.scene].append(place)
        elif on_predicted[place].credit < 1:
            misperceived = Source.PERCEPTION, "right on the true context"
            verdicts[place] = _lost_after_measuring(case, predicted_rows[place]) or misperceived
    for places in by_scene.values():
        context = true_context(cases[places[0]].question)
        verdicts |= {place: _explain(cases[place], on_true[place], context) for place in places}
    return [
        Finding(
            cases[place].question.id,
            cases[place].question.scene,
            task_of(cases[place]),
            *verdicts[place],
            true_score=on_true[place].credit,
            predicted_score=on_predicted[place].credit,
        )
        for place in sorted(verdicts)
    ]


def _lost_after_measuring(case: Case, row: _Row) -> tuple[Source, str] | None:
    if not row.skill_answer or mark(case, Recorded(prediction=row.skill_answer)).credit < 1:
        return None
    # In other modes than the gate's, a measurement is kept from the VLM on purpose.
    if row.route == "evidence" and row.followed is False:
        return Source.VLM, "the measurement was right, and was in the prompt"
    if row.route == "video" and "the mode is" not in (row.reason or ""):
        return Source.GATE, "the measurement was right"
    return None


def _explain(case: Case, answer: Mark, context: Context) -> tuple[Source, str]:
    """Why the answer was wrong although the context was true."""
    try:
        constraint = default_skills().parse(case.question.whole_text, case.choices)
        if answer.reading is not None:
            # An option that is no pose raises ValueError.
            with suppress(Refusal, ValueError):
                for rule in mistakes(case, answer.reading, constraint, context):
                    return Source.MEASUREMENT if rule == CENTRE_DISTANCE else Source.FRAME, rule
        evidence = default_skills().measure(context, constraint)
    except Refusal as refusal:
        blameless = refusal.obstacle in _NOT_THE_CONTEXTS_FAULT
        return Source.UNEXPLAINED if blameless else Source.MISSING, refusal.why
    if lacks := [flag for flag in evidence.flags if flag in _LACKS]:
        return Source.MISSING, lacks[0].value
    return Source.UNEXPLAINED, "no answer" if answer.reading is None else "no rule matches"
