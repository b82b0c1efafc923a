"""The commands that show what was measured, and put it right."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from crossgate import _api
from crossgate._files import as_typed
from crossgate._progress import log
from crossgate.cli import display
from crossgate.cli.options import Json, StoreOption, options_of
from crossgate.context import Store
from crossgate.reporting.records import scene_record


def show(
    scene: Annotated[str | None, Argument(help="Leave it out to list the scenes.")] = None,
    store: StoreOption = None,
    json: Json = False,
) -> None:
    """List the stored scenes, or what was measured in one."""
    if scene is not None:
        context = _api.load(scene, store=store)
        if json:
            display.as_json(scene_record(context))
        else:
            display.details(context)
        return
    names = _api.scenes(store=store)
    if not names:
        log.info("The store %s holds no scene yet.", Store(store).root)
    if json:
        display.as_json(names)
    else:
        for name in names:
            display.say(name)


@options_of(_api.report)
def report(
    source: Annotated[str, Argument(metavar="SCENE_OR_ANSWERS")],
    out: Annotated[Path, Option(metavar="FILE.html", help="One page, which works offline.")],
    **options: Any,
) -> None:
    """Write a page about a scene, or about a file of answers."""
    _api.report(source, out=out, **options)
    log.info("Wrote %s.", as_typed(out))


def export(
    scene: str,
    out: Annotated[Path, Option(metavar="FILE", help="Its suffix chooses the format.")],
    store: StoreOption = None,
) -> None:
    """Write a scene, with its corrections, for other tools.

    \b
    .parquet, .json    its objects
    .geojson           its rooms, walls, doors and windows
    .glb, .gltf, .rrd  the whole scene, as glTF or for Rerun
    .ply               its cloud
    .tum, .txt         its camera's path
    """
    _api.export(scene, out=out, store=store)
    log.info("Wrote %s.", as_typed(out))


@options_of(_api.correct)
def correct(
    scene: str,
    action: Annotated[str, Argument(help="One of those above.")] = "list",
    words: Annotated[list[str] | None, Argument(metavar="[ARGUMENT]...")] = None,
    **options: Any,
) -> None:
    """Put a scene right. An object goes by its number, or by a name that only it has.

    \b
    list
    rename OBJECT LABEL
    merge OBJECT OBJECT...
    drop OBJECT...
    add LABEL --at X,Y[,Z] [--size X,Y,Z]
    scale OBJECT=LENGTH
    front OBJECT --toward OBJECT|X,Y
    name-room KIND --at OBJECT|X,Y
    split-room --at X,Y --toward X,Y
    join-rooms --at OBJECT|X,Y --toward OBJECT|X,Y
    undo [NUMBER]
    """
    corrections = _api.correct(scene, action, *words or (), **options)
    if not corrections:
        log.info("%s has no corrections.", scene)
    for correction in corrections:
        display.say(str(correction))
