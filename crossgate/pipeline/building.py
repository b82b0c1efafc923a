"""Building scenes, step by step. Whoever calls says how a step is run."""

import errno
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import zip_longest
from threading import Event
from typing import Any

from crossgate._errors import (
    CrossgateError,
    DamagedContextError,
    OutOfGpuMemoryError,
    SetupError,
    first_line,
)
from crossgate._progress import log
from crossgate.context import Store
from crossgate.pipeline.plan import OpenedInput, Plan
from crossgate.pipeline.request import BuildRequest
from crossgate.pipeline.stages import FRAMES, STAGES, Stage, sample_frames
from crossgate.pipeline.status import missing_work, record_built

CHECKING = "checking"
RunStep = Callable[[str, str, Callable[[], Any]], Any]
"""Takes a scene, the name of one of its steps, and the work. It may run that work again."""

_PASSING = {errno.EAGAIN, errno.EBUSY, errno.EIO, errno.ENETUNREACH, errno.ESTALE}


def may_pass(error: object) -> bool:
    """A busy GPU, or a network or disk that faltered, anywhere among its causes."""
    return isinstance(error, BaseException) and (
        isinstance(error, ConnectionError | TimeoutError | OutOfGpuMemoryError)
        or (isinstance(error, OSError) and error.errno in _PASSING)
        or may_pass(error.__cause__)
    )


@dataclass
class Outcome:
    built: bool = False
    failure: str | None = None
    stops_all: bool = False
    """Whether every other input would fail in the same way."""
    may_pass: bool = False
    """Whether the failure could go away by itself."""
    seconds: dict[str, float] = field(default_factory=dict)
    """By stage."""

    @contextmanager
    def catching(self, request: BuildRequest) -> Iterator[None]:
        try:
            yield
        except CrossgateError as error:
            self.failure, self.stops_all = str(error), isinstance(error, SetupError)
            self.may_pass = may_pass(error)
        # A fault of ours that one odd video brings out must not end a night's work.
        except Exception as error:
            log.debug("Building %s failed.", request.path, exc_info=True)
            self.failure = f"{request.path} met a {type(error).__name__}: {first_line(error)}"
            self.may_pass = may_pass(error)


Outcomes = Generator[tuple[BuildRequest, Outcome], None, None]


def try_without_building(opened: OpenedInput) -> Outcome | None:
    """The outcome of an input that is already stored, or that can be seen to fail for good."""
    outcome = Outcome()
    with outcome.catching(opened.request):
        if plan := missing_work(opened):
            _prepare(plan)
            return None
        # A store that cannot be written is still up to date.
        with suppress(SetupError), opened.store.working_on(opened.request.scene):
            record_built(opened)
    return None if outcome.may_pass else outcome


def build_scene(request: BuildRequest, run_step: RunStep) -> Outcome:
    outcome, store = Outcome(), Store(request.store)

    def step(name: str, work: Callable[[], Any]) -> Any:
        start = time.perf_counter()
        result = run_step(request.scene, name, work)
        outcome.seconds[name] = time.perf_counter() - start
        return result

    def check() -> tuple[OpenedInput, Plan | None]:
        held.enter_context(store.working_on(request.scene))
        if plan := missing_work(opened := OpenedInput(request)):
            _name_damaged_context(plan)
            for stage in STAGES:
                stage.drop_damaged(plan)
            _prepare(plan)
            log.info("Building %s. %s", plan.scene, plan.choices)
        return opened, plan

    with outcome.catching(request), ExitStack() as held:
        opened, plan = step(CHECKING, check)
        for stage in STAGES if plan else ():
            step(stage.name, partial(_run, stage, plan))
        record_built(opened)
        outcome.built = plan is not None
    return outcome


def build_in_turn(requests: Sequence[BuildRequest], run_step: RunStep) -> Outcomes:
    """The next input is decoded while the models are busy with this one."""
    stop, ahead = Event(), None
    with ThreadPoolExecutor(1) as decoder:
        try:
            for request, upcoming in zip_longest(requests, requests[1:]):
                seconds, ahead = ahead.result() if ahead else 0.0, None
                if upcoming and not upcoming.last_crash():
                    ahead = decoder.submit(_read_ahead, upcoming, stop)
                outcome = build_scene(request, run_step)
                outcome.seconds[FRAMES.name] = seconds + outcome.seconds.get(FRAMES.name, 0)
                yield request, outcome
        finally:
            stop.set()


def _read_ahead(request: BuildRequest, stop: Event) -> float:
    """Gives its seconds. `build_scene` meets any failure again."""
    start = time.perf_counter()
    with Outcome().catching(request), Store(request.store).working_on(request.scene, wait=False):
        if (plan := missing_work(OpenedInput(request))) and not FRAMES.is_stored(plan):
            sample_frames(plan, stop)
    return time.perf_counter() - start


def _prepare(plan: Plan) -> None:
    for stage in STAGES:
        if not stage.is_stored(plan):
            stage.prepare(plan)


def _run(stage: Stage[Plan], plan: Plan) -> None:
    if not stage.is_stored(plan):
        stage.run(plan)


def _name_damaged_context(plan: Plan) -> None:
    try:
        if plan.scene in plan.store:
            plan.store.load(plan.scene)
    except DamagedContextError as error:
        log.warning("%s is damaged, so it is made again.", error.file)
