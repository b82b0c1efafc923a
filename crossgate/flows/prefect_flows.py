"""Plain functions as Prefect flows and tasks. The store, not Prefect, is the cache."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, ParamSpec, TypeVar

from prefect import Task, flow, task
from prefect.cache_policies import NO_CACHE

P = ParamSpec("P")
R = TypeVar("R")

# Prefect serialises a flow and its parameters for every remote task, so the work goes beside them.
_work: ContextVar[Callable[[], None]] = ContextVar("work")


def _do_work() -> None:
    _work.get()()


def run_flow(name: str, work: Callable[[], None], task_runner: Any = None) -> None:
    token = _work.set(work)
    try:
        flow(name=name, task_runner=task_runner)(_do_work)()
    finally:
        _work.reset(token)


def as_task(function: Callable[P, R], run_name: str) -> Task[P, R]:
    # Prefect takes a run's name as a template.
    literal = run_name.replace("{", "{{").replace("}", "}}")
    return task(task_run_name=literal, cache_policy=NO_CACHE)(function)
