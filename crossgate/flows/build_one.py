"""One input, from its order to its receipt. It knows nothing of where it runs."""

import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from threading import Event

from crossgate._errors import CrossgateError, DamagedContextError, SetupError, first_line
from crossgate._progress import log
from crossgate.context import Store
from crossgate.flows import stages
from crossgate.flows.orders import Order, write_receipt
from crossgate.flows.plan import Job, Plan, make_plan


@dataclass
class Outcome:
    built: bool = False
    failure: str | None = None
    stops_all: bool = False
    """Whether every other input would fail in the same way."""
    seconds: dict[str, float] = field(default_factory=dict)
    """By stage."""

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[stage] = self.seconds.get(stage, 0) + time.perf_counter() - start

    @contextmanager
    def catching(self, order: Order) -> Iterator[None]:
        try:
            yield
        except CrossgateError as error:
            self.failure, self.stops_all = str(error), isinstance(error, SetupError)
        # A fault of ours that one odd video brings out must not end a night's work.
        except Exception as error:
            log.debug("Building %s failed.", order.path, exc_info=True)
            self.failure = f"{order.path} met a {type(error).__name__}: {first_line(error)}"


Outcomes = Generator[tuple[Order, Outcome], None, None]


def try_without_building(order: Order) -> Outcome | None:
    """The outcome of an input that is already stored, or that can be seen to fail."""
    outcome = Outcome()
    with outcome.catching(order):
        job = Job.open(order)
        if plan := _plan(job):
            _get_ready(plan)
            return None
        # A store that cannot be written is still up to date.
        with suppress(SetupError), job.store.working_on(order.scene):
            _finish(job)
    return outcome


def build_one(order: Order) -> Outcome:
    outcome = Outcome()
    with outcome.catching(order), Store(order.store).working_on(order.scene):
        with outcome.timing("checking"):
            job = Job.open(order)
            plan = _plan(job)
        if plan:
            with outcome.timing("checking"):
                _name_damaged_context(job)
                stages.drop_damaged(plan)
                _get_ready(plan)
            log.info("Building %s. %s", plan.scene, plan.choices)
            for name, stage in stages.STAGES.items():
                with outcome.timing(name):
                    stage(plan)
        _finish(job)
        outcome.built = plan is not None
    return outcome


def read_ahead(order: Order, stop: Event) -> Outcome:
    """Store its frames while the models are busy. `build_one` meets any failure again."""
    outcome, store = Outcome(), Store(order.store)
    with outcome.catching(order), store.working_on(order.scene, wait=False):
        if plan := _plan(Job.open(order)):
            with outcome.timing("frames"):
                stages.sample_frames(plan, stop)
    return outcome


def _plan(job: Job) -> Plan | None:
    if job.is_settled():
        return None
    plan = make_plan(job)
    return None if plan.is_done() else plan


def _get_ready(plan: Plan) -> None:
    stages.check_input(plan)
    stages.load_models(plan)


def _name_damaged_context(job: Job) -> None:
    try:
        if job.order.scene in job.store:
            job.store.load(job.order.scene)
    except DamagedContextError as error:
        log.warning("%s is damaged, so it is made again.", error.file)


def _finish(job: Job) -> None:
    context = job.store.load(job.order.scene)
    job.store.drop_old_tables(context.scene)
    if context.provenance.input_digest == job.digest:
        write_receipt(job.order, job.stamp, context)
