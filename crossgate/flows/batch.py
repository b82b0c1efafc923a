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
from crossgate.flows.scenes import context_for, locate, locate_video, name_for_video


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
        self._inputs: dict[str, Path] = {}
        self._store = Store(answerer.store_root)
        for place, row in enumerate(rows):
            if isinstance(row, Question):
                self._scenes[row.video or row.scene][place] = row

    def run(self) -> list[Answer]:
        """Prefect takes seconds to start, so it is left out where no model has work to do."""
        for scene in track(self._scenes, "Measuring, scene by scene"):
            self._measure_scene(scene)
        if self._inputs or self._calls:
            with private_prefect():
                from crossgate.flows.prefect_flows import answer_flow

                answer_flow(self._inputs, self._measure_scene, self._ask_vlm)
        return [self._answers[place] for place in sorted(self._answers)]

    def _measure_scene(self, scene: str) -> None:
        """A scene that turns out to be an input is put off until the next call for it.

        What fails becomes error rows, so that the other scenes are still answered.
        """
        questions, store = self._scenes[scene], self._store
        is_video = any(question.video for question in questions.values())
        try:
            if path := self._inputs.get(scene):
                wanted = names_in(list(questions.values()))
                name = name_for_video(scene) if is_video else None
                context = context_for(path, store, self._profile, wanted, name)
            else:
                found = (locate_video if is_video else locate)(scene, store, self._videos)
                if isinstance(found, Path):
                    self._inputs[scene] = found
                    return
                context = context_for(found, store, self._profile)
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
