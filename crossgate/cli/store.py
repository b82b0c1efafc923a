"""The commands that look after a store."""

from dataclasses import asdict
from enum import StrEnum
from typing import Annotated

import typer
from typer import Argument, Option

from crossgate import _api
from crossgate._errors import BuildError, CrossgateError
from crossgate._progress import log
from crossgate.cli import display
from crossgate.cli.options import Json, StoreOption
from crossgate.context import Store
from crossgate.pipeline.batch.scenes import lost_its_pointer
from crossgate.pipeline.build.settings import BuildSettings
from crossgate.pipeline.maintenance import upkeep
from crossgate.pipeline.maintenance.quality import SceneQuality

app = typer.Typer(
    help="List, verify and prune the store.", no_args_is_help=True, rich_markup_mode=None
)


class _Order(StrEnum):
    QUALITY = "quality"
    NAME = "name"


@app.command("list")
def list_scenes(
    sort: Annotated[_Order, Option(help="Worst first, or by name.")] = _Order.QUALITY,
    store: StoreOption = None,
    json: Json = False,
) -> None:
    """Each scene's quality, size on disk and input, and which to film again."""
    scenes = _api.quality(store=store)
    if sort is _Order.NAME:
        scenes.sort(key=lambda one: one.scene)
    if json:
        display.as_json(list(map(asdict, scenes)))
        return
    header = "scene kind objects quality doubtful placed scale consistency warnings MB input"
    display.table(header.split(), list(map(_cells, scenes)))
    if advice := [f"{one.scene}: {one.film_again}" for one in scenes if one.film_again]:
        for line in ("", *advice):
            display.say(line)


def _cells(row: SceneQuality) -> tuple[object, ...]:
    error = f" ±{row.scale_error:.0%}" if row.scale_error else ""
    return (
        row.scene,
        row.kind,
        "-" if row.objects is None else row.objects,
        f"{row.quality:.2f}",
        _percent(row.doubtful),
        _percent(row.placed),
        f"{row.scale or '-'}{error}",
        _percent(row.consistency),
        len(row.warnings),
        f"{row.size / 1e6:.1f}",
        row.input,
    )


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.0%}"


@app.command()
def verify(
    scenes: Annotated[list[str] | None, Argument(help="Leave them out to check all.")] = None,
    repair: Annotated[bool, Option("--repair", help="Make damaged files again.")] = False,
    store: StoreOption = None,
) -> None:
    """Check every stored byte against its checksum, and name what is damaged."""
    target = Store(store)
    damage = upkeep.verify(target, scenes or ())
    for scene, files in damage.items():
        for file in files:
            display.say(f"{scene}: {file} is missing or damaged")
    if repair:
        # Sound corrections too, since those of an earlier release have yet to get their copy.
        kept = [one for one in scenes or target.scenes() if target.corrections_path(one).exists()]
        upkeep.mend(target, sorted({*kept, *damage}))
        damage = damage and upkeep.verify(target, damage)
    if repair and (requests := list(upkeep.repair_requests(target, damage))):
        from crossgate.flows.launch import run_build
        from crossgate.pipeline.build.report import BuildReport

        try:
            run_build(BuildReport(requests), target, BuildSettings()).raise_failures()
        except BuildError as error:
            log.warning("%s", error)
        damage = upkeep.verify(target, damage)
    if damage:
        advice = "" if repair else " Mend them with --repair."
        raise CrossgateError(f"{len(damage)} scene(s) are damaged.{advice}")
    log.info("All is sound.")


@app.command()
def prune(
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what would go.")] = False,
    store: StoreOption = None,
) -> None:
    """Remove the stages that no scene uses, and what killed runs left."""
    count, size = upkeep.prune(Store(store), dry_run=dry_run)
    display.say(f"{'Would remove' if dry_run else 'Removed'} {count} folders, {size / 1e6:.1f} MB.")


@app.command()
def remove(scenes: list[str], store: StoreOption = None) -> None:
    """Remove scenes. `prune` then frees their stages."""
    target = Store(store)
    for scene in scenes:
        if not (scene in target or lost_its_pointer(scene, target)):
            raise target.unknown(scene)
    for scene in dict.fromkeys(scenes):
        target.remove(scene)
        display.say(scene)
