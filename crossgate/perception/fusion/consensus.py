"""Multi-view consensus: a surface is an object's only if the views that show it mostly agree."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from crossgate.operators import Cloud, Points, aggregate_geometry
from crossgate.perception.fusion.camera import project
from crossgate.perception.fusion.lift import Detection, Tolerances
from crossgate.perception.interfaces import FrameGeometry

_LEAST_VIEWS = 3
_LEAST_SHARE = 0.5


def without_outvoted(
    groups: Sequence[list[Detection]], key_views: Iterable[FrameGeometry], tolerances: Tolerances
) -> list[list[Detection]]:
    """Each detection without what its mask took in of a neighbour, as other frames tell."""
    surfaces, by_frame = {}, defaultdict(list)
    for number, group in enumerate(groups):
        if len(group) >= _LEAST_VIEWS:
            clouds = (Cloud(detection.points) for detection in group)
            surfaces[number] = aggregate_geometry(clouds, 2 * tolerances.voxel).xyz
            for detection in group:
                by_frame[detection.frame].append((number, detection))
    leads = {number: np.zeros(len(surface)) for number, surface in surfaces.items()}
    reach = tolerances.surface_error * 2
    for view in key_views:
        for number, detection in by_frame[view.index]:
            gaps = KDTree(detection.points).query(surfaces[number], distance_upper_bound=reach)[0]
            is_claimed = np.isfinite(gaps)
            is_shown = is_claimed | _is_shown(view, surfaces[number], reach)
            leads[number] += is_claimed - _LEAST_SHARE * is_shown
    trimmed = list(groups)
    for number, surface in surfaces.items():
        tree, is_agreed = KDTree(surface), leads[number] >= 0
        parts = (one.only(is_agreed[tree.query(one.points)[1]]) for one in groups[number])
        kept = [one for one in parts if one.size >= tolerances.min_points]
        trimmed[number] = kept or groups[number]
    return trimmed


def _is_shown(view: FrameGeometry, points: Points, reach: float) -> NDArray[np.bool_]:
    assert view.depth is not None
    positions, depths = project(view, points)
    inside = np.asarray(((positions >= 0) & (positions < 1)).all(axis=1))
    columns, rows = (positions * inside[:, None] * view.depth.shape[::-1]).astype(int).T
    return np.asarray(inside & (np.abs(view.depth[rows, columns] - depths) < reach))
