"""Between a frame's pixels and the world."""

import numpy as np
from numpy.typing import NDArray

from crossgate.operators import Points
from crossgate.perception.interfaces import FrameGeometry


def unproject(view: FrameGeometry, pixels: NDArray[np.bool_]) -> Points:
    """The (N, 3) world points of the chosen pixels, all of which must have depth."""
    assert view.depth is not None
    fx, fy, cx, cy = view.intrinsics
    rows, columns = np.nonzero(pixels)
    z = view.depth[rows, columns]
    x = ((columns + 0.5) / pixels.shape[1] - cx) / fx * z
    y = ((rows + 0.5) / pixels.shape[0] - cy) / fy * z
    return np.column_stack([x, y, z]) @ view.T_world_camera[:3, :3].T + view.T_world_camera[:3, 3]


def project(view: FrameGeometry, points: Points) -> tuple[Points, Points]:
    """(N, 2) positions as shares of the frame's size, -1 if behind the camera, and (N,) depths."""
    fx, fy, cx, cy = view.intrinsics
    local = (points - view.T_world_camera[:3, 3]) @ view.T_world_camera[:3, :3]
    ahead = local[:, 2] > 1e-6
    positions = np.full((len(points), 2), -1.0)
    positions[ahead] = local[ahead, :2] / local[ahead, 2:] * (fx, fy) + (cx, cy)
    return positions, local[:, 2]


def depth_at(view: FrameGeometry, points: Points) -> tuple[Points, Points, Points]:
    """What `project` gives, and the view's own depth there, which is NaN out of frame."""
    assert view.depth is not None
    positions, depths = project(view, points)
    inside = np.asarray(((positions >= 0) & (positions < 1)).all(axis=1))
    columns, rows = (positions * inside[:, None] * view.depth.shape[::-1]).astype(int).T
    return positions, depths, np.where(inside, view.depth[rows, columns], np.nan)
