"""Point-to-plane ICP (Chen and Medioni, 1992), with each point paired by projection."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from crossgate.operators import Points
from crossgate.perception.agreement import compare, depth_between_pixels
from crossgate.perception.camera import project, rays_through
from crossgate.perception.interfaces import FrameGeometry

# As shares of the depth, round by round: how far apart a pair may be and still count.
_REACHES = np.geomspace(0.2, 0.015, 14)
_DAMPING, _NORMAL_STEP = 1e-3, 0.015


def moved(views: Sequence[FrameGeometry], move: Points) -> list[FrameGeometry]:
    return [replace(view, T_world_camera=move @ view.T_world_camera) for view in views]


def register(
    still: Sequence[FrameGeometry], loose: Sequence[FrameGeometry], move: Points
) -> Points:
    """The rigid motion that lays the `loose` views on the `still` ones, from a first guess."""
    for reach in _REACHES:
        views = [*still, *moved(loose, move)]
        found = compare(views)
        is_across = (found.source < len(still)) != (found.witness < len(still))
        pivot = views[len(still)].T_world_camera[:3, 3]
        rows = [np.empty((0, 7))]
        for place in np.unique(found.witness[is_across]):
            points = found.points[is_across & (found.witness == place)]
            sign = 1 if place < len(still) else -1
            rows.append(_equations(views[place], points, pivot, reach) * [*[sign] * 6, 1])
        slopes, gaps = np.hsplit(np.vstack(rows), [6])
        damping = _DAMPING * (1 + len(gaps)) * np.eye(6)
        twist = np.linalg.solve(slopes.T @ slopes + damping, slopes.T @ gaps[:, 0])
        step = np.eye(4)
        step[:3, :3] = Rotation.from_rotvec(twist[:3]).as_matrix()
        step[:3, 3] = pivot - step[:3, :3] @ pivot + twist[3:]
        move = step @ move
    return move


def _equations(witness: FrameGeometry, points: Points, pivot: Points, reach: float) -> Points:
    """A weighted row a point: how a turn and a shift move it off the surface, and its gap to it."""
    positions, depths = project(witness, points)
    steps = (0, 0), (_NORMAL_STEP, 0), (0, _NORMAL_STEP)
    surface, right, below = (_surface_at(witness, positions + step) for step in steps)
    normals = np.cross(right - surface, below - surface)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12
    gaps = ((surface - points) * normals).sum(axis=1)
    weights = 1 / (1 + (gaps / (reach * depths)) ** 2)
    rows = np.column_stack([np.cross(points - pivot, normals), normals, gaps]) * weights[:, None]
    return np.asarray(rows[np.isfinite(rows).all(axis=1)])


def _surface_at(view: FrameGeometry, positions: Points) -> Points:
    local = (rays_through(view, *positions.T) * depth_between_pixels(view, positions)).T
    return np.asarray(local @ view.T_world_camera[:3, :3].T + view.T_world_camera[:3, 3])
