import math

from crossgate.context import Context, Kind
from crossgate.operators import cardinality
from crossgate.skills.binding import bind
from crossgate.skills.constraint import Constraint
from crossgate.skills.evidence import Concern, Evidence, holding

# The assumed share by which missed and merged objects put a count off.
_MISS_SHARE = {
    Kind.ANNOTATED_BOXES: 0.0,
    Kind.SUPPLIED_MASKS: 0.0,
    Kind.DETECTED_BOXES: 0.2,
    Kind.DENSE_DEPTH: 0.25,
    Kind.SPARSE_POINTS: 0.5,
}


def count(context: Context, constraint: Constraint) -> Evidence:
    (name,) = constraint.objective.roles
    role = bind(context, name)
    likely, error = cardinality([candidate.score for candidate in role.candidates])
    # One weak detection is no ground for answering zero.
    value = max(likely, 1)
    leftovers = sum(candidate.score for candidate in role.candidates[value:])
    kind = context.contract.kind
    return Evidence(
        constraint,
        value,
        error=math.hypot(error, _MISS_SHARE[kind] * value),
        bindings={name: tuple(instance.id for instance in role.instances)},
        belief=1.0,
        operators=("deduplicate", "cardinality"),
        concerns=holding(
            {
                Concern.DOUBTFUL_OBJECT: role.doubtful,
                Concern.FRAGMENTED: leftovers > value / 2,
                Concern.INCOMPLETE: kind is Kind.SPARSE_POINTS,
            }
        ),
    )
