"""Answering many questions, one scene at a time."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from crossgate._errors import CrossgateError
from crossgate._progress import track
from crossgate.answering import Answer, Answerer, Question
from crossgate.context import Store
from crossgate.flows.runtime import private_prefect
from crossgate.flows.scenes import context_for, locate


@dataclass(frozen=True)
class Batch:
    rows: Sequence[Question | Answer]
    """In the order of the file. A row that could not be read is already an error's answer."""
    answerer: Answerer
    videos: Path | None = None

    def by_scene(self) -> dict[str, dict[int, Question]]:
        """Each scene's questions, by their place among the rows."""
        scenes: dict[str, dict[int, Question]] = defaultdict(dict)
        for place, row in enumerate(self.rows):
            if isinstance(row, Question):
                scenes[row.scene][place] = row
        return scenes

    def answer_scene(self, scene: str, questions: dict[int, Question]) -> dict[int, Answer]:
        """What fails becomes an error row, so that the other questions are still answered."""
        store = Store(self.answerer.store_root)
        try:
            context = context_for(locate(scene, store, self.videos), store)
        except CrossgateError as error:
            return {place: Answer.failed(question, error) for place, question in questions.items()}
        answers = {}
        slow = self.answerer.vlm is not None
        for place in track(questions, f"Asking about {scene}") if slow else questions:
            question = questions[place]
            try:
                answers[place] = self.answerer.answer(question, context)
            except CrossgateError as error:
                answers[place] = Answer.failed(question, error)
        return answers


def run_batch(batch: Batch) -> list[Answer]:
    answers = {place: row for place, row in enumerate(batch.rows) if isinstance(row, Answer)}
    scenes = batch.by_scene()
    with private_prefect():
        from crossgate.flows.prefect_flows import answer_flow

        answer_flow(scenes, lambda scene: answers.update(batch.answer_scene(scene, scenes[scene])))
    return [answers[place] for place in sorted(answers)]
