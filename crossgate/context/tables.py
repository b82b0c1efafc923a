"""A context as a folder of Parquet tables. docs/context.md describes the format."""

import json
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from crossgate._errors import DamagedContextError, NewerFormatError
from crossgate.context.checksums import read_sealed, write_sealed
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
    frame_of,
)
from crossgate.context.structure import Opening, Room, Storey, Structure, Wall
from crossgate.operators import WORLD, Box, Frame, Points

if TYPE_CHECKING:
    import pyarrow as pa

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
_ENDS = {"start": _FLOATS, "end": _FLOATS}
_KNOWN = {"seen": pl.Boolean, "chance": pl.Float64}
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
    "storeys": {"floor": pl.Float64, "ceiling": pl.Float64, **_KNOWN},
    "walls": {"storey": pl.Int32, **_ENDS, "thickness": pl.Float64, **_KNOWN},
    "openings": {"storey": pl.Int32, "kind": pl.String, **_ENDS, **_KNOWN},
    "rooms": {
        "storey": pl.Int32,
        "outline": pl.List(_FLOATS),
        **_KNOWN,
        "error": pl.Float64,
        "kind": pl.String,
        "named": pl.Boolean,
    },
}
_STRUCTURE = {"storeys": Storey, "walls": Wall, "openings": Opening, "rooms": Room}
# These are written only if they have rows.
_OPTIONAL = ("embeddings", "sightings", "halves", "contradictions", *_STRUCTURE)
_EMPTY_FILE_BYTES, _UNPACKED_BYTES = 2048, 8192
_UNPACKED = {"compression": "none", "use_dictionary": False, "write_statistics": False}

_Rows = list[dict[str, Any]]


def write_context(context: Context, folder: Path) -> None:
    """Makes the folder, with its checksums."""
    files = {
        f"{name}.parquet": _file_of(name, context.scene, rows) if rows else _empty_file(name)
        for name, rows in _rows_of(context).items()
        if rows or name not in _OPTIONAL
    }
    write_sealed(folder, files)


def _file_of(name: str, scene: str, rows: _Rows | dict[str, Any]) -> bytes:
    """From rows, or from whole columns."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    if isinstance(rows, list):
        rows = {column: [row[column] for row in rows] for column in _COLUMNS[name]}
    count, schema = len(next(iter(rows.values()))), _arrow_schema(name)
    scenes = pa.repeat(pa.scalar(scene, pa.large_string()), count)
    table = pa.Table.from_pydict({"scene": scenes, **rows}, schema)
    file = pa.BufferOutputStream()
    # Packing a small table takes longer than writing it, and saves next to nothing.
    is_small = table.get_total_buffer_size() <= _UNPACKED_BYTES
    pq.write_table(table, file, **(_UNPACKED if is_small else {"compression": "zstd"}))
    return bytes(file.getvalue())


@cache
def _empty_file(name: str) -> bytes:
    return _file_of(name, "", [])


@cache
def _arrow_schema(name: str) -> "pa.Schema":
    return pl.DataFrame(schema={"scene": pl.String, **_COLUMNS[name]}).to_arrow().schema


def _rows_of(context: Context) -> dict[str, Any]:
    contract = context.contract
    return {
        "contract": [
            {
                "format_version": FORMAT_VERSION,
                **vars(contract),
                "up": vars(contract.up),
                "scale": vars(contract.scale),
                "joins": list(map(vars, contract.joins)),
                **vars(context.provenance),
                "settings": json.dumps(context.provenance.settings, sort_keys=True),
            }
        ],
        "instances": [
            {**vars(instance), "instance": instance.id, **_box_fields(instance.box)}
            for instance in context.instances
        ],
        "observations": list(map(vars, context.observations)),
        "trajectory": [
            {**vars(view), "T_world_camera": _listed(view.T_world_camera)}
            for view in context.trajectory
        ],
        "points": _point_columns(context),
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
        "contradictions": [vars(contract)] if contract.contradiction else [],
        **{name: list(map(vars, getattr(context.structure, name, ()))) for name in _STRUCTURE},
    }


def _point_columns(context: Context) -> dict[str, Any]:
    clouds = [context.cloud, *(instance.points for instance in context.instances)]
    if not any(counts := list(map(len, clouds))):
        return {}
    owners = np.array([_NO_INSTANCE, *(instance.id for instance in context.instances)], np.int32)
    return {
        "instance": np.repeat(owners, counts),
        **dict(zip("xyz", np.concatenate(clouds, dtype=np.float32).T, strict=True)),
    }


def _listed(values: Points | None) -> list[float] | None:
    return None if values is None else values.ravel().tolist()


def _box_fields(box: Box) -> dict[str, list[float] | None]:
    return {name: _listed(getattr(box, name)) for name in _BOX}


def _box_in(row: dict[str, Any], frame: Frame = WORLD) -> Box:
    axes = np.array(row["R_world_box"]).reshape(3, 3)
    return Box(np.array(row["center"]), np.array(row["size"]), axes, frame)


def read_context(folder: Path) -> Context:
    try:
        return _read(read_sealed(folder), folder)
    except DamagedContextError as error:
        damage = error
    except _UNREADABLE as error:
        damage = DamagedContextError(folder)
        damage.__cause__ = error
    # A newer format may have other tables and checksums, and must never pass for damage.
    with suppress(*_UNREADABLE):
        contract = pl.read_parquet(folder / "contract.parquet", glob=False)
        _check_version(contract["format_version"][0], folder)
    raise damage


def _check_version(version: int, folder: Path) -> None:
    if version > FORMAT_VERSION:
        raise NewerFormatError(
            f"The context in {folder} has format {version}, and this crossgate reads up to format "
            f"{FORMAT_VERSION}. Upgrade crossgate."
        )


def _parse(file: bytes) -> pl.DataFrame:
    return pl.read_parquet(file) if len(file) > _EMPTY_FILE_BYTES else _parse_small(file)


@lru_cache(maxsize=16)
def _parse_small(file: bytes) -> pl.DataFrame:
    """A table with no rows is the same file in every scene, and costs as much as one with some."""
    return pl.read_parquet(file)


def _clouds_in(points: pl.DataFrame) -> dict[int, Points]:
    """By instance."""
    owners, xyz = points["instance"].to_numpy(), points.select("x", "y", "z").to_numpy()
    order = np.argsort(owners, kind="stable")
    ids, starts = np.unique(owners[order], return_index=True)
    return dict(zip(ids.tolist(), np.split(xyz.astype(float)[order], starts[1:]), strict=True))


def _read(files: Mapping[str, bytes], folder: Path) -> Context:
    names = (name for name in _COLUMNS if name not in _OPTIONAL or f"{name}.parquet" in files)
    tables = {name: _parse(files[f"{name}.parquet"]) for name in names}

    def rows(name: str) -> _Rows:
        if name not in tables or tables[name].is_empty():
            return []
        columns = tables[name].columns
        return [
            {key: tuple(x) if type(x) is list else x for key, x in zip(columns, row, strict=True)}
            for row in tables[name].rows()
        ]

    head = rows("contract")[0]
    _check_version(head["format_version"], folder)
    points = tables["points"]
    up, scale = (
        Estimate(Basis(known["basis"]), known["error"], known["method"])
        for known in (head["up"], head["scale"])
    )
    clouds = _clouds_in(points) if len(points) else {}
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
    nothing, frame = np.empty((0, 3)), frame_of(head["scene"], head["key"], scale)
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
                box=_box_in(row, frame),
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
        structure=_structure_in({name: rows(name) for name in _STRUCTURE}),
    )


def _structure_in(tables: Mapping[str, _Rows]) -> Structure | None:
    for row in tables["rooms"]:
        row["outline"] = tuple(map(tuple, row["outline"]))
    parts = (
        tuple(kind(**{column: row[column] for column in _COLUMNS[name]}) for row in tables[name])
        for name, kind in _STRUCTURE.items()
    )
    return Structure(*parts) if tables["storeys"] else None
