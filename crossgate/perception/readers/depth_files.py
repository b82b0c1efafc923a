"""Depth in a file of its own: whole numbers in a layout's unit, or floats in metres."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
import OpenEXR  # type: ignore[import-not-found]
from numpy.typing import NDArray
from PIL.TiffImagePlugin import IMAGELENGTH, IMAGEWIDTH, ImageFileDirectory_v2

from crossgate._errors import CrossgateError, first_line
from crossgate.perception.images import check_frame_size, open_image
from crossgate.perception.layouts import files_by_number

DEPTH_SUFFIXES = (".png", ".tif", ".tiff", ".exr", ".npy")
"""Of two formats with as many files, the earlier is read."""

# No room is this deep, so floats beyond it are a layout's usual numbers, saved as floats.
_MOST_METRES = 100
_BIG_TIFF = 43
_FULL_SCALE = np.int32(2**16 - 1)


def depth_files(folder: Path, form: str = "{}") -> dict[int, Path]:
    """By frame, and of one format only, since another may have another unit or be a preview."""
    files = (files_by_number(folder, [suffix], form) for suffix in DEPTH_SUFFIXES)
    return max(files, key=len)


def read_depth(path: Path) -> NDArray[Any]:
    """(H, W) in the file's own unit."""
    try:
        values = _DECODERS.get(path.suffix.lower(), _picture)(path)
    # Each format's library has errors of its own kinds.
    except (OSError, ValueError, RuntimeError, EOFError, SyntaxError, LookupError) as error:
        raise CrossgateError(
            f"{path} is missing, truncated or not a depth image. ({first_line(error)})"
        ) from error
    values = np.squeeze(values)
    if values.ndim != 2 or values.dtype.kind not in "uif":
        raise CrossgateError(f"{path} must hold one number a pixel, not a colour.")
    if values.dtype.itemsize < 2:
        raise CrossgateError(f"{path} must be a 16-bit or float depth image, not an 8-bit one.")
    return values


def known_depth(values: NDArray[Any]) -> NDArray[Any]:
    """With 0 for each way of writing that a depth is unknown."""
    return np.where(np.isfinite(values) & (values > 0) & (values != _FULL_SCALE), values, 0)


def units_per_metre(files: Iterable[Path | None], usual: float) -> float:
    """Judged by the first file that holds any depth. `usual` is the layout's, for whole numbers."""
    for values in map(read_depth, filter(None, files)):
        if values.dtype.kind != "f":
            break
        if (known := values[known_depth(values) > 0]).size:
            return 1.0 if np.median(known) < _MOST_METRES else usual
    return usual


def _picture(path: Path) -> NDArray[Any]:
    return np.asarray(open_image(path))


def _tiff(path: Path) -> NDArray[Any]:
    """Pillow decodes no floats of 16 or 64 bits."""
    with path.open("rb") as file:
        header = file.read(16)
        tags = ImageFileDirectory_v2(header if header[2] == _BIG_TIFF else header[:8])
        file.seek(tags.next)
        tags.load(file)
    check_frame_size(path, tags[IMAGEWIDTH] * tags[IMAGELENGTH])
    return np.asarray(imagecodecs.tiff_decode(path.read_bytes()))


def _exr(path: Path) -> NDArray[Any]:
    first, last = OpenEXR.File(str(path), header_only=True).header()["dataWindow"]
    check_frame_size(path, int(np.prod(last.astype(float) - first + 1)))
    channels = OpenEXR.File(str(path), separate_channels=True).channels()
    if "Z" in channels:
        return np.asarray(channels["Z"].pixels)
    # Renderers write depth as grey, in three channels that are alike.
    planes = [channel.pixels for name, channel in channels.items() if name != "A"]
    is_grey = all(np.array_equal(planes[0], plane, equal_nan=True) for plane in planes)
    return np.asarray(planes[0] if is_grey else planes)


def _npy(path: Path) -> NDArray[Any]:
    values = np.lib.format.open_memmap(path, mode="r")
    check_frame_size(path, values.size)
    return np.array(values)


_DECODERS = {".tif": _tiff, ".tiff": _tiff, ".exr": _exr, ".npy": _npy}
