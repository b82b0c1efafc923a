"""Serving the flows as Prefect deployments: the build on a schedule, and both from Prefect's UI."""

import re
from dataclasses import asdict, dataclass
from datetime import timedelta
from typing import Any

from crossgate._errors import CrossgateError, first_line
from crossgate._progress import log
from crossgate.context import Store
from crossgate.flows.runtime import Runtime, prefect_session
from crossgate.pipeline.build.settings import BuildSettings

DEFAULT_SERVER = "http://127.0.0.1:4200/api"
DEFAULT_SETTLE = 60.0

_SCHEDULED = "crossgate-scheduled-build"
_UNITS = {
    "seconds": "s|secs?|seconds?",
    "minutes": "m|mins?|minutes?",
    "hours": "h|hrs?|hours?",
    "days": "d|days?",
}


@dataclass(frozen=True)
class Timing:
    cron: str | None
    every: str | None
    timezone: str

    def __post_init__(self) -> None:
        if (self.cron is None) == (self.every is None):
            raise CrossgateError("Give either --cron, as in '0 2 * * *', or --every, as in 30m.")
        if self.every is not None:
            parse_interval(self.every)

    def as_schedule(self) -> Any:
        from prefect.client.schemas.schedules import CronSchedule, IntervalSchedule
        from pydantic import ValidationError

        try:
            if self.every is not None:
                return IntervalSchedule(interval=parse_interval(self.every), timezone=self.timezone)
            return CronSchedule(cron=self.cron or "", timezone=self.timezone)
        except ValidationError as error:
            problem = error.errors()[0]["msg"].removeprefix("Value error, ")
            raise CrossgateError(f"The schedule is not valid: {problem[:200]}") from error
        except (LookupError, ValueError) as error:
            raise CrossgateError(f"The schedule is not valid: {first_line(error)}") from error


def parse_interval(text: str) -> timedelta:
    for unit, spellings in _UNITS.items():
        match = re.fullmatch(rf"(\d{{1,5}}(?:\.\d+)?) *(?:{spellings})", text.strip().lower())
        if match and (interval := timedelta(**{unit: float(match[1])})).total_seconds() >= 1:
            return interval
    raise CrossgateError(f"--every takes a number and a unit, as in 30m, 6h or 1d, not {text!r}.")


def serve(
    name: str,
    timing: Timing,
    inputs: list[str],
    store: Store,
    settings: BuildSettings,
    runtime: Runtime,
    settle: float,
    push: str | None,
    name_by_path: bool,
) -> None:
    """Runs until it is interrupted, and then pauses the deployment."""
    if not name.strip() or re.search(r"[/%&><]", name):
        raise CrossgateError("--deployment needs a name without any of / % & > <.")
    with prefect_session(runtime.server, quiet=False):
        from prefect import serve as serve_deployments
        from prefect.types.entrypoint import EntrypointType

        from crossgate.flows.definitions import answer_flow, build_flow

        shared = {"store": str(store.root), "runtime": asdict(runtime)}
        how: dict[str, Any] = {"entrypoint_type": EntrypointType.MODULE_PATH}
        own = {"inputs": inputs, "settings": asdict(settings), "settle": settle}
        own |= {"push": push, "name_by_path": name_by_path}
        building: Any = build_flow.with_options(name=_SCHEDULED).to_deployment(
            name, schedules=[timing.as_schedule()], parameters=shared | own, **how
        )
        answering: Any = answer_flow.to_deployment(name, parameters=shared, **how)
        log.info("Serving %s/%s. Ctrl-C pauses it.", _SCHEDULED, name)
        serve_deployments(building, answering, limit=1, print_starting_message=False)
