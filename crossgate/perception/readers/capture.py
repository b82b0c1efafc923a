"""A capture: colour frames with measured depth and poses, and perhaps masks."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from crossgate._errors import CrossgateError
from crossgate._files import digest_of, key_of, parse_object, read_text
from crossgate.operators import Points
from crossgate.perception.images import (
    DEPTH_SIDE,
    FRAME_SIDE,
    fit_within,
    open_image,
    pixel_centers,
)
from crossgate.perception.interfaces import Frame, FrameGeometry, Mask
from crossgate.perception.sampling import select_frames


@dataclass(frozen=True, eq=False)
class View:
    color: Path
    depth: Path
    T_world_camera: Points
    time: float | None = None


@dataclass(eq=False)
class Capture:
    path: Path
    views: Sequence[View]
    """Only those with a usable pose and depth."""
    skipped: int
    K_color: Points
    K_depth: Points | None
    """None if depth covers the same field of view as colour."""
    depth_units_per_metre: float
    warnings: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not self.views:
            raise CrossgateError(f"{self.path} holds no frame with colour, depth and a valid pose.")
        self.name = self.path.name
        if self.skipped:
            self.warnings += (f"{self.skipped} frames with no valid pose or depth were skipped.",)

    def digest(self) -> str:
        files = [path for view in self.views for path in (view.color, view.depth)]
        if self.mask_labels:
            files += [self._mask_path(view) for view in self.views]
        return key_of(
            digest_of(files),
            [(view.T_world_camera.tolist(), view.time) for view in self.views],
            [K.tolist() for K in (self.K_color, self.K_depth) if K is not None],
            self.mask_labels,
        )

    def check(self) -> None:
        """Raise if the first frame and the calibration do not fit together."""
        self.geometry(0)

    def frames(self, key_count: int) -> Iterator[Frame]:
        times, poses = [view.time for view in self.views], [v.T_world_camera for v in self.views]
        for frame in select_frames(times, key_count, self._read, poses):
            if frame.is_key:
                # A damaged file must stop the build now, before any stage is stored.
                self.geometry(frame.index)
                self.masks(frame.index)
            yield frame

    def _read(self, chosen: Iterable[int]) -> Iterator[Frame]:
        for index in chosen:
            view = self.views[index]
            image = open_image(view.color).convert("RGB")
            if image.size != self._color_size:
                raise CrossgateError(f"{view.color} is not the size of the capture's first frame.")
            small = image.resize(fit_within(*image.size, FRAME_SIDE), Image.Resampling.BICUBIC)
            yield Frame(index, view.time, np.asarray(small))

    def geometry(self, index: int, *, with_depth: bool = True) -> FrameGeometry:
        view = self.views[index]
        intrinsics = _as_shares(self.K_color, self._color_size, view.color)
        depth = self._depth_in_color_view(view, intrinsics) if with_depth else None
        return FrameGeometry(index, view.T_world_camera, intrinsics, depth)

    @cached_property
    def mask_labels(self) -> dict[int, str]:
        """The label of each object number in the supplied masks. Empty if there are none."""
        path = self.path / "masks" / "labels.json"
        if not path.parent.is_dir():
            return {}
        labels = parse_object(read_text(path), str(path))
        if not all(key.isdecimal() and isinstance(name, str) for key, name in labels.items()):
            raise CrossgateError(f'{path} must map object numbers to labels: {{"1": "sofa"}}.')
        return {int(key): name.strip() for key, name in labels.items() if int(key)}

    def masks(self, index: int) -> list[Mask]:
        if not self.mask_labels:
            return []
        path = self._mask_path(self.views[index])
        numbers = _one_channel(path)
        present = [int(number) for number in np.unique(numbers) if number]
        if unknown := set(present) - set(self.mask_labels):
            raise CrossgateError(f"{path} shows object {min(unknown)}, which labels.json lacks.")
        return [Mask(self.mask_labels[n], 1.0, numbers == n, track=n) for n in present]

    def _mask_path(self, view: View) -> Path:
        return self.path / "masks" / f"{view.color.stem}.png"

    @cached_property
    def _color_size(self) -> tuple[int, int]:
        return open_image(self.views[0].color).size

    def _depth_in_color_view(
        self, view: View, color: tuple[float, float, float, float]
    ) -> NDArray[np.float32]:
        raw = _one_channel(view.depth)
        if raw.dtype.itemsize < 2:
            raise CrossgateError(f"{view.depth} must be a 16-bit depth image, not an 8-bit one.")
        own = color
        if self.K_depth is not None:
            own = _as_shares(self.K_depth, (raw.shape[1], raw.shape[0]), view.depth)
        lookups = []
        for axis, count in enumerate(fit_within(*self._color_size, DEPTH_SIDE)):
            rays = (pixel_centers(count) - color[axis + 2]) / color[axis]
            length = raw.shape[1 - axis]
            pixels = np.floor((rays * own[axis] + own[axis + 2]) * length).astype(int)
            # What the depth camera did not see is looked up in a border of zeros.
            lookups.append(np.clip(pixels, -1, length) + 1)
        columns, rows = lookups
        depth = np.pad(raw, 1)[np.ix_(rows, columns)] / self.depth_units_per_metre
        return np.asarray(depth, np.float32)


def _one_channel(path: Path) -> NDArray[Any]:
    values = np.asarray(open_image(path))
    if values.ndim != 2:
        raise CrossgateError(f"{path} must hold one number a pixel, not a colour.")
    return values


def _as_shares(K: Points, size: tuple[int, int], image: Path) -> tuple[float, float, float, float]:
    width, height = size
    cx, cy = (K[0, 2] + 0.5) / width, (K[1, 2] + 0.5) / height
    if not (0.35 < cx < 0.65 and 0.35 < cy < 0.65):
        raise CrossgateError(
            f"The intrinsics put the image centre at ({K[0, 2]:.0f}, {K[1, 2]:.0f}), which does "
            f"not fit {image} at {width}x{height}. Were the images resized without them?"
        )
    return float(K[0, 0] / width), float(K[1, 1] / height), float(cx), float(cy)
