"""Where the camera ends up, in the asker's own world."""

import math
import re
from collections.abc import Sequence
from functools import partial

import numpy as np

from crossgate.context import Context
from crossgate.operators import Axes, Frame, Pose, compose_se3, relative_se3
from crossgate.query.constraint import START, CameraFrame, Constraint
from crossgate.query.signature import Signature
from crossgate.query.templates import OPENCV_AXES, TimedTemplate
from crossgate.query.times import MOMENT, moment_in
from crossgate.skills.compounds import PoseValue, read_pose
from crossgate.skills.evidence import Evidence, Obstacle, QualityFlag, Refusal, flags_raised
from crossgate.skills.scale import scale_error, scale_flags
from crossgate.skills.skill import Skill
from crossgate.skills.tracks import camera_of

_ASKERS_WORLD = Frame("the question's world")
# What printing a pose to two decimals does to its place and, in degrees, to its rotation.
_ROUNDING, _ROUNDING_ANGLE = 0.005, 0.4
_MAX_UP_MISMATCH = 25.0
# With no options to tell apart, a pose is right if within this share of the motion.
_TOLERANCE, _LEAST_TOLERANCE = 0.25, 0.1
_POSE = r"(?P<pose>\{[^{}]{1,600}\})"
_ASKED = (
    (
        rf"given the initial pose: {_POSE},? estimate and select the most likely camera pose "
        rf"at (?P<end>{MOMENT}) in the same coordinate frame, using only the rgb video\.",
        Axes.OPENCV,
    ),
    (
        rf"given the camera pose at (?P<start>{MOMENT}) in the waymo world coordinate frame: "
        rf"{_POSE}, what is the camera pose in the same coordinate frame at "
        rf"(?P<end>{MOMENT})\?",
        Axes.VEHICLE,
    ),
    (
        rf"taking the camera pose at (?P<start>{MOMENT}) as the identity and expressing the "
        rf"result in the opencv camera frame of that instant {OPENCV_AXES}; translation in "
        rf"meters\), what is the camera pose at (?P<end>{MOMENT})\?",
        Axes.OPENCV,
    ),
    (
        rf"given the initial pose: {_POSE},? estimate and select the most likely camera pose "
        rf"in 3d space using only the rgb video when (?P<end>{MOMENT}), ensuring it most "
        r"closely matches the ground truth\.",
        None,
    ),
    (
        rf"given the (?:initial|camera) pose(?: at (?P<start>{MOMENT}))?: {_POSE},? what is "
        rf"the camera(?:'s)? pose at (?P<end>{MOMENT})\?",
        None,
    ),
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


def _read(
    axes: Axes | None, skill: Signature, match: re.Match[str], options: Sequence[str]
) -> Constraint:
    found = match.groupdict()
    start = moment_in(found["start"]) if found.get("start") else START
    given = tuple(map(float, read_pose(found["pose"]).flat)) if "pose" in found else None
    frame = CameraFrame(at=start, given=given, axes=axes)
    return skill.constraint(interval=(start, moment_in(match["end"])), frame=frame)


SKILL = Skill(
    name="pose",
    measure=pose,
    roles=(0, 0),
    frames=("camera",),
    needs=("interval",),
    sentence="the camera's pose at {end}, in the question's frame, is {value}",
    description="the camera's at `end`, in its own axes at `start`, with no objects",
    cues=r"pose\b",
    wording=[TimedTemplate(text, partial(_read, axes)) for text, axes in _ASKED],
)
