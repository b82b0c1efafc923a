"""Objects as the camera had them at one moment."""

import math

import numpy as np

from crossgate.context import Context, Instance
from crossgate.operators import (
    Amount,
    Unit,
    Vector,
    project_local,
    rank_with_margin,
    relative_vector,
    surface_distance,
)
from crossgate.skills.binding import Role, role_flags
from crossgate.skills.compounds import BoxValue
from crossgate.skills.constraint import CameraFrame, Constraint, Moment
from crossgate.skills.distance import MAX_RELATIVE_ERROR, face_error
from crossgate.skills.evidence import Evidence, Obstacle, QualityFlag, Refusal, flags_raised
from crossgate.skills.scale import in_asked_unit, scale_error, scale_flags
from crossgate.skills.tracks import Camera, camera_of, role_at

RELATIONS = {
    "farther": (1, 0, 0),
    "closer": (-1, 0, 0),
    "left": (0, 1, 0),
    "right": (0, -1, 0),
    "above": (0, 0, 1),
    "below": (0, 0, -1),
}
RANGE_CHANGES = ("closer", "farther", "unchanged")

_LEAST_RANGE_CHANGE = 0.1
_BOX_TOLERANCE = 0.25


def camera_range(context: Context, constraint: Constraint) -> Evidence:
    """From the camera to an object's nearest surface, or to its centre."""
    camera, time, (role,) = _at_the_moment(context, constraint)
    instance, eye = role.instances[0], camera.path.at(time)
    target = instance.box.centroid if constraint.objective.centres else instance.surface
    gap = surface_distance(eye, target)
    error = math.hypot(face_error(instance, eye.xyz), camera.error, camera.slack(time))
    unsure = flags_raised({QualityFlag.UNCERTAIN_GEOMETRY: error > MAX_RELATIVE_ERROR * gap.value})
    evidence = Evidence(
        constraint,
        gap.value,
        error,
        operators=("surface_distance",),
        bindings={role.name: (instance.id,)},
        existence=instance.score,
        flags=_flags([role]) + camera.doubts(time) + unsure,
    )
    return in_asked_unit(context, evidence, gap.unit)


def range_change(context: Context, constraint: Constraint) -> Evidence:
    """Whether the camera and an object's centre end closer or farther, by a tenth or more."""
    objective, camera = constraint.objective, camera_of(context)
    assert objective.start is not None and objective.end is not None
    times = camera.interval(objective)

    def range_at(moment: Moment, time: float) -> tuple[float, float, Role]:
        role = role_at(context, objective.roles[0], moment)
        offset = relative_vector(camera.path.at(time), role.instances[0].box.centroid)
        return offset.length.value, _center_error(role.instances[0]), role

    before, before_error, role = range_at(objective.start, times[0])
    after, after_error, _ = range_at(objective.end, times[1])
    change, least = after - before, _LEAST_RANGE_CHANGE * max(before, after)
    margin = abs(abs(change) - least)
    error = math.hypot(before_error, after_error, camera.step_error(*times))
    return Evidence(
        constraint,
        RANGE_CHANGES[2 if abs(change) < least else change > 0],
        error,
        operators=("relative_vector",),
        bindings={role.name: (role.instances[0].id,)},
        existence=role.instances[0].score,
        margin=margin,
        flags=_flags([role])
        + camera.doubts(*times)
        + flags_raised({QualityFlag.NEAR_BOUNDARY: margin <= error}),
    )


def box_in_camera(context: Context, constraint: Constraint) -> Evidence:
    """An object's oriented box in OpenCV camera axes."""
    camera, time, (role,) = _at_the_moment(context, constraint)
    instance, share = role.instances[0], scale_error(context)
    box = camera.pose(time).inverse().apply(instance.box)
    lever = math.hypot(share, math.radians(camera.turn_error(time)))
    error = math.hypot(
        math.hypot(*instance.size_error) / 2,
        camera.error,
        camera.slack(time),
        lever * math.hypot(*box.center),
    )
    return Evidence(
        constraint,
        BoxValue(box, error),
        error,
        operators=("oriented_extent", "relative_se3"),
        bindings={role.name: (instance.id,)},
        existence=instance.score,
        margin=_BOX_TOLERANCE * math.hypot(*box.size),
        flags=_flags([role])
        + camera.doubts(time)
        + scale_flags(context)
        + flags_raised({QualityFlag.TRUNCATED: any(instance.truncated)}),
    )


def relation(context: Context, constraint: Constraint) -> Evidence:
    """The way in which the second object mostly lies from the first. Needs no scale."""
    camera, time, roles = _at_the_moment(context, constraint)
    anchor, target = (role.instances[0] for role in roles)
    if anchor.id == target.id:
        raise Refusal(Obstacle.DEGENERATE, "the two names can mean one object")
    offset = relative_vector(anchor.box.centroid, target.box.centroid)
    level = project_local(offset, camera.ego_pose(time))
    # For a tilted camera, "farther" may be along the floor or along its line of sight.
    depth = camera.pose(time).inverse().apply(offset).xyz[2]
    sighted = Vector(np.array([depth, *level.xyz[1:]]), level.frame)
    offered = constraint.objective.offered or tuple(RELATIONS)
    (best, margin), (other, _) = (_dominant(vector, offered) for vector in (level, sighted))
    turning = math.radians(camera.heading_error(time)) * offset.length.value
    error = math.hypot(_center_error(anchor), _center_error(target), turning)
    return Evidence(
        constraint,
        best,
        error,
        operators=("relative_vector", "build_ego_basis", "project_local", "rank_with_margin"),
        bindings={role.name: (role.instances[0].id,) for role in roles},
        existence=anchor.score * target.score,
        margin=margin,
        flags=_flags(roles)
        + camera.doubts(time)
        + flags_raised({QualityFlag.NEAR_BOUNDARY: margin <= error or other != best}),
    )


def _dominant(vector: Vector, offered: tuple[str, ...]) -> tuple[str, float]:
    """The relation, and how far the vector's end is from giving another or none."""
    reaches = [float(vector.xyz @ RELATIONS[name]) for name in offered]
    order, lead = rank_with_margin([Amount(r, Unit.ONE) for r in reaches], largest_first=True)
    return offered[order[0]], max(0.0, min(lead.value / math.sqrt(2), reaches[order[0]]))


def _at_the_moment(context: Context, constraint: Constraint) -> tuple[Camera, float, list[Role]]:
    frame, camera = constraint.frame, camera_of(context)
    assert isinstance(frame, CameraFrame)
    roles = [role_at(context, name, frame.at) for name in constraint.objective.roles]
    return camera, camera.time_of(frame.at), roles


def _flags(roles: list[Role]) -> tuple[QualityFlag, ...]:
    several = any(len(role.instances) > 1 for role in roles)
    return flags_raised({**role_flags(roles), QualityFlag.AMBIGUOUS_ROLE: several})


def _center_error(instance: Instance) -> float:
    return max(instance.size_error) / 2
