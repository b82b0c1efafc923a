"""Answering many questions: build what is missing, measure scene by scene, then ask the VLM."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from pathlib import Path

from crossgate._errors import CrossgateError
from crossgate._progress import log, track
from crossgate.answering import Answer, Answerer, Call, Question, names_in
from crossgate.context import Context, Store
from crossgate.correcting import load_corrected
from crossgate.flows.journal import Journal
from crossgate.flows.orders import Order
from crossgate.flows.runtime import HERE, Runtime, prefect_session
from crossgate.flows.scenes import context_or_order, locate, locate_video, name_for_video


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
        if self._waiting:
            self._run_calls()
        return [self._answers[place] for place in sorted(self._answers)]

    def _find(self, scene: str) -> Context | Order:
        questions = list(self._scenes[scene].values())
        is_video = any(question.video for question in questions)
        found = (locate_video if is_video else locate)(scene, self._store, self._videos)
        return context_or_order(
            found,
            self._store,
            self._profile,
            wanted=names_in(questions) if isinstance(found, Path) else (),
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

    def _run_calls(self) -> None:
        try:
            with prefect_session(self._runtime.server):
                from crossgate.flows.prefect_flows import as_task, run_flow

                run_flow("crossgate-answer", as_task(self._ask_vlm, "ask the VLM"))
        except KeyboardInterrupt:
            log.warning("Stopped. With the same --out, a rerun asks only what is left.")
            raise

    def _ask_vlm(self) -> None:
        """Calls are in order of scene, which lets a model reuse each video's prefix."""
        assert self._answerer.vlm is not None
        waiting, at_once = self._waiting, self._answerer.vlm.concurrency
        # Unlike an executor's, a pool's threads do not hold up an interrupted run.
        with ThreadPool(at_once) as pool:
            asked = (pool.imap_unordered if at_once > 1 else map)(self._ask, waiting)
            self._answers.update(track(asked, "Asking the VLM", total=len(waiting)))

    def _ask(self, waiting: _Waiting) -> tuple[int, Answer]:
        row = self._answerer.call(waiting.call)
        self._journal.keep_row(waiting.key, waiting.context_key, row)
        return waiting.place, row
