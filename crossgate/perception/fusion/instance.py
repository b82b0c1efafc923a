"""From the detections of one object to its box, and how far that can be trusted."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from crossgate.context import Instance, Observation
from crossgate.operators import (
    Box,
    Cloud,
    Points,
    aggregate_geometry,
    clean_geometry,
    oriented_extent,
)
from crossgate.perception.fusion.lift import Detection
from crossgate.perception.fusion.merge import vote
from crossgate.perception.fusion.options import OPTIONS, Tolerances

_TIP_SHARE = 0.02


def surface_of(
    group: Sequence[Detection], tolerances: Tolerances, *, keep_strays: bool = False
) -> Cloud:
    cloud = aggregate_geometry((Cloud(detection.points) for detection in group), tolerances.voxel)
    return cloud if keep_strays else clean_geometry(cloud, tolerances.gap)


def make_instance(
    number: int,
    group: Sequence[Detection],
    tolerances: Tolerances,
    *,
    trusted: bool,
) -> Instance:
    """`trusted` masks are a user's own, so all of each is the object. The score is set later."""
    cloud = surface_of(group, tolerances, keep_strays=trusted)
    box = oriented_extent(cloud)
    slack, truncated = _judge_axes(box, group)
    mask_error = 0 if trusted else OPTIONS.mask_error * box.size
    return Instance(
        id=number,
        label=vote(group)[0],
        score=1.0,
        box=box,
        size_error=tuple(np.hypot(np.hypot(slack, mask_error), tolerances.surface_error).tolist()),
        truncated=tuple(truncated.tolist()),
        views=len({detection.frame for detection in group}),
        points=cloud.xyz,
    )


def make_observation(number: int, detection: Detection) -> Observation:
    return Observation(
        instance=number,
        frame=detection.frame,
        label=detection.label,
        score=detection.score,
        box_xyxy=detection.box_xyxy,
        center=tuple(np.median(detection.points, axis=0).tolist()),
        point_count=len(detection.points),
        touches_edge=bool(detection.at_edge.any()),
    )


def _judge_axes(box: Box, group: Sequence[Detection]) -> tuple[Points, NDArray[np.bool_]]:
    """For each axis: the length that rests on a single view, and whether an end was never seen."""
    lengths = np.tile(box.size, 2)
    shortfalls, end_seen = [], np.zeros(6, bool)
    for detection in group:
        local = box.to_local(detection.points)
        along = np.hstack([local, -local])
        tips = along >= np.quantile(along, 1 - _TIP_SHARE, axis=0)
        cut_share = tips[detection.at_edge].sum(axis=0) / tips.sum(axis=0)
        shortfalls.append(np.maximum(0, lengths / 2 - along.max(axis=0)))
        end_seen |= (shortfalls[-1] <= 0.1 * lengths) & (cut_share < 0.5)
    slack = np.sort(shortfalls, axis=0)[1] if len(group) > 1 else lengths / 4
    return np.hypot(slack[:3], slack[3:]), ~(end_seen[:3] & end_seen[3:])
