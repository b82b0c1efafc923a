"""A context from arrays that another program holds. Nothing is read from the store."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crossgate._errors import ArgumentError, CrossgateError
from crossgate._files import key_of
from crossgate.context import Basis, Context, Estimate, Provenance, Viewpoint
from crossgate.operators import WORLD, Points, Pose
from crossgate.perception.conventions import OPENGL_TO_OPENCV
from crossgate.perception.fusion import fuse, fusion_version
from crossgate.perception.images import DEPTH_SIDE, fit_within, pixel_centers, resample
from crossgate.perception.interfaces import ByFrame, FrameGeometry, GeometrySummary, Mask

_UPS = {"x": (1.0, 0, 0), "y": (0, 1.0, 0), "z": (0, 0, 1.0)}
_LEAST_POINTS, _MAX_MISFIT = 20, 0.03


def context_from(
    name: str,
    points: ByFrame,
    poses: ByFrame,
    masks: Mapping[str, ByFrame],
    times: ByFrame | None,
    up: str | None,
    scale_error: float | None,
    exact_masks: bool,
) -> Context:
    if up is not None and up.lower().lstrip("+-") not in _UPS:
        raise CrossgateError(f"up must be an axis such as 'y', 'z' or '-y', not {up!r}.")
    if scale_error is not None and not 0 <= scale_error <= 1:
        raise CrossgateError("scale_error must be from 0 to 1, or None if lengths are not metres.")
    maps, cameras = dict(_items(points)), dict(_items(poses))
    clock = {} if times is None else {frame: float(time) for frame, time in _items(times)}
    if not maps or maps.keys() != cameras.keys() or (clock and clock.keys() != maps.keys()):
        raise CrossgateError("points, poses and any times must have the same frames, and some.")
    views = [_view(frame, maps[frame], cameras[frame]) for frame in sorted(maps)]
    found = _masks(masks, maps)
    basis = Basis.UNKNOWN if scale_error is None else Basis.MODEL
    known = None if scale_error is None else Estimate(basis, scale_error, "given with the arrays")
    hint = up and np.multiply(_UPS[up[-1].lower()], -1 if up.startswith("-") else 1)
    fused = fuse(
        views.copy,
        GeometrySummary(known, dense=True),
        maps.keys(),
        found.__getitem__,
        trusted_masks=exact_masks,
        up=None if up is None else np.asarray(hint),
    )
    content = hashlib.sha256()
    for view in views:
        content.update(repr((view.index, view.intrinsics)).encode())
        content.update(view.T_world_camera.tobytes() + np.asarray(view.depth).tobytes())
        for mask in found[view.index]:
            content.update(repr((mask.label, mask.track, mask.pixels.shape)).encode())
            content.update(np.packbits(mask.pixels).tobytes())
    digest = key_of(content.hexdigest(), clock)
    key = key_of(fusion_version(), digest, list(masks), up, str(scale_error), bool(exact_masks))
    return fused.as_context(
        name,
        Provenance(key, f"arrays in memory ({digest[:8]})", digest, {"arrays": key}),
        searched=tuple(masks),
        warnings=(),
        trajectory=tuple(
            Viewpoint(frame, clock.get(frame), None, view.T_world_camera, view.intrinsics)
            for frame, view in fused.views.items()
        ),
    )


def _items(by_frame: ByFrame) -> Iterator[tuple[int, NDArray[Any]]]:
    try:
        pairs = by_frame.items() if isinstance(by_frame, Mapping) else enumerate(by_frame)
        for frame, value in pairs:
            if value is not None and (array := np.asarray(value)).dtype.kind not in "biuf":
                raise TypeError(f"frame {frame} holds no numbers")
            if value is not None:
                yield int(frame), array
    except (TypeError, ValueError) as error:
        problem = f"Points, poses, masks and times must be arrays of numbers, by frame: {error}."
        raise ArgumentError(problem) from error


def _view(frame: int, points: Points, pose: Points) -> FrameGeometry:
    """The lens, and whether the camera looks along +z or -z, are read from the points."""
    if points.ndim != 3 or points.shape[2] != 3 or pose.shape not in ((4, 4), (3, 4)):
        raise CrossgateError(
            f"Frame {frame} needs points of shape (H, W, 3) and a pose of (4, 4), and has "
            f"{points.shape} and {pose.shape}."
        )
    try:
        pose = Pose.from_matrix(pose, WORLD, WORLD).as_matrix()
    except ValueError as error:
        raise CrossgateError(f"The pose of frame {frame} is not a rigid motion.") from error
    width, height = fit_within(points.shape[1], points.shape[0], DEPTH_SIDE)
    points = resample(points, (height, width))
    valid = np.asarray(np.isfinite(points).all(axis=2) & points.any(axis=2))
    if valid.sum() < _LEAST_POINTS:
        raise CrossgateError(f"Frame {frame} has next to no finite points. Leave it out.")
    if np.median((points[valid] - pose[:3, 3]) @ pose[:3, 2]) < 0:
        pose = pose @ OPENGL_TO_OPENCV
    local = (np.where(valid[..., None], points, pose[:3, 3]) - pose[:3, 3]) @ pose[:3, :3]
    valid &= local[..., 2] > 0
    shares = np.meshgrid(pixel_centers(width), pixel_centers(height))
    (fx, cx, off_x), (fy, cy, off_y) = (
        _fit_lens(local[valid, axis] / local[valid, 2], shares[axis][valid]) for axis in (0, 1)
    )
    if not (min(fx, fy) > 0 and math.hypot(off_x, off_y) < _MAX_MISFIT):
        raise CrossgateError(
            f"The points of frame {frame} do not lie along its camera's rays. Points must be in "
            "the world, and poses from camera to world."
        )
    return FrameGeometry(frame, pose, (fx, fy, cx, cy), (local[..., 2] * valid).astype(np.float32))


def _fit_lens(slopes: Points, shares: Points) -> tuple[float, float, float]:
    """Focal length, centre and median misfit along one axis. Medians pass over stray points."""
    low, high = shares < np.median(shares), shares > np.median(shares)
    spread = np.median(slopes[high]) - np.median(slopes[low]) if low.any() and high.any() else 0
    if not spread:
        return 0, 0, math.inf
    focal = (np.median(shares[high]) - np.median(shares[low])) / spread
    center = np.median(shares - focal * slopes)
    return float(focal), float(center), float(np.median(np.abs(focal * slopes + center - shares)))


def _masks(masks: Mapping[str, ByFrame], frames: Mapping[int, object]) -> dict[int, list[Mask]]:
    found = defaultdict(list)
    for label, by_frame in masks.items():
        for frame, stack in _items(by_frame):
            if frame not in frames or stack.ndim not in (2, 3):
                raise CrossgateError(
                    f"The masks of {label!r} in frame {frame} need that frame's points, and the "
                    "shape (H, W) or (K, H, W)."
                )
            for track, pixels in enumerate(stack.reshape(-1, *stack.shape[-2:]) > 0):
                if pixels.any():
                    found[frame].append(Mask(label, 1.0, pixels, track))
    return found
