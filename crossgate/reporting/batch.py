"""The page about a file of answers."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from pydantic import ValidationError

from crossgate._errors import CrossgateError
from crossgate._progress import track
from crossgate.answering import Question
from crossgate.answering.layouts import read_entries
from crossgate.answering.prompt import Form, write_prompt
from crossgate.answering.reading import Recorded, answers_to, questions_in, read_answers
from crossgate.answering.rows import Trace
from crossgate.context import Store
from crossgate.correcting import load_corrected
from crossgate.evaluation.cases import Case, labelled_case
from crossgate.evaluation.marking import Mark, mark
from crossgate.evaluation.scoring import Scores, score_marks, task_of
from crossgate.query.options import label_options, spelled_out
from crossgate.reporting.evidence import draw_evidence
from crossgate.reporting.pages import render
from crossgate.reporting.plan import backdrop
from crossgate.reporting.rankings import ranking_in
from crossgate.reporting.sketch import Sketch

_WIDTH = 360


class _Row(Recorded):
    """Another program's answers may have none of these."""

    scene: str | None = None
    question: str | None = None
    skill_answer: str | None = None
    confidence: float | None = None
    reason: str | None = None
    unit: str | None = None
    low: float | None = None
    high: float | None = None
    focus: str | None = None
    reply: str | None = None
    advice: str | None = None
    evidence: str | None = None
    prompt: str | None = None
    trace: str | None = None


@dataclass
class _Item:
    row: _Row
    question: Question | None = None
    case: Case | None = None
    trace: Trace | None = None
    plan: int | None = None
    drawing: Sketch | None = None
    undrawn: str | None = None
    ranking: dict[str, str] = field(default_factory=dict)
    """Each candidate's distance, if the question ranks them."""

    @cached_property
    def marked(self) -> Mark | None:
        return mark(self.case, self.row) if self.case else None

    @property
    def credit(self) -> float | None:
        return self.marked.credit if self.marked else None

    @property
    def unread(self) -> str | None:
        """What the scorer looked for in an answer, and did not find."""
        if not (self.case and self.marked and self.marked.unparsed and self.row.prediction):
            return None
        return "not read as " + ("an option's letter" if self.case.choices else "a number")

    @property
    def marking(self) -> str:
        """Why it falls short of full marks, where that is not plain to see."""
        assert self.case and self.marked
        (credit, reading, *_), truth = self.marked, self.case.truth
        if self.unread:
            form = "an option's letter" if self.case.choices else "a number in digits"
            return f"The answer was {self.unread}: the scoring rules want it to start with {form}."
        if reading is None:
            return "There was no answer to score."
        if credit == 1 or self.case.choices:
            return ""
        if not (isinstance(reading, float) and isinstance(truth, float)):
            return "Words score only if they match exactly, apart from case and a full stop."
        off = f", which is {_percent(abs(reading / truth - 1))}% off" if truth else ""
        return (
            f"The answer was read as {reading:g}{off}. A number earns 10 for each of the "
            "tolerances 5%, 10% and so on up to 50% that it is within."
        )

    @property
    def options(self) -> list[str]:
        choices = label_options(self.question.options if self.question else ())
        return [f"{choice.letter}. {choice.text}" for choice in choices]

    @property
    def task(self) -> str:
        if self.case and self.case.kind != "all":
            return task_of(self.case)
        constraint = self.trace and self.trace.constraint
        return constraint.objective.quantity if constraint else "other"

    @property
    def cause(self) -> str | None:
        if self.row.route == "error":
            return "an error"
        return self.trace.cause if self.trace and self.row.route == "video" else None

    @property
    def prompt(self) -> str | None:
        """What the VLM got or, if none was asked, what it would have got."""
        if self.row.prompt or not (self.question and self.trace):
            return self.row.prompt
        asked = self.question
        form = Form.of(asked.text, label_options(asked.options), self.trace.constraint)
        return write_prompt(asked.shown_text, form, self.row.evidence)

    def spelled(self, value: str | float | None) -> str | None:
        text = f"{value:g}" if isinstance(value, float) else value
        return spelled_out(text, self.question.options if self.question else (), self.row.unit)


def _percent(share: float) -> str:
    """With as many decimals as it takes not to look like a tolerance that it missed."""
    exact = round(100 * share, 6)
    rounded = (round(exact, decimals) for decimals in range(7))
    return f"{next(one for one in rounded if one % 5 or one >= exact):.8g}"


class _Task(NamedTuple):
    name: str
    routes: Counter[str | None]
    score: float | None
    by_route: dict[str | None, float]
    forms: dict[str, list[float]]
    """The credits of each form in which it is asked."""


def batch_page(answers: Path, questions: Path | None, *stores: Store) -> str:
    """A scene is taken from the first of `stores` that has it."""
    items = _read(answers, questions)
    plans = _draw(items, stores)
    marked = [(item.case, item.marked) for item in items if item.case and item.marked]
    scores = score_marks([c for c, _ in marked], [[m for _, m in marked]]) if marked else None
    return render(
        "batch",
        title=answers.name,
        items=items,
        plans=plans,
        scores=scores,
        tasks=_tasks(items, scores),
        routes=Counter(item.row.route for item in items),
        focused=sum(bool(item.row.focus) for item in items),
        causes=Counter(item.cause for item in items if item.cause).most_common(),
    )


def _read(answers: Path, questions: Path | None) -> list[_Item]:
    if questions is None:
        items = [_Item(row) for row in read_answers(answers, _Row)]
    else:
        entries = list(read_entries(questions))
        asked = questions_in(entries)
        rows = answers_to([question.id for question in asked], answers, _Row)
        items = [
            _Item(row, question if isinstance(question, Question) else None, labelled_case(entry))
            for row, question, entry in zip(rows, asked, entries, strict=True)
        ]
    for item in items:
        with suppress(ValidationError):
            item.trace = Trace.model_validate_json(item.row.trace or "")
    return items


def _draw(items: Sequence[_Item], stores: Sequence[Store]) -> list[Sketch]:
    """Gives each scene's plan, which its questions share. One context is held at a time."""
    by_scene: dict[str, list[tuple[_Item, Trace]]] = defaultdict(list)
    for item in items:
        if item.trace and item.trace.value:
            by_scene[item.trace.scene].append((item, item.trace))
    plans: list[Sketch] = []
    for scene in track(by_scene, "Drawing the evidence"):
        try:
            context = load_corrected(scene, next((s for s in stores if scene in s), stores[-1]))
        except CrossgateError:
            for item, _ in by_scene[scene]:
                item.undrawn = "Its scene cannot be read from this store."
            continue
        plans.append(backdrop(context, _WIDTH, faint=True))
        for item, trace in by_scene[scene]:
            if trace.context == context.provenance.key:
                item.plan, item.drawing = len(plans) - 1, draw_evidence(context, trace, plans[-1])
                item.ranking = {one.name: str(one) for one in ranking_in(context, trace)}
            else:
                item.undrawn = "Its scene was built again or corrected after this answer."
    return plans


def _tasks(items: Sequence[_Item], scores: Scores | None) -> list[_Task]:
    by_task = defaultdict(list)
    for item in items:
        by_task[item.task].append(item)
    return [_task(name, own, scores) for name, own in sorted(by_task.items())]


def _task(name: str, items: Sequence[_Item], scores: Scores | None) -> _Task:
    by_route, by_form = defaultdict(list), defaultdict(list)
    for item in items:
        if item.case and item.credit is not None:
            by_route[item.row.route].append(item.credit)
            by_form[item.case.kind].append(item.credit)
    pooled = [credit for own in by_route.values() for credit in own]
    return _Task(
        name,
        Counter(item.row.route for item in items),
        scores.tasks.get(name, 100 * fmean(pooled)) if scores and pooled else None,
        {route: 100 * fmean(own) for route, own in by_route.items()},
        dict(sorted(by_form.items())),
    )
