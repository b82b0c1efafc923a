"""Serving a build as a Prefect deployment."""

import re
from dataclasses import asdict, dataclass
from datetime import timedelta
from typing import Any

from crossgate._errors import CrossgateError, first_line
from crossgate._progress import log
from crossgate.context import Store
from crossgate.flows.runtime import Runtime, prefect_session
from crossgate.flows.settings import BuildSettings

DEFAULT_SERVER = "http://127.0.0.1:4200/api"
DEFAULT_SETTLE = 60.0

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
) -> None:
    """Runs until it is interrupted, and then pauses the deployment."""
    if not name.strip() or re.search(r"[/%&><]", name):
        raise CrossgateError("--deployment needs a name without any of / % & > <.")
    with prefect_session(runtime.server, quiet=False):
        from prefect.types.entrypoint import EntrypointType

        from crossgate.flows.deployment import scheduled_build

        schedule = timing.as_schedule()
        log.info("Serving %s/%s. Ctrl-C pauses it.", scheduled_build.name, name)
        scheduled_build.serve(
            name,
            schedules=[schedule],
            parameters={
                "inputs": inputs,
                "store": str(store.root),
                "settings": asdict(settings),
                "runtime": asdict(runtime),
                "settle": settle,
            },
            limit=1,
            print_starting_message=False,
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
