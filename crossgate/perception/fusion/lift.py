"""Back-projecting the masks of one frame to 3D points."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import IO

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from crossgate.operators import Cloud, Points, aggregate_geometry, clean_geometry
from crossgate.perception.camera import project, unproject
from crossgate.perception.fusion.options import OPTIONS, Tolerances
from crossgate.perception.images import resample
from crossgate.perception.interfaces import FrameGeometry, Mask, Region

_ROW_BYTES = 4 * 8


@dataclass(frozen=True, eq=False)
class Detection:
    """One mask of one frame, in the world."""

    frame: int
    label: str
    score: float
    track: int | None
    box_xyxy: tuple[float, float, float, float]
    spool: IO[bytes]
    place: int
    """Where in `spool` its points are, each with whether it lies at the edge of the frame."""
    size: int
    """How many there are."""
    looks: NDArray[np.float16] | None = None
    """Its region's embedding, times how much this view should count."""

    @property
    def points(self) -> Points:
        return self._stored()[:, :3]

    @property
    def at_edge(self) -> NDArray[np.bool_]:
        return self._stored()[:, 3] > 0

    def only(self, chosen: NDArray[np.bool_]) -> "Detection":
        """With the chosen points alone."""
        if chosen.all():
            return self
        rows = self._stored()[chosen]
        return replace(self, place=_append(self.spool, rows), size=len(rows))

    def _stored(self) -> Points:
        self.spool.seek(self.place)
        return np.frombuffer(self.spool.read(self.size * _ROW_BYTES)).reshape(self.size, -1)


def lift(
    view: FrameGeometry, masks: Sequence[Mask], tolerances: Tolerances, spool: IO[bytes]
) -> list[tuple[Mask, Detection]]:
    """Those masks that have enough depth, each with its detection."""
    if view.depth is None:
        return []
    detections = []
    for mask, pixels in distinct(masks, view.depth.shape):
        inner = _without_bleeding(pixels, view.depth, tolerances)
        if not inner.any():
            continue
        cloud = aggregate_geometry([Cloud(unproject(view, inner))], tolerances.voxel)
        points = clean_geometry(cloud, tolerances.gap).xyz
        if len(points) < tolerances.min_points:
            continue
        at_edge = (np.abs(project(view, points)[0] - 0.5) > 0.5 - OPTIONS.frame_edge).any(axis=1)
        stored = spool, _append(spool, np.column_stack([points, at_edge])), len(points)
        detection = Detection(
            view.index, mask.label, mask.score, mask.track, box_of(pixels), *stored
        )
        detections.append((mask, detection))
    return detections


def box_of(pixels: NDArray[np.bool_]) -> tuple[float, float, float, float]:
    """Left, top, right and bottom, as shares of the frame."""
    (height, width), (rows, columns) = pixels.shape, np.nonzero(pixels)
    left, right = np.divide([columns.min(), columns.max() + 1], width).tolist()
    top, bottom = np.divide([rows.min(), rows.max() + 1], height).tolist()
    return left, top, right, bottom


def _append(spool: IO[bytes], rows: Points) -> int:
    place = spool.seek(0, os.SEEK_END)
    spool.write(rows.astype(np.float64).tobytes())
    return place


def _without_bleeding(
    pixels: NDArray[np.bool_], depth: NDArray[np.float32], tolerances: Tolerances
) -> NDArray[np.bool_]:
    """A mask's rim often has the depth of what is behind it, or one partway there."""
    width = 2 * max(2, round(OPTIONS.pixel_slack * max(depth.shape))) + 1
    result = np.zeros_like(pixels)
    # Most masks are small, so only their surroundings are filtered.
    for spans in ndimage.find_objects(pixels.view(np.uint8)):
        near = tuple(slice(max(0, span.start - width), span.stop + width) for span in spans)
        result[near] = _inner(pixels[near], depth[near], width, tolerances)
    return result


def _inner(
    pixels: NDArray[np.bool_], depth: NDArray[np.float32], width: int, tolerances: Tolerances
) -> NDArray[np.bool_]:
    inner = ndimage.binary_erosion(pixels, border_value=1) & (depth > 0)
    core = ndimage.minimum_filter(pixels, width)
    # A thin part, such as a leg, has no core beside it and is left alone.
    farthest = ndimage.maximum_filter(depth * core, width + 2)
    bled = (farthest > 0) & (depth > farthest * (1 + OPTIONS.depth_step) + tolerances.gap)
    return np.asarray(inner & ~bled)


def distinct(masks: Sequence[Mask], shape: tuple[int, ...]) -> list[tuple[Mask, NDArray[np.bool_]]]:
    """Non-maximum suppression, at the resolution of the depth."""
    kept: list[tuple[Mask, NDArray[np.bool_], int]] = []
    for mask in sorted(masks, key=lambda mask: -mask.score):
        pixels = resample(mask.pixels, shape)
        area = int(np.count_nonzero(pixels))
        # Under one label a part repeats its whole. Under two it may be a cup on a table.
        # Which of those a region is shows only once it has a name.
        if isinstance(mask, Region) or not any(
            np.count_nonzero(pixels & other_pixels)
            > OPTIONS.repeat_share * (min if mask.label == other.label else max)(area, other_area)
            for other, other_pixels, other_area in kept
        ):
            kept.append((mask, pixels, area))
    return [(mask, pixels) for mask, pixels, _ in kept]
