"""Starting a flow, but only if there is work for one. Prefect takes seconds to start."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from crossgate._progress import log, printable
from crossgate.answering import Answer
from crossgate.context import Store
from crossgate.flows.handover import handing_over
from crossgate.flows.runtime import HERE, Runtime, prefect_session
from crossgate.pipeline.batch.run import Batch
from crossgate.pipeline.batch.settings import AnswerSettings
from crossgate.pipeline.build.request import BuildRequest
from crossgate.pipeline.build.settings import BuildSettings

# A batch on stored scenes should import no decoder.
if TYPE_CHECKING:
    from crossgate.pipeline.build.report import BuildReport

_MOST_INPUTS_SHOWN = 200


def run_build(
    report: "BuildReport",
    store: Store,
    settings: BuildSettings,
    runtime: Runtime = HERE,
    settle: float = 0,
    named: Sequence[Path | str] = (),
    name_by_path: bool = False,
) -> "BuildReport":
    """`named` are the inputs as the user gave them."""
    from crossgate.pipeline.build.triage import triage

    with _on_interrupt("Finished work is kept, and the same command goes on from here."):
        # On a cluster `auto` must choose by the workers. In Prefect a bad input should be seen.
        triage(report, settle, open_inputs=not (runtime.on_ray or runtime.is_watched))
        to_show = runtime.is_watched and (report.failures or report.problems)
        if not (to_show or (report.pending and not report.stopped_by)):
            report.close()
            report.summarise()
            return report
        inputs = [printable(path) for path in named or (one.origin for one in report.requests)]
        # A server refuses parameters of over 512 kB.
        if (more := len(inputs) - _MOST_INPUTS_SHOWN) > 0:
            inputs[_MOST_INPUTS_SHOWN:] = [f"and {more} more"]
        given = inputs, printable(store.root), settings, runtime, settle
        replace = any(one.replace for one in report.requests)
        push = next((one.push for one in report.requests), None)
        _run("build_flow", report, runtime, *given, replace, push, name_by_path)
    return report


def build_one(request: BuildRequest) -> "BuildReport":
    from crossgate.pipeline.build.report import BuildReport

    return run_build(BuildReport([request]), Store(request.store), request.settings)


def run_batch(
    batch: Batch, questions: object, out: Path | None, settings: AnswerSettings, runtime: Runtime
) -> list[Answer]:
    with _on_interrupt("With the same --out, a rerun asks only what is left."):
        if runtime.is_watched and not batch.open_questions:
            batch.take_finished()
        elif not batch.open_questions:
            batch.measure_stored()
        if batch.has_work:
            given = printable(questions), printable(batch.store.root), out and printable(out)
            _run("answer_flow", batch, runtime, *given, settings, runtime)
        else:
            batch.finish()
    return batch.answers


def _run(name: str, opened: object, runtime: Runtime, *parameters: object) -> None:
    with prefect_session(runtime.server):
        from prefect.exceptions import FailedRun

        from crossgate.flows import definitions

        # The report or the rows say what failed.
        with handing_over(opened), suppress(FailedRun):
            getattr(definitions, name)(*parameters)


@contextmanager
def _on_interrupt(advice: str) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        log.warning("Stopped. %s", advice)
        raise
