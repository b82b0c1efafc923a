"""One scene's training examples. Each is asked as a user would ask it, and must pass the gate."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from random import Random
from string import ascii_uppercase
from typing import NamedTuple

from crossgate._files import key_of
from crossgate.answering import Answer, Answerer, Question
from crossgate.answering.rows import Trace
from crossgate.context import Context
from crossgate.generating.balancing import Letters, evenly
from crossgate.generating.distractors import wrong_options
from crossgate.generating.frames import Frames
from crossgate.generating.settings import Settings
from crossgate.generating.slots import Draft, Slots
from crossgate.generating.solutions import worked_solution
from crossgate.generating.wordings import Wording, wordings
from crossgate.query.options import label_options
from crossgate.skills.spec import skill_named
from crossgate.vocabulary.names import labels_meant

_TRIES = 4
"""Questions of one kind that are tried for each row wanted."""
_OPEN_SHARE = 0.5
"""Of amounts, those that are asked with no options."""


@dataclass(frozen=True)
class Example:
    """One row. docs/training.md describes each field."""

    id: str
    scene: str
    question_type: str
    question: str
    options: list[str]
    ground_truth: str
    value: str
    unit: str | None
    confidence: float
    solution: str
    frames: list[str]
    times: list[float]
    trace: str


class _Found(NamedTuple):
    draft: Draft
    row: Answer
    right: str
    """The right option's text, or else the amount."""


class Examiner:
    def __init__(self, context: Context, answerer: Answerer, settings: Settings) -> None:
        self._context, self._answerer, self._settings = context, answerer, settings
        self._frames = Frames.of(context, answerer.store_root, settings.frames)
        self._slots = Slots(context, self._frames, settings.doubt)
        self.tried: Counter[str] = Counter()
        self.passed: Counter[str] = Counter()
        """By skill, before balancing."""

    def examples(self) -> Iterator[Example]:
        settings = self._settings
        for skill in settings.only:
            # A skill's rows depend on no other scene, and on no other skill.
            random = Random(key_of(settings.seed, self._context.scene, skill))
            kinds, letters = wordings()[skill], Letters(random)
            groups = [self._chosen(one, random) for one in random.sample(kinds, len(kinds))]
            # They are taken in pairs, as each pair of a group has two different answers.
            pairs = ([group[n : n + 2] for n in range(0, len(group), 2)] for group in groups)
            mixed = chain.from_iterable(chain(*zip_longest(*pairs, fillvalue=[])))
            for found in islice(mixed, settings.per_skill):
                if example := self._example(skill, found, letters):
                    yield example

    def _chosen(self, wording: Wording, random: Random) -> list[_Found]:
        most = max(2, self._settings.per_skill)
        drafts = self._slots.drafts(wording, _TRIES * most, random)
        passing = (found for draft in drafts if (found := self._try(wording, draft, random)))
        if (first := next(passing, None)) is None:
            return []
        if not first.draft.varies or (first.row.unit and wording.is_amount):
            return [first, *islice(passing, most - 1)]
        keyed = ((_answer_of(wording, found), found) for found in chain([first], passing))
        return evenly(keyed, most, len(wording.options) or most, random)

    def _try(self, wording: Wording, draft: Draft, random: Random) -> _Found | None:
        self.tried[wording.skill] += 1
        row = self._ask(draft.text, draft.options)
        is_open = wording.is_amount and random.random() < _OPEN_SHARE
        if row.skill_answer and not (draft.options or is_open):
            trace = Trace.of(row)
            wrong = wrong_options(wording, trace, self._slots.roles, random)
            if not wrong or not _is_read_as_meant(trace, wording.skill, draft):
                return None
            unit = f" {row.unit}" if row.unit and wording.is_amount else ""
            draft = draft._replace(options=tuple(one + unit for one in (row.skill_answer, *wrong)))
            row = self._ask(draft.text, draft.options)
        if not self._passes(row, wording.skill, draft):
            return None
        self.passed[wording.skill] += 1
        return _Found(draft, row, _right(row, draft.options))

    def _example(self, skill: str, found: _Found, letters: Letters) -> Example | None:
        draft, row, right = found
        options = _lettered(letters.arrange(right, draft.options)) if draft.options else []
        if options:
            row = self._ask(draft.text, options)
            if not self._passes(row, skill, draft) or _right(row, options) != right:
                return None
        trace, scene = Trace.of(row), self._context.scene
        return Example(
            id=f"{scene}/{key_of(draft.text, options)[:12]}",
            scene=scene,
            question_type=skill,
            question=draft.text,
            options=options,
            ground_truth=str(row.prediction),
            value=str(trace.value),
            unit=row.unit,
            confidence=row.confidence,
            solution=worked_solution(trace, self._context, skill, str(row.prediction)),
            frames=self._frames.paths,
            times=self._frames.times,
            trace=str(row.trace),
        )

    def _ask(self, text: str, options: Sequence[str]) -> Answer:
        question = Question(self._context.scene, text, tuple(options))
        return self._answerer.answer(question, self._context)

    def _passes(self, row: Answer, skill: str, draft: Draft) -> bool:
        if row.route != "evidence" or row.confidence <= self._settings.confidence:
            return False
        trace = Trace.of(row)
        is_shown = self._frames.hidden.isdisjoint(chain(*(trace.objects or {}).values()))
        return is_shown and _is_read_as_meant(trace, skill, draft)


def _is_read_as_meant(trace: Trace, skill: str, draft: Draft) -> bool:
    """A label may hold a word that the parser takes for something else."""
    read = trace.constraint
    return bool(
        read
        and read.objective.quantity == skill_named(skill)
        and all(labels_meant([name], read.names) for name in draft.names)
    )


def _answer_of(wording: Wording, found: _Found) -> Hashable:
    """Where the options are objects, it is the place in the question that must not tell."""
    return found.draft.options.index(found.right) if wording.options else Trace.of(found.row).value


def _right(row: Answer, options: Sequence[str]) -> str:
    texts = {choice.letter: choice.text for choice in label_options(options)}
    return texts.get(str(row.prediction), str(row.prediction))


def _lettered(options: Sequence[str]) -> list[str]:
    return [f"{letter}. {text}" for letter, text in zip(ascii_uppercase, options, strict=False)]
