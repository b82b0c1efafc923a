"""A context for other tools."""

import colorsys
import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl
from scipy.spatial.transform import Rotation

from crossgate._errors import CrossgateError
from crossgate.context import LIKELY, Context, Store
from crossgate.perception.images import open_image
from crossgate.reporting.records import (
    OBJECT_COLUMNS,
    object_table,
    structure_lines,
    structure_record,
)

_GREY = (170, 170, 170)
_SCENES_A_GROUP = 100


def _color(number: int | None) -> tuple[int, ...]:
    """Of an object or, with no number, of the scene's cloud."""
    if number is None:
        return _GREY
    return tuple(round(255 * part) for part in colorsys.hsv_to_rgb(number * 0.382 % 1, 0.7, 0.95))


def _unit(context: Context) -> str:
    return "of no unit" if context.contract.scale.error is None else "metres"


def _write_parquet(contexts: Iterable[Context], path: Path) -> None:
    import pyarrow.parquet as pq

    schema = pl.DataFrame(schema=OBJECT_COLUMNS).to_arrow().schema
    tables = map(object_table, contexts)
    with path.open("wb") as file, pq.ParquetWriter(file, schema, compression="zstd") as writer:
        while some := list(islice(tables, _SCENES_A_GROUP)):
            writer.write_table(pl.concat(some).to_arrow())


def _write_json(contexts: Iterable[Context], path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        lists = (object_table(one).write_json() for one in contexts if one.instances)
        file.write("[")
        file.writelines(("," if place else "") + rows[1:-1] for place, rows in enumerate(lists))
        file.write("]\n")


def _write_geojson(context: Context, store: Store, path: Path) -> None:
    """Its coordinates are the context's own x and y."""
    record, features = structure_record(context), []
    for table in ("rooms", "walls", "openings"):
        for part in record[table]:
            if ring := part.pop("outline", None):
                shape = {"type": "Polygon", "coordinates": [[*ring, ring[0]]]}
            else:
                shape = {"type": "LineString", "coordinates": [part.pop("start"), part.pop("end")]}
            own = {"part": table.removesuffix("s"), **part}
            features.append({"type": "Feature", "geometry": shape, "properties": own})
    whole = {"type": "FeatureCollection", "storeys": record["storeys"], "features": features}
    path.write_text(json.dumps(whole) + "\n", encoding="utf-8")


def _write_gltf(context: Context, store: Store, path: Path, *, binary: bool) -> None:
    from crossgate.reporting.gltf import as_gltf

    path.write_bytes(as_gltf(context, _color, binary=binary))


def _write_ply(context: Context, store: Store, path: Path) -> None:
    from trimesh import Trimesh

    clouds = [context.cloud, *(one.points for one in context.instances)]
    if not any(counts := [len(cloud) for cloud in clouds]):
        raise CrossgateError(f"{context.scene!r} has no points.")
    numbers = [one.id for one in context.instances]
    colors = np.repeat(np.array([_GREY, *map(_color, numbers)], np.uint8), counts, axis=0)
    columns = dict(zip(("red", "green", "blue"), colors.T, strict=True))
    columns["instance"] = np.repeat(np.array([-1, *numbers], np.int32), counts)
    ply = Trimesh(np.vstack(clouds), vertex_attributes=columns, process=False).export(
        file_type="ply"
    )
    note = f"comment z is up; lengths are {_unit(context)}; instance -1 is the whole scene"
    path.write_bytes(re.sub(rb"comment .*", note.encode(), ply, count=1))


def _write_tum(context: Context, store: Store, path: Path) -> None:
    rows = [
        [view.frame if view.time is None else view.time, *pose[:3, 3], *_quaternion(pose[:3, :3])]
        for view in context.trajectory
        if (pose := view.T_world_camera) is not None
    ]
    if not rows:
        raise CrossgateError(f"{context.scene!r} has no path of the camera.")
    clock = "frame numbers" if context.trajectory[0].time is None else "seconds"
    header = f"Times are {clock}, and lengths are {_unit(context)}.\ntimestamp tx ty tz qx qy qz qw"
    np.savetxt(path, rows, "%.6f", header=header)


def _quaternion(axes: np.ndarray) -> list[float]:
    """x, y, z, w. A box's axes may be left-handed, and flipping them all leaves the same box."""
    return list(Rotation.from_matrix(axes * np.sign(np.linalg.det(axes))).as_quat())


def _write_rerun(context: Context, store: Store, path: Path) -> None:
    try:
        import rerun as rr
    except ImportError as error:
        raise CrossgateError("A .rrd file needs rerun-sdk: pip install '.[rerun]'") from error

    placed = [(v, v.T_world_camera) for v in context.trajectory if v.T_world_camera is not None]
    with rr.RecordingStream("crossgate") as recording:
        stream = recording.binary_stream()
        recording.log("world", rr.ViewCoordinates.RIGHT_HAND_Z_UP, static=True)
        recording.log("world/cloud", rr.Points3D(context.cloud, colors=_GREY), static=True)
        recording.log("world/path", rr.LineStrips3D([[p[:3, 3] for _, p in placed]]), static=True)
        if lines := structure_lines(context):
            strips = rr.LineStrips3D(list(lines.values()), labels=list(lines))
            recording.log("world/structure", strips, static=True)
        entities = {}
        for one in context.instances:
            entity = f"world/{'objects' if one.score >= LIKELY else 'doubtful'}/{one.id}"
            box = rr.Boxes3D(
                sizes=[one.box.size],
                centers=[one.box.center],
                quaternions=[_quaternion(one.box.R_world_box)],
                colors=[_color(one.id)],
                labels=[f"{one.label} {one.id}"],
            )
            if one.moving:
                entities[one.id] = entity, box
            else:
                points = rr.Points3D(one.points, colors=_color(one.id))
                recording.log(entity, box, static=True)
                recording.log(f"{entity}/points", points, static=True)

        def go_to(frame: int) -> None:
            recording.set_time("frame", sequence=frame)
            if (time := times[frame]) is not None:
                recording.set_time("time", duration=time)

        times = {view.frame: view.time for view in context.trajectory}
        for seen in (seen for seen in context.observations if seen.instance in entities):
            go_to(seen.frame)
            recording.log(*entities[seen.instance])
            recording.log(entities[seen.instance][0], rr.Boxes3D.from_fields(centers=[seen.center]))
        for view, pose in placed:
            go_to(view.frame)
            recording.log(
                "world/camera", rr.Transform3D(translation=pose[:3, 3], mat3x3=pose[:3, :3])
            )
            with suppress(CrossgateError):
                if view.image and view.intrinsics:
                    size = open_image(store.root / view.image).size
                    fx, fy, cx, cy = np.multiply(view.intrinsics, size * 2)
                    lens = rr.Pinhole(
                        focal_length=(fx, fy), principal_point=(cx, cy), resolution=size
                    )
                    recording.log(
                        "world/camera/image", lens, rr.EncodedImage(path=store.root / view.image)
                    )
        path.write_bytes(stream.read() or b"")


TABLE_WRITERS = {".parquet": _write_parquet, ".json": _write_json}
WRITERS: dict[str, Callable[[Context, Store, Path], None]] = {
    ".geojson": _write_geojson,
    ".glb": partial(_write_gltf, binary=True),
    ".gltf": partial(_write_gltf, binary=False),
    ".rrd": _write_rerun,
    ".ply": _write_ply,
    ".tum": _write_tum,
    ".txt": _write_tum,
}
