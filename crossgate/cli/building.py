"""The commands that build, now or on a schedule."""

import os
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from crossgate import _api
from crossgate._errors import BuildError
from crossgate._files import user_path
from crossgate.cli import display, options
from crossgate.context import Store
from crossgate.flows.inputs import check_there
from crossgate.flows.runtime import Runtime
from crossgate.flows.schedule import DEFAULT_SERVER, DEFAULT_SETTLE, Timing, serve
from crossgate.flows.settings import DEFAULT_FRAMES, BuildSettings, settings_from

_MOST_DESCRIBED = 20

Inputs = Annotated[
    list[str],
    Argument(metavar="INPUT...", help="Videos, captures, folders of them, globs or manifests."),
]
Frames = Annotated[int, Option(metavar="N", help="How many frames to find objects in.")]
Labels = Annotated[
    str | None, Option(metavar="A,B", help="What to look for, instead of the indoor list.")
]
Chunk = Annotated[
    int | None, Option(metavar="N", help="Frames that DA3 sees at once: 120, or 16 on a CPU.")
]
KnownLength = Annotated[
    str | None,
    Option(metavar="NAME=LENGTH", help="Set the scale: 'sofa=2.1m', or 'camera=150cm' high."),
]
Settle = Annotated[
    float,
    Option(metavar="SECONDS", min=0, help="Leave an input that changed this lately for next time."),
]


def build(
    command: typer.Context,
    inputs: Inputs,
    frames: Frames = DEFAULT_FRAMES,
    labels: Labels = None,
    profile: options.Profile = "auto",
    geometry: options.Geometry = "auto",
    segmenter: options.Segmenter = "auto",
    chunk: Chunk = None,
    decoder: options.Decoder = "pyav",
    known_length: KnownLength = None,
    name: Annotated[str | None, Option(help="The scene's name, instead of the input's.")] = None,
    replace: options.Replace = False,
    settle: Settle = 0,
    workers: options.Workers = None,
    ray: options.Ray = None,
    server: options.Server = None,
    store: options.Store = None,
) -> None:
    """Measure videos or RGB-D captures into contexts. A bad one is set aside."""
    given = {key: value for key, value in command.params.items() if key != "inputs"}
    try:
        _describe(_api.build(*inputs, **given), store)
    except BuildError as error:
        _describe(error.scenes, store)
        raise


def _describe(scenes: Sequence[str], store: Path | None) -> None:
    for scene in dict.fromkeys(scenes):
        if len(scenes) > _MOST_DESCRIBED:
            display.say(scene)
        else:
            display.summary(_api.load(scene, store=store))


def schedule(
    command: typer.Context,
    inputs: Inputs,
    cron: Annotated[str | None, Option(help="When to run, as in '0 2 * * *'.")] = None,
    every: Annotated[str | None, Option(help="Or how often, as in 30m, 6h or 1d.")] = None,
    timezone: Annotated[str, Option(help="Of --cron, as in Europe/Paris.")] = "UTC",
    deployment: Annotated[str, Option(metavar="NAME", help="Its name in Prefect.")] = "crossgate",
    frames: Frames = DEFAULT_FRAMES,
    labels: Labels = None,
    profile: options.Profile = "auto",
    geometry: options.Geometry = "auto",
    segmenter: options.Segmenter = "auto",
    chunk: Chunk = None,
    decoder: options.Decoder = "pyav",
    known_length: KnownLength = None,
    settle: Settle = DEFAULT_SETTLE,
    workers: options.Workers = None,
    ray: options.Ray = None,
    server: Annotated[
        str | None, Option(metavar="URL", help=f"$PREFECT_API_URL, or else {DEFAULT_SERVER}.")
    ] = None,
    store: options.Store = None,
) -> None:
    """Serve `build` as a Prefect deployment. Each run builds what is new or changed."""
    serve(
        deployment,
        Timing(cron, every, timezone),
        [str(check_there(user_path(path))) for path in inputs],
        Store(store),
        settings_from(**{one.name: command.params[one.name] for one in fields(BuildSettings)}),
        Runtime(workers, ray, server or os.environ.get("PREFECT_API_URL") or DEFAULT_SERVER),
        settle,
    )
