"""Distances between objects, and which is the least or the greatest."""

import itertools
import math
from typing import NamedTuple

from crossgate.context import Context, Instance
from crossgate.operators import Amount, Points, rank_with_margin, relative_vector, surface_distance
from crossgate.skills.binding import Role, bind, once_a_context, role_concerns
from crossgate.skills.constraint import Constraint, Moment, Quantity
from crossgate.skills.evidence import Concern, Evidence, Obstacle, Refusal, holding
from crossgate.skills.scale import in_asked_unit
from crossgate.skills.tracks import role_at

MAX_RELATIVE_ERROR = 0.25

# A question says "the" of an object, so a detector that found several may have found a ghost.
_BELIEF_IN_NEAREST = 0.7


class _Gap(NamedTuple):
    """Between the nearest pair of two roles' instances."""

    length: Amount
    error: float
    belief: float
    bindings: dict[str, tuple[int, ...]]


def absolute_distance(context: Context, constraint: Constraint) -> Evidence:
    objective = constraint.objective
    at = objective.start if objective.start == objective.end else None
    first, second = roles = [_role(context, name, at) for name in objective.roles]
    gap = _least_gap(context, first, second, bool(objective.centres))
    evidence = Evidence(
        constraint,
        gap.length.value,
        gap.error,
        operators=("relative_vector" if objective.centres else "surface_distance",),
        bindings=gap.bindings,
        belief=gap.belief,
        concerns=holding(
            {
                **role_concerns(roles),
                Concern.UNCERTAIN_GEOMETRY: gap.error > MAX_RELATIVE_ERROR * gap.length.value,
                Concern.NEAREST_OF_SEVERAL: any(len(role.instances) > 1 for role in roles),
            }
        ),
    )
    return in_asked_unit(context, evidence, gap.length.unit)


def relative_distance(context: Context, constraint: Constraint) -> Evidence:
    """Needs no scale. One missing candidate might have won, so it stops the ranking."""
    objective = constraint.objective
    anchor, *candidates = roles = [bind(context, name) for name in objective.roles]
    gaps = [_least_gap(context, anchor, role, bool(objective.centres)) for role in candidates]
    (best, second, *_), lead = rank_with_margin(
        [gap.length for gap in gaps], largest_first=objective.quantity is Quantity.FARTHEST
    )
    error = math.hypot(gaps[best].error, gaps[second].error)
    return Evidence(
        constraint,
        candidates[best].name,
        error,
        operators=("surface_distance", "rank_with_margin"),
        bindings={name: ids for g in (*gaps, gaps[best]) for name, ids in g.bindings.items()},
        belief=gaps[best].belief,
        margin=lead.value,
        concerns=holding(
            {
                **role_concerns(roles),
                Concern.NEAR_BOUNDARY: lead.value <= error,
                Concern.NEAREST_OF_SEVERAL: any(len(role.instances) > 1 for role in roles),
            }
        ),
    )


def face_error(instance: Instance, toward: Points) -> float:
    """The error of the side that faces a place: one of the two ends that a size's error spans."""
    if not any(instance.size_error):
        return 0.0
    local = instance.box.to_local(toward)
    return math.hypot(*local * instance.size_error) / (math.hypot(*local) or 1) / math.sqrt(2)


def _role(context: Context, name: str, at: Moment | None) -> Role:
    return bind(context, name) if at is None else role_at(context, name, at)


@once_a_context
def _least_gap(context: Context, first: Role, second: Role, centres: bool) -> _Gap:
    if {i.id for i in first.instances} & {i.id for i in second.instances}:
        raise Refusal(Obstacle.DEGENERATE, f"'{first.name}' and '{second.name}' can be one object")
    pairs = sorted(itertools.product(first.instances, second.instances), key=_least_possible_gap)
    gap, (a, b) = _gap(*pairs[0], centres), pairs[0]
    for pair in pairs[1:]:
        if _least_possible_gap(pair) >= gap.value:
            break
        if (closer := _gap(*pair, centres)).value < gap.value:
            gap, (a, b) = closer, pair
    may_be_ghost = len(pairs) > 1 and not context.contract.kind.is_labelled
    return _Gap(
        gap,
        error=math.hypot(face_error(a, b.box.center), face_error(b, a.box.center)),
        belief=a.score * b.score * (_BELIEF_IN_NEAREST if may_be_ghost else 1),
        bindings={first.name: (a.id,), second.name: (b.id,)},
    )


def _gap(a: Instance, b: Instance, centres: bool) -> Amount:
    if centres:
        return relative_vector(a.box.centroid, b.box.centroid).length
    return surface_distance(a.surface, b.surface)


def _least_possible_gap(pair: tuple[Instance, Instance]) -> float:
    a, b = (instance.box for instance in pair)
    return math.dist(a.center, b.center) - (math.hypot(*a.size) + math.hypot(*b.size)) / 2
