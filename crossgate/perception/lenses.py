"""A real camera, and the ideal pinhole that its pictures are turned into."""

import json
import tempfile
from collections.abc import Collection
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from crossgate._errors import CrossgateError
from crossgate.operators import Points
from crossgate.perception.colmap_process import ask_colmap
from crossgate.perception.images import pixel_centers

Intrinsics = tuple[float, float, float, float]
"""fx, fy, cx, cy as shares of a picture's width and height."""

_SHAPE_TOLERANCE = 0.02


@dataclass(frozen=True)
class Lens:
    """One of COLMAP's camera models. The first pixel's centre is at (0.5, 0.5)."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    model: str = "PINHOLE"
    distortion: tuple[float, ...] = ()
    """The model's parameters after its focal lengths and principal point."""

    def __post_init__(self) -> None:
        numbers = self.width, self.height, self.fx, self.fy, self.cx, self.cy
        is_centred = 0 < self.cx < self.width and 0 < self.cy < self.height
        if not (
            np.isfinite([*numbers, *self.distortion]).all() and min(numbers) > 0 and is_centred
        ):
            raise ValueError("its focal lengths must be positive, and its centre in the picture")

    @classmethod
    def from_matrix(cls, K: Points, size: tuple[float, float]) -> Self:
        """From OpenCV's, in which the first pixel's centre is at (0, 0)."""
        fx, fy, cx, cy = np.asarray(K, float)[[0, 1, 0, 1], [0, 1, 2, 2]].tolist()
        return cls(int(size[0]), int(size[1]), fx, fy, cx + 0.5, cy + 0.5)

    def as_matrix(self) -> Points:
        return np.array([[self.fx, 0, self.cx - 0.5], [0, self.fy, self.cy - 0.5], [0, 0, 1]])

    @property
    def intrinsics(self) -> Intrinsics:
        width, height = self.width, self.height
        return self.fx / width, self.fy / height, self.cx / width, self.cy / height

    def is_pinhole_for(self, size: tuple[int, int]) -> bool:
        """Whether its pictures need only be resized to be ideal ones of that size."""
        is_straight = not any(self.distortion) and "FISHEYE" not in self.model
        return is_straight and have_one_shape((self.width, self.height), size)


def have_one_shape(a: tuple[int, int], b: tuple[int, int]) -> bool:
    return abs(a[0] * b[1] / (a[1] * b[0]) - 1) <= _SHAPE_TOLERANCE


class Undistortion(NamedTuple):
    """The widest pinhole that a lens's picture fills."""

    intrinsics: Intrinsics
    knots: Points
    """(2, rows, columns): where an even grid over the ideal picture is in the real one."""

    def of_picture(self, image: NDArray[np.uint8], size: tuple[int, int]) -> NDArray[np.uint8]:
        places = self._places(image.shape, size) - 0.5
        planes = (
            ndimage.map_coordinates(plane, places, order=1, mode="nearest")
            for plane in np.moveaxis(image, 2, 0)
        )
        return np.dstack([*planes])

    def of_grid(self, grid: NDArray[Any], size: tuple[int, int]) -> NDArray[Any]:
        """By the nearest pixel, which never blends depths or labels across an edge."""
        rows, columns = self._places(grid.shape, size).astype(int)
        return np.asarray(grid[rows.clip(0, len(grid) - 1), columns.clip(0, grid.shape[1] - 1)])

    def _places(self, shape: tuple[int, ...], size: tuple[int, int]) -> Points:
        """(2, height, width) rows and columns in a real picture of that shape."""
        from scipy.interpolate import RectBivariateSpline

        edges = [np.linspace(0, 1, count) for count in self.knots.shape[1:]]
        x, y = (
            RectBivariateSpline(*edges, knots)(*map(pixel_centers, size[::-1]))
            for knots in self.knots
        )
        return np.array([y * shape[0], x * shape[1]])


def undistortions(lenses: Collection[Lens], size: tuple[int, int]) -> dict[Lens, Undistortion]:
    """For ideal pictures of this size. A lens that already gives those is left out."""
    if not (bent := [lens for lens in lenses if not lens.is_pinhole_for(size)]):
        return {}
    with tempfile.TemporaryDirectory(prefix="crossgate-lenses-") as folder:
        asked = {"size": size, "lenses": list(map(asdict, bent))}
        Path(folder, "lenses.json").write_text(json.dumps(asked))
        found = ask_colmap("undistort", Path(folder), doing="to undistort a lens")
    if None in found:
        model = bent[found.index(None)].model
        raise CrossgateError(f"A {model} camera's distortion folds its picture over on itself.")
    return {
        lens: Undistortion(tuple(one["intrinsics"]), np.array(one["knots"]))
        for lens, one in zip(bent, found, strict=True)
    }
