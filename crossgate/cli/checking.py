"""The commands that show what was measured, and put it right."""

from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from crossgate import _api
from crossgate._files import as_typed
from crossgate._progress import log
from crossgate.cli import display
from crossgate.cli.options import Json, StoreOption, options_of
from crossgate.context import Store
from crossgate.correcting.requests import USAGE
from crossgate.reporting.records import scene_record

_REASONS_SHOWN = 5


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


def find(
    phrase: Annotated[str, Argument(help='As in "a crib within 1 m of a window".')],
    store: StoreOption = None,
    json: Json = False,
) -> None:
    """List the scenes that have such a thing, likeliest first."""
    found = _api.find(phrase, store=store)
    if json:
        display.as_json(list(map(asdict, found.matches)))
    elif found.matches:
        rows = [
            (one.scene, f"{one.probability:.2f}", " ".join(map(str, one.objects)))
            for one in found.matches
        ]
        display.table(("scene", "probability", "objects"), rows)
    log.info("%s", found)
    examples = {why: scene for scene, why in reversed(found.cannot_tell.items())}
    for why, count in Counter(found.cannot_tell.values()).most_common(_REASONS_SHOWN):
        log.info("  %d, such as %s: %s", count, examples[why], why)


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
    out: Annotated[Path, Option(metavar="FILE", help="Its suffix chooses the format.")],
    scene: Annotated[str | None, Argument(help="Leave it out for all scenes' objects.")] = None,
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


def _listing_actions(command: Callable[..., None]) -> Callable[..., None]:
    usages = "\n".join(f"{action} {usage}" for action, usage in USAGE.items())
    command.__doc__ = f"{command.__doc__}\n\n\b\n{usages}"
    return command


@options_of(_api.correct)
@_listing_actions
def correct(
    scene: str,
    action: Annotated[str, Argument(help="One of those above.")] = "list",
    words: Annotated[list[str] | None, Argument(metavar="[ARGUMENT]...")] = None,
    **options: Any,
) -> None:
    """Put a scene right. An object goes by its number, or by a name that only it has."""
    corrections = _api.correct(scene, action, *words or (), **options)
    if not corrections:
        log.info("%s has no corrections.", scene)
    for correction in corrections:
        display.say(str(correction))


def relabel(
    label: str,
    new: str,
    undo: Annotated[bool, Option("--undo", help="Take that relabelling back.")] = False,
    store: StoreOption = None,
) -> None:
    """Change a label in every scene. Each object stays as sure or as doubtful as it was."""
    changed = _api.relabel(label, new, undo=undo, store=store)
    for scene in changed:
        display.say(scene)
    log.info("%d scene(s) were changed.", len(changed))
