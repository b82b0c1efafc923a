"""Matrices and tables of numbers in text files."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from pydantic import BaseModel

from crossgate._errors import CrossgateError
from crossgate._files import numbered_lines, parse_object, read_text, validate
from crossgate.operators import Points
from crossgate.perception.lenses import Lens

_Record = TypeVar("_Record", bound=BaseModel)


def read_fields(path: Path) -> Iterator[tuple[str, list[str]]]:
    """Each line that is no `#` comment, as a description of its place and its fields."""
    for number, line in numbered_lines(path):
        content = line.strip()
        # A comma separates only where it is the sole separator, or is followed by a space.
        # Elsewhere it may be a decimal comma, which must fail and not become two numbers.
        separator = r"\s*,\s+|[\s;]+" if re.search(r"[\s;]", content) else ","
        fields = [field for field in re.split(separator, content) if field]
        if fields and not content.startswith("#"):
            yield f"{path}, line {number}", fields


def as_numbers(fields: list[str], where: str) -> list[float]:
    try:
        # Exports made on Windows spell infinity and NaN as -1.#INF and -1.#IND.
        return [np.nan if ".#" in field else float(field) for field in fields]
    except ValueError as error:
        raise CrossgateError(
            f"{where} should hold only numbers, with a point for decimals ({error})."
        ) from error


def read_matrix(path: Path, sizes: tuple[int, ...]) -> Points:
    values = [value for where, fields in read_fields(path) for value in as_numbers(fields, where)]
    for size in sizes:
        if len(values) == size * size:
            return np.reshape(values, (size, size))
    raise CrossgateError(
        f"{path} holds {len(values)} numbers where a 4x4 matrix was expected. Is it truncated?"
    )


def read_intrinsics(path: Path) -> Points:
    return check_intrinsics(read_matrix(path, (3, 4))[:3, :3], str(path))


def camera_matrix(fx: float, fy: float, cx: float, cy: float) -> Points:
    return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])


def check_intrinsics(K: Points, where: str) -> Points:
    if not (np.isfinite(K).all() and K[0, 0] > 0 and K[1, 1] > 0):
        raise CrossgateError(f"{where} is no camera matrix: its focal lengths must be positive.")
    return K


def stated_lens(where: object, **fields: Any) -> Lens:
    if re.search("equirect|spher|624", model := fields.get("model", ""), re.IGNORECASE):
        raise CrossgateError(
            f"{where} has a {model[:40]} camera. Cut its pictures into views first."
        )
    try:
        return Lens(**fields)
    except ValueError as error:
        raise CrossgateError(f"{where} gives no usable camera: {error}.") from error


def lens_of_matrix(K: Points, size: tuple[int, int], image: Path) -> Lens:
    """From a matrix that does not say for which size it is, and so must fit this picture's."""
    check_intrinsics(K, f"The calibration of {image}")
    if not all(0.35 < (K[axis, 2] + 0.5) / size[axis] < 0.65 for axis in range(2)):
        raise CrossgateError(
            f"The intrinsics put the image centre at ({K[0, 2]:.0f}, {K[1, 2]:.0f}), which does "
            f"not fit {image} at {size[0]}x{size[1]}. Were the images resized without them?"
        )
    return Lens.from_matrix(K, size)


def read_record(path: Path, model: type[_Record]) -> _Record | None:
    """A JSON file. An empty one, as an app leaves when it is stopped, gives None."""
    if is_empty(path):
        return None
    return validate(model, parse_object(read_text(path), str(path)), str(path))


def is_empty(path: Path) -> bool:
    """At most a line's end."""
    return path.stat().st_size <= len("\r\n")
