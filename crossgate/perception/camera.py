"""Between a frame's pixels and the world."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from crossgate.operators import Points
from crossgate.perception.interfaces import FrameGeometry


def rays_through(view: FrameGeometry, across: Points, down: Points) -> Points:
    """(3, …) in the camera's axes and at a depth of 1, for positions as shares of the frame."""
    fx, fy, cx, cy = view.intrinsics
    x, y = (across - cx) / fx, (down - cy) / fy
    shrunk = 1 + view.radial * (x * x + y * y)
    return np.array([x / shrunk, y / shrunk, np.ones_like(x)])


def bending(radial: float, x: Any, y: Any) -> Any:
    """By what factor a lens moves a pinhole's position from its axis. For arrays or tensors."""
    return 2 / (1 + (1 - 4 * radial * (x * x + y * y)).clip(min=0) ** 0.5) if radial else 1


def unproject(view: FrameGeometry, pixels: NDArray[np.bool_]) -> Points:
    """The (N, 3) world points of the chosen pixels, all of which must have depth."""
    assert view.depth is not None
    (height, width), (rows, columns) = pixels.shape, np.nonzero(pixels)
    rays = rays_through(view, (columns + 0.5) / width, (rows + 0.5) / height)
    local = (rays * view.depth[rows, columns]).T
    return np.asarray(local @ view.T_world_camera[:3, :3].T + view.T_world_camera[:3, 3])


def project(view: FrameGeometry, points: Points) -> tuple[Points, Points]:
    """(N, 2) positions as shares of the frame's size, -1 if behind the camera, and (N,) depths."""
    fx, fy, cx, cy = view.intrinsics
    axes, eye = view.T_world_camera[:3, :3].T, view.T_world_camera[:3, 3:]
    local = axes @ points.T - axes @ eye
    is_ahead = local[2] > 1e-6
    flat = local[:2] / np.where(is_ahead, local[2], 1)
    x, y = flat * bending(view.radial, *flat)
    return np.where(is_ahead, [x * fx + cx, y * fy + cy], -1.0).T, local[2]


def depth_at(view: FrameGeometry, points: Points) -> tuple[Points, Points, Points]:
    """What `project` gives, and the view's own depth there, which is NaN out of frame."""
    assert view.depth is not None
    positions, depths = project(view, points)
    inside = np.asarray(((positions >= 0) & (positions < 1)).all(axis=1))
    columns, rows = (positions * inside[:, None] * view.depth.shape[::-1]).astype(int).T
    return positions, depths, np.where(inside, view.depth[rows, columns], np.nan)
