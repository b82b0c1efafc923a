"""The two flows. Deployments store their paths."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from prefect import flow
from prefect.states import Completed, Failed

from crossgate._errors import BuildError, RecordedError
from crossgate._progress import printable
from crossgate.answering.rows import route_counts
from crossgate.context import Store
from crossgate.flows.handover import handed_over
from crossgate.flows.runtime import HERE, Runtime
from crossgate.flows.tasks import attempt_step, leave_table, logging_to_prefect, run_step
from crossgate.pipeline.batch.run import Batch, open_batch
from crossgate.pipeline.batch.settings import AnswerSettings, local_files
from crossgate.pipeline.build.building import CHECKING, build_in_turn
from crossgate.pipeline.build.inputs import find_inputs
from crossgate.pipeline.build.known_failures import KnownFailures
from crossgate.pipeline.build.report import BuildReport
from crossgate.pipeline.build.settings import BuildSettings
from crossgate.pipeline.build.triage import requests_for, triage
from crossgate.remote.user_files import UserFiles


@flow(name="crossgate-build")
def build_flow(
    inputs: list[str],
    store: str,
    settings: BuildSettings = BuildSettings(),  # noqa: B008
    runtime: Runtime = HERE,
    settle: float = 0,
    replace: bool = False,
    push: str | None = None,
    name_by_path: bool = False,
) -> Any:
    """Build the inputs that are new or changed."""
    with logging_to_prefect():
        known = None
        if (report := handed_over()) is None:
            asked, target = BuildSettings.asked(vars(settings)), Store(store)
            found = find_inputs(inputs, asked.reader, may_be_empty=True, name_by_path=name_by_path)
            triage(report := requests_for(found, target, asked, replace=replace, push=push), settle)
            known = KnownFailures(target, report)
        _build(report, runtime)
        leave_table("crossgate-build", report.table())
        if known:
            known.update()
    try:
        report.raise_failures()
    except BuildError as error:
        return Failed(message=printable(error))
    return Completed(message=report.counts)


@flow(name="crossgate-answer")
def answer_flow(
    questions: str,
    store: str,
    out: str | None = None,
    settings: AnswerSettings = AnswerSettings(),  # noqa: B008
    runtime: Runtime = HERE,
) -> Any:
    """Answer a file of questions, and build the scenes that it lacks."""
    with logging_to_prefect(), ExitStack() as held:
        if (batch := handed_over()) is None:
            files, home, given = held.enter_context(UserFiles()), Store(store), vars(settings)
            path = files.read(questions)
            asked = AnswerSettings.asked(given | local_files(given, files, path, home))
            target = files.write(out) if out else None
            batch = held.enter_context(open_batch(path, target, home, asked))
        _answer(batch, runtime)
        leave_table("crossgate-answer", batch.table())
    counts = route_counts(batch.answers)
    failed = next((row for row in batch.answers if row.has_failed), None)
    if failed:
        return Failed(message=printable(f"{counts}. The first error: {failed.reason}"))
    return Completed(message=counts)


def _build(report: BuildReport, runtime: Runtime) -> None:
    scenes = {request.origin: request.scene for request in report.requests}
    for path, reason in {**report.failures, **report.problems}.items():
        attempt_step(scenes.get(path, Path(path).name), CHECKING, partial(_refuse, reason))
    if report.pending and not report.stopped_by:
        if runtime.on_ray:
            from crossgate.flows.cluster import build_on_ray

            report.follow(build_on_ray(report.pending, runtime))
        else:
            report.follow(build_in_turn(report.pending, run_step))
    report.close()
    report.summarise()


def _refuse(reason: str) -> NoReturn:
    raise RecordedError(printable(reason))


def _answer(batch: Batch, runtime: Runtime) -> None:
    if batch.open_questions:
        run_step("all scenes", "formalising", batch.formalise)
    _measure(batch, [scene for scene in batch.scenes_to_measure if scene not in batch.unbuilt], {})
    if batch.unbuilt:
        triage(report := BuildReport(list(batch.unbuilt.values())))
        _build(report, runtime)
        _measure(batch, batch.unbuilt, report.failures)
    with closing(batch.asking()) as steps:
        for scene, wait in steps:
            attempt_step(scene, "asking", wait)
    batch.finish()


def _measure(batch: Batch, scenes: Iterable[str], failures: Mapping[str, str]) -> None:
    for scene in scenes:
        if step := batch.measuring(scene, failures):
            attempt_step(scene, "measuring", step)
