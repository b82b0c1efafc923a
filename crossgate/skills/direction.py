"""Where things lie for someone who stands in the room, and the turns of a walk through it."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from crossgate.context import Context
from crossgate.operators import (
    Sectors,
    advance_agent,
    classify_sector,
    project_local,
    relative_vector,
)
from crossgate.skills.binding import bind_among, readings, role_flags
from crossgate.skills.constraint import CameraFrame, Constraint, FacingFrame
from crossgate.skills.ego_frames import Assignment, arm_error, ego_frames, likeliest, together
from crossgate.skills.evidence import (
    MIN_AGREEMENT,
    Evidence,
    Obstacle,
    QualityFlag,
    Refusal,
    flags_raised,
)
from crossgate.skills.fronts import SURE
from crossgate.skills.options import on_the_compass
from crossgate.skills.tracks import role_at
from crossgate.vocabulary.names import same_thing

_MAX_ARM_ERROR = 25.0
# A walker stops beside a landmark, and not at its centre.
_WALKING_ERROR = 10.0
_MAX_UNANNOUNCED_TURN = 60.0


class _Reading(NamedTuple):
    """The answer for one choice of instances. Angles are in degrees."""

    value: str | tuple[str, ...]
    margin: float
    error: float
    misfit: bool = False
    trust: float = 1.0


def relative_direction(context: Context, constraint: Constraint) -> Evidence:
    """The target's sector, between centres on the floor plane. Of two roles, the first is where
    it is seen from; else that is the frame's own origin."""
    frame, objective = constraint.frame, constraint.objective
    origin_name = objective.roles[0] if len(objective.roles) > 1 else next(iter(frame.names), None)

    def read(assignment: Assignment) -> _Reading | None:
        assert objective.sectors is not None
        target, ways = assignment[objective.roles[-1]], ego_frames(context, frame, assignment)
        origin = assignment[origin_name] if origin_name else None
        faced = isinstance(frame, FacingFrame) and assignment[frame.toward].id == target.id
        if not ways or (origin and together(origin, target)) or (faced and not objective.roles[1:]):
            return None
        start = origin.box.centroid if origin else ways[0].pose.origin
        offset = relative_vector(start, target.box.centroid)
        blur = math.atan2(max(target.size_error) / 2, math.hypot(*offset.xyz[:2]))
        placing = arm_error(origin, target) if origin else math.degrees(blur)
        sectors = [classify_sector(project_local(offset, w.pose), objective.sectors) for w in ways]
        votes = [(sector, way.chance) for sector, way in zip(sectors, ways, strict=True)]
        (sector, margin), trust = likeliest(votes, lambda one: one[0])
        value = on_the_compass(sector) if frame.compass else sector
        return _Reading(value, margin.value, math.hypot(ways[0].error, placing), trust=trust)

    return _agreed(
        context, constraint, read, ("relative_vector", "build_ego_basis", "project_local")
    )


def route(context: Context, constraint: Constraint) -> Evidence:
    """Each turn is taken from where the walk has got to, and from the way it last went."""
    frame, steps = constraint.frame, constraint.objective.walk
    assert isinstance(frame, FacingFrame)
    if same_thing(frame.origin, frame.toward):
        raise Refusal(
            Obstacle.NO_FRONT, f"it is not known which side '{frame.origin}' is used from"
        )

    def read(assignment: Assignment) -> _Reading | None:
        if not (start := ego_frames(context, frame, assignment)):
            return None
        here, (ego, heading_error, _) = assignment[frame.origin], start[0]
        turns, misfit = [], False
        for before, name in zip(("", *steps), steps, strict=False):
            if name is None:
                continue
            if together(here, assignment[name]):
                return None
            ego, step = advance_agent(ego, assignment[name].box.centroid)
            step_error = arm_error(here, assignment[name])
            if before is None:
                side, margin = classify_sector(step, Sectors.SIDES_AND_BACK)
                error = math.hypot(heading_error, step_error, _WALKING_ERROR)
                turns.append(_Reading(f"turn {side}", margin.value, error))
            else:
                misfit |= abs(step.bearing.value) > _MAX_UNANNOUNCED_TURN
            here, heading_error = assignment[name], step_error
        closest = min(turns, key=lambda turn: turn.margin / turn.error)
        return closest._replace(value=tuple(str(turn.value) for turn in turns), misfit=misfit)

    return _agreed(context, constraint, read, ("build_ego_basis", "advance_agent"))


def _agreed(
    context: Context,
    constraint: Constraint,
    read: Callable[[Assignment], _Reading | None],
    operators: Sequence[str],
) -> Evidence:
    """The answer that most choices of instances give, by their weight, in its surest reading."""
    names = constraint.names
    at = constraint.frame.at if isinstance(constraint.frame, CameraFrame) else None
    roles = [
        role_at(context, name, at) if at else bind_among(context, name, names) for name in names
    ]
    assignments = (
        (dict(zip(names, assignment, strict=True)), weight)
        for assignment, weight in readings(roles)
    )
    results = [
        (assignment, reading, weight)
        for assignment, weight in assignments
        if (reading := read(assignment))
    ]
    if not results:
        raise Refusal(Obstacle.DEGENERATE, "the objects named stand on one spot, or are one object")
    results = [result for result in results if not result[1].misfit] or results
    votes = [((assignment, reading), weight) for assignment, reading, weight in results]
    (assignment, best), agreement = likeliest(votes, lambda result: result[1].value)
    error = math.hypot(best.error, (context.contract.up.error or 0) / 2)
    return Evidence(
        constraint,
        best.value,
        error,
        operators=(*operators, "classify_sector"),
        bindings={name: (instance.id,) for name, instance in assignment.items()},
        existence=math.prod(role.existence for role in roles),
        agreement=agreement,
        margin=best.margin,
        trust=best.trust,
        flags=flags_raised(
            {
                **role_flags(roles),
                QualityFlag.DEGENERATE_FACING: best.error > _MAX_ARM_ERROR,
                QualityFlag.NEAR_BOUNDARY: best.margin <= error,
                QualityFlag.AMBIGUOUS_ROLE: agreement < MIN_AGREEMENT,
                QualityFlag.ROUTE_MISFIT: best.misfit,
                QualityFlag.UNSURE_FRONT: best.trust < SURE,
            }
        ),
    )
