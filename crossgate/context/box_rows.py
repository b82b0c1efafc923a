"""Rows of 3D boxes, in the forms that other tools write."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field
from scipy.spatial.transform import Rotation

from crossgate._errors import CrossgateError
from crossgate._files import parse_json, validate
from crossgate._tables import read_table
from crossgate.context.box_fields import (
    EULERS,
    LABELS,
    QUATERNION_COLUMNS,
    QUATERNIONS,
    UNITS,
    YAWS,
    sources_in,
)
from crossgate.operators import Points

_OWN_NAMES = ("score", "rotation")
_FULL_TURN = 2 * math.pi + 0.01
_MOST_MEAN_TILT = math.radians(20)


def _as_list(value: Any) -> Any:
    """A table's cell holds a list as JSON."""
    with suppress(CrossgateError):
        return parse_json(value, "") if isinstance(value, str) else value
    return value


def _with_points(value: Any, where: str) -> Any:
    """Many countries' spreadsheets write a decimal comma."""
    if isinstance(value, list):
        return [_with_points(one, where) if isinstance(one, str) else one for one in value]
    if not (isinstance(value, str) and re.fullmatch(r"\s*-?\d+,\d+\s*", value)):
        return value
    if re.fullmatch(r"\s*-?[1-9]\d{0,2},\d{3}\s*", value):
        raise CrossgateError(
            f"{where}: the comma in {value!r} may mark decimals or thousands. Save the numbers "
            "with a decimal point and no other mark."
        )
    return value.replace(",", ".")


def _flatten(matrix: Any) -> Any:
    if isinstance(matrix, list) and all(isinstance(row, list) and len(row) == 3 for row in matrix):
        return [value for row in matrix for value in row]
    return matrix


def _check_axes(values: list[float]) -> list[float]:
    # Plain numbers, since a NumPy call for each box costs more than the rest of reading it.
    a, b, c = values[:3], values[3:6], values[6:]
    pairs = ((a, a, 1), (b, b, 1), (c, c, 1), (a, b, 0), (a, c, 0), (b, c, 0))
    if not all(
        abs(u[0] * v[0] + u[1] * v[1] + u[2] * v[2] - dot) <= 0.02 + 1e-5 * dot
        for u, v, dot in pairs
    ):
        raise ValueError("the axes must be unit vectors at right angles")
    return values


def _check_unit(quaternion: list[float]) -> list[float]:
    if abs(math.hypot(*quaternion) - 1) > 0.02:
        raise ValueError("a quaternion must have a length of 1")
    return quaternion


Coordinate = Annotated[float, Field(ge=-1e7, le=1e7)]
Length = Annotated[float, Field(ge=0, le=1e7)]
Axes = Annotated[
    list[float],
    Field(min_length=9, max_length=9),
    BeforeValidator(_flatten),
    AfterValidator(_check_axes),
]
Name = Annotated[str, Field(min_length=1)]
_Point = tuple[Coordinate, Coordinate, Coordinate]
_Size = tuple[Length, Length, Length]
_Quaternion = Annotated[list[float], Field(min_length=4, max_length=4), AfterValidator(_check_unit)]


class Strict(BaseModel):
    model_config = ConfigDict(
        allow_inf_nan=False, coerce_numbers_to_str=True, str_strip_whitespace=True
    )


class _Fields(Strict):
    scene: Name
    label: Name
    center: _Point | None = None
    size: _Size | None = None
    bottom: _Point | None = None
    half: _Size | None = None
    min: _Point | None = None
    max: _Point | None = None
    score: Annotated[float, Field(ge=0, le=1)] | None = None
    rotation: Axes | None = None
    quaternion: _Quaternion | None = None
    yaw: float | None = None


class BoxRow(NamedTuple):
    label: str
    center: tuple[float, float, float]
    size: tuple[float, float, float]
    axes: tuple[float, ...]
    """A 3x3 matrix, row by row, whose columns are the box's axes."""
    score: float | None = None


class _Read(NamedTuple):
    where: str
    fields: _Fields
    turn: str
    """The name of the field that turns it, with the order of a quaternion if that is known."""
    unread: frozenset[str]

    @property
    def lacks_an_order(self) -> bool:
        return self.turn in QUATERNIONS and self.fields.quaternion is not None


def read_box_rows(path: Path, up: Points) -> Iterator[tuple[str, BoxRow, list[str]]]:
    """Each row's scene, its box, and warnings. `up` is a unit vector in the file's axes."""
    rows, vertical = [], int(np.abs(up).argmax())
    for where, given, problem in read_table(path, *LABELS):
        if problem:
            raise problem
        rows.append(_read(where, given, vertical))
    unordered = [row for row in rows if row.lacks_an_order]
    order = _upright_order(unordered, up) if unordered else ""
    for row in rows:
        box, warnings = row.fields, [f"The field {n!r} is not read." for n in sorted(row.unread)]
        if row.lacks_an_order:
            warnings.append(f"{row.turn!r} is taken as {order}, which leaves the boxes upright.")
        axes = tuple(_axes(row, up, order).ravel().tolist())
        yield box.scene, BoxRow(box.label, *_extent(row, up, axes), axes, box.score), warnings


def _extent(row: _Read, up: Points, axes: Sequence[float]) -> tuple[_Point, _Size]:
    """Its centre and its whole sides."""
    box = row.fields
    center, size = box.center, box.size or (box.half and _three(np.multiply(box.half, 2)))
    if box.min and box.max and not (center and size):
        if row.turn and not np.allclose(axes, np.eye(3).ravel()):
            raise CrossgateError(
                f"{row.where}: tools disagree on what the corners of a turned box are. Give its "
                "center and size."
            )
        if (sides := np.subtract(box.max, box.min)).min() < 0:
            raise CrossgateError(f"{row.where}: min is above max.")
        return _three(box.min + sides / 2), _three(sides)
    if box.bottom and size and not center:
        height = np.abs(up @ np.reshape(axes, (3, 3))) @ size
        center = _three(box.bottom + up * height / 2)
    if not (center and size):
        raise CrossgateError(
            f"{row.where}: {'size' if center or box.bottom else 'center'} is missing. A box needs "
            "center and size, or min and max."
        )
    return center, size


def _three(values: Points) -> _Point:
    x, y, z = values.tolist()
    return x, y, z


def _read(where: str, given: dict[str, Any], vertical: int) -> _Read:
    sources, fields = {}, {}
    for field, source in sources_in(tuple(given), "xyz"[vertical]).items():
        value = given[source.keys[0]] if len(source.keys) == 1 else [given[k] for k in source.keys]
        if field not in ("scene", "label"):
            value = _with_points(_as_list(value), where)
        # As in an orientation of "north", which cannot be used but is no reason to refuse a file.
        is_a_word = isinstance(value, str) and not re.search(r"\d|^(nan|inf)", value.lower())
        if not (is_a_word and field in ("score", "turn") and source.spelling not in _OWN_NAMES):
            sources[field], fields[field] = source, value
    for field in ("center", "size", "bottom", "half", "min", "max"):
        if isinstance(by_name := fields.get(field), dict):
            fields[field] = _by_axis(by_name, "xyz")
    turn = ""
    if "turn" in fields:
        turn, field, value = _turn(sources["turn"].spelling, fields.pop("turn"), vertical, where)
        sources[field], fields[field] = sources.pop("turn"), value
    try:
        box = validate(_Fields, fields, where)
    except CrossgateError as error:
        for field, (_, keys) in sources.items():
            if (name := ", ".join(keys)) != field and str(error).startswith(f"{where}: {field}"):
                raise CrossgateError(f"{error} {name!r} is read as its {field}.") from error
        raise
    return _Read(where, box, turn, frozenset(given).difference(*(s.keys for s in sources.values())))


def _by_axis(value: dict[str, Any], axes: str) -> list[Any]:
    lowered = {key.lower(): number for key, number in value.items()}
    return [lowered.get(axis) for axis in axes]


def _turn(name: str, value: Any, vertical: int, where: str) -> tuple[str, str, Any]:
    """Its name with any order that is known, the field that its shape shows it to be, and that."""
    if isinstance(value, dict):
        value = _by_axis(value, "xyzw")
        name, value = (name, value[:3]) if value[3] is None else (QUATERNION_COLUMNS, value)
    if name == QUATERNION_COLUMNS:
        return "quaternion_xyzw", "quaternion", value
    is_general = name in ("rotation", "orientation")
    is_flat = isinstance(value, list) and not any(isinstance(one, list) for one in value)
    if is_flat and len(value) == 3 and (is_general or name.startswith((*EULERS, "rotation_"))):
        if any(angle != 0 for axis, angle in enumerate(value) if axis != vertical):
            raise CrossgateError(
                f"{where}: {name} turns the box about a level axis, and tools disagree on the "
                "order of such angles. Check --up, or give a matrix or a quaternion."
            )
        return name, "yaw", value[vertical]
    if is_general and isinstance(value, int | float):
        return name, "yaw", value
    if name.startswith(QUATERNIONS) or (is_general and is_flat and len(value) == 4):
        return "quaternion" if name == "rotation" else name, "quaternion", value
    return name, "rotation" if name in ("rotation", "rotation_matrix") else "yaw", value


def _upright_order(rows: Sequence[_Read], up: Points) -> str:
    """Tools disagree on where w goes. The wrong order tips boxes over, or leaves them the same."""
    quaternions, tilts = [row.fields.quaternion for row in rows], {}
    for order in ("xyzw", "wxyz"):
        turns = Rotation.from_quat(quaternions, scalar_first=order == "wxyz")
        tilts[order] = np.arccos(np.clip(turns.apply(up) @ up, -1, 1)).mean()
    if min(tilts.values()) > _MOST_MEAN_TILT:
        raise CrossgateError(
            f"{rows[0].where}: the file's quaternions tip its boxes over in either order. Check "
            "--up, or name the field quaternion_xyzw or quaternion_wxyz."
        )
    return min(tilts, key=tilts.__getitem__)


def _axes(row: _Read, up: Points, usual_order: str) -> Points:
    box = row.fields
    if box.quaternion is not None:
        order = usual_order if row.lacks_an_order else row.turn[-4:]
        turn = Rotation.from_quat(box.quaternion, scalar_first=order == "wxyz")
    elif box.yaw is not None:
        if not row.turn.endswith(UNITS[1:]) and abs(box.yaw) > _FULL_TURN:
            name = row.turn.replace("orientation", "rotation")
            raise CrossgateError(
                f"{row.where}: {row.turn} is {box.yaw:g}, which is over a full turn in radians. "
                f"Name the field {name}_degrees or {name}_radians."
            )
        axis = up if row.turn.startswith(YAWS) else np.abs(up)
        turn = Rotation.from_rotvec(box.yaw * axis, degrees="_deg" in row.turn)
    else:
        return np.eye(3) if box.rotation is None else np.reshape(box.rotation, (3, 3))
    return np.asarray(turn.as_matrix())
