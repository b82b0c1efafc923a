"""Depth and poses, as a sensor or a model might get them wrong."""

from collections.abc import Iterator, Sequence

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
_FEATURES, _TEXTURE_SPREAD, _BARE_WALLS = 300, 1.0, 0.3
_STRAY_SHARE, _STRAY_ERROR = 0.05, 0.15


def sense(
    frames: Sequence[Hits],
    poses: Sequence[Points],
    faults: Faults,
    random: np.random.Generator,
    *,
    sparse: bool,
) -> Iterator[FrameGeometry]:
    bias = np.exp(random.normal(0, faults.scale_bias))
    steps = random.normal(0, faults.drift / np.sqrt(3 * len(poses)), (len(poses), 2, 3))
    texture = random.lognormal(0, _TEXTURE_SPREAD, 1 + max(int(h.objects.max()) for h in frames))
    texture[0] = _BARE_WALLS
    wandering = zip(frames, poses, steps.cumsum(axis=0), strict=True)
    for index, (hits, true_pose, (shift, turn)) in enumerate(wandering):
        pose, shape = true_pose.copy(), hits.depth.shape
        pose[:3, :3] = Rotation.from_rotvec(turn / _PIVOT).as_matrix() @ pose[:3, :3]
        pose[:3, 3] = bias * (pose[:3, 3] + shift)
        coarse = random.normal(size=_WARP_CELLS)
        warp = ndimage.zoom(coarse, np.divide(shape, _WARP_CELLS), order=1)
        error = faults.depth_noise * (warp + _GRAIN * random.normal(size=shape))
        depth = bias * hits.depth * np.exp(error)
        if sparse:
            strays = random.random(shape) < _STRAY_SHARE
            depth *= np.exp(strays * random.normal(0, _STRAY_ERROR, shape))
            density = texture[hits.objects]
            depth *= random.random(shape) < _FEATURES * density / density.sum()
        yield FrameGeometry(index, pose, LENS, depth.astype(np.float32))
