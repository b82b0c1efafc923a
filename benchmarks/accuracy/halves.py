"""Whether alternate key frames, fused apart, find the same objects. It needs no labels."""

import math
from itertools import permutations
from statistics import fmean

import numpy as np

import crossgate
from benchmarks.library.files import Setup
from benchmarks.library.rooms import built
from benchmarks.library.subsets import fused_from
from crossgate.context import LIKELY, Context, Instance, Store
from crossgate.operators import Points

_UNLABELLED = ("hololens_office", "seven_scenes_kitchen")
_SAME_PLACE = 0.5


def _placed(half: Context, whole: Context) -> list[tuple[Instance, Points]]:
    """Each object with its centre in the world of the whole."""
    poses = {view.frame: view.T_world_camera for view in whole.trajectory}
    first, own = next((v.frame, p) for v in half.trajectory if (p := v.T_world_camera) is not None)
    move = np.asarray(poses[first]) @ np.linalg.inv(own)
    return [(one, move[:3, :3] @ one.box.center + move[:3, 3]) for one in half.instances]


def run(setup: Setup) -> None:
    captures = [path for name in _UNLABELLED if (path := setup.data / "captures" / name).exists()]
    others = crossgate.build(*captures, store=setup.store) if captures else []
    for scene in (*built(setup, "rgbd"), *others):
        whole = Store(setup.store).load(scene)
        keys = [view.frame for view in whole.trajectory if view.image]
        halves = [_placed(fused_from(setup.store, whole, keys[n::2]), whole) for n in (0, 1)]
        found = [
            any(o.label == one.label and math.dist(at, to) < _SAME_PLACE for o, to in other)
            for own, other in permutations(halves)
            for one, at in own
            if one.score >= LIKELY
        ]
        print(f"{scene}: {fmean(found):.0%} of {len(found)} likely objects are in the other half")
