"""Building on Ray. A worker's process lasts, so it loads its models once."""

import logging
import math
import socket
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from logging.handlers import BufferingHandler
from typing import Any

import ray
from prefect_ray import RayTaskRunner
from prefect_ray.context import remote_options

from crossgate._errors import SetupError, first_line
from crossgate._progress import log
from crossgate.flows.build_one import Outcome, Outcomes, build_one
from crossgate.flows.orders import Order
from crossgate.flows.prefect_flows import as_task
from crossgate.flows.runtime import Runtime, environment

_RETRIES = 2
_POLL_SECONDS, _KNOCK_SECONDS = 0.05, 10
# Ray would run its workers at a low priority, which starves them on a busy machine.
_ENVIRONMENT = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_worker_niceness": "0"}
_MOST_WARNINGS = 10_000


@dataclass(frozen=True)
class Cluster:
    workers: int
    share: dict[str, float]
    """What Ray sets aside for each worker."""
    task_runner: Any

    def build(self, orders: Sequence[Order]) -> Outcomes:
        """Only as many are handed out as there are workers, or Ray would start more processes."""
        waiting = iter(orders)
        running: dict[Any, tuple[Order, Any]] = {}
        try:
            while True:
                for order in islice(waiting, self.workers - len(running)):
                    future = self._submit(order)
                    running[future.wrapped_future] = order, future
                if not running:
                    return
                # Ctrl-C inside Ray's own wait comes out as a SystemError.
                while not (finished := ray.wait(list(running), timeout=0)[0]):
                    time.sleep(_POLL_SECONDS)
                order, future = running.pop(finished[0])
                yield order, _outcome(order, future)
        finally:
            for unfinished in running:
                ray.cancel(unfinished)

    def _submit(self, order: Order) -> Any:
        # Left to itself, Ray ends a GPU's worker after each task, and its models with it.
        with remote_options(**self.share, max_calls=0, max_retries=_RETRIES):
            return as_task(build_on_worker, order.scene).submit(order)


def build_on_worker(order: Order) -> tuple[Outcome, list[str]]:
    """Gives its warnings too, as nobody reads a worker's log."""
    heard = BufferingHandler(_MOST_WARNINGS)
    heard.setLevel(logging.WARNING)
    log.addHandler(heard)
    try:
        return build_one(order), [record.getMessage() for record in heard.buffer]
    finally:
        log.removeHandler(heard)


def _outcome(order: Order, future: Any) -> Outcome:
    try:
        result: tuple[Outcome, list[str]] = future.result()
    # Ray and Prefect each report a lost worker in their own ways.
    except Exception as error:
        return Outcome(failure=f"No worker could finish {order.path}: {first_line(error)}")
    outcome, warnings = result
    for warning in warnings:
        log.warning("%s", warning)
    return outcome


@contextmanager
def connect(runtime: Runtime) -> Iterator[Cluster]:
    with environment(_ENVIRONMENT), ExitStack() as stack:
        if not ray.is_initialized():
            stack.callback(ray.shutdown)
            _start(runtime)
        nodes = [node for node in ray.nodes() if node["Alive"]]
        is_remote = len({node["NodeManagerAddress"] for node in nodes}) > 1
        if (is_remote or "://" in (runtime.ray or "")) and not runtime.server:
            raise SetupError(
                "Workers on other machines cannot reach a temporary Prefect server. Start one that "
                "they can reach, and name it with --server."
            )
        workers, share = divide([node["Resources"] for node in nodes], runtime.workers)
        log.info("Building on %d Ray worker(s).", workers)
        yield Cluster(workers, share, RayTaskRunner())


def _start(runtime: Runtime) -> None:
    own = {"include_dashboard": False, "_node_ip_address": "127.0.0.1"}
    # A temporary cluster inherits this, and a running one does not.
    joined = {"runtime_env": {"env_vars": {"DO_NOT_TRACK": "1"}}}
    try:
        _knock(runtime.ray or "")
        ray.init(
            runtime.ray or "local",
            logging_level=logging.ERROR,
            log_to_driver=False,
            **(joined if runtime.ray else own),
        )
    except (OSError, OverflowError, RuntimeError, ValueError) as error:
        raise SetupError(f"Cannot reach or start Ray: {first_line(error)}") from error


def _knock(address: str) -> None:
    """Left to itself, Ray tries an address where nothing listens for many minutes."""
    host, _, port = address.rpartition("://")[2].rpartition(":")
    if host and port.isdecimal():
        socket.create_connection((host.strip("[]"), int(port)), _KNOCK_SECONDS).close()


def divide(nodes: Sequence[dict[str, float]], asked: int | None) -> tuple[int, dict[str, float]]:
    """How many workers, and each one's share: a GPU if there are any, or else a whole machine."""
    with_gpus = [node for node in nodes if node.get("GPU") and node.get("CPU")]
    if with_gpus:
        gpus = int(sum(node["GPU"] for node in with_gpus))
        cores = min(node["CPU"] / node["GPU"] for node in with_gpus)
        return min(asked or gpus, gpus), {"num_gpus": 1, "num_cpus": _rounded_down(cores)}
    sizes = [node["CPU"] for node in nodes if node.get("CPU")]
    if not sizes:
        raise SetupError("The Ray cluster has no worker. Start one first.")
    workers = asked or len(sizes)
    return workers, {"num_cpus": _rounded_down(min(sizes) / math.ceil(workers / len(sizes)))}


def _rounded_down(cores: float) -> float:
    """Ray takes whole cores, or a fraction of one."""
    return math.floor(cores) or math.floor(1000 * cores) / 1000
