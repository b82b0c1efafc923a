"""Where things lie for someone who stands in the room, and the turns of a walk through it."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from crossgate.context import Context, Instance
from crossgate.operators import (
    Pose,
    Sectors,
    advance_agent,
    build_ego_basis,
    classify_sector,
    project_local,
    relative_vector,
)
from crossgate.skills.binding import bind_among, readings, role_concerns
from crossgate.skills.constraint import Constraint, FacingFrame
from crossgate.skills.evidence import Concern, Evidence, Obstacle, Refusal, holding
from crossgate.skills.names import same_thing

_MAX_ARM_ERROR = 25.0
_MIN_ARM = 1e-3
# A centre stands for a whole object, so even an exact box leaves "by the sofa" a little open.
_CENTER_ERROR = 0.02
# A walker stops beside a landmark, and not at its centre.
_WALKING_ERROR = 10.0
_MAX_UNANNOUNCED_TURN = 60.0
_MIN_AGREEMENT = 0.8

_Cast = dict[str, Instance]


class _Reading(NamedTuple):
    """The answer for one choice of instances. Angles are in degrees."""

    value: str | tuple[str, ...]
    margin: float
    error: float
    misfit: bool = False


def relative_direction(context: Context, constraint: Constraint) -> Evidence:
    """The target's sector, between centres on the floor plane."""
    frame, objective = constraint.frame, constraint.objective
    assert isinstance(frame, FacingFrame)

    def read(cast: _Cast) -> _Reading | None:
        assert objective.sectors is not None
        origin, toward, target = cast[frame.origin], cast[frame.toward], cast[objective.roles[0]]
        if toward.id == target.id or _together(origin, toward) or _together(origin, target):
            return None
        offset = relative_vector(origin.box.centroid, target.box.centroid)
        local = project_local(offset, _stance(origin, toward, frame.away))
        sector, margin = classify_sector(local, objective.sectors)
        error = math.hypot(_arm_error(origin, toward), _arm_error(origin, target))
        return _Reading(sector, margin.value, error)

    return _agreed(
        context, constraint, read, ("relative_vector", "build_ego_basis", "project_local")
    )


def route(context: Context, constraint: Constraint) -> Evidence:
    """Each turn is taken from where the walk has got to, and from the way it last went."""
    frame, objective = constraint.frame, constraint.objective
    assert isinstance(frame, FacingFrame) and objective.steps is not None
    # A last turn is toward the goal.
    steps = objective.steps if objective.steps[-1] else (*objective.steps, *objective.roles)
    if same_thing(frame.origin, frame.toward):
        raise Refusal(
            Obstacle.NO_FRONT, f"it is not known which side '{frame.origin}' is used from"
        )

    def read(cast: _Cast) -> _Reading | None:
        here, toward = cast[frame.origin], cast[frame.toward]
        if _together(here, toward):
            return None
        stance, heading_error = _stance(here, toward, frame.away), _arm_error(here, toward)
        turns, misfit = [], False
        for before, name in zip(("", *steps), steps, strict=False):
            if name is None:
                continue
            if _together(here, cast[name]):
                return None
            stance, step = advance_agent(stance, cast[name].box.centroid)
            step_error = _arm_error(here, cast[name])
            if before is None:
                side, margin = classify_sector(step, Sectors.SIDES_AND_BACK)
                error = math.hypot(heading_error, step_error, _WALKING_ERROR)
                turns.append(_Reading(f"turn {side}", margin.value, error))
            else:
                misfit |= abs(step.bearing.value) > _MAX_UNANNOUNCED_TURN
            here, heading_error = cast[name], step_error
        closest = min(turns, key=lambda turn: turn.margin / turn.error)
        return closest._replace(value=tuple(str(turn.value) for turn in turns), misfit=misfit)

    return _agreed(context, constraint, read, ("build_ego_basis", "advance_agent"))


def _agreed(
    context: Context,
    constraint: Constraint,
    read: Callable[[_Cast], _Reading | None],
    operators: Sequence[str],
) -> Evidence:
    """The answer that most choices of instances give, by their weight, in its surest reading."""
    names = constraint.names
    roles = [bind_among(context, name, names) for name in names]
    casts = ((dict(zip(names, cast, strict=True)), weight) for cast, weight in readings(roles))
    results = [(cast, reading, weight) for cast, weight in casts if (reading := read(cast))]
    if not results:
        raise Refusal(Obstacle.DEGENERATE, "the objects named stand on one spot, or are one object")
    results = [result for result in results if not result[1].misfit] or results
    votes: dict[object, float] = defaultdict(float)
    for _, reading, weight in results:
        votes[reading.value] += weight
    cast, best, _ = max(results, key=lambda result: (votes[result[1].value], result[2]))
    agreement = votes[best.value] / sum(votes.values())
    error = math.hypot(best.error, (context.contract.up.error or 0) / 2)
    return Evidence(
        constraint,
        best.value,
        error,
        operators=(*operators, "classify_sector"),
        bindings={name: (instance.id,) for name, instance in cast.items()},
        belief=math.prod(role.belief for role in roles),
        agreement=agreement,
        margin=best.margin,
        concerns=holding(
            {
                **role_concerns(roles),
                Concern.DEGENERATE_FACING: best.error > _MAX_ARM_ERROR,
                Concern.NEAR_BOUNDARY: best.margin <= error,
                Concern.AMBIGUOUS_ROLE: agreement < _MIN_AGREEMENT,
                Concern.ROUTE_MISFIT: best.misfit,
            }
        ),
    )


def _stance(origin: Instance, toward: Instance, away: bool) -> Pose:
    facing = relative_vector(origin.box.centroid, toward.box.centroid)
    return build_ego_basis(origin.box.centroid, -facing if away else facing)


def _arm(start: Instance, end: Instance) -> float:
    return math.dist(start.box.center[:2], end.box.center[:2])


def _together(start: Instance, end: Instance) -> bool:
    return _arm(start, end) < _MIN_ARM


def _arm_error(start: Instance, end: Instance) -> float:
    spread = math.hypot(_CENTER_ERROR, max(start.size_error) / 2, max(end.size_error) / 2)
    return math.degrees(math.atan2(spread, _arm(start, end)))
