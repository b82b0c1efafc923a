"""Running crossgate in a process that is killed, with no warning, at a chosen change on disk."""

import multiprocessing
import os
import signal
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import crossgate

_CHANGES = {"os.mkdir", "os.rename", "os.remove", "os.rmdir", "shutil.rmtree"}

_processes = multiprocessing.get_context("forkserver")
# Each run starts with these imported, which is most of what a short one costs.
_processes.set_forkserver_preload(
    ["prefect.flow_engine", "crossgate._api", "crossgate.flows.launch", __name__]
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
    return _exit_code(_run, function, arguments, options, folder, kill_at, changes), changes.value


def _exit_code(target, *arguments):
    process = _processes.Process(target=target, args=arguments)
    process.start()
    process.join()
    return process.exitcode


def _die_on(scene, inputs, options):
    from crossgate.pipeline.build import stages

    def fuse(plan):
        if plan.scene == scene:
            os.kill(os.getpid(), signal.SIGKILL)
        stages.fuse_context(plan)

    stages.STAGES[-1], tempfile.tempdir = (
        replace(stages.FUSION, run=fuse),
        str(Path(options["store"]).parent),
    )
    crossgate.build(inputs, **options)


def run_dying_on(scene, inputs, **options):
    """The exit code of a build that is killed in one scene, as if it ran out of memory there."""
    return _exit_code(_die_on, scene, inputs, options)
