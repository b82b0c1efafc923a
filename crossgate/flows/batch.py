"""Answering many questions: measure scene by scene, then put what is left to the VLM."""

from collections import defaultdict
from collections.abc import Sequence
from multiprocessing.pool import ThreadPool
from pathlib import Path

from crossgate._errors import CrossgateError
from crossgate._progress import track
from crossgate.answering import Answer, Answerer, Call, Question, names_in
from crossgate.context import Store
from crossgate.flows.runtime import private_prefect
from crossgate.flows.scenes import context_for, locate


class Batch:
    """`rows` are in the order of the file. One that could not be read is already an answer."""

    def __init__(
        self,
        rows: Sequence[Question | Answer],
        answerer: Answerer,
        videos: Path | None = None,
        profile: str = "auto",
    ) -> None:
        self._answerer, self._videos, self._profile = answerer, videos, profile
        self._answers = {place: row for place, row in enumerate(rows) if isinstance(row, Answer)}
        self._calls: dict[int, Call] = {}
        self._scenes: dict[str, dict[int, Question]] = defaultdict(dict)
        for place, row in enumerate(rows):
            if isinstance(row, Question):
                self._scenes[row.scene][place] = row

    def run(self) -> list[Answer]:
        with private_prefect():
            from crossgate.flows.prefect_flows import answer_flow

            answer_flow(self._scenes, self._measure_scene, self._ask_vlm)
        return [self._answers[place] for place in sorted(self._answers)]

    def _measure_scene(self, scene: str) -> None:
        """What fails becomes error rows, so that the other scenes are still answered."""
        questions, store = self._scenes[scene], Store(self._answerer.store_root)
        try:
            found = locate(scene, store, self._videos)
            wanted = names_in(list(questions.values())) if isinstance(found, Path) else ()
            context = context_for(found, store, self._profile, wanted)
        except CrossgateError as error:
            self._answers |= {place: Answer.failed(q, error) for place, q in questions.items()}
            return
        for place, question in questions.items():
            prepared = self._answerer.prepare(question, context)
            if isinstance(prepared, Call):
                self._calls[place] = prepared
            else:
                self._answers[place] = prepared

    def _ask_vlm(self) -> None:
        """Calls are in order of scene, which lets a model reuse each video's prefix."""
        vlm, call = self._answerer.vlm, self._answerer.call
        if not (vlm and self._calls):
            return
        # Unlike an executor's, a pool's threads do not hold up an interrupted run.
        with ThreadPool(vlm.concurrency) as pool:
            calls = self._calls.values()
            answers = pool.imap(call, calls) if vlm.concurrency > 1 else map(call, calls)
            shown = track(answers, "Asking the VLM", total=len(calls))
            self._answers |= zip(self._calls, shown, strict=True)
