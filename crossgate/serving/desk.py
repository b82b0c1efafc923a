"""Answering and correcting for several clients at once."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from threading import BoundedSemaphore
from typing import Any

from crossgate import correcting
from crossgate._errors import CrossgateError
from crossgate.agents.warm_store import WarmStore
from crossgate.answering import Answer, Answerer, Call, Question
from crossgate.answering.pronouns import with_it_named
from crossgate.correcting import Correction


class ReadOnlyError(CrossgateError):
    pass


class Desk:
    def __init__(self, warm: WarmStore, answerer: Answerer, *, read_only: bool) -> None:
        self.warm, self.store, self.read_only = warm, warm.store, read_only
        # A VLM's verdicts are stored.
        self._answerer = replace(answerer, checks=answerer.checks and not read_only)
        vlm = answerer.vlm
        self._at_once = BoundedSemaphore(vlm.concurrency) if vlm else nullcontext()

    def ask(self, question: Question, it: int | None = None) -> Answer:
        """`it` is the number of the object that the word stands for."""
        answerer = self._answerer
        with self._at_once:
            with self.warm.using(question.scene) as warm:
                if it is not None:
                    question = with_it_named(question, it, warm.context, answerer.skills)
                prepared = answerer.prepare(question, answerer.checked([question], warm.context))
            # They would pile up, and a request that once failed would never be made again.
            if answerer.analyst:
                answerer.analyst.readings.clear()
            return answerer.call(prepared) if isinstance(prepared, Call) else prepared

    def correct(
        self,
        scene: str,
        action: str,
        words: Sequence[str],
        options: dict[str, Any],
        built: str | None,
    ) -> list[Correction]:
        if self.read_only:
            raise ReadOnlyError("This server is read-only.")
        return correcting.correct(self.store, scene, action, words, options, built)
