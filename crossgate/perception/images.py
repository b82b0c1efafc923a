"""Opening, sizing and resampling pictures."""

from pathlib import Path
from typing import IO, Any

import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import Image

from crossgate._errors import CrossgateError, first_line

FRAME_SIDE = 1024
DEPTH_SIDE = 320
MAX_PIXELS = 80_000_000

# Left alone, Pillow tries every format that it knows, and hands some to other programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "AVIF", "HEIF")

pillow_heif.register_heif_opener()


def open_image(path: Path, content: IO[bytes] | None = None) -> Image.Image:
    try:
        with Image.open(content or path, formats=_FORMATS) as image:
            check_frame_size(path, image.width * image.height)
            image.load()
            return image
    except Image.DecompressionBombError as error:
        raise _too_large(path) from error
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        raise CrossgateError(
            f"{path} is missing, truncated or not an image. ({first_line(error)})"
        ) from error


def check_frame_size(path: Path, pixels: int) -> None:
    if pixels > MAX_PIXELS:
        raise _too_large(path)


def _too_large(path: Path) -> CrossgateError:
    return CrossgateError(f"{path} is over the limit of {MAX_PIXELS // 10**6} megapixels a frame.")


def as_frame(image: Image.Image, size: tuple[int, int] | None = None) -> NDArray[np.uint8]:
    size = size or fit_within(*image.size, FRAME_SIDE)
    return np.asarray(image.convert("RGB").resize(size, Image.Resampling.BICUBIC))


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
