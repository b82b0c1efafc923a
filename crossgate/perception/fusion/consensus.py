"""Multi-view consensus: a surface is an object's only if the views that show it mostly agree."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from crossgate.operators import Cloud, Points, aggregate_geometry
from crossgate.perception.camera import depth_at
from crossgate.perception.fusion.lift import Detection, Tolerances
from crossgate.perception.interfaces import FrameGeometry

_LEAST_VIEWS = 3
# Of the views that show a point. An outline takes in more than a surface, so it needs more.
_LEAST_SHARE, _OUTLINE_SHARE = 0.5, 0.7
_BOX_MARGIN = 0.02

_Votes = tuple[NDArray[np.bool_], NDArray[np.bool_]]


def without_outvoted(
    groups: Sequence[list[Detection]],
    key_views: Iterable[FrameGeometry],
    tolerances: Tolerances,
    *,
    dense: bool,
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
    for view in key_views:
        for number, detection in by_frame[view.index]:
            is_claimed, is_shown = (_by_surface if dense else _by_outline)(
                detection, view, surfaces[number], 2 * tolerances.surface_error
            )
            leads[number] += is_claimed - (_LEAST_SHARE if dense else _OUTLINE_SHARE) * (
                is_claimed | is_shown
            )
    trimmed = list(groups)
    for number, surface in surfaces.items():
        tree, is_agreed = KDTree(surface), leads[number] >= 0
        parts = (one.only(is_agreed[tree.query(one.points)[1]]) for one in groups[number])
        kept = [one for one in parts if one.size >= tolerances.min_points]
        trimmed[number] = kept or groups[number]
    return trimmed


def _by_surface(detection: Detection, view: FrameGeometry, points: Points, reach: float) -> _Votes:
    """Which points this view takes for the object's, and which it shows at all."""
    gaps = KDTree(detection.points).query(points, distance_upper_bound=reach)[0]
    _, depths, measured = depth_at(view, points)
    return np.isfinite(gaps), np.abs(measured - depths) < reach


def _by_outline(detection: Detection, view: FrameGeometry, points: Points, reach: float) -> _Votes:
    """Space carving. A wrong depth puts a point outside the outline in views from elsewhere."""
    positions, depths, measured = depth_at(view, points)
    low, high = np.reshape(detection.box_xyxy, (2, 2))
    is_within = ((positions > low - _BOX_MARGIN) & (positions < high + _BOX_MARGIN)).all(axis=1)
    return is_within, (measured == 0) | (measured > depths - reach)
