import itertools
import math

import numpy as np

from crossgate.context import Basis, Context, Instance
from crossgate.operators import surface_distance
from crossgate.skills.binding import bind, scale_error
from crossgate.skills.constraint import Constraint
from crossgate.skills.evidence import Concern, Evidence, Obstacle, Refusal, holding

_MAX_RELATIVE_ERROR = 0.25
# A question says "the" of an object, so a detector that found several may have found a ghost.
_BELIEF_IN_NEAREST = 0.7


def absolute_distance(context: Context, constraint: Constraint) -> Evidence:
    """The gap between closest surfaces. Among several instances the nearest pair counts."""
    names, unit = constraint.objective.roles, constraint.objective.unit
    assert unit is not None
    first, second = (bind(context, name) for name in names)
    relative_error = scale_error(context)
    if set(first.instances) & set(second.instances):
        raise Refusal(Obstacle.DEGENERATE, f"'{names[0]}' and '{names[1]}' can be one object")
    pairs = sorted(itertools.product(first.instances, second.instances), key=_least_possible_gap)
    gap, (a, b) = _gap(*pairs[0]), pairs[0]
    for pair in pairs[1:]:
        if _least_possible_gap(pair) >= gap:
            break
        if (closer := _gap(*pair)) < gap:
            gap, (a, b) = closer, pair

    surface_error = math.hypot(_face_error(a, b), _face_error(b, a))
    may_be_ghost = len(pairs) > 1 and not context.contract.kind.is_labelled
    return Evidence(
        constraint,
        gap / unit.metres,
        error=math.hypot(surface_error, relative_error * gap) / unit.metres,
        bindings={names[0]: (a.id,), names[1]: (b.id,)},
        belief=a.score * b.score * (_BELIEF_IN_NEAREST if may_be_ghost else 1),
        operators=("surface_distance",),
        concerns=holding(
            {
                Concern.DOUBTFUL_OBJECT: first.doubtful or second.doubtful,
                Concern.SCALE_NOT_MEASURED: context.contract.scale.basis is Basis.PRIOR,
                Concern.UNCERTAIN_GEOMETRY: surface_error > _MAX_RELATIVE_ERROR * gap,
                Concern.NEAREST_OF_SEVERAL: len(pairs) > 1,
            }
        ),
    )


def _gap(a: Instance, b: Instance) -> float:
    return surface_distance(a.surface, b.surface).value


def _least_possible_gap(pair: tuple[Instance, Instance]) -> float:
    a, b = (instance.box for instance in pair)
    return math.dist(a.center, b.center) - (math.hypot(*a.size) + math.hypot(*b.size)) / 2


def _face_error(instance: Instance, other: Instance) -> float:
    """The error of the side that faces `other`: one of the two ends that a size's error spans."""
    toward = instance.box.to_local(other.box.center)
    toward = toward / (np.linalg.norm(toward) or 1)
    return float(np.linalg.norm(toward * instance.size_error)) / math.sqrt(2)
