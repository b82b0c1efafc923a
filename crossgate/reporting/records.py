"""What was measured in a scene, as plain data for other programs."""

import json
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import numpy as np
import polars as pl

from crossgate._errors import CrossgateError
from crossgate.context import LIKELY, Context
from crossgate.gating import warnings_of
from crossgate.operators import Points
from crossgate.perception.siglip import learn_names
from crossgate.skills.evidence import QualityFlag
from crossgate.skills.inventory import counts, left_out, likely_names
from crossgate.skills.open_vocabulary import names_to_encode
from crossgate.structure import building_of

_FLOOR_CELL = 0.12
_FLOATS = pl.List(pl.Float64)
OBJECT_COLUMNS: dict[str, Any] = {
    "scene": pl.String,
    "instance": pl.Int32,
    "label": pl.String,
    "score": pl.Float64,
    "views": pl.Int32,
    "center": _FLOATS,
    "size": _FLOATS,
    "R_world_box": _FLOATS,
    "size_error": _FLOATS,
    "truncated": pl.List(pl.Boolean),
    "moving": pl.Boolean,
    "unit": pl.String,
    "counted": pl.Boolean,
    "corrected": pl.Boolean,
    "front": _FLOATS,
}


def learn_own_names(context: Context) -> None:
    """A count looks for a name that a user gave among the other objects too."""
    with suppress(CrossgateError):
        learn_names(names_to_encode(context, likely_names(context)))


def floor_of(context: Context) -> tuple[float, float] | None:
    """Its square metres, and the share of them that was in view."""
    import shapely

    building = building_of(context)
    if not context.contract.floor_found or context.contract.scale.error is None:
        return None
    if not (area := sum(shape.area for shape in building.shapes)) or not building.rooms[0].seen:
        return None
    levels = np.array([storey.floor for storey in building.storeys])
    ground = context.cloud[np.abs(context.cloud[:, 2:] - levels).min(axis=1) < _FLOOR_CELL]
    x, y = (np.unique(ground[:, :2] // _FLOOR_CELL, axis=0).T + 0.5) * _FLOOR_CELL
    cells = shapely.contains_xy(shapely.union_all(building.shapes), x, y).sum()
    return area, min(1.0, float(cells) * _FLOOR_CELL**2 / area)


def structure_record(context: Context) -> dict[str, Any]:
    building = building_of(context)
    record = asdict(building.structure)
    for room, shape in zip(record["rooms"], building.shapes, strict=True):
        room["area"] = shape.area
    return dict(json.loads(json.dumps(record)))


def structure_lines(context: Context) -> dict[str, Points]:
    """By name, the line of each wall, opening and room on its floor, if any was seen."""
    building, lines = building_of(context), {}
    parts = [("wall", one.storey, (one.start, one.end)) for one in building.walls if one.seen]
    parts += [(one.kind, one.storey, (one.start, one.end)) for one in building.openings]
    rooms = [
        (r.kind or "room", r.storey, (*r.outline, r.outline[0])) for r in building.rooms if r.seen
    ]
    for number, (kind, storey, places) in enumerate([*parts, *rooms] if rooms else []):
        level = building.storeys[storey].floor
        lines[f"structure {number}: {kind}"] = np.array([(x, y, level) for x, y in places])
    return lines


def object_table(context: Context) -> pl.DataFrame:
    """The columns of the stored `instances` table, and four that it cannot have."""
    learn_own_names(context)
    repeats = left_out(context)
    rows = [
        {
            "scene": context.scene,
            "instance": one.id,
            "label": one.label,
            "score": one.score,
            "views": one.views,
            "center": one.box.center.tolist(),
            "size": one.box.size.tolist(),
            "R_world_box": one.box.R_world_box.ravel().tolist(),
            "size_error": list(map(float, one.size_error)),
            "truncated": list(map(bool, one.truncated)),
            "moving": bool(one.moving),
            "unit": _unit(context),
            "counted": bool(one.score >= LIKELY and one.id not in repeats),
            "corrected": one.is_corrected,
            "front": one.front and list(map(float, one.front)),
        }
        for one in context.instances
    ]
    return pl.DataFrame(rows, OBJECT_COLUMNS)


def scene_record(context: Context) -> dict[str, Any]:
    contract, objects, floor = context.contract, object_table(context), floor_of(context)
    return {
        "scene": context.scene,
        "kind": contract.kind.value,
        "input": context.provenance.input_path,
        "unit": _unit(context),
        "scale": asdict(contract.scale),
        "up": asdict(contract.up),
        "warnings": list(warnings_of(context)),
        "frames": len(context.trajectory),
        "frames_placed": sum(view.T_world_camera is not None for view in context.trajectory),
        "floor": floor and dict(zip(("area", "seen_share"), floor, strict=True)),
        "searched": list(contract.searched),
        "open_vocabulary": context.has_open_vocabulary,
        "counts": {
            name: {"count": int(one.text), "at_least": QualityFlag.AT_LEAST in one.flags}
            for name, one in counts(context).items()
        },
        "structure": structure_record(context),
        "objects": json.loads(objects.write_json()),
    }


def _unit(context: Context) -> str | None:
    return None if context.contract.scale.error is None else "m"
