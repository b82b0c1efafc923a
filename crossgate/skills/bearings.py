"""An answer in sectors or turns, put to a vote among the ways to bind its names."""

import math
from collections.abc import Callable
from typing import NamedTuple

from crossgate.context import Context
from crossgate.query.constraint import CameraFrame, Constraint
from crossgate.skills.binding import bind_among, readings, role_flags
from crossgate.skills.ego_frames import Assignment, likeliest
from crossgate.skills.evidence import (
    MIN_AGREEMENT,
    Evidence,
    Obstacle,
    QualityFlag,
    Refusal,
    flags_raised,
)
from crossgate.skills.fronts import SURE
from crossgate.skills.tracks import role_at

_MAX_ARM_ERROR = 25.0


class Bearing(NamedTuple):
    """The answer for one choice of instances. Angles are in degrees."""

    value: str | tuple[str, ...]
    margin: float
    error: float
    misfit: bool = False
    trust: float = 1.0


def by_vote(
    context: Context, constraint: Constraint, read: Callable[[Assignment], Bearing | None]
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
    # A weak rival lowers the agreement. Only a likely one leaves the question open.
    likely = {one.id for role in roles for one in role.instances}
    has_rival = any(
        reading.value != best.value and likely.issuperset(one.id for one in own.values())
        for own, reading, _ in results
    )
    error = math.hypot(best.error, (context.contract.up.error or 0) / 2)
    return Evidence(
        constraint,
        best.value,
        error,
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
                QualityFlag.AMBIGUOUS_ROLE: has_rival and agreement < MIN_AGREEMENT,
                QualityFlag.ROUTE_MISFIT: best.misfit,
                QualityFlag.UNSURE_FRONT: best.trust < SURE,
            }
        ),
    )
