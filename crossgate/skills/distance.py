"""Distances between objects, and which is the least or the greatest."""

import itertools
import math
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from crossgate.context import Context, Instance
from crossgate.operators import Amount, Points, rank_with_margin, relative_vector, surface_distance
from crossgate.skills.binding import Role, bind_among, once_a_context, role_flags
from crossgate.skills.constraint import Constraint, Quantity
from crossgate.skills.evidence import Evidence, Obstacle, QualityFlag, Refusal, flags_raised
from crossgate.skills.hypotheses import BestHypothesis, best_hypothesis
from crossgate.skills.scale import in_asked_unit
from crossgate.skills.tracks import role_at
from crossgate.vocabulary.names import describes

MAX_RELATIVE_ERROR = 0.25


class _Gap(NamedTuple):
    """Between the nearest pair of two roles' real instances."""

    length: float
    error: float
    bindings: dict[str, tuple[int, ...]]
    best: BestHypothesis
    by_world: Points


def absolute_distance(context: Context, constraint: Constraint) -> Evidence:
    objective, names = constraint.objective, constraint.objective.roles
    at = objective.start if objective.start == objective.end else None
    first, second = roles = [
        role_at(context, name, at) if at else bind_among(context, name, names) for name in names
    ]
    gap = _least_gap(context, first, second, bool(objective.centres), definite=True)
    evidence = Evidence(
        constraint,
        gap.length,
        gap.error,
        operators=("relative_vector" if objective.centres else "surface_distance",),
        bindings=gap.bindings,
        existence=first.existence * second.existence,
        agreement=gap.best.agreement,
        hypothesis_spread=gap.best.hypothesis_spread,
        flags=flags_raised(
            {
                **role_flags(roles),
                QualityFlag.UNCERTAIN_GEOMETRY: gap.error > MAX_RELATIVE_ERROR * gap.length,
                QualityFlag.NEAREST_OF_SEVERAL: any(len(role.instances) > 1 for role in roles),
            }
        ),
    )
    return in_asked_unit(context, evidence, context.frame.unit)


def relative_distance(context: Context, constraint: Constraint) -> Evidence:
    """Needs no scale. A candidate that a detector missed is as likely to have won as any other."""
    objective = constraint.objective
    anchor, *candidates = roles = _ranked_roles(context, objective.roles)
    gaps = [
        _least_gap(context, anchor, role, bool(objective.centres), definite=False)
        for role in candidates
    ]
    farthest = objective.quantity is Quantity.FARTHEST
    (best, second, *_), lead = rank_with_margin(
        [Amount(gap.length, context.frame.unit) for gap in gaps], largest_first=farthest
    )
    by_world = np.array(np.broadcast_arrays(*(gap.by_world for gap in gaps)))
    wins = by_world[best] == (by_world.max(axis=0) if farthest else by_world.min(axis=0))
    error = math.hypot(gaps[best].error, gaps[second].error)
    return Evidence(
        constraint,
        candidates[best].name,
        error,
        operators=("surface_distance", "rank_with_margin"),
        bindings={name: ids for g in (*gaps, gaps[best]) for name, ids in g.bindings.items()},
        existence=anchor.existence * candidates[best].existence,
        agreement=float(wins.mean()) * len(candidates) / (len(objective.roles) - 1),
        margin=lead.value,
        flags=flags_raised(
            {
                **role_flags(roles),
                QualityFlag.MISSING_CANDIDATE: len(roles) < len(objective.roles),
                QualityFlag.NEAR_BOUNDARY: lead.value <= error,
                QualityFlag.NEAREST_OF_SEVERAL: any(len(role.instances) > 1 for role in roles),
            }
        ),
    )


def _ranked_roles(context: Context, names: tuple[str, ...]) -> list[Role]:
    """The anchor and the candidates. Of a detector's, two that were found are enough."""
    if not context.contract.kind.is_labelled:
        roles = [bind_among(context, names[0], names)]
        for name in names[1:]:
            with suppress(Refusal):
                roles.append(bind_among(context, name, names))
        # "The red chair" is no missed object, but a description that cannot be checked.
        missing = set(names) - {role.name for role in roles}
        if len(roles) > 2 and all(
            not describes(name, context.contract.searched) for name in missing
        ):
            return roles
    return [bind_among(context, name, names) for name in names]


def face_error(instance: Instance, toward: Points) -> float:
    """The error of the side that faces a place: one of the two ends that a size's error spans."""
    if not any(instance.size_error):
        return 0.0
    local = instance.box.to_local(toward)
    return math.hypot(*local * instance.size_error) / (math.hypot(*local) or 1) / math.sqrt(2)


@once_a_context
def _least_gap(context: Context, first: Role, second: Role, centres: bool, definite: bool) -> _Gap:
    """The nearest pair in each possible world, and of those the one that is best to give."""
    if {i.id for i in first.instances} & {i.id for i in second.instances}:
        raise Refusal(Obstacle.DEGENERATE, f"'{first.name}' and '{second.name}' can be one object")
    real_first, real_second = first.worlds(definite=True), second.worlds(definite=definite)
    pairs = sorted(
        (_least_possible_gap(a, b), i, j)
        for (i, a), (j, b) in itertools.product(
            enumerate(first.candidates), enumerate(second.candidates)
        )
    )
    least = np.full(max(len(real_first), len(real_second)), np.inf)
    nearest = np.zeros(len(least), int)
    for place, (bound, i, j) in enumerate(pairs):
        if bound >= least.max():
            break
        if (open_to := real_first[:, i] & real_second[:, j] & (least > bound)).any():
            gap = _gap(first.candidates[i], second.candidates[j], centres).value
            closer = open_to & (gap < least)
            least[closer], nearest[closer] = gap, place
    places, worlds, counts = np.unique(nearest, return_index=True, return_counts=True)
    chosen = best_hypothesis(least[worlds], counts / len(least))
    _, i, j = pairs[places[chosen.place]]
    a, b = first.candidates[i], second.candidates[j]
    return _Gap(
        float(least[worlds[chosen.place]]),
        error=math.hypot(face_error(a, b.box.center), face_error(b, a.box.center)),
        bindings={first.name: (a.id,), second.name: (b.id,)},
        best=chosen,
        by_world=least,
    )


def _gap(a: Instance, b: Instance, centres: bool) -> Amount:
    if centres:
        return relative_vector(a.box.centroid, b.box.centroid).length
    return surface_distance(a.surface, b.surface)


def _least_possible_gap(a: Instance, b: Instance) -> float:
    radii = (math.hypot(*a.box.size) + math.hypot(*b.box.size)) / 2
    return math.dist(a.box.center, b.box.center) - radii
