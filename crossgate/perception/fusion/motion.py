"""Objects that move: telling them from still ones, and keeping each frame's detection apart."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from crossgate.context import Instance, Observation
from crossgate.operators import Box, Cloud, Points, oriented_extent
from crossgate.perception.camera import depth_at
from crossgate.perception.fusion.instance import make_instance, make_observation
from crossgate.perception.fusion.lift import Detection
from crossgate.perception.fusion.merge import vote
from crossgate.perception.fusion.options import OPTIONS, Tolerances
from crossgate.perception.interfaces import FrameGeometry

# Sizes of samples.
MAX_WITNESSES, _MAX_SIGHTINGS, _POINTS = 64, 16, 100


def find_movers(
    groups: Sequence[Sequence[Detection]],
    witnesses: Iterable[FrameGeometry],
    tolerances: Tolerances,
) -> list[bool]:
    """Whether each object moved, by free-space violation: frames see through where it was.

    Where its centre seems to be proves nothing, since that shifts with the side that is seen.
    """
    tested = [
        (number, group[place])
        for number, group in enumerate(groups)
        if len(group) >= OPTIONS.least_views
        for place in _spread(len(group), min(len(group), _MAX_SIGHTINGS))
    ]
    if not tested:
        return [False] * len(groups)
    clouds = (detection.points for _, detection in tested)
    points = np.concatenate([cloud[_spread(len(cloud), _POINTS)] for cloud in clouds])
    votes = np.zeros(len(tested), int)
    for view in witnesses:
        gone = _seen_through(view, points, tolerances).reshape(len(tested), _POINTS)
        votes += gone.mean(axis=1) >= OPTIONS.gone_share
    owners = [number for number, _ in tested]
    left = np.bincount(owners, votes >= OPTIONS.least_witnesses, len(groups))
    return list(left > OPTIONS.moved_share * np.bincount(owners, minlength=len(groups)))


def _spread(total: int, count: int) -> NDArray[np.int_]:
    return np.linspace(0, total - 1, count).round().astype(int)


def _seen_through(view: FrameGeometry, points: Points, tolerances: Tolerances) -> NDArray[np.bool_]:
    if view.depth is None:
        return np.zeros(len(points), bool)
    # Unknown depth is 0, so it counts as something in the way.
    nearest = ndimage.minimum_filter(
        view.depth, 2 * round(OPTIONS.pixel_slack * max(view.depth.shape)) + 1
    )
    _, depths, measured = depth_at(replace(view, depth=nearest), points)
    return np.asarray(measured > depths * (1 + OPTIONS.depth_step) + tolerances.gap)


def make_mover(
    number: int,
    group: Sequence[Detection],
    views: Mapping[int, FrameGeometry],
    tolerances: Tolerances,
    *,
    trusted: bool,
) -> tuple[Instance, list[Observation]]:
    """Its shape is that of its fullest detection, and each observation says where that was."""
    fullest = max(group, key=lambda detection: (not detection.at_edge.any(), len(detection.points)))
    instance = replace(
        make_instance(number, [fullest], tolerances, trusted=trusted),
        label=vote(group)[0],
        views=len({detection.frame for detection in group}),
        moving=True,
    )
    first, boxes = group.index(fullest), {}
    # Outward in time from that detection, since each box says which way round the next one lies.
    for run in (group[first:], group[first::-1]):
        box = instance.box
        for detection in run:
            eye = views[detection.frame].T_world_camera[:3, 3]
            box = boxes[detection] = _whole(oriented_extent(Cloud(detection.points)), box, eye)
    return instance, [
        replace(make_observation(number, detection), center=tuple(boxes[detection].center.tolist()))
        for detection in group
    ]


def _whole(seen: Box, neighbour: Box, eye: Points) -> Box:
    """A box of the neighbour's size. What was not seen of it lies behind, and below, the rest."""
    size = neighbour.size
    if abs(seen.R_world_box[:, 0] @ neighbour.R_world_box[:, 0]) < np.sqrt(0.5):
        size = size[[1, 0, 2]]
    local = seen.to_local(eye)
    away = -np.sign(local) * (np.abs(local) > seen.size / 2)
    away[2] = -1
    shift = away * np.maximum(size - seen.size, 0) / 2
    return Box(seen.center + seen.R_world_box @ shift, size, seen.R_world_box)


def without(view: FrameGeometry, detections: Iterable[Detection]) -> FrameGeometry:
    """The view with no depth where it shows any of these detections."""
    if view.depth is None:
        return view
    depth = view.depth.copy()
    for detection in detections:
        corners = np.reshape(detection.box_xyxy, (2, 2)) + OPTIONS.pixel_slack * np.c_[[-1, 1]]
        (left, top), (right, bottom) = (corners.clip(0, 1) * depth.shape[::-1]).round().astype(int)
        depth[top:bottom, left:right] = 0
    return replace(view, depth=depth)
