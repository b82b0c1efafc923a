"""What was measured in a scene, as plain data for other programs."""

import json
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import polars as pl

from crossgate._errors import CrossgateError
from crossgate.context import LIKELY, Context
from crossgate.gating import warnings_of
from crossgate.perception.siglip import learn_names
from crossgate.skills.evidence import QualityFlag, Refusal
from crossgate.skills.floor import measure_floor
from crossgate.skills.inventory import counts, left_out, likely_names
from crossgate.skills.open_vocabulary import names_to_encode

_FLOATS = pl.List(pl.Float64)
_COLUMNS: dict[str, Any] = {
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
    if context.contract.floor_found and context.contract.scale.error is not None:
        with suppress(Refusal):
            floor = measure_floor(context, False)
            return float(floor.area), float(floor.seen_share)
    return None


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
            "corrected": bool(one.given),
            "front": one.front and list(map(float, one.front)),
        }
        for one in context.instances
    ]
    return pl.DataFrame(rows, _COLUMNS)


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
        "objects": json.loads(objects.write_json()),
    }


def _unit(context: Context) -> str | None:
    return None if context.contract.scale.error is None else "m"
