"""Building scenes, step by step. Whoever calls says how a step is run."""

import errno
import os
import sys
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from contextvars import copy_context
from dataclasses import dataclass, field
from functools import partial
from itertools import zip_longest
from tempfile import gettempdir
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
from crossgate.pipeline.build import transfers
from crossgate.pipeline.build.plan import OpenedInput, Plan
from crossgate.pipeline.build.request import BuildRequest
from crossgate.pipeline.build.stages import (
    FRAMES,
    FUSION,
    STAGES,
    Stage,
    sample_frames,
)
from crossgate.pipeline.build.status import is_unchanged, missing_work, record_built
from crossgate.remote.bucket import RemoteError

CHECKING = "checking"
RunStep = Callable[[str, str, Callable[[], Any]], Any]
"""Takes a scene, the name of one of its steps, and the work. It may run that work again."""

_NICENESS = 10
_PASSING = {errno.EAGAIN, errno.EBUSY, errno.EIO, errno.ENETUNREACH, errno.ESTALE}


def may_pass(error: object) -> bool:
    """A busy GPU, or a network or disk that faltered, anywhere among its causes."""
    return isinstance(error, BaseException) and (
        isinstance(error, ConnectionError | TimeoutError | OutOfGpuMemoryError)
        or (isinstance(error, OSError) and error.errno in _PASSING)
        or may_pass(error.__cause__)
    )


def _is_full(error: object) -> bool:
    return isinstance(error, BaseException) and (
        (isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT))
        or _is_full(error.__cause__)
    )


@dataclass
class Outcome:
    built: bool = False
    failure: str | None = None
    stops_all: bool = False
    """Whether every other input would fail in the same way."""
    may_pass: bool = False
    """Whether the failure could go away by itself."""
    lasts: bool = False
    """Whether the failure lies with the input, and so would come again."""
    seconds: dict[str, float] = field(default_factory=dict)
    """By stage."""
    sizes: dict[str, int] = field(default_factory=dict)
    """In bytes, of the stages that were made."""

    @contextmanager
    def catching(self, request: BuildRequest) -> Iterator[None]:
        try:
            yield
        # A fault of ours that one odd video brings out must not end a night's work.
        except Exception as error:
            if isinstance(error, CrossgateError):
                failure = str(error)
            elif _is_full(error):
                failure = f"The disk is full. Make room in {request.store} and in {gettempdir()}."
            else:
                log.debug("Building %s failed.", request.origin, exc_info=True)
                failure = f"{request.path} met a {type(error).__name__}: {first_line(error)}"
            self.failure = failure.replace(str(request.path), request.origin)
            self.stops_all = isinstance(error, SetupError) or _is_full(error)
            self.may_pass = may_pass(error)
            self.lasts = not (
                self.stops_all or self.may_pass or isinstance(error, RemoteError | MemoryError)
            )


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

    def make(stage: Stage[Any], plan: Plan) -> None:
        if size := step(stage.name, partial(_run, stage, plan)):
            outcome.sizes[stage.name] = size

    def check() -> tuple[OpenedInput, Plan | None]:
        held.enter_context(store.working_on(request.scene))
        opened = OpenedInput(transfers.caught_up(request))
        if request.remote:
            if is_unchanged(opened):
                return opened, None
            opened = OpenedInput(held.enter_context(transfers.downloaded(opened.request)))
        if plan := missing_work(opened):
            # With the same input, the stages that another machine made may still serve.
            if opened.manifest and opened.manifest.digest == opened.digest:
                transfers.caught_up(request, [stage.name for stage in STAGES])
            _name_damaged_context(plan)
            for stage in STAGES:
                stage.drop_damaged(plan)
            _prepare(plan)
            log.info("Building %s. %s", plan.scene, plan.choices)
        return opened, plan

    with outcome.catching(request), ExitStack() as held:
        opened, plan = step(CHECKING, check)
        if plan:
            frames, geometry, masks, fusion = (partial(make, stage, plan) for stage in STAGES)
            frames()
            _at_once_or_in_turn(plan, geometry, masks)
            fusion()
        record_built(opened)
        if request.push:
            step("pushing", partial(transfers.push, request))
        outcome.built = plan is not None
    return outcome


def _at_once_or_in_turn(
    plan: Plan, geometry: Callable[[], None], masks: Callable[[], None]
) -> None:
    """COLMAP leaves most cores and the GPU idle, and masks need nothing from it."""
    if plan.settings.geometry != "colmap":
        geometry()
        masks()
        return
    with ThreadPoolExecutor(1, initializer=_give_way) as beside:
        found = beside.submit(copy_context().run, masks)
        try:
            geometry()
            found.result()
        except BaseException:
            plan.stop.set()
            raise


def _give_way() -> None:
    """Only on Linux has a thread, with those that it starts, a priority of its own."""
    if sys.platform == "linux":
        os.nice(_NICENESS)


def build_in_turn(requests: Sequence[BuildRequest], run_step: RunStep) -> Outcomes:
    """The next input is decoded while the models are busy with this one."""
    stop, ahead = Event(), None
    with ThreadPoolExecutor(1) as decoder:
        try:
            for request, upcoming in zip_longest(requests, requests[1:]):
                (seconds, size), ahead = ahead.result() if ahead else (0.0, 0), None
                if upcoming and not (upcoming.remote or upcoming.last_crash()):
                    ahead = decoder.submit(_read_ahead, upcoming, stop)
                outcome = build_scene(request, run_step)
                outcome.seconds[FRAMES.name] = seconds + outcome.seconds.get(FRAMES.name, 0)
                if size:
                    outcome.sizes[FRAMES.name] = size
                yield request, outcome
        finally:
            stop.set()


def _read_ahead(request: BuildRequest, stop: Event) -> tuple[float, int]:
    """Gives its seconds and bytes. `build_scene` meets any failure again."""
    start, size = time.perf_counter(), 0
    with Outcome().catching(request), Store(request.store).working_on(request.scene, wait=False):
        if (plan := missing_work(OpenedInput(request))) and not FRAMES.is_stored(plan):
            sample_frames(plan, stop)
            size = _size(FRAMES, plan)
    return time.perf_counter() - start, size


def _prepare(plan: Plan) -> None:
    for stage in STAGES:
        if not stage.is_stored(plan):
            stage.prepare(plan)


def _run(stage: Stage[Plan], plan: Plan) -> int:
    """Gives its size, or 0 if it was already stored."""
    if stage.is_stored(plan):
        return 0
    stage.run(plan)
    return _size(stage, plan)


def _size(stage: Stage[Any], plan: Plan) -> int:
    folders = (
        [plan.store.tables(plan.scene)]
        if stage is FUSION
        else stage.outputs(plan, stage.folder(plan))
    )
    return sum(file.stat().st_size for folder in folders for file in folder.iterdir())


def _name_damaged_context(plan: Plan) -> None:
    try:
        if plan.scene in plan.store:
            plan.store.load(plan.scene)
    except DamagedContextError as error:
        log.warning("%s is damaged, so it is made again.", error.file)
