"""Depth for one posed picture from its neighbours, with no weights.

Plane-sweep stereo (Collins, 1996) scores depths by normalised cross-correlation, and semi-global
matching (Hirschmüller, 2008) carries them across surfaces that have no texture.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crossgate._devices import require
from crossgate.perception.camera import bending, rays_through
from crossgate.perception.images import pixel_centers
from crossgate.perception.interfaces import FrameGeometry

_WINDOW = 3
# The variance of a blank wall's pixels, in grey levels, which must not pass for texture.
_NOISE = 2.0
_STEP_COST, _JUMP_COST = 0.15, 1.5
_UNSEEN_COST = 0.9


class Shot(NamedTuple):
    view: FrameGeometry
    grey: NDArray[np.uint8]


def sweep(
    shot: Shot, others: Sequence[Shot], depths: NDArray[np.float64]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The depth, at half the picture's resolution, and each pixel's correlation at that depth.

    Depth is 0 where the best match is the first or the last of `depths`.
    """
    require("torch")
    import torch

    with torch.inference_mode():
        each = torch.stack([_costs(shot, other, depths) for other in others])
        # A surface may be hidden in some of the others, so the worst match is left out.
        costs = (each.sum(0) - each.amax(0)) / (len(each) - 1) if len(each) > 2 else each.mean(0)
        totals = _aggregated(costs)
        best = totals.argmin(0, keepdim=True)
        inner = best.clamp(1, len(depths) - 2)
        before, at, after = (totals.gather(0, inner + step)[0] for step in (-1, 0, 1))
        # The vertex of a parabola through the three gives a depth between two planes.
        shift = ((before - after) / (2 * (before + after - 2 * at) + 1e-6)).clamp(-0.5, 0.5)
        inverse = np.interp(inner[0] + shift, np.arange(len(depths)), 1 / depths)
        depth = np.where(best[0] == inner[0], 1 / inverse, 0).astype(np.float32)
        return depth, (1 - costs.gather(0, best)[0]).numpy()


def _costs(shot: Shot, other: Shot, depths: NDArray[np.float64]) -> Any:
    """(D, h, w): one less the correlation of the two pictures, were the surface at each depth."""
    import torch
    from torch.nn.functional import grid_sample

    height, width = shot.grey.shape
    own_rays = rays_through(shot.view, *np.meshgrid(pixel_centers(width), pixel_centers(height)))
    move = (np.linalg.inv(other.view.T_world_camera) @ shot.view.T_world_camera)[:3]
    rays = torch.tensor(np.tensordot(move[:, :3], own_rays, 1)).float()
    offsets = torch.tensor(move[:, 3] / depths[:, None]).float()[:, :, None, None]
    places = (rays[:2] + offsets[:, :2]) / (rays[2:] + offsets[:, 2:]).clamp(min=1e-6)
    # grid_sample takes the picture to run from -1 to 1.
    focals, centre = 2 * torch.tensor(other.view.intrinsics).float().view(2, 2, 1, 1)
    places *= focals * bending(other.view.radial, places[:, :1], places[:, 1:])
    places += centre - 1
    own, source = (torch.tensor(one.grey).float()[None, None] - 128 for one in (shot, other))
    grid = places.permute(0, 2, 3, 1)
    warped = grid_sample(source.expand(len(depths), -1, -1, -1), grid, align_corners=False)[:, 0]
    own = own[0]
    own_mean, mean = _window_mean(own), _window_mean(warped)
    own_variance = _window_mean(own * own) - own_mean**2 + _NOISE
    variance = _window_mean(warped * warped) - mean**2 + _NOISE
    correlation = (_window_mean(own * warped) - own_mean * mean) / (own_variance * variance).sqrt()
    is_seen = places[:, :, 1::2, 1::2].abs().amax(1) < 0.97
    return torch.where(is_seen, 1 - correlation.clamp(min=0), _UNSEEN_COST)


def _window_mean(values: Any) -> Any:
    """Also halves the resolution. Sums of slices are several times as fast as pooling."""
    from torch.nn.functional import pad

    values = values[:, :-1:2] + values[:, 1::2]
    values = pad(values[:, :, :-1:2] + values[:, :, 1::2], [_WINDOW // 2] * 4, mode="replicate")
    _, height, width = values.shape
    rows: Any = sum(values[:, n : n + height - _WINDOW + 1] for n in range(_WINDOW))
    return sum(rows[:, :, n : n + width - _WINDOW + 1] for n in range(_WINDOW)) / (2 * _WINDOW) ** 2


def _aggregated(costs: Any) -> Any:
    """The cost of the cheapest path to each pixel and depth, summed over four directions."""
    import torch

    totals = torch.zeros_like(costs)
    for axis in (1, 2):
        lines = costs.movedim(axis, 0)
        paths = torch.stack([lines, lines.flip(0)], dim=1).numpy()
        for last, line in pairwise(paths):
            extra = last - last.min(axis=1, keepdims=True)
            cheapest, stepped = np.minimum(extra, _JUMP_COST), extra + _STEP_COST
            np.minimum(cheapest[:, 1:], stepped[:, :-1], out=cheapest[:, 1:])
            np.minimum(cheapest[:, :-1], stepped[:, 1:], out=cheapest[:, :-1])
            line += cheapest
        totals += torch.from_numpy(paths[:, 0] + paths[::-1, 1]).movedim(0, axis)
    return totals
