"""Pure work on several cores, for jobs that are large enough to repay starting processes.

Loky's processes import nothing of the caller's, so a script needs no `__main__` guard. It also
counts only the cores that a container may use.
"""

import gc
import os
import signal
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager
from functools import partial
from threading import Thread
from typing import Any, NamedTuple

# One process hands out the work and keeps the results, and can keep no more than this busy.
_MOST_WORKERS, _JOBS_AHEAD = 8, 4
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), "1")


class _Job(NamedTuple):
    work: Callable[[], Any]
    keep: Callable[[Any], object]
    result: Future[Any]


class Cores:
    """Results are kept in the order of their jobs, and in the caller's thread."""

    def __init__(self, pool: Any = None, workers: int = 0) -> None:
        self._pool, self._most = pool, _JOBS_AHEAD * workers
        self._jobs: deque[_Job] = deque()

    @property
    def are_several(self) -> bool:
        return self._pool is not None

    def run(self, work: Callable[[], Any], keep: Callable[[Any], object]) -> None:
        try:
            result = self._pool.submit(work) if self._pool else None
        except BrokenExecutor:
            result = None
        if result is None:
            self.wait()
            keep(work())
        else:
            self._jobs.append(_Job(work, keep, result))
            self.wait(self._most)

    def wait(self, until_left: int = 0) -> None:
        while len(self._jobs) > until_left:
            work, keep, result = self._jobs.popleft()
            # A worker that was killed costs only time.
            is_lost = isinstance(result.exception(), BrokenExecutor)
            keep(work() if is_lost else result.result())


@contextmanager
def open_cores(wanted: int) -> Iterator[Cores]:
    """With fewer than two, the work is done in this process. No worker starts before a job."""
    if wanted < 2 or (count := min(wanted, _MOST_WORKERS, usable_cores())) < 2:
        yield Cores()
        return
    from loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(count, initializer=partial(_start, os.getpid()), env=_ONE_THREAD)
    try:
        yield (cores := Cores(pool, count))
        cores.wait()
    finally:
        pool.shutdown(kill_workers=True)


def usable_cores() -> int:
    from loky import cpu_count

    return int(cpu_count())


def _start(caller: int) -> None:
    # Ctrl+C reaches the whole group, and is for the caller to handle.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=_end_with, args=(caller,), daemon=True).start()
    # Measuring makes many short-lived objects and few cycles.
    gc.set_threshold(50_000)


def _end_with(caller: int) -> None:
    """One that is killed cannot stop its workers."""
    while os.getppid() == caller:
        time.sleep(1)
    os._exit(0)
