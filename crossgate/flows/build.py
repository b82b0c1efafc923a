"""Building many inputs. Prefect starts only if something is left to do."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import cache
from itertools import zip_longest
from pathlib import Path
from threading import Event

from crossgate._errors import CrossgateError
from crossgate._progress import log, track
from crossgate.context import Store
from crossgate.context.store import check_scene_name
from crossgate.correcting import load_corrected
from crossgate.flows.backends import identities
from crossgate.flows.build_one import Outcome, Outcomes, build_one, read_ahead, try_without_building
from crossgate.flows.inputs import Inputs
from crossgate.flows.orders import Order, Receipt, is_arriving, is_unchanged, stamp_of
from crossgate.flows.plan import Job
from crossgate.flows.runtime import HERE, Runtime, prefect_session
from crossgate.flows.settings import BuildSettings, parse_settings
from crossgate.flows.tally import Tally
from crossgate.perception.layouts import scene_name


def build_inputs(
    inputs: Inputs,
    store: Store,
    settings: BuildSettings,
    runtime: Runtime,
    *,
    replace: bool,
    settle: float,
) -> Tally:
    orders = [
        Order(path, scene_name(path) if name is None else name, store.root, settings, replace)
        for path, name in inputs.found
    ]
    tally = build_all(orders, runtime, settle)
    tally.failures |= inputs.problems
    tally.summarise()
    for scene in tally.built:
        _tell_of_lost_corrections(scene, store)
    return tally


def _tell_of_lost_corrections(scene: str, store: Store) -> None:
    try:
        if store.corrections_path(scene).exists():
            load_corrected(scene, store)
    except CrossgateError as error:
        log.warning("%s", error)


def build_all(orders: Sequence[Order], runtime: Runtime = HERE, settle: float = 0) -> Tally:
    """An input that changed in the last `settle` seconds is left for another run."""
    tally = Tally(orders)
    try:
        pending = _triage(_without_clashes(orders, tally), runtime, settle, tally)
        if pending and not tally.stopped_by:
            with prefect_session(runtime.server):
                _carry_out(pending, runtime, tally)
    except KeyboardInterrupt:
        log.warning("Stopped. Finished work is kept, and the same command goes on from here.")
        raise
    tally.close()
    return tally


def _without_clashes(orders: Sequence[Order], tally: Tally) -> Iterator[Order]:
    """One order a scene. Of different inputs with one name, only the scene's own is kept."""
    by_scene: dict[str, list[Order]] = defaultdict(list)
    for order in orders:
        by_scene[order.scene].append(order)
    for scene, alike in by_scene.items():
        kept = alike
        if len({order.path for order in alike}) > 1:
            contents = {order.path: _content(order) for order in alike}
            if len(set(contents.values())) > 1:
                kept = [order for order in alike if _owns_its_scene(order)]
                for order in (order for order in alike if order not in kept):
                    other = next(p for p in contents if contents[p] != contents[order.path])
                    clash = (
                        f"{order.path} and {other} would both be the scene {scene!r}. Name them "
                        "in a manifest's 'scene' column, or build one on its own with --name."
                    )
                    tally.record(order, Outcome(failure=clash))
        if kept:
            first = min(kept, key=lambda order: len(kept) > 1 and not _owns_its_scene(order))
            yield replace(first, wanted=frozenset().union(*(order.wanted for order in kept)))


def _content(order: Order) -> str | Path:
    with Outcome().catching(order):
        return Job.open(order).digest
    return order.path


def _owns_its_scene(order: Order) -> bool:
    with Outcome().catching(order):
        receipt = Receipt.of(Store(order.store), order.scene)
        return bool(receipt and receipt.path == str(order.path))
    return False


def _triage(orders: Iterator[Order], runtime: Runtime, settle: float, tally: Tally) -> list[Order]:
    models_of = cache(lambda options: identities(parse_settings(options)))
    pending: list[Order] = []
    for order in orders:
        outcome = Outcome()
        with outcome.catching(order):
            stamp = stamp_of(order.path)
            check_scene_name(order.scene)
            if not is_unchanged(order, stamp, models_of):
                if is_arriving(stamp, settle):
                    tally.leave_for_later(order)
                    continue
                # On a cluster it is the workers' hardware that `auto` must choose by.
                try_here = not (pending or runtime.on_ray or tally.stopped_by or order.last_crash())
                if not (try_here and (known := try_without_building(order))):
                    pending.append(order)
                    continue
                outcome = known
        tally.record(order, outcome)
    # An input that ends the process, by its size or in the decoder, must not hold up the rest.
    return sorted(pending, key=Order.last_crash)


def _carry_out(orders: Sequence[Order], runtime: Runtime, tally: Tally) -> None:
    from crossgate.flows.prefect_flows import run_flow

    def follow(outcomes: Outcomes) -> None:
        start, total = time.monotonic(), len(orders)
        with closing(outcomes):
            shown = track(outcomes, "Building scenes", total) if total > 1 else outcomes
            for done, (order, outcome) in enumerate(shown, start=1):
                tally.record(order, outcome)
                if tally.stopped_by:
                    return
                if total > 1:
                    tally.say_progress(order, outcome, done, total, time.monotonic() - start)

    if runtime.on_ray:
        from crossgate.flows.cluster import connect

        with connect(runtime) as cluster:
            run_flow("crossgate-build", lambda: follow(cluster.build(orders)), cluster.task_runner)
    else:
        run_flow("crossgate-build", lambda: follow(_in_turn(orders, tally)))


def _in_turn(orders: Sequence[Order], tally: Tally) -> Outcomes:
    from crossgate.flows.prefect_flows import as_task

    stop = Event()
    ahead: Future[Outcome] | None = None
    with ThreadPoolExecutor(1) as decoder:
        try:
            for order, upcoming in zip_longest(orders, orders[1:]):
                if ahead:
                    tally.seconds.update(ahead.result().seconds)
                ahead = None
                if upcoming and not upcoming.last_crash():
                    ahead = decoder.submit(read_ahead, upcoming, stop)
                yield order, as_task(build_one, order.scene)(order)
        finally:
            stop.set()
