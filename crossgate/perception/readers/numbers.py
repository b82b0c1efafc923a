"""Matrices and tables of numbers in text files."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from crossgate._errors import CrossgateError
from crossgate._files import numbered_lines
from crossgate.operators import Points

_SHAPE_TOLERANCE = 0.02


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


def check_intrinsics(K: Points, where: str) -> Points:
    if not (np.isfinite(K).all() and K[0, 0] > 0 and K[1, 1] > 0):
        raise CrossgateError(f"{where} is no camera matrix: its focal lengths must be positive.")
    return K


def resized_intrinsics(
    K: Points, stated: tuple[float, float], size: tuple[int, int], where: str
) -> Points:
    """From a matrix for the `stated` size, in which the first pixel's centre is at (0.5, 0.5)."""
    factors = np.divide(size, stated)
    if abs(factors[0] / factors[1] - 1) > _SHAPE_TOLERANCE:
        raise CrossgateError(
            f"{where} is for pictures of {stated[0]:.0f}x{stated[1]:.0f}, and these are "
            f"{size[0]}x{size[1]}. Were they turned or cropped?"
        )
    rows = np.asarray(K)[:2] * factors[:, None] - [0, 0, 0.5]
    return check_intrinsics(np.vstack([rows, [0, 0, 1]]), where)


def check_camera_model(name: str, where: str) -> None:
    if re.search("fisheye|equirect|spher|^fov", name, re.IGNORECASE):
        raise CrossgateError(f"{where} has a {name[:40]} camera. Undistort its pictures first.")
