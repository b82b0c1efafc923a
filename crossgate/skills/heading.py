"""How the camera turned, where that left it, and how it sits on what carries it."""

import math
from itertools import groupby, pairwise

import numpy as np

from crossgate.context import Context
from crossgate.operators import (
    Axes,
    Frame,
    Pose,
    Sectors,
    Vector,
    classify_sector,
    compose_se3,
    endpoint_displacement,
    project_local,
    relative_se3,
)
from crossgate.skills.compounds import Leg, Legs, PoseValue
from crossgate.skills.constraint import CameraFrame, Constraint
from crossgate.skills.evidence import Evidence, Obstacle, QualityFlag, Refusal, flags_raised
from crossgate.skills.scale import scale_error, scale_flags
from crossgate.skills.tracks import Camera, camera_of
from crossgate.skills.travel import travelled

_ASKERS_WORLD = Frame("the question's world")
# What printing a pose to two decimals does to its place and, in degrees, to its rotation.
_ROUNDING, _ROUNDING_ANGLE = 0.005, 0.4
_MAX_UP_MISMATCH = 25.0
# With no options to tell apart, a compound answer is right if within this share of the motion.
_TOLERANCE, _LEAST_TOLERANCE = 0.25, 0.1
_TURNING_RATE, _LEAST_TURN, _TURN_ERROR = 3.0, 15.0, 4.0
_LEAST_RUN = 0.3
_MIN_STEADINESS = 0.85
_MAX_PIECES = 200


def heading_change(context: Context, constraint: Constraint) -> Evidence:
    """Of the optical axis, seen from above. Left is positive, and it wraps at 180 degrees."""
    camera = camera_of(context)
    start, end = camera.interval(constraint.objective)
    if start == end:
        raise Refusal(Obstacle.DEGENERATE, "the question gives an instant, and not an interval")
    turn = project_local(camera.ego_pose(end).forward, camera.ego_pose(start)).bearing.value
    turning = float(np.abs(np.diff(camera.headings(camera.times_in(start, end)))).sum())
    return Evidence(
        constraint,
        turn,
        math.hypot(camera.heading_error(start), camera.heading_error(end), camera.drift * turning),
        operators=("build_ego_basis", "project_local"),
        flags=camera.doubts(start, end),
    )


def pose(context: Context, constraint: Constraint) -> Evidence:
    """The given pose, followed by the camera's own motion from then to the asked time."""
    frame, asked = constraint.frame, constraint.objective.end
    assert isinstance(frame, CameraFrame) and asked is not None
    camera, share = camera_of(context), scale_error(context)
    start, end = camera.time_of(frame.at), camera.time_of(asked)
    given, axes_known = given_pose(camera.pose(start), frame)
    motion = relative_se3(*(camera.pose(t).with_axes(given.child.axes) for t in (start, end)))
    length = math.hypot(*motion.translation)
    turn_errors = (camera.turn_error(start), camera.turn_error(end), _ROUNDING_ANGLE)
    turn_error = math.hypot(*turn_errors, camera.drift * 180)
    lever = math.radians(math.hypot(turn_errors[0], _ROUNDING_ANGLE))
    error = math.hypot(camera.step_error(start, end), _ROUNDING, length * math.hypot(share, lever))
    return Evidence(
        constraint,
        PoseValue(compose_se3(given, motion), error, turn_error),
        error,
        operators=("relative_se3", "compose_se3", "pose_distance"),
        margin=max(_LEAST_TOLERANCE, _TOLERANCE * length),
        flags=camera.doubts(start, end)
        + scale_flags(context)
        + flags_raised({QualityFlag.UNKNOWN_AXES: not axes_known}),
    )


def given_pose(own: Pose, frame: CameraFrame) -> tuple[Pose, bool]:
    """The asker's pose of the camera whose pose here is `own`, and whether its axes are known.

    Unless the question names them, they are those under which the asker's z is up.
    """
    matrix = np.reshape(frame.given, (3, 4)) if frame.given else np.eye(4)

    def tilt(axes: Axes) -> float:
        agreement = matrix[2, :3] @ own.with_axes(axes).rotation[2]
        return math.degrees(math.acos(np.clip(agreement, -1, 1)))

    axes = frame.axes or min(Axes.OPENCV, Axes.VEHICLE, key=tilt)
    try:
        given = Pose.from_matrix(matrix, _ASKERS_WORLD, own.with_axes(axes).child)
    except ValueError as error:
        raise Refusal(Obstacle.DEGENERATE, "the given pose is not a rigid motion") from error
    return given, bool(frame.axes) or tilt(axes) < _MAX_UP_MISMATCH


def trajectory(context: Context, constraint: Constraint) -> Evidence:
    """Straight runs and the turns between them. Ground covered in a turn is in no run."""
    camera, share = camera_of(context), scale_error(context)
    camera.require_times()
    start, end = camera.interval(constraint.objective)
    turns = _turns(camera, start, end)
    edges = [start, *(time for first, last, _ in turns for time in (first, last)), end]
    lengths = [travelled(camera, *span)[0].value for span in pairwise(edges)]
    legs = []
    for place, length in enumerate(lengths):
        if place % 2:
            angle = turns[place // 2][2]
            legs.append(Leg(True, angle, math.hypot(_TURN_ERROR, 2 * camera.drift * angle)))
        else:
            # Where a turn begins is a matter of definition.
            beside = sum(lengths[max(0, place - 1) : place + 2]) - length
            error = math.hypot(_LEAST_RUN / 2, (share + camera.drift) * length, beside / 8)
            legs.append(Leg(False, length if length > _LEAST_RUN else 0, error))
    travel = _travel_seen_by(camera, start, end)
    return Evidence(
        constraint,
        Legs(tuple(legs)),
        error=max(leg.error for leg in legs[::2]),
        operators=("path_integral", "project_local"),
        margin=max(_LEAST_RUN, _TOLERANCE * sum(lengths)),
        flags=camera.doubts(start, end, throughout=True)
        + scale_flags(context)
        + flags_raised(
            {QualityFlag.UNSTEADY: sum(lengths) > _LEAST_RUN and travel[1] < _MIN_STEADINESS}
        ),
    )


def mounting(context: Context, constraint: Constraint) -> Evidence:
    """Where the camera looks, for a vehicle that is taken to drive forward."""
    camera = camera_of(context)
    start, end = camera.interval(constraint.objective)
    (ahead, left), steadiness = _travel_seen_by(camera, start, end)
    if math.hypot(ahead, left) < _LEAST_RUN:
        raise Refusal(Obstacle.DEGENERATE, "the camera does not travel")
    looking = Vector(np.array([ahead, -left, 0]), camera.ego_pose(start).child)
    sector, margin = classify_sector(looking, Sectors.EIGHT_WAYS)
    error = math.hypot(camera.heading_error(start), math.degrees(math.acos(min(1, steadiness))) / 2)
    return Evidence(
        constraint,
        sector,
        error,
        operators=("endpoint_displacement", "project_local", "classify_sector"),
        margin=margin.value,
        flags=flags_raised(
            {
                QualityFlag.UNSTEADY: steadiness < _MIN_STEADINESS,
                QualityFlag.NEAR_BOUNDARY: margin.value <= error,
            }
        ),
    )


def _pieces(camera: Camera, start: float, end: float) -> list[float]:
    """Times about half a second apart, over which jitter is small beside motion."""
    count = round(2 * (end - start)) if camera.timed else len(camera.times_in(start, end))
    return [float(time) for time in np.linspace(start, end, np.clip(count, 1, _MAX_PIECES) + 1)]


def _travel_seen_by(camera: Camera, start: float, end: float) -> tuple[tuple[float, float], float]:
    """The sum of its steps, ahead and left of where it then looked, and how well they agree."""
    steps = np.array(
        [
            project_local(
                endpoint_displacement(camera.path, a, b), camera.ego_pose((a + b) / 2)
            ).xyz
            for a, b in pairwise(_pieces(camera, start, end))
        ]
    )[:, :2]
    ahead, left = steps.sum(axis=0).tolist()
    return (ahead, left), math.hypot(ahead, left) / (np.linalg.norm(steps, axis=1).sum() or 1)


def _turns(camera: Camera, start: float, end: float) -> list[tuple[float, float, float]]:
    """The start, end and angle of each spell of turning one way."""
    times = np.array(_pieces(camera, start, end))
    changes = np.diff(camera.headings(times))
    ways = np.sign(changes) * (np.abs(changes) > _TURNING_RATE * np.diff(times))
    spells = (list(run) for way, run in groupby(range(len(ways)), ways.__getitem__) if way)
    turns = ((times[run[0]], times[run[-1] + 1], changes[run].sum()) for run in spells)
    return [(float(a), float(b), float(angle)) for a, b, angle in turns if abs(angle) > _LEAST_TURN]
