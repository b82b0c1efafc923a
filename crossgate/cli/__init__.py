"""The command line: parse arguments, call the Python interface and print."""

import gc
import io
import logging
import os
import signal
import sys

from crossgate._errors import CrossgateError
from crossgate._progress import log, printable


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # A progress bar swaps sys.stderr to print above itself, so it is looked up each time.
        print(printable(record.getMessage()), file=sys.stderr)


def main() -> None:
    # Imports make many objects and next to no garbage, so collecting it only slows the start.
    gc.disable()
    from crossgate.cli.commands import app

    gc.freeze()
    gc.enable()
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Left to its default, a scheduler's SIGTERM would leave Prefect's server running.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    log.handlers, log.propagate = [_Notes()], False
    log.setLevel(logging.INFO)
    try:
        app(prog_name="crossgate")
    except (CrossgateError, OSError) as error:
        print(f"crossgate: {printable(error)}", file=sys.stderr)
        sys.exit(1)
