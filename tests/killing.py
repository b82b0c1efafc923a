"""Running crossgate in a process that is killed, with no warning, at a chosen change on disk."""

import multiprocessing
import os
import signal
import sys
import tempfile
from pathlib import Path

import crossgate

_CHANGES = {"os.mkdir", "os.rename", "os.remove", "os.rmdir", "shutil.rmtree"}

_processes = multiprocessing.get_context("forkserver")
# Each run starts with these imported, which is most of what a short one costs.
_processes.set_forkserver_preload(
    ["prefect.flow_engine", "openai", "crossgate._api", "crossgate.flows.build", __name__]
)


def _run(function, arguments, options, folder, kill_at, changes):
    def watch(event, details):
        writes = event in _CHANGES or (event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR))
        if writes and str(details[0]).startswith(str(folder)):
            changes.value += 1
            if changes.value == kill_at:
                os.kill(os.getpid(), signal.SIGKILL)

    tempfile.tempdir = str(Path(folder).parent)
    sys.addaudithook(watch)
    getattr(crossgate, function)(*arguments, **options)
    os._exit(0)


def run_until(kill_at, folder, function, *arguments, **options):
    """The exit code, and how many changes under `folder` were begun."""
    changes = _processes.RawValue("i")
    process = _processes.Process(
        target=_run, args=(function, arguments, options, folder, kill_at, changes)
    )
    process.start()
    process.join()
    return process.exitcode, changes.value
