"""Contexts from 3D boxes that were made elsewhere."""

import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import Field

from crossgate._errors import CrossgateError
from crossgate._files import digest_of, key_of, parse_object, read_text, validate
from crossgate._progress import log
from crossgate.context.box_rows import Axes, BoxRow, Coordinate, Length, Name, Strict, read_box_rows
from crossgate.context.model import (
    Basis,
    Context,
    Contract,
    Estimate,
    Instance,
    Kind,
    Provenance,
    frame_of,
)
from crossgate.context.tables import FORMAT_VERSION
from crossgate.operators import Box, Frame, Points

# Raise it when a file would be read otherwise, so that importing it again replaces its scenes.
_VERSION = 2
_REPEATS = "%d row(s) that repeat an earlier one were left out."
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


class _VsiBox(Strict):
    centroid: tuple[Coordinate, Coordinate, Coordinate]
    axesLengths: tuple[Length, Length, Length]
    normalizedAxes: Axes


class _VsiScene(Strict):
    object_bbox: dict[Name, list[_VsiBox]]
    object_counts: dict[Name, int] = Field(default_factory=dict)
    room_size: Length | None = None


@dataclass
class ImportedScene:
    name: str
    rows: dict[int, BoxRow]
    """By place among the scene's rows, which is the object's number."""
    floor_area: float | None = None
    warnings: tuple[str, ...] = ()


def _read_boxes(path: Path, up: Points) -> Iterator[ImportedScene]:
    by_scene: dict[str, list[BoxRow]] = {}
    warnings: dict[str, None] = {}
    spellings: dict[str, str] = {}
    for given, row, own in read_box_rows(path, up):
        # macOS writes an accent as a character of its own, which must not split a scene in two.
        name = spellings.setdefault(unicodedata.normalize("NFC", given), given)
        by_scene.setdefault(name, []).append(row)
        warnings |= dict.fromkeys(own)
    for warning in warnings:
        log.warning("%s: %s", path, warning)
    left_out = 0
    for name, rows in by_scene.items():
        places: dict[BoxRow, int] = {}
        for place, row in enumerate(rows):
            places.setdefault(row._replace(label=row.label.casefold()), place)
        left_out += (repeats := len(rows) - len(places))
        said = (*warnings, *[_REPEATS % repeats] * bool(repeats))
        yield ImportedScene(name, {place: rows[place] for place in places.values()}, warnings=said)
    if left_out:
        log.warning("%s: %s", path, _REPEATS % left_out)


def _read_vsi_meta(path: Path, up: Points) -> Iterator[ImportedScene]:
    for name, fields in parse_object(read_text(path), str(path)).items():
        scene = validate(_VsiScene, fields, f"{path}, scene {name!r}")
        rows = [
            BoxRow(
                label,
                box.centroid,
                box.axesLengths,
                # This format keeps the axes in rows.
                (*box.normalizedAxes[::3], *box.normalizedAxes[1::3], *box.normalizedAxes[2::3]),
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
        yield ImportedScene(name, dict(enumerate(rows)), scene.room_size, warnings)


_READERS = {"boxes": _read_boxes, "vsi-meta": _read_vsi_meta}


def _instances(
    rows: dict[int, BoxRow], metres: float, R_world_file: Points, frame: Frame
) -> Iterator[Instance]:
    given = rows.values()
    centers = np.reshape([row.center for row in given], (-1, 3)) @ (metres * R_world_file).T
    sizes = metres * np.reshape([row.size for row in given], (-1, 3))
    axes = R_world_file @ np.reshape([row.axes for row in given], (-1, 3, 3))
    errors = np.hypot(_DETECTED_ERROR_FLOOR, _DETECTED_ERROR_SHARE * sizes).tolist()
    for place, (number, row) in enumerate(rows.items()):
        box = Box(centers[place], sizes[place], axes[place], frame)
        if row.score is None:
            yield Instance(number, row.label, 1.0, box)
        else:
            yield Instance(number, row.label, row.score, box, size_error=tuple(errors[place]))


def read_contexts(
    path: Path, file_format: str, metres: float = 1.0, up: str = "z"
) -> list[Context]:
    """One context for each scene in the file. Boxes with a score count as a detector's.

    `metres` is the length of the file's unit, and `up` its axis that points up.
    """
    if up not in _TURNS:
        raise CrossgateError(f"--up must be one of {', '.join(_TURNS)}, not {up!r}.")
    if file_format not in _READERS:
        raise CrossgateError(f"Unknown format {file_format!r}. Use boxes, vsi-meta or roomplan.")
    scenes = list(_READERS[file_format](path, np.array(_TURNS[up][2], float)))
    return contexts_of(scenes, path, file_format, metres, up)


def contexts_of(
    scenes: list[ImportedScene], path: Path, file_format: str, metres: float, up: str
) -> list[Context]:
    R_world_file = np.array(_TURNS[up], float)
    if not scenes:
        raise CrossgateError(f"{path} holds no scene.")
    digest = digest_of([path])
    stated = {} if (metres, up) == (1, "z") else {"unit": f"{metres:g}m", "up": up}
    provenance = Provenance(
        key=key_of(FORMAT_VERSION, _VERSION, digest, file_format, *stated.values()),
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
                    if any(row.score is not None for row in scene.rows.values())
                    else Kind.ANNOTATED_BOXES
                ),
                up=given,
                scale=given,
                floor_found=False,
                searched=tuple(sorted({row.label for row in scene.rows.values()})),
                floor_area=scene.floor_area and scene.floor_area * metres**2,
                warnings=scene.warnings,
            ),
            provenance=provenance,
            instances=tuple(
                _instances(
                    scene.rows, metres, R_world_file, frame_of(scene.name, provenance.key, given)
                )
            ),
        )
        for scene in scenes
    ]
