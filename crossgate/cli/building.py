"""The commands that make contexts, now or on a schedule."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from crossgate import _api
from crossgate._errors import BuildError, CrossgateError
from crossgate._files import as_url, user_path
from crossgate._progress import duration, log
from crossgate.cli import display
from crossgate.cli.options import options_of
from crossgate.context import Store
from crossgate.flows.runtime import Runtime
from crossgate.flows.schedule import DEFAULT_SERVER, DEFAULT_SETTLE, Timing, serve
from crossgate.pipeline.build.settings import BuildSettings

if TYPE_CHECKING:
    from crossgate.pipeline.maintenance.doctor import Finding

_MOST_DESCRIBED = 20
Inputs = Annotated[
    list[str],
    Argument(metavar="INPUT...", help="Videos, captures, folders of them, globs or manifests."),
]
_ByPath = Annotated[bool, Option("--name-by-path", help="Name day2/room day2--room.")]
_Push = Annotated[
    str | None, Option(metavar="URL", help="Push each scene here, and skip those already there.")
]


@options_of(_api.build)
def build(
    inputs: Inputs,
    name_by_path: _ByPath = False,
    push: _Push = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Only say what would be built, why, and at what cost.")
    ] = False,
    **options: Any,
) -> None:
    """Measure videos or RGB-D captures into contexts. A bad one is set aside."""
    options |= {"name_by_path": name_by_path, "push": push}
    if dry_run:
        _preview(inputs, options)
        return
    try:
        _describe(_api.build(*inputs, **options), options["store"])
    except BuildError as error:
        _describe(error.scenes, options["store"])
        raise


def _preview(inputs: list[str], options: dict[str, Any]) -> None:
    from crossgate._api.building import requested
    from crossgate.pipeline.build.history import usual_costs
    from crossgate.pipeline.build.preview import preview

    store, settings = Store(options["store"]), BuildSettings.asked(options)
    how = {name: options[name] for name in ("name", "name_by_path", "replace", "push")}
    with TemporaryDirectory(prefix="crossgate-") as folder:
        report = requested(inputs, store, settings, **how, stills=Store(folder))
        planned = preview(report, options["settle"])
    costs = usual_costs(store, settings)

    def estimate(stages: list[str]) -> tuple[str, str]:
        if not costs.keys() >= set(stages):
            return "?", "?"
        seconds, size = map(sum, zip(*(costs[stage] for stage in stages), strict=True))
        return duration(seconds), f"{size / 1e6:.1f}"

    if planned:
        rows = [(w.scene, w.why, ",".join(w.stages), *estimate(w.stages)) for w in planned]
        total = estimate([stage for work in planned for stage in work.stages])
        display.table(("scene", "why", "stages", "time", "MB"), [*rows, ("total", "", "", *total)])
        if "?" in total:
            log.info("An estimate needs an earlier build in this store with the same models.")
    report.summarise()
    report.raise_failures()


def _describe(scenes: Sequence[str], store: Path | None) -> None:
    for scene in dict.fromkeys(scenes):
        if len(scenes) > _MOST_DESCRIBED:
            display.say(scene)
        else:
            display.summary(_api.load(scene, store=store))


@options_of(_api.build, without="name replace vlm", settle=DEFAULT_SETTLE)
def schedule(
    inputs: Inputs,
    cron: Annotated[str | None, Option(help="When to run, as in '0 2 * * *'.")] = None,
    every: Annotated[str | None, Option(help="Or how often, as in 30m, 6h or 1d.")] = None,
    timezone: Annotated[str, Option(help="Of --cron, as in Europe/Paris.")] = "UTC",
    deployment: Annotated[str, Option(metavar="NAME", help="Its name in Prefect.")] = "crossgate",
    server: Annotated[
        str | None, Option(metavar="URL", help=f"$PREFECT_API_URL, or else {DEFAULT_SERVER}.")
    ] = None,
    name_by_path: _ByPath = False,
    push: _Push = None,
    **options: Any,
) -> None:
    """Serve `build` as a Prefect deployment. Each run builds what is new or changed."""
    from crossgate.pipeline.build.inputs import check_there

    server = server or os.environ.get("PREFECT_API_URL") or DEFAULT_SERVER
    serve(
        deployment,
        Timing(cron, every, timezone),
        list(map(check_there, inputs)),
        Store(options["store"]),
        BuildSettings.asked(options),
        Runtime(options["workers"], options["ray"], server),
        options["settle"],
        None if push is None else check_there(as_url(push)),
        name_by_path,
    )


@options_of(_api.import_boxes)
def import_boxes(file: Path, **options: Any) -> None:
    """Store 3D boxes that were made elsewhere as contexts."""
    for scene in _api.import_boxes(file, **options):
        display.say(scene)


@options_of(_api.build, _api.ask, only="profile geometry segmenter decoder store vlm")
def doctor(
    capture: Annotated[
        Path | None, Argument(help="For --run: an RGB-D capture, in place of the rendered room.")
    ] = None,
    run: Annotated[
        bool, Option("--run", help="Run the models on a few frames, and measure their errors.")
    ] = False,
    **options: Any,
) -> None:
    """Check the device, packages, plug-ins, weights, server and disk before a long run."""
    from crossgate.pipeline.maintenance.doctor import examine

    if capture and not run:
        raise CrossgateError("A capture is used only with --run.")
    settings, vlm = BuildSettings.asked(options), options["vlm"]
    _report(examine(settings, vlm, Store(options["store"])), "would stop a run with these options")
    if run:
        from crossgate.pipeline.maintenance.model_check import check_models

        path = user_path(capture) if capture else None
        _report(check_models(path, settings, vlm), "showed in the run")


def _report(findings: Iterable["Finding"], effect: str) -> None:
    problems = 0
    for finding in findings:
        display.say(f"{finding.status:<9}{finding.topic:<10}{finding.text}")
        problems += finding.status == "problem"
    if problems:
        raise CrossgateError(f"{problems} problem(s) {effect}.")
