"""From the sightings of one object to its box, and how far that can be trusted."""

import math
from collections.abc import Sequence

import numpy as np

from crossgate.context import Instance, Observation
from crossgate.operators import Box, Points, aggregate_geometry, clean_geometry, oriented_extent
from crossgate.perception.fusion.camera import project
from crossgate.perception.fusion.lift import Sighting, Tolerances
from crossgate.perception.fusion.merge import vote
from crossgate.perception.interfaces import FrameGeometry

_TIP_SHARE = 0.02
# However many views agree, a detector's masks leave out some of an object or take in more.
_MASK_ERROR_SHARE = 0.05
_VISIBILITY_POINTS = 200
_VISIBLE_SHARE = 0.4
_USUAL_DETECTION_RATE = 0.5


def surface_of(
    group: Sequence[Sighting], tolerances: Tolerances, *, keep_strays: bool = False
) -> Points:
    points = aggregate_geometry([sighting.points for sighting in group], tolerances.voxel)
    return points if keep_strays else points[clean_geometry(points, tolerances.gap)]


def make_instance(
    number: int,
    group: Sequence[Sighting],
    key_views: Sequence[FrameGeometry],
    tolerances: Tolerances,
    *,
    trusted: bool,
) -> Instance:
    """`trusted` masks are a user's own, so the object and its label are beyond doubt."""
    points = surface_of(group, tolerances, keep_strays=trusted)
    box = oriented_extent(points)
    label, agreement = vote(group)
    slack, truncated = zip(*(_judge_axis(box, axis, group) for axis in range(3)), strict=True)
    mask_error = 0 if trusted else _MASK_ERROR_SHARE * box.size
    return Instance(
        id=number,
        label=label,
        score=1.0 if trusted else _belief(group, agreement, points, key_views, tolerances),
        box=box,
        size_error=tuple(np.hypot(np.hypot(slack, mask_error), tolerances.surface_error).tolist()),
        truncated=truncated,
        views=len({sighting.frame for sighting in group}),
        points=points,
    )


def make_observation(number: int, sighting: Sighting) -> Observation:
    return Observation(
        instance=number,
        frame=sighting.frame,
        label=sighting.label,
        score=sighting.score,
        box_xyxy=sighting.box_xyxy,
        center=tuple(np.median(sighting.points, axis=0).tolist()),
        point_count=len(sighting.points),
        touches_edge=bool(sighting.at_edge.any()),
    )


def _judge_axis(box: Box, axis: int, group: Sequence[Sighting]) -> tuple[float, bool]:
    """How much of one length rests on a single view, and whether an end of it was never seen."""
    length = box.size[axis]
    slack, truncated = [], False
    for sign in (1, -1):
        shortfalls, end_seen = [], False
        for sighting in group:
            along = sign * box.to_local(sighting.points)[:, axis]
            tip = along >= np.quantile(along, 1 - _TIP_SHARE)
            shortfall = max(0.0, length / 2 - along.max())
            shortfalls.append(shortfall)
            end_seen |= shortfall <= 0.1 * length and sighting.at_edge[tip].mean() < 0.5
        slack.append(sorted(shortfalls)[1] if len(group) > 1 else length / 4)
        truncated |= not end_seen
    return math.hypot(*slack), bool(truncated)


def _belief(
    group: Sequence[Sighting],
    agreement: float,
    points: Points,
    key_views: Sequence[FrameGeometry],
    tolerances: Tolerances,
) -> float:
    # A detector's score says little, so one sighting counts for at most an even chance.
    support = 1 - np.prod([1 - sighting.score / 2 for sighting in group])
    frames = {sighting.frame for sighting in group}
    sample = points[:: 1 + len(points) // _VISIBILITY_POINTS]
    missed = sum(_shows(view, sample, tolerances) for view in key_views if view.index not in frames)
    detection_rate = len(frames) / (len(frames) + missed)
    consistency = min(1.0, detection_rate / _USUAL_DETECTION_RATE)
    return float(support * consistency * np.sqrt(agreement))


def _shows(view: FrameGeometry, points: Points, tolerances: Tolerances) -> bool:
    """Whether much of the object lies in this frame with nothing known to be in front of it."""
    assert view.depth is not None
    positions, depths = project(view, points)
    inside = ((positions >= 0) & (positions < 1)).all(axis=1)
    columns, rows = (positions[inside] * view.depth.shape[::-1]).astype(int).T
    measured = view.depth[rows, columns]
    clear = (measured == 0) | (measured > depths[inside] - tolerances.gap)
    return bool(clear.sum() >= _VISIBLE_SHARE * len(points))
