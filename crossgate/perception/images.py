"""Opening, sizing and resampling pictures."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from crossgate._errors import CrossgateError, first_line

FRAME_SIDE = 1024
DEPTH_SIDE = 320


def open_image(path: Path) -> Image.Image:
    try:
        with Image.open(path) as image:
            image.load()
            return image
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise CrossgateError(
            f"{path} is missing, truncated or not an image. ({first_line(error)})"
        ) from error


def fit_within(width: float, height: float, side: int) -> tuple[int, int]:
    """The width and height after shrinking, if need be, to a longer side of `side`."""
    shrink = min(1.0, side / max(width, height))
    return max(1, round(width * shrink)), max(1, round(height * shrink))


def pixel_centers(count: int) -> NDArray[np.float64]:
    """The middle of each of `count` pixels, as a share of their total length."""
    return (np.arange(count) + 0.5) / count


def resample(grid: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """Nearest-neighbour resizing, which never blends depths or labels across an edge."""
    rows = (pixel_centers(shape[0]) * grid.shape[0]).astype(int)
    columns = (pixel_centers(shape[1]) * grid.shape[1]).astype(int)
    return np.asarray(grid[np.ix_(rows, columns)])
