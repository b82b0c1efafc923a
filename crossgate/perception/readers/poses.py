"""Poses as devices record them. Each function gives None for one that is not valid."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from crossgate.operators import Points

_TOLERANCE = 0.02


def rigid(pose: Points) -> Points | None:
    rotation = pose[:3, :3]
    valid = (
        np.isfinite(pose).all()
        and np.allclose(rotation @ rotation.T, np.eye(3), atol=_TOLERANCE)
        and np.linalg.det(rotation) > 0
        and np.allclose(pose[3], [0, 0, 0, 1], atol=1e-3)
    )
    return pose if valid else None


def from_xyzw(position: Sequence[float], xyzw: Sequence[float]) -> Points | None:
    if not (np.isfinite(position).all() and abs(np.linalg.norm(xyzw) - 1) <= _TOLERANCE):
        return None
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = Rotation.from_quat(xyzw).as_matrix(), position
    return pose


def nearest_in_time(
    stream: Sequence[float], times: Sequence[float], within: float
) -> list[int | None]:
    if not stream or not times:
        return [None] * len(times)
    gaps, indices = KDTree(np.c_[stream]).query(np.c_[times])
    return [int(i) if gap <= within else None for gap, i in zip(gaps, indices, strict=True)]
