"""Measuring a large batch on several cores.

Loky's processes import nothing of the caller's, so a script needs no `__main__` guard. It also
counts only the cores that a container may use.
"""

import gc
import os
import signal
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager, suppress
from dataclasses import fields
from functools import partial
from threading import Thread
from typing import Any, NamedTuple

from crossgate._errors import CrossgateError
from crossgate.answering import Answer, Answerer, Call, Question
from crossgate.context import Context
from crossgate.perception.siglip import learn_names
from crossgate.skills.catalog import default_skills
from crossgate.skills.open_vocabulary import names_to_encode

# Each worker takes about as long to start as this many questions take to answer.
_QUESTIONS_A_WORKER = 1500
# One process reads the scenes and writes the rows, and can keep no more than this busy.
_MOST_WORKERS = 8
_QUESTIONS_A_JOB, _JOBS_AHEAD = 500, 4
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), "1")

Prepared = list[Answer | Call]

_own: list[Answerer] = []


class _Job(NamedTuple):
    questions: Sequence[Question]
    context: Context
    keep: Callable[[Prepared], None]
    result: Future[Prepared]


class Workers:
    """Results are kept in the order in which they were asked for, and in the asking thread."""

    def __init__(self, answerer: Answerer, pool: Any, count: int) -> None:
        self._answerer, self._pool, self._most = answerer, pool, _JOBS_AHEAD * count
        self._jobs: deque[_Job] = deque()

    def prepare(
        self, questions: Sequence[Question], context: Context, keep: Callable[[int, Prepared], None]
    ) -> None:
        """`keep` gets each part of the results, with its place among the questions."""
        if context.has_open_vocabulary:
            # Here, or else every worker would load the encoder.
            with suppress(CrossgateError):
                learn_names(names_to_encode(context, self._answerer.needs_of(questions) or ()))
        for start in range(0, len(questions), _QUESTIONS_A_JOB):
            part, result = questions[start : start + _QUESTIONS_A_JOB], Future[Prepared]()
            try:
                result = self._pool.submit(_prepare, part, context)
            except BrokenExecutor as error:
                result.set_exception(error)
            self._jobs.append(_Job(part, context, partial(keep, start), result))
            self.wait(self._most)

    def wait(self, until_left: int = 0) -> None:
        while len(self._jobs) > until_left:
            job = self._jobs.popleft()
            try:
                prepared = job.result.result()
            # A worker that was killed costs only time.
            except BrokenExecutor:
                prepared = self._answerer.prepare_all(job.questions, job.context, None)
            job.keep(prepared)


@contextmanager
def open_workers(answerer: Answerer, questions: int) -> Iterator[Workers | None]:
    """None for a small batch, and for one with a VLM or skills that only this process holds."""
    wanted = min(questions // _QUESTIONS_A_WORKER, _MOST_WORKERS)
    is_portable = not answerer.vlm and answerer.skills is default_skills()
    if wanted < 2 or not is_portable or (count := min(wanted, _cores())) < 2:
        yield None
        return
    from loky import ProcessPoolExecutor

    settings = {one.name: getattr(answerer, one.name) for one in fields(answerer)}
    del settings["skills"]
    pool = ProcessPoolExecutor(
        count, initializer=_start, initargs=(settings, os.getpid()), env=_ONE_THREAD
    )
    try:
        workers = Workers(answerer, pool, count)
        yield workers
        workers.wait()
    finally:
        pool.shutdown(kill_workers=True)


def _cores() -> int:
    from loky import cpu_count

    return int(cpu_count())


def _start(settings: dict[str, Any], caller: int) -> None:
    # Ctrl+C reaches the whole group, and is for the caller to handle.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=_end_with_parent, args=(caller,), daemon=True).start()
    _own.append(Answerer(**settings))
    gc.freeze()


def _end_with_parent(caller: int) -> None:
    """One that is killed cannot stop its workers."""
    while os.getppid() == caller:
        time.sleep(1)
    os._exit(0)


def _prepare(questions: Sequence[Question], context: Context) -> Prepared:
    return _own[0].prepare_all(questions, context, None)
