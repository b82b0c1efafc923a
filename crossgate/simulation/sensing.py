"""Depth and poses, as a sensor or a model might get them wrong."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from crossgate.operators import Points
from crossgate.perception.interfaces import FrameGeometry
from crossgate.simulation.faults import Faults
from crossgate.simulation.render import LENS, Hits

_PIVOT = 2.0
_WARP_CELLS = (3, 4)
# Of depth noise, this much differs from pixel to pixel. The rest warps whole surfaces.
_GRAIN = 0.4
_FEATURES, _TEXTURE_SPREAD, _BARE_WALLS = 180, 1.0, 0.3
# With little parallax a point's depth is poor, and scale itself wanders along the path.
_SPARSE_NOISE, _SCALE_DRIFT_A_METRE = 10, 5
_STRAY_SHARE, _STRAY_ERROR = 0.05, 0.15


def sense(
    frames: Sequence[Hits],
    poses: Sequence[Points],
    faults: Faults,
    random: np.random.Generator,
    *,
    sparse: bool,
) -> tuple[list[FrameGeometry], float]:
    """The views, and how many times the largest of their scales is the smallest."""
    count = len(poses)
    log_scales = np.full(count, random.normal(0, faults.scale_bias))
    wander = random.normal(0, faults.drift / np.sqrt(count), (count, 7)).cumsum(axis=0)
    shifts, turns = wander[:, :3] / np.sqrt(3), wander[:, 3:6] / np.sqrt(3) / _PIVOT
    scales = np.exp(log_scales + sparse * _SCALE_DRIFT_A_METRE * wander[:, 6])
    steps = np.diff(np.array(poses)[:, :3, 3] + shifts, axis=0, prepend=0)
    eyes = (scales[:, None] * steps).cumsum(axis=0)
    texture = random.lognormal(0, _TEXTURE_SPREAD, 1 + max(int(h.objects.max()) for h in frames))
    texture[0] = _BARE_WALLS
    views = []
    for index, hits in enumerate(frames):
        pose, shape = poses[index].copy(), hits.depth.shape
        pose[:3, :3] = Rotation.from_rotvec(turns[index]).as_matrix() @ pose[:3, :3]
        pose[:3, 3] = eyes[index]
        warp = ndimage.zoom(random.normal(size=_WARP_CELLS), np.divide(shape, _WARP_CELLS), order=1)
        grain = random.normal(0, _SPARSE_NOISE if sparse else _GRAIN, shape)
        depth = scales[index] * hits.depth * np.exp(faults.depth_noise * (warp + grain))
        if sparse:
            strays = random.random(shape) < _STRAY_SHARE
            depth *= np.exp(strays * random.normal(0, _STRAY_ERROR, shape))
            density = texture[hits.objects]
            depth *= random.random(shape) < _FEATURES * density / density.sum()
        views.append(FrameGeometry(index, pose, LENS, depth.astype(np.float32)))
    return views, float(scales.max() / scales.min())
