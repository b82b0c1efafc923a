"""A constraint's frame, as a place and a heading in the world."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from crossgate.context import Context, Instance
from crossgate.operators import Point, Pose, Vector, build_ego_basis, relative_vector
from crossgate.query.constraint import (
    START,
    CameraFrame,
    FacingFrame,
    Moment,
    ObjectFrame,
    ReferenceFrame,
)
from crossgate.skills.fronts import fronts_of
from crossgate.skills.tracks import camera_of

Assignment = Mapping[str, Instance]
"""One instance for each name."""

MAX_ARM_ERROR = 25.0
"""In degrees. Two objects that give a worse heading stand too close together."""

_MIN_ARM = 1e-3
# A centre stands for a whole object, so even an exact box leaves "by the sofa" a little open.
_CENTER_ERROR = 0.02
_YAW_ERROR = 3.0

_Result = TypeVar("_Result")


class EgoFrame(NamedTuple):
    pose: Pose
    """`T_world_ego`. With a compass, its forward is north."""
    error: float
    """Of its heading, in degrees."""
    chance: float = 1.0


def ego_frames(
    context: Context, frame: ReferenceFrame, assignment: Assignment, at: Moment = START
) -> list[EgoFrame]:
    """Likeliest first. An unsure front gives several, and two objects on one spot give none."""
    if isinstance(frame, FacingFrame):
        origin, toward = assignment[frame.origin], assignment[frame.toward]
        if together(origin, toward):
            return []
        facing = relative_vector(origin.box.centroid, toward.box.centroid)
        pose = build_ego_basis(origin.box.centroid, -facing if frame.away else facing)
        found = [EgoFrame(pose, arm_error(origin, toward))]
    elif isinstance(frame, CameraFrame):
        camera = camera_of(context)
        time = camera.time_of(frame.at)
        found = [EgoFrame(camera.ego_pose(time), camera.heading_error(time))]
    elif isinstance(frame, ObjectFrame):
        own = assignment[frame.of]
        error = math.degrees(math.atan2(max(own.size_error[:2]), max(own.box.size[:2])))
        found = [
            EgoFrame(_facing(own.box.centroid, *way), math.hypot(_YAW_ERROR, error), chance)
            for way, chance in fronts_of(context, own, at)
        ]
    else:
        return [EgoFrame(_facing(Point(np.zeros(3), context.frame), 1, 0), 0)]
    if frame.compass is None:
        return found
    angle = -math.radians(frame.compass.bearing)
    north = (math.cos(angle), math.sin(angle), 0)
    return [s._replace(pose=_facing(s.pose.origin, *(s.pose.rotation @ north)[:2])) for s in found]


def _facing(origin: Point, x: float, y: float) -> Pose:
    return build_ego_basis(origin, Vector(np.array([x, y, 0.0]), origin.frame))


def likeliest(
    results: Sequence[tuple[_Result, float]], value_of: Callable[[_Result], object]
) -> tuple[_Result, float]:
    """Of results with chances: the surest to give the likeliest value, and that value's share."""
    votes: dict[object, float] = defaultdict(float)
    for result, chance in results:
        votes[value_of(result)] += chance
    best, _ = max(results, key=lambda pair: (votes[value_of(pair[0])], pair[1]))
    return best, votes[value_of(best)] / sum(votes.values())


def _arm(start: Instance, end: Instance) -> float:
    return math.dist(start.box.center.tolist()[:2], end.box.center.tolist()[:2])


def together(start: Instance, end: Instance) -> bool:
    return _arm(start, end) < _MIN_ARM


def arm_error(start: Instance, end: Instance) -> float:
    spread = math.hypot(_CENTER_ERROR, max(start.size_error) / 2, max(end.size_error) / 2)
    return math.degrees(math.atan2(spread, _arm(start, end)))
