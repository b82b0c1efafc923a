import math
from collections import Counter

from crossgate.context import Context, Instance, Kind
from crossgate.operators import cardinality
from crossgate.skills.binding import LIKELY, bind_among, identity_concerns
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
    """How many there are of all the names together. What two names both mean counts once."""
    names = constraint.objective.roles
    roles = [bind_among(context, name, names) for name in names]
    candidates = {c.id: c for role in roles for c in role.candidates}.values()
    # Each role holds at least its best candidate: one weak detection is no ground for a zero.
    counted = {instance.id for role in roles for instance in role.instances}
    _, error = cardinality([candidate.score for candidate in candidates])
    leftovers = sum(c.score for c in candidates if c.score < LIKELY and c.id not in counted)
    kind = context.contract.kind
    unconfirmed = [role for role in roles if not _seen_together(context, role.instances)]
    return Evidence(
        constraint,
        len(counted),
        error=math.hypot(error, _MISS_SHARE[kind] * len(counted)),
        operators=("deduplicate", "cardinality"),
        bindings={role.name: tuple(instance.id for instance in role.instances) for role in roles},
        belief=min(role.belief for role in roles),
        concerns=holding(
            {
                **identity_concerns(roles),
                Concern.FRAGMENTED: leftovers > len(counted) / 2
                or any(one.moving for role in unconfirmed for one in role.instances),
                Concern.NOT_SEEN_TOGETHER: unconfirmed,
                Concern.INCOMPLETE: kind is Kind.SPARSE_POINTS,
            }
        ),
    )


def _seen_together(context: Context, instances: tuple[Instance, ...]) -> bool:
    """Motion or drift can double an object, unless one frame shows all that were found."""
    if context.contract.kind.is_labelled or not context.observations:
        return True
    ids = {instance.id for instance in instances}
    shown = {(seen.frame, seen.instance) for seen in context.observations if seen.instance in ids}
    return len(ids) in Counter(frame for frame, _ in shown).values()
