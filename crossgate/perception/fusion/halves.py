"""Each object as its earlier views show it, and as its later ones do."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from crossgate.context import Half, Instance
from crossgate.operators import Cloud, aggregate_geometry, oriented_extent
from crossgate.perception.fusion.lift import Detection
from crossgate.perception.fusion.naming import mean_embedding
from crossgate.perception.fusion.options import Tolerances


def with_halves(instance: Instance, group: Sequence[Detection], tolerances: Tolerances) -> Instance:
    """Neighbouring frames share their errors, so the halves are not interleaved."""
    frames = sorted({one.frame for one in group})
    if instance.moving or len(frames) < 2:
        return instance
    middle, halves = frames[len(frames) // 2], []
    for is_later in (False, True):
        own = [one for one in group if (one.frame >= middle) == is_later]
        surface = aggregate_geometry((Cloud(one.points) for one in own), tolerances.voxel).xyz
        gaps = KDTree(surface).query(instance.points, distance_upper_bound=tolerances.voxel)[0]
        if not (seen := np.isfinite(gaps)).any():
            return instance
        box = oriented_extent(Cloud(instance.points[seen]))
        halves.append(
            Half(
                box, seen, mean_embedding(one.looks for one in own) if instance.appearance else None
            )
        )
    return replace(instance, halves=tuple(halves))
