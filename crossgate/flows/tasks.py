"""Steps as Prefect tasks, with their logs. The store, not Prefect, is the cache."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

from prefect import Task, task
from prefect.artifacts import create_table_artifact
from prefect.cache_policies import NO_CACHE
from prefect.context import FlowRunContext
from prefect.logging.handlers import APILogHandler

from crossgate._errors import RecordedError
from crossgate._progress import duration, log, printable
from crossgate.pipeline.build.building import may_pass

RETRY_DELAYS = [2.0, 10.0]

_steps = logging.getLogger("crossgate.steps")
"""What only Prefect is told, since a terminal has its progress bars and the summary."""
_steps.propagate = False
_steps.setLevel(logging.INFO)
_steps.addHandler(logging.NullHandler())


def run_step(scene: str, name: str, work: Callable[[], Any]) -> Any:
    return _task(name)(printable(scene), work)


def attempt_step(scene: str, name: str, work: Callable[[], Any]) -> None:
    """For work that records its own failure, which then has only to show in Prefect."""
    with suppress(RecordedError):
        _task(name, retried=False)(printable(scene), work)


@cache
def _task(name: str, retried: bool = True) -> Task[[str, Callable[[], Any]], Any]:
    return task(
        name=name,
        task_run_name=f"{name}: {{scene}}",
        cache_policy=NO_CACHE,
        retries=len(RETRY_DELAYS) * retried,
        retry_delay_seconds=RETRY_DELAYS,
        retry_condition_fn=lambda task, run, state: may_pass(state.data),
    )(_step)


def _step(scene: str, work: Callable[[], Any]) -> Any:
    start = time.perf_counter()
    try:
        result = work()
    except Exception as error:
        _steps.error("%s", error)
        raise
    _steps.info("Done for %s in %s.", scene, duration(time.perf_counter() - start))
    return result


def leave_table(key: str, rows: Sequence[Mapping[str, object]]) -> None:
    table = [{k: printable(v) if isinstance(v, str) else v for k, v in row.items()} for row in rows]
    create_table_artifact(table, key)


class _ToTheRun(APILogHandler):
    def filter(self, record: logging.LogRecord) -> bool:
        # Threads that read ahead or wait for a VLM belong to no run.
        return FlowRunContext.get() is not None

    def format(self, record: logging.LogRecord) -> str:
        return printable(record.getMessage())


@contextmanager
def logging_to_prefect() -> Iterator[None]:
    """Prefect gets every note, and the user's own handlers only those that they got before."""
    handler, level, least = _ToTheRun(), log.level, log.getEffectiveLevel()

    def copy(record: logging.LogRecord) -> bool:
        handler.handle(record)
        return record.levelno >= least

    log.setLevel(min(least, logging.INFO))
    log.addFilter(copy)
    _steps.addHandler(handler)
    try:
        yield
    finally:
        log.setLevel(level)
        log.removeFilter(copy)
        _steps.removeHandler(handler)
        handler.flush()
