"""All that a VLM does before the gate. Each such step lowers the trust in the result."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from crossgate._errors import CrossgateError
from crossgate._progress import log
from crossgate.answering.analysis.formaliser import formalise
from crossgate.answering.analysis.probes import measure_trust
from crossgate.context import Context, Instance
from crossgate.query.constraint import Constraint
from crossgate.query.reading import take_room
from crossgate.skills.catalog import Skills
from crossgate.skills.evidence import Evidence, Obstacle, Refusal
from crossgate.vlm import Vlm


class Analyst:
    def __init__(self, vlm: Vlm, store_root: Path, skills: Skills, *, solver: bool = False) -> None:
        self._vlm, self._store_root, self.solver = vlm, store_root, solver
        self._skills = skills
        self.readings: dict[tuple[str, ...], Constraint | Refusal] = {}
        """By question and options. A question has one constraint, whatever its scene."""
        self._turn = threading.Lock()
        self._holder: int | None = None

    @contextmanager
    def taking_turns(self) -> Iterator[None]:
        """Threads measure one at a time, but one that waits for a pick lets the next go on."""
        with self._turn:
            self._holder = threading.get_ident()
            try:
                yield
            finally:
                self._holder = None

    @contextmanager
    def _giving_way(self) -> Iterator[None]:
        if (holder := self._holder) != threading.get_ident():
            yield
            return
        self._turn.release()
        try:
            yield
        finally:
            self._turn.acquire()
            self._holder = holder

    def read(self, question: str, options: Sequence[str]) -> Constraint | Refusal:
        key = (question, *options)
        if (reading := self.readings.get(key)) is None:
            reading = self.readings[key] = self._formalised(question, options)
        return reading

    def _formalised(self, question: str, options: Sequence[str]) -> Constraint | Refusal:
        try:
            text, room = take_room(question)
            constraint = formalise(self._vlm, text, options, self._skills)
            return constraint.model_copy(update={"room": room})
        except Refusal as refusal:
            return refusal.with_traceback(None)
        except CrossgateError as error:
            return _unreached(error)

    def measure(
        self,
        context: Context,
        constraint: Constraint,
        question: str,
        options: Sequence[str],
        *,
        by_vlm: bool,
    ) -> Evidence:
        def solve(context: Context, constraint: Constraint) -> Evidence:
            from crossgate.answering.analysis import solver

            return self._discounted(solver.solve(self._vlm, question, options, context, constraint))

        try:
            stand_in = solve if self.solver else None
            evidence = self._skills.measure(context, constraint, self._pick, stand_in)
            return self._discounted(evidence) if by_vlm else evidence
        except CrossgateError as error:
            raise _unreached(error) from error

    @cached_property
    def trust(self) -> float:
        trust = measure_trust(self._vlm, self._skills)
        log.info("From its reading of known questions, the VLM's trust is %.2f.", trust)
        return trust

    def _discounted(self, evidence: Evidence) -> Evidence:
        return replace(evidence, trust=evidence.trust * self.trust)

    def _pick(
        self, context: Context, name: str, candidates: Sequence[Instance]
    ) -> tuple[Instance | None, float]:
        from crossgate.answering.analysis.picking import pick

        with self._giving_way():
            chosen = pick(self._vlm, self._store_root, context, name, candidates)
        return chosen, self.trust if chosen else 0


def _unreached(error: CrossgateError) -> Refusal:
    return Refusal(Obstacle.VLM_FAILED, f"a request to the VLM failed ({str(error).rstrip('.')})")
