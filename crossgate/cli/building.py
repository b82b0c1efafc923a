"""The commands that make contexts, now or on a schedule."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from crossgate import _api
from crossgate._errors import BuildError, CrossgateError
from crossgate._files import user_path
from crossgate.cli import display
from crossgate.cli.options import options_of
from crossgate.context import Store
from crossgate.flows.runtime import Runtime
from crossgate.flows.schedule import DEFAULT_SERVER, DEFAULT_SETTLE, Timing, serve
from crossgate.pipeline.settings import BuildSettings
from crossgate.vlm import VlmSettings

_MOST_DESCRIBED = 20
Inputs = Annotated[
    list[str],
    Argument(metavar="INPUT...", help="Videos, captures, folders of them, globs or manifests."),
]


@options_of(_api.build)
def build(inputs: Inputs, **options: Any) -> None:
    """Measure videos or RGB-D captures into contexts. A bad one is set aside."""
    try:
        _describe(_api.build(*inputs, **options), options["store"])
    except BuildError as error:
        _describe(error.scenes, options["store"])
        raise


def _describe(scenes: Sequence[str], store: Path | None) -> None:
    for scene in dict.fromkeys(scenes):
        if len(scenes) > _MOST_DESCRIBED:
            display.say(scene)
        else:
            display.summary(_api.load(scene, store=store))


@options_of(_api.build, without="name replace", settle=DEFAULT_SETTLE)
def schedule(
    inputs: Inputs,
    cron: Annotated[str | None, Option(help="When to run, as in '0 2 * * *'.")] = None,
    every: Annotated[str | None, Option(help="Or how often, as in 30m, 6h or 1d.")] = None,
    timezone: Annotated[str, Option(help="Of --cron, as in Europe/Paris.")] = "UTC",
    deployment: Annotated[str, Option(metavar="NAME", help="Its name in Prefect.")] = "crossgate",
    server: Annotated[
        str | None, Option(metavar="URL", help=f"$PREFECT_API_URL, or else {DEFAULT_SERVER}.")
    ] = None,
    **options: Any,
) -> None:
    """Serve `build` as a Prefect deployment. Each run builds what is new or changed."""
    from crossgate.pipeline.inputs import check_there

    server = server or os.environ.get("PREFECT_API_URL") or DEFAULT_SERVER
    serve(
        deployment,
        Timing(cron, every, timezone),
        [str(check_there(user_path(path))) for path in inputs],
        Store(options["store"]),
        BuildSettings.asked(options),
        Runtime(options["workers"], options["ray"], server),
        options["settle"],
    )


@options_of(_api.import_boxes)
def import_boxes(file: Path, **options: Any) -> None:
    """Store 3D boxes that were made elsewhere as contexts."""
    for scene in _api.import_boxes(file, **options):
        display.say(scene)


@options_of(_api.build, only="profile geometry segmenter decoder store")
def doctor(
    vlm: Annotated[str, Option(metavar="V", help="The VLM to check, as for `ask`.")] = "none",
    vlm_model: Annotated[str | None, Option(metavar="NAME")] = None,
    **options: Any,
) -> None:
    """Check the device, packages, plug-ins, weights, server and disk before a long run."""
    from crossgate.pipeline.doctor import examine

    settings, problems = BuildSettings.asked(options), 0
    for finding in examine(settings, VlmSettings(vlm, model=vlm_model), Store(options["store"])):
        display.say(f"{finding.status:<9}{finding.topic:<10}{finding.text}")
        problems += finding.status == "problem"
    if problems:
        raise CrossgateError(f"{problems} problem(s) would stop a run with these options.")
