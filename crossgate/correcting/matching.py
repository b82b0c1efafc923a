"""Finding a correction's places and objects again, in a context that may have been rebuilt."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from crossgate.context import Context, Instance
from crossgate.correcting.records import Anchor, Triple, World
from crossgate.operators import Points

_CAMERAS = 16
# A rebuild may pick a frame's neighbour, which is this share of the input away at most.
_NEAR_SHARE = 0.005
_LEAST_SPREAD, _MAX_MISFIT_SHARE, _MAX_MISFIT_DEGREES = 0.05, 0.25, 15
# Shares of an object's diagonal. Under another label it must fit far better.
_REACH, _RELABELLED_REACH = 0.5, 0.15
_CLEAR_LEAD = 1.5


class Shift(NamedTuple):
    """From an earlier world to this one."""

    factor: float = 1.0
    rotation: Points = np.eye(3)
    offset: Points = np.zeros(3)

    def apply(self, place: Triple) -> Points:
        return np.asarray(self.factor * self.rotation @ place + self.offset)


def _poses(context: Context) -> dict[int, Points]:
    return {v.frame: v.T_world_camera for v in context.trajectory if v.T_world_camera is not None}


def world_of(context: Context) -> World:
    poses = list(_poses(context).items())
    picked = poses[:: 1 + len(poses) // _CAMERAS]
    cameras = {frame: tuple(pose[:3].round(4).ravel().tolist()) for frame, pose in picked}
    return World(key=context.provenance.key, cameras=cameras)


def shift_from(world: World, context: Context) -> Shift | None:
    """None if the camera took another path, so that this is no longer the same recording."""
    poses = _poses(context)
    if world.key == context.provenance.key or not (world.cameras or poses):
        return Shift()
    frames, pairs = np.array(list(poses)), []
    for frame, pose in world.cameras.items() if poses else ():
        nearest = int(frames[np.abs(frames - frame).argmin()])
        if abs(nearest - frame) <= _NEAR_SHARE * frames.max():
            pairs.append((np.reshape(pose, (3, 4)), poses[nearest][:3]))
    if not pairs:
        return None
    old, new = np.moveaxis(np.array(pairs), 1, 0)
    turns = Rotation.from_matrix(new[:, :, :3] @ old[:, :, :3].transpose(0, 2, 1))
    turn = turns.mean()
    before, after = turn.apply(old[:, :, 3]), new[:, :, 3]
    spreads = [math.sqrt(places.var(axis=0).sum()) for places in (before, after)]
    factor = spreads[1] / spreads[0] if min(spreads) > _LEAST_SPREAD else 1.0
    gaps = after - factor * before
    misfit = math.sqrt(gaps.var(axis=0).sum()) / max(spreads[1], _LEAST_SPREAD / _MAX_MISFIT_SHARE)
    twist = math.degrees(np.median((turns * turn.inv()).magnitude()))
    fits = misfit <= _MAX_MISFIT_SHARE and twist <= _MAX_MISFIT_DEGREES
    return Shift(factor, turn.as_matrix(), gaps.mean(axis=0)) if fits else None


def find_again(
    anchor: Anchor, shift: Shift, instances: Sequence[Instance], factor: float
) -> Instance | None:
    """The one object that clearly fits. `factor` is what corrections have scaled the scene by."""
    center = factor * shift.apply(anchor.center)
    size = factor * shift.factor * np.sort(anchor.size)
    diagonal = math.hypot(*size) or 1e-6

    def misfit(one: Instance) -> float:
        off = math.dist(center, one.box.center) + math.dist(size, np.sort(one.box.size)) / 2
        return off / diagonal / (_REACH if one.label == anchor.label else _RELABELLED_REACH)

    ranked = sorted(((misfit(i), i.id != anchor.id, n) for n, i in enumerate(instances)))
    if not ranked or ranked[0][0] > 1:
        return None
    (best, *_, place), *others = ranked
    return None if others and others[0][0] < _CLEAR_LEAD * best - 1e-6 else instances[place]
