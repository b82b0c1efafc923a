"""Building on Ray. A worker's process lasts, so it loads its models once."""

import logging
import math
import socket
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from itertools import islice
from logging.handlers import BufferingHandler
from typing import Any
from uuid import UUID

import ray
from prefect import get_client, task
from prefect.cache_policies import NO_CACHE
from prefect.exceptions import ObjectNotFound
from prefect_ray import RayTaskRunner
from prefect_ray.context import remote_options

from crossgate._errors import CrossgateError, PluginError, SetupError, first_line
from crossgate._progress import log, printable
from crossgate._registry import passed
from crossgate.flows.runtime import Runtime, environment
from crossgate.flows.tasks import logging_to_prefect, run_step
from crossgate.pipeline.build.building import Outcome, Outcomes, build_scene
from crossgate.pipeline.build.request import BuildRequest
from crossgate.pipeline.build.settings import PARTS
from crossgate.pipeline.build.transfers import caught_up

_RETRIES = 2
_POLL_SECONDS, _KNOCK_SECONDS = 0.05, 10
# Ray would run its workers at a low priority, which starves them on a busy machine.
_ENVIRONMENT = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_worker_niceness": "0"}
_MOST_WARNINGS = 10_000
_LAST_TASKS, _REPORTING_SECONDS = 32, 30


class _SceneFailedError(CrossgateError):
    """Fails a scene's task, and still carries its outcome and warnings back."""

    def __str__(self) -> str:
        return printable(self.args[0].failure)


def build_on_ray(requests: Sequence[BuildRequest], runtime: Runtime) -> Outcomes:
    """Only as many are handed out as there are workers, or Ray would start more processes."""
    waiting, pickled = iter(requests), cache(_pickled)
    running: dict[Any, tuple[BuildRequest, Any]] = {}
    ended: deque[UUID] = deque(maxlen=_LAST_TASKS)
    scene_task = task(name="scene", task_run_name="scene: {request.scene}", cache_policy=NO_CACHE)(
        _on_worker
    )
    with _connect(runtime) as (workers, share), RayTaskRunner() as runner:
        try:
            while True:
                for request in islice(waiting, workers - len(running)):
                    choices = (getattr(request.settings, option) for option in PARTS)
                    objects = {name: pickled(name) for name in choices if name in passed}
                    # Left to itself, Ray ends a GPU's worker after each task, and its models too.
                    with remote_options(**share, max_calls=0, max_retries=_RETRIES):
                        future = runner.submit(scene_task, {"request": request, "objects": objects})
                    running[future.wrapped_future] = request, future
                if not running:
                    return _await_last_states(ended if runtime.is_watched else ())
                # Ctrl-C inside Ray's own wait comes out as a SystemError.
                while not (finished := ray.wait(list(running), timeout=0)[0]):
                    time.sleep(_POLL_SECONDS)
                request, future = running.pop(finished[0])
                ended.append(future.task_run_id)
                yield request, _outcome(request, future)
        finally:
            for unfinished in running:
                ray.cancel(unfinished)


def _await_last_states(task_runs: Iterable[UUID]) -> None:
    """Workers report states in the background, and would be stopped before they had."""
    deadline = time.monotonic() + _REPORTING_SECONDS
    with get_client(sync_client=True) as client:
        for task_run in task_runs:
            while time.monotonic() < deadline:
                with suppress(ObjectNotFound):
                    if client.read_task_run(task_run).end_time:
                        break
                time.sleep(5 * _POLL_SECONDS)


def _pickled(name: str) -> bytes:
    with passed[name].blamed(PluginError):
        return bytes(ray.cloudpickle.dumps(passed[name]))


def _on_worker(request: BuildRequest, objects: dict[str, bytes]) -> tuple[Outcome, list[str]]:
    """Its stages are tasks within it. It gives its warnings too, for the user's terminal."""
    passed.update({name: ray.cloudpickle.loads(objects[name]) for name in objects.keys() - passed})
    heard = BufferingHandler(_MOST_WARNINGS)
    heard.setLevel(logging.WARNING)
    log.addHandler(heard)
    try:
        with logging_to_prefect():
            outcome = build_scene(request, run_step)
        warnings = [record.getMessage() for record in heard.buffer]
    finally:
        log.removeHandler(heard)
    if outcome.failure:
        raise _SceneFailedError(outcome, warnings)
    return outcome, warnings


def _outcome(request: BuildRequest, future: Any) -> Outcome:
    outcome: Outcome
    try:
        outcome, warnings = future.result()
    except _SceneFailedError as error:
        outcome, warnings = error.args
    # Ray and Prefect each report a lost worker in their own ways.
    except Exception as error:
        outcome = Outcome(failure=f"No worker could finish {request.origin}: {first_line(error)}")
        warnings = []
    for warning in warnings:
        log.warning("%s", warning)
    if not outcome.failure:
        # The worker's store may be on another disk.
        with outcome.catching(request):
            caught_up(request)
    return outcome


@contextmanager
def _connect(runtime: Runtime) -> Iterator[tuple[int, dict[str, float]]]:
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
        yield workers, share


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
