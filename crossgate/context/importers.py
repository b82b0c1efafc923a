"""Contexts from 3D boxes that were made elsewhere."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from crossgate._errors import CrossgateError
from crossgate._files import digest_of, key_of, parse_object, read_rows, read_text, validate
from crossgate.context.model import Basis, Context, Contract, Estimate, Instance, Kind, Provenance
from crossgate.context.tables import FORMAT_VERSION
from crossgate.operators import Box, Points

# A detector's boxes carry no error of their own, so each length gets a part and a floor in metres.
_DETECTED_ERROR_SHARE = 0.08
_DETECTED_ERROR_FLOOR = 0.03
# By the file's up, the rotation that makes it z.
_TURNS = {
    "z": ((1, 0, 0), (0, 1, 0), (0, 0, 1)),
    "-z": ((1, 0, 0), (0, -1, 0), (0, 0, -1)),
    "y": ((1, 0, 0), (0, 0, -1), (0, 1, 0)),
    "-y": ((1, 0, 0), (0, 0, 1), (0, -1, 0)),
    "x": ((0, 0, -1), (0, 1, 0), (1, 0, 0)),
    "-x": ((0, 0, 1), (0, 1, 0), (-1, 0, 0)),
}


def _flatten(matrix: Any) -> Any:
    if isinstance(matrix, list) and all(isinstance(row, list) and len(row) == 3 for row in matrix):
        return [value for row in matrix for value in row]
    return matrix


def _check_axes(values: list[float]) -> list[float]:
    axes = np.reshape(values, (3, 3))
    if not np.allclose(axes @ axes.T, np.eye(3), atol=0.02):
        raise ValueError("the axes must be unit vectors at right angles")
    return values


_Coordinate = Annotated[float, Field(ge=-1e7, le=1e7)]
_Length = Annotated[float, Field(ge=0, le=1e7)]
_Axes = Annotated[
    list[float],
    Field(min_length=9, max_length=9),
    BeforeValidator(_flatten),
    AfterValidator(_check_axes),
]
_Name = Annotated[str, Field(min_length=1)]


class _Strict(BaseModel):
    model_config = ConfigDict(
        allow_inf_nan=False, coerce_numbers_to_str=True, str_strip_whitespace=True
    )


class _BoxRow(_Strict):
    scene: _Name
    label: _Name
    center: tuple[_Coordinate, _Coordinate, _Coordinate]
    size: tuple[_Length, _Length, _Length]
    score: Annotated[float, Field(ge=0, le=1)] | None = None
    rotation: _Axes | None = None


class _VsiBox(_Strict):
    centroid: tuple[_Coordinate, _Coordinate, _Coordinate]
    axesLengths: tuple[_Length, _Length, _Length]
    normalizedAxes: _Axes


class _VsiScene(_Strict):
    object_bbox: dict[_Name, list[_VsiBox]]
    object_counts: dict[_Name, int] = {}
    room_size: _Length | None = None


@dataclass
class _Scene:
    name: str
    rows: Sequence[_BoxRow]
    floor_area: float | None = None
    warnings: tuple[str, ...] = ()


def _read_boxes(path: Path) -> Iterator[_Scene]:
    by_scene = defaultdict(list)
    for row in read_rows(path, _BoxRow):
        by_scene[row.scene].append(row)
    return (_Scene(name, rows) for name, rows in by_scene.items())


def _read_vsi_meta(path: Path) -> Iterator[_Scene]:
    for name, fields in parse_object(read_text(path), str(path)).items():
        scene = validate(_VsiScene, fields, f"{path}, scene {name!r}")
        rows = [
            _BoxRow.model_construct(
                scene=name,
                label=label,
                center=box.centroid,
                size=box.axesLengths,
                # This format keeps the axes in rows.
                rotation=np.reshape(box.normalizedAxes, (3, 3)).T.ravel().tolist(),
            )
            for label, boxes in scene.object_bbox.items()
            for box in boxes
        ]
        boxed = Counter(row.label for row in rows)
        warnings = tuple(
            f"The file counts {count} of {label!r} but gives {boxed[label]} boxes."
            for label, count in scene.object_counts.items()
            if count != boxed[label]
        )
        yield _Scene(name, rows, scene.room_size, warnings)


_READERS = {"boxes": _read_boxes, "vsi-meta": _read_vsi_meta}


def _instance(number: int, row: _BoxRow, metres: float, R_world_file: Points) -> Instance:
    axes = np.eye(3) if row.rotation is None else np.reshape(row.rotation, (3, 3))
    box = Box(
        metres * R_world_file @ row.center, np.multiply(metres, row.size), R_world_file @ axes
    )
    if row.score is None:
        return Instance(number, row.label, 1.0, box)
    error = np.hypot(_DETECTED_ERROR_FLOOR, _DETECTED_ERROR_SHARE * box.size)
    return Instance(number, row.label, row.score, box, size_error=tuple(error.tolist()))


def read_contexts(
    path: Path, file_format: str, metres: float = 1.0, up: str = "z"
) -> list[Context]:
    """One context for each scene in the file. Boxes with a score count as a detector's.

    `metres` is the length of the file's unit, and `up` its axis that points up.
    """
    if up not in _TURNS:
        raise CrossgateError(f"--up must be one of {', '.join(_TURNS)}, not {up!r}.")
    if file_format not in _READERS:
        raise CrossgateError(f"Unknown format {file_format!r}. Use {' or '.join(_READERS)}.")
    scenes = list(_READERS[file_format](path))
    if not scenes:
        raise CrossgateError(f"{path} holds no scene.")
    digest = digest_of([path])
    stated = {} if (metres, up) == (1, "z") else {"unit": f"{metres:g}m", "up": up}
    provenance = Provenance(
        key=key_of(FORMAT_VERSION, digest, file_format, *stated.values()),
        input_path=str(path.resolve()),
        input_digest=digest,
        settings={"format": file_format, **stated},
    )
    given = Estimate(Basis.USER, 0.0, "given with the imported boxes")
    return [
        Context(
            scene=scene.name,
            contract=Contract(
                kind=(
                    Kind.DETECTED_BOXES
                    if any(row.score is not None for row in scene.rows)
                    else Kind.ANNOTATED_BOXES
                ),
                up=given,
                scale=given,
                floor_found=False,
                searched=tuple(sorted({row.label for row in scene.rows})),
                floor_area=scene.floor_area and scene.floor_area * metres**2,
                warnings=scene.warnings,
            ),
            provenance=provenance,
            instances=tuple(
                _instance(*item, metres, np.array(_TURNS[up], float))
                for item in enumerate(scene.rows)
            ),
        )
        for scene in scenes
    ]
