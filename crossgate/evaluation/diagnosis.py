"""Sorting errors into the CROSS paper's four sources, from runs on true and predicted contexts."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from crossgate.answering import Question
from crossgate.context import Context
from crossgate.evaluation.cases import Case, answers_to, read_cases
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


class Source(StrEnum):
    PERCEPTION = "perception"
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
    on_true, on_predicted = (
        list(map(mark, cases, answers_to(cases, p))) for p in (true, predicted)
    )
    verdicts = {
        place: (Source.PERCEPTION, "right on the true context")
        for place, one in enumerate(on_predicted)
        if one.credit < 1
    }
    by_scene = defaultdict(list)
    for place, case in enumerate(cases):
        if on_true[place].credit < 1:
            by_scene[case.question.video or case.question.scene].append(place)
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
