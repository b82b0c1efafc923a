"""A context as a folder of Parquet tables. docs/context.md describes the format."""

import json
from collections import defaultdict
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from crossgate._errors import CrossgateError, DamagedContextError
from crossgate.context.checksums import damaged_file
from crossgate.context.model import (
    Appearance,
    Basis,
    ChunkAlignment,
    Context,
    Contract,
    Estimate,
    Half,
    Instance,
    Kind,
    Observation,
    Provenance,
    Sighting,
    Viewpoint,
)
from crossgate.operators import Box, Points

FORMAT_VERSION = 1

_UNREADABLE = (
    OSError,
    LookupError,
    TypeError,
    ValueError,
    pl.exceptions.PolarsError,
    pl.exceptions.PanicException,
)
_NO_INSTANCE = -1
_FLOATS = pl.List(pl.Float64)
_TEXTS = pl.List(pl.String)
_ESTIMATE = pl.Struct({"basis": pl.String, "error": pl.Float64, "method": pl.String})
_ALIGNMENT = pl.Struct({"frame": pl.Int32, "residual": pl.Float64, "scale_change": pl.Float64})
_BOX = {"center": _FLOATS, "size": _FLOATS, "R_world_box": _FLOATS}
# Every table also starts with a `scene` column, so that one glob can query all scenes.
_COLUMNS: dict[str, dict[str, Any]] = {
    "contract": {
        "format_version": pl.Int32,
        "kind": pl.String,
        "up": _ESTIMATE,
        "scale": _ESTIMATE,
        "floor_found": pl.Boolean,
        "floor_area": pl.Float64,
        "searched": _TEXTS,
        "warnings": _TEXTS,
        "joins": pl.List(_ALIGNMENT),
        "distorted": pl.Boolean,
        "key": pl.String,
        "input_path": pl.String,
        "input_digest": pl.String,
        "settings": pl.String,
    },
    "instances": {
        "instance": pl.Int32,
        "label": pl.String,
        "score": pl.Float64,
        "views": pl.Int32,
        **_BOX,
        "size_error": _FLOATS,
        "truncated": pl.List(pl.Boolean),
        "moving": pl.Boolean,
    },
    "observations": {
        "instance": pl.Int32,
        "frame": pl.Int32,
        "label": pl.String,
        "score": pl.Float64,
        "box_xyxy": _FLOATS,
        "center": _FLOATS,
        "point_count": pl.Int32,
        "touches_edge": pl.Boolean,
    },
    "trajectory": {
        "frame": pl.Int32,
        "time": pl.Float64,
        "image": pl.String,
        "T_world_camera": _FLOATS,
        "intrinsics": _FLOATS,
    },
    "points": {"instance": pl.Int32, "x": pl.Float32, "y": pl.Float32, "z": pl.Float32},
    "embeddings": {
        "instance": pl.Int32,
        "objectness": pl.Float64,
        "embedding": pl.List(pl.Float32),
    },
    "sightings": {
        "frame": pl.Int32,
        "label": pl.String,
        "score": pl.Float64,
        "box_xyxy": _FLOATS,
        "track": pl.Int64,
        "embedding": pl.List(pl.Float32),
    },
    "halves": {
        "instance": pl.Int32,
        **_BOX,
        "seen": pl.Binary,
        "embedding": pl.List(pl.Float32),
    },
    "contradictions": {"contradiction": pl.String},
}
# These are written only if they have rows.
_OPTIONAL = ("embeddings", "sightings", "halves", "contradictions")


def write_context(context: Context, folder: Path) -> None:
    import pyarrow.parquet as pq

    folder.mkdir()
    for name, rows in _rows_of(context).items():
        if name in _OPTIONAL and not rows:
            continue
        table = pl.DataFrame(rows, schema=_COLUMNS[name])
        table.insert_column(0, pl.repeat(context.scene, len(table), eager=True).alias("scene"))
        pq.write_table(table.to_arrow(), folder / f"{name}.parquet", compression="zstd")


def _rows_of(context: Context) -> dict[str, Any]:
    clouds = [context.cloud, *(instance.points for instance in context.instances)]
    owners = [_NO_INSTANCE, *(instance.id for instance in context.instances)]
    return {
        "contract": [
            {
                "format_version": FORMAT_VERSION,
                **asdict(context.contract),
                "joins": [asdict(join) for join in context.contract.joins],
                "distorted": context.contract.distorted,
                **asdict(context.provenance),
                "settings": json.dumps(context.provenance.settings, sort_keys=True),
            }
        ],
        "instances": [
            {**vars(instance), "instance": instance.id, **_box_fields(instance.box)}
            for instance in context.instances
        ],
        "observations": [asdict(observation) for observation in context.observations],
        "trajectory": [
            {**vars(view), "T_world_camera": _listed(view.T_world_camera)}
            for view in context.trajectory
        ],
        "points": {
            "instance": np.repeat(owners, [len(cloud) for cloud in clouds]),
            **dict(zip("xyz", np.concatenate(clouds).T, strict=True)),
        },
        "embeddings": [
            {"instance": one.id, **vars(looks), "embedding": looks.embedding.tolist()}
            for one in context.instances
            if (looks := one.appearance)
        ],
        "sightings": [
            {**vars(one), "embedding": _listed(one.embedding)} for one in context.sightings
        ],
        "halves": [
            {
                "instance": one.id,
                **_box_fields(half.box),
                "seen": np.packbits(half.seen).tobytes(),
                "embedding": _listed(half.embedding),
            }
            for one in context.instances
            for half in one.halves
        ],
        "contradictions": [vars(context.contract)] if context.contract.contradiction else [],
    }


def _listed(values: Points | None) -> list[float] | None:
    return None if values is None else values.ravel().tolist()


def _box_fields(box: Box) -> dict[str, list[float] | None]:
    return {name: _listed(getattr(box, name)) for name in _BOX}


def _box_in(row: dict[str, Any]) -> Box:
    axes = np.reshape(row["R_world_box"], (3, 3))
    return Box(np.array(row["center"]), np.array(row["size"]), axes)


def read_context(folder: Path) -> Context:
    damaged, cause = damaged_file(folder), None
    try:
        if not damaged:
            return _read(folder)
    except _UNREADABLE as error:
        cause = error
    # A newer format may have other tables and checksums, and must never pass for damage.
    with suppress(*_UNREADABLE):
        contract = pl.read_parquet(folder / "contract.parquet", glob=False)
        _check_version(contract["format_version"][0], folder)
    raise DamagedContextError(damaged or folder) from cause


def _check_version(version: int, folder: Path) -> None:
    if version > FORMAT_VERSION:
        raise CrossgateError(
            f"The context in {folder} has format {version}, and this crossgate reads up to format "
            f"{FORMAT_VERSION}. Upgrade crossgate."
        )


def _read(folder: Path) -> Context:
    files = {name: folder / f"{name}.parquet" for name in _COLUMNS}
    files = {name: x for name, x in files.items() if name not in _OPTIONAL or x.exists()}
    scans = [pl.scan_parquet(file, glob=False) for file in files.values()]
    tables = dict(zip(files, pl.collect_all(scans), strict=True))

    def rows(name: str) -> list[dict[str, Any]]:
        return [
            {key: tuple(value) if isinstance(value, list) else value for key, value in row.items()}
            for row in (tables[name].iter_rows(named=True) if name in tables else ())
        ]

    head = rows("contract")[0]
    _check_version(head["format_version"], folder)
    points = tables["points"]
    up, scale = (
        Estimate(Basis(known["basis"]), known["error"], known["method"])
        for known in (head["up"], head["scale"])
    )
    clouds = {
        owner: part.select("x", "y", "z").to_numpy().astype(float)
        for (owner,), part in (points.group_by("instance") if len(points) else ())
    }
    appearances = {
        row["instance"]: Appearance(np.array(row["embedding"]), row["objectness"])
        for row in rows("embeddings")
    }
    halves = defaultdict(list)
    for row in rows("halves"):
        bits = np.frombuffer(row["seen"], np.uint8)
        seen = np.unpackbits(bits, count=len(clouds[row["instance"]])).astype(bool)
        looks = row["embedding"] and np.array(row["embedding"])
        halves[row["instance"]].append(Half(_box_in(row), seen, looks))
    nothing = np.empty((0, 3))
    return Context(
        scene=head["scene"],
        contract=Contract(
            kind=Kind(head["kind"]),
            up=up,
            scale=scale,
            floor_found=head["floor_found"],
            searched=head["searched"],
            floor_area=head["floor_area"],
            warnings=head["warnings"],
            joins=tuple(ChunkAlignment(**join) for join in head["joins"]),
            distorted=head["distorted"],
            contradiction=next((row["contradiction"] for row in rows("contradictions")), None),
        ),
        provenance=Provenance(
            head["key"], head["input_path"], head["input_digest"], json.loads(head["settings"])
        ),
        instances=tuple(
            Instance(
                id=row["instance"],
                label=row["label"],
                score=row["score"],
                box=_box_in(row),
                size_error=row["size_error"],
                truncated=row["truncated"],
                views=row["views"],
                points=clouds.get(row["instance"], nothing),
                moving=row["moving"],
                appearance=appearances.get(row["instance"]),
                halves=tuple(halves[row["instance"]]),
            )
            for row in rows("instances")
        ),
        observations=tuple(
            Observation(**{column: row[column] for column in _COLUMNS["observations"]})
            for row in rows("observations")
        ),
        trajectory=tuple(
            Viewpoint(
                row["frame"],
                row["time"],
                row["image"],
                row["T_world_camera"] and np.reshape(row["T_world_camera"], (4, 4)),
                row["intrinsics"],
            )
            for row in rows("trajectory")
        ),
        cloud=clouds.get(_NO_INSTANCE, nothing),
        sightings=tuple(
            Sighting(
                **{
                    column: row[column] for column in _COLUMNS["sightings"] if column != "embedding"
                },
                embedding=row["embedding"] and np.array(row["embedding"]),
            )
            for row in rows("sightings")
        ),
    )
