"""Where the camera, or an object, was at any moment, and how well that is known.

Both are in the world's frame, so neither's motion is mistaken for the other's.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from crossgate.context import Basis, Context, Instance, Kind, Viewpoint
from crossgate.operators import (
    Amount,
    Axes,
    Frame,
    Path,
    Points,
    Pose,
    build_ego_basis,
    endpoint_displacement,
    path_integral,
)
from crossgate.query.constraint import CameraFrame, Moment, Objective, ReferenceFrame
from crossgate.skills.binding import Role, bind, require_geometry
from crossgate.skills.caching import once_a_context
from crossgate.skills.evidence import Obstacle, QualityFlag, Refusal, flags_raised

# Assumed for poses: metres in each, degrees in each, and drift as a share of the motion.
_SENSOR_ERRORS, _ESTIMATED_ERRORS = (0.005, 0.3, 0.005), (0.02, 1.0, 0.02)
# Shares of an object's width: how well a frame places it, and how far it can go unnoticed.
_PLACING_SHARE, _UNNOTICED_SHARE, _UNNOTICED = 0.08, 0.25, 0.15
_LAST_FRAME_SECONDS = 0.1
_MAX_GAP_SECONDS, _MAX_GAP_STEPS = 1.5, 4
_BETWEEN_FRAMES_SHARE = 0.1
_MIN_LEVEL_LENGTH = 0.1
_MAX_THINNING_LOSS = 0.1
_MAX_JITTER_ERRORS = 2


@dataclass(frozen=True, eq=False, kw_only=True)
class Track:
    """Times are seconds if `timed`, and else frame numbers."""

    subject: str
    path: Path
    timed: bool
    video: tuple[float, float]
    """The times of the video's first and last frames."""
    error: float
    """Of each place."""
    drift: float
    instance: Instance | None = None
    """None for the camera's."""
    flags: tuple[QualityFlag, ...] = ()

    def require_times(self) -> None:
        if not self.timed:
            raise Refusal(Obstacle.NO_TIMES, "this capture records no times")

    def time_of(self, moment: Moment) -> float:
        if moment.clock == "seconds":
            self.require_times()
            time = moment.value
        elif moment.clock == "picture":
            # Nothing lies between two stills, and a video's frames are not numbered for the asker.
            time = moment.value - 1
            if self.timed or time not in self.path.times:
                raise Refusal(
                    Obstacle.NO_PATH, f"the place of {self.subject} in {moment} is not known"
                )
        else:
            time = self.video[0] + moment.value * (self.video[1] - self.video[0])
        known = float(np.clip(time, self.path.times[0], self.path.times[-1]))
        if abs(known - time) > _LAST_FRAME_SECONDS:
            raise Refusal(Obstacle.NO_PATH, f"the place of {self.subject} at {moment} is not known")
        return known

    def interval(self, objective: Objective) -> tuple[float, float]:
        assert objective.start is not None and objective.end is not None
        start, end = self.time_of(objective.start), self.time_of(objective.end)
        if end < start:
            raise Refusal(Obstacle.DEGENERATE, "the interval ends before it starts")
        return start, end

    def lasting_interval(self, objective: Objective) -> tuple[float, float]:
        start, end = self.interval(objective)
        if start == end:
            raise Refusal(Obstacle.DEGENERATE, "the question gives an instant, and not an interval")
        return start, end

    def times_in(self, start: float, end: float) -> Points:
        """Both ends, and the samples between them."""
        times = self.path.times
        return np.asarray(np.r_[start, times[(times > start) & (times < end)], end])

    def slack(self, time: float) -> float:
        """How far the place at `time` may be from the straight line between two samples."""
        before, weight = self._between(time)
        times, places = self.path.times, self.path.xyz
        if not weight:
            return 0.0
        if len(times) < 3:
            return weight * math.dist(*places)
        near = slice(max(0, before - 1), before + 3)
        velocities = np.diff(places[near], axis=0) / np.diff(times[near])[:, None]
        bends = np.diff(velocities, axis=0) / (times[near][2:] - times[near][:-2])[:, None]
        step = times[before + 1] - times[before]
        return float(weight * step**2 * np.linalg.norm(bends, axis=1).max())

    def step_error(self, start: float, end: float) -> float:
        """The error of the displacement between two times."""
        length = endpoint_displacement(self.path, start, end).length.value
        return math.hypot(
            self.error, self.error, self.slack(start), self.slack(end), self.drift * length
        )

    def doubts(self, *times: float, throughout: bool = False) -> tuple[QualityFlag, ...]:
        """Its flags, and whether it has a gap at these times or anywhere between them."""
        known = self.path.times
        limit = _MAX_GAP_SECONDS if self.timed else _MAX_GAP_STEPS * self._usual_step
        gaps = np.flatnonzero(np.diff(known) > limit)
        spans = [(min(times), max(times))] if throughout else [(time, time) for time in times]
        sparse = any(
            np.any((known[gaps] < end) & (known[gaps + 1] > start)) for start, end in spans
        )
        return self.flags + flags_raised({QualityFlag.SPARSE_PATH: sparse})

    @cached_property
    def _usual_step(self) -> float:
        return float(np.median(np.diff(self.path.times))) if len(self.path.times) > 1 else 0.0

    def _between(self, time: float) -> tuple[int, float]:
        """The sample before `time`, and a weight that is 0 at a sample and 1/4 midway."""
        times = self.path.times
        before = int(np.searchsorted(times, time, side="right")) - 1
        if times[before] == time:
            return before, 0.0
        share = (time - times[before]) / (times[before + 1] - times[before])
        return before, float(share * (1 - share))


@dataclass(frozen=True, eq=False, kw_only=True)
class Camera(Track):
    rotations: Rotation
    angle_error: float
    up_error: float

    def pose(self, time: float) -> Pose:
        """`T_world_camera`, in a frame of that instant's own."""
        world = self.path.frame
        own = Frame(f"camera at {time} in {world.name}", world.unit, Axes.OPENCV)
        return Pose(self._slerp(time).as_matrix(), self.path.at(time).xyz, world, own)

    def ego_pose(self, time: float) -> Pose:
        """The camera's place and heading, levelled."""
        pose = self.pose(time)
        if math.hypot(*pose.forward.xyz[:2]) < _MIN_LEVEL_LENGTH:
            raise Refusal(Obstacle.DEGENERATE, "the camera looks straight up or down")
        return build_ego_basis(pose.origin, pose.forward)

    def headings(self, times: Points) -> Points:
        """Degrees to the left, which go on past a full turn."""
        x, y, _ = self._slerp(times).apply((0, 0, 1)).T
        return np.asarray(np.degrees(np.unwrap(np.arctan2(y, x))))

    def turn_error(self, time: float) -> float:
        """The error, in degrees, of the orientation at `time`."""
        before, weight = self._between(time)
        if not weight:
            return self.angle_error
        step = (self.rotations[before].inv() * self.rotations[before + 1]).magnitude()
        return math.hypot(self.angle_error, 4 * weight * _BETWEEN_FRAMES_SHARE * math.degrees(step))

    def heading_error(self, time: float) -> float:
        """It grows as the camera tilts, and so does what an error in up does to it."""
        rise = float(self.pose(time).forward.xyz[2])
        level = max(math.sqrt(max(0.0, 1 - rise**2)), _MIN_LEVEL_LENGTH)
        return math.hypot(self.turn_error(time), self.up_error * rise) / level

    @cached_property
    def _slerp(self) -> Slerp:
        return Slerp(self.path.times, self.rotations)


@once_a_context
def camera_of(context: Context) -> Camera:
    require_geometry(context)
    # Frames can share a time, and a path has one place for each.
    poses = {
        _clock(view): view.T_world_camera
        for view in context.trajectory
        if view.T_world_camera is not None
    }
    if len(poses) < 2:
        raise Refusal(Obstacle.NO_PATH, "the context holds no path of the camera")
    times = sorted(poses)
    matrices = np.array([poses[time] for time in times])
    measured = context.contract.scale.basis is Basis.SENSOR
    error, angle_error, drift = _SENSOR_ERRORS if measured else _ESTIMATED_ERRORS
    return Camera(
        subject="the camera",
        path=Path(np.array(times), matrices[:, :3, 3], context.frame),
        timed=context.trajectory[0].time is not None,
        video=(_clock(context.trajectory[0]), _clock(context.trajectory[-1])),
        error=error,
        drift=drift,
        rotations=Rotation.from_matrix(matrices[:, :3, :3]),
        angle_error=angle_error,
        up_error=context.contract.up.error or 0.0,
    )


def role_at(context: Context, name: str, moment: Moment) -> Role:
    """The role, with whatever moves put where it was at that moment."""
    role = bind(context, name)
    placed = (placed_at(context, instance, name, moment) for instance in role.instances)
    return replace(role, candidates=tuple(placed))


def placed_at(context: Context, instance: Instance, name: str, moment: Moment) -> Instance:
    if not instance.moving:
        return instance
    track = instance_track(context, instance, name)
    time = track.time_of(moment)
    if track.doubts(time):
        raise Refusal(Obstacle.NO_PATH, f"'{name}' moves, and was out of sight at {moment}")
    center = track.path.at(time).xyz
    # It may have turned as well, which would swap its length and its width.
    turning = float(np.ptp(instance.box.size[:2])) / 2
    error = np.hypot(
        instance.size_error, math.hypot(2 * track.error, 2 * track.slack(time), turning)
    )
    return replace(
        instance,
        box=replace(instance.box, center=center),
        points=instance.points[:0],
        size_error=tuple(error.tolist()),
        moving=False,
    )


@once_a_context
def instance_track(context: Context, instance: Instance, name: str) -> Track:
    camera = camera_of(context)
    clock = {view.frame: _clock(view) for view in context.trajectory}
    seen = [o for o in context.observations if o.instance == instance.id]
    width = float(instance.box.size[:2].max())
    if instance.moving:
        places = {clock[o.frame]: np.array(o.center) for o in seen if not o.touches_edge}
        error = math.hypot(camera.error, _PLACING_SHARE * width)
    else:
        places = {clock[o.frame]: instance.box.center for o in seen}
        error = _UNNOTICED + _UNNOTICED_SHARE * width
    if not places:
        raise Refusal(Obstacle.NO_PATH, f"no frame shows the whole of '{name}'")
    times = sorted(places)
    return Track(
        subject=f"'{name}'",
        path=Path(np.array(times), np.array([places[time] for time in times]), context.frame),
        timed=camera.timed,
        video=camera.video,
        error=error,
        drift=camera.drift,
        instance=instance,
        flags=flags_raised({QualityFlag.INCOMPLETE: context.contract.kind is Kind.SPARSE_POINTS}),
    )


def _clock(view: Viewpoint) -> float:
    return float(view.frame if view.time is None else view.time)


def travelled(
    track: Track, start: float, end: float
) -> tuple[Amount, float, tuple[QualityFlag, ...]]:
    """A path's length and error. It is dense enough if half its samples give much the same."""
    path, jitter = track.path, _MAX_JITTER_ERRORS * track.error
    length = path_integral(path, start, end, jitter)
    kept = np.unique(np.r_[0 : len(path.times) : 2, len(path.times) - 1])
    thinned = path_integral(Path(path.times[kept], path.xyz[kept], path.frame), start, end, jitter)
    loss = abs(length.value - thinned.value)
    error = math.hypot(track.step_error(start, end), loss, track.drift * length.value)
    flags = track.doubts(start, end, throughout=True)
    if loss > _MAX_THINNING_LOSS * length.value + track.error or len(path.times) < 3:
        flags = tuple(dict.fromkeys((*flags, QualityFlag.SPARSE_PATH)))
    return length, error, flags


def camera_at(context: Context, frame: ReferenceFrame) -> tuple[Camera, float]:
    assert isinstance(frame, CameraFrame)
    camera = camera_of(context)
    return camera, camera.time_of(frame.at)
