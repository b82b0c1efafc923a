"""The flow that a schedule runs, each time in a new process. Deployments store its path."""

import logging
from typing import Any

from prefect import flow, get_run_logger
from prefect.states import Completed, Failed

from crossgate._errors import CrossgateError
from crossgate._progress import log, printable
from crossgate.context import Store
from crossgate.flows.build import build_inputs
from crossgate.flows.inputs import find_inputs
from crossgate.flows.runtime import Runtime
from crossgate.flows.settings import BuildSettings


class _ToTheRun(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._run_log = get_run_logger()

    def emit(self, record: logging.LogRecord) -> None:
        self._run_log.log(record.levelno, "%s", printable(record.getMessage()))


@flow(name="crossgate-scheduled-build")
def scheduled_build(
    inputs: list[str], store: str, settings: dict[str, Any], runtime: dict[str, Any], settle: float
) -> Any:
    """Build the inputs that are new or changed."""
    log.handlers, log.propagate = [_ToTheRun()], False
    log.setLevel(logging.INFO)
    try:
        tally = build_inputs(
            find_inputs(inputs, may_be_empty=True),
            Store(store),
            BuildSettings(**settings),
            Runtime(**runtime),
            replace=False,
            settle=settle,
        )
        tally.raise_failures()
    except CrossgateError as error:
        return Failed(message=printable(error))
    return Completed(message=tally.counts)
