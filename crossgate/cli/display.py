"""Printing results."""

import json
from collections.abc import Sequence
from functools import partial

from crossgate._progress import printable
from crossgate.answering import Answer
from crossgate.context import Context
from crossgate.gating import warnings_of
from crossgate.query.options import spelled_out
from crossgate.query.units import interval_text
from crossgate.reporting.records import floor_of, learn_own_names
from crossgate.skills.inventory import inventory, left_out
from crossgate.structure import building_of


def say(line: str = "") -> None:
    print(printable(line))


def as_json(value: object) -> None:
    print(json.dumps(value))


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Names on the left and numbers on the right, never wrapped or cut to fit a terminal."""
    cells = [[printable(cell) for cell in row] for row in (header, *rows)]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    for name, *values in cells:
        say("  ".join([name.ljust(first), *map(str.rjust, values, widths)]))


def answer(
    row: Answer, options: Sequence[str] = (), *, truth: str | None = None, indent: str = ""
) -> None:
    spelled = partial(spelled_out, options=options, unit=row.unit)
    notes = filter(
        None,
        (
            interval_text(row.low, row.high, row.unit, row.skill_answer),
            f"confidence {row.confidence:.2f}",
        ),
    )
    measured = row.skill_answer and f"{spelled(row.skill_answer)} ({'; '.join(notes)})"
    lines = {
        "answer": spelled(row.prediction) or "none",
        "truth": spelled(truth),
        "route": row.route,
        "measured": measured,
        "object": row.focus,
        "reason": row.reason,
        "to help": row.advice,
    }
    for name, value in lines.items():
        if value:
            say(f"{indent}{name + ':':<10}{value}")


def summary(context: Context) -> None:
    learn_own_names(context)
    say(f"{context.scene}: {inventory(context) or 'no object found'}")
    say(f"  scale: {context.contract.scale.method}")
    say(f"  up: {context.contract.up.method}")
    for warning in warnings_of(context):
        say(f"  warning: {warning}")


def details(context: Context) -> None:
    from rich.console import Console
    from rich.table import Table

    summary(context)
    say(f"  input: {context.provenance.input_path}")
    if context.trajectory:
        placed = sum(view.T_world_camera is not None for view in context.trajectory)
        say(f"  camera: {placed} of {len(context.trajectory)} frames placed")
    if joins := context.contract.joins:
        worst = max(join.residual for join in joins)
        say(f"  chunks: {len(joins) + 1}, the worst joined to within {worst:.1%} of depth")
    if floor := floor_of(context):
        area, seen_share = floor
        say(f"  floor: {area:.1f} m², of which {seen_share:.0%} was in view")
    building = building_of(context)
    for room, shape in (
        zip(building.rooms, building.shapes, strict=True) if building.rooms[1:] else ()
    ):
        x, y = shape.point_on_surface().coords[0]
        say(f"  {room.kind or 'room'} at {x:.1f},{y:.1f}: an area of {shape.area:.1f}")
    searched = "any name" if context.has_open_vocabulary else ", ".join(context.contract.searched)
    say(f"  searched for: {searched or 'nothing'}")
    if not context.instances:
        return
    unit = "no unit" if context.contract.scale.error is None else "m"
    table = Table("id", "label", "score", "views", f"size ({unit})", f"centre ({unit})", box=None)
    repeats = left_out(context)
    for instance in context.instances:
        table.add_row(
            str(instance.id),
            printable(instance.label)
            + " (moves)" * instance.moving
            + " (corrected)" * instance.is_corrected
            + (" (checked by a VLM)" if instance.verdict and not instance.given else "")
            + " (not counted)" * (instance.id in repeats),
            f"{instance.score:.2f}",
            str(instance.views),
            " x ".join(f"{length:.2f}" for length in instance.box.size),
            " ".join(f"{value:5.2f}" for value in instance.box.center),
        )
    say()
    Console(markup=False, emoji=False, highlight=False).print(table)
