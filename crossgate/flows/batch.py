"""Answering many questions: build what is missing, measure scene by scene, then ask the VLM."""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import TypeVar

from crossgate._errors import CrossgateError
from crossgate._files import user_path
from crossgate._progress import log, track
from crossgate.answering import Answer, Answerer, Call, Question
from crossgate.answering.analysis.grounding import is_spatial
from crossgate.answering.measuring import read_question
from crossgate.context import Context, Store
from crossgate.correcting import load_corrected
from crossgate.flows.journal import Journal
from crossgate.flows.orders import Order
from crossgate.flows.runtime import HERE, Runtime, prefect_session
from crossgate.flows.scenes import context_or_order, locate, locate_video, name_for_video
from crossgate.flows.stills import gather_stills
from crossgate.skills import Refusal, label_options

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class _Waiting:
    place: int
    key: str
    context_key: str
    call: Call


class Batch:
    """`rows` are in the order of the file. One that could not be read is already an answer."""

    def __init__(
        self,
        rows: Sequence[Question | Answer],
        answerer: Answerer,
        videos: Path | None = None,
        profile: str = "auto",
        journal: Journal | None = None,
        runtime: Runtime = HERE,
    ) -> None:
        self._answerer, self._videos, self._profile = answerer, videos, profile
        self._journal, self._runtime = journal or Journal(answerer), runtime
        self._answers = {place: row for place, row in enumerate(rows) if isinstance(row, Answer)}
        self._waiting: list[_Waiting] = []
        self._scenes: dict[str, dict[int, Question]] = defaultdict(dict)
        self._store = Store(answerer.store_root)
        for place, row in enumerate(rows):
            if isinstance(row, Question):
                self._scenes[row.video or row.scene][place] = row

    def run(self) -> list[Answer]:
        """Prefect takes seconds to start, so it is left out where no model has work to do."""
        self._formalise()
        orders: dict[str, Order] = {}
        for scene in track(self._scenes, "Measuring, scene by scene"):
            try:
                found = self._find(scene)
            except CrossgateError as error:
                self._fail(scene, error)
                continue
            if isinstance(found, Order):
                orders[scene] = found
            else:
                self._measure(scene, found)
        if orders:
            self._build_and_measure(orders)
        if self._journal.reused:
            log.info("%d rows are taken from an earlier run.", self._journal.reused)
        self._with_vlm("Asking the VLM", self._ask, self._waiting)
        return [self._answers[place] for place in sorted(self._answers)]

    def _find(self, scene: str) -> Context | Order:
        questions = list(self._scenes[scene].values())
        is_video = any(question.video for question in questions)
        found: str | Path
        if images := questions[0].images:
            folder = self._videos or Path()
            files = [one if isinstance(one, bytes) else user_path(folder / one) for one in images]
            found = gather_stills(files, self._store)
        else:
            found = (locate_video if is_video else locate)(scene, self._store, self._videos)
        return context_or_order(
            found,
            self._store,
            self._profile,
            wanted=self._answerer.names_in(questions) if isinstance(found, Path) else (),
            name=name_for_video(scene) if is_video else None,
            with_frames=self._answerer.vlm is not None,
        )

    def _build_and_measure(self, orders: dict[str, Order]) -> None:
        from crossgate.flows.build import build_all

        tally = build_all(list(orders.values()), self._runtime)
        tally.summarise()
        for scene, order in orders.items():
            try:
                if reason := tally.failures.get(str(order.path)):
                    raise CrossgateError(reason)
                context = load_corrected(order.scene, self._store)
            except CrossgateError as error:
                self._fail(scene, error)
            else:
                self._measure(scene, context)

    def _fail(self, scene: str, error: CrossgateError) -> None:
        self._answers |= {p: Answer.failed(q, error) for p, q in self._scenes[scene].items()}

    def _measure(self, scene: str, context: Context) -> None:
        journal = self._journal
        journal.keep_scene(context)
        for place, question in self._scenes[scene].items():
            key = journal.key(question, context)
            prepared = journal.finished(key) or self._answerer.prepare(question, context)
            if isinstance(prepared, Call):
                self._waiting.append(_Waiting(place, key, context.provenance.key, prepared))
            else:
                self._answers[place] = prepared
                journal.keep_row(key, context.provenance.key, prepared)

    def _formalise(self) -> None:
        """It comes first, as the constraints say what the builds must search for."""
        if (analyst := self._answerer.analyst) is None:
            return
        questions = (question for own in self._scenes.values() for question in own.values())
        keys = dict.fromkeys(filter(None, map(_if_open, questions)))

        def read(key: tuple[str, ...]) -> None:
            self._journal.keep_reading(key, analyst.read(key[0], key[1:]))

        self._with_vlm("Formalising", read, [key for key in keys if key not in analyst.readings])

    def _ask(self, waiting: _Waiting) -> None:
        self._answers[waiting.place] = row = self._answerer.call(waiting.call)
        self._journal.keep_row(waiting.key, waiting.context_key, row)

    def _with_vlm(self, title: str, work: Callable[[_Item], None], items: Sequence[_Item]) -> None:
        """Items are in order of scene, which lets a model reuse each video's prefix."""
        if not (items and self._answerer.vlm):
            return
        at_once = self._answerer.vlm.concurrency

        def run_all() -> None:
            # Unlike an executor's, a pool's threads do not hold up an interrupted run.
            with ThreadPool(at_once) as pool:
                done = (pool.imap_unordered if at_once > 1 else map)(work, items)
                deque(track(done, title, total=len(items)), maxlen=0)

        try:
            with prefect_session(self._runtime.server):
                from crossgate.flows.prefect_flows import as_task, run_flow

                run_flow("crossgate-answer", as_task(run_all, title))
        except KeyboardInterrupt:
            log.warning("Stopped. With the same --out, a rerun asks only what is left.")
            raise


def _if_open(question: Question) -> tuple[str, ...] | None:
    """Its text and options, if the rules do not cover it and a VLM might."""
    text, choices = question.whole_text, label_options(question.options)
    is_open = is_spatial(text) and isinstance(read_question(text, choices, None), Refusal)
    return (text, *(choice.text for choice in choices)) if is_open else None
