import numpy as np

from crossgate.context import LIKELY, Context, Given, Instance
from crossgate.operators import Unit
from crossgate.skills.binding import bind_among, identity_flags
from crossgate.skills.constraint import Constraint, Dimension
from crossgate.skills.evidence import Evidence, QualityFlag, flags_raised
from crossgate.skills.hypotheses import best_hypothesis
from crossgate.skills.scale import in_asked_unit
from crossgate.vocabulary.priors import is_lengthwise

_MAX_RELATIVE_ERROR = 0.2
_UP = np.array([0.0, 0.0, 1.0])
_SAME_SHARE = 0.1
_FLAT_SHARE = 0.3
_ON_THE_FLOOR = 0.15


def object_size(context: Context, constraint: Constraint) -> Evidence:
    """One length of the likeliest matching object's oriented box."""
    (name,), asked = constraint.objective.roles, constraint.objective.dimension
    assert asked is not None
    role = bind_among(context, name, ())
    dimension = _meaning(context, role.candidates[0], asked)[0]
    lengths = np.array([_length(candidate, dimension)[0] for candidate in role.candidates])
    place, agreement, hypothesis_spread = best_hypothesis(lengths, role.weights)
    instance = role.candidates[place]
    clear = _meaning(context, instance, asked) == (dimension, True)
    length, axis = _length(instance, dimension)
    extent_error = instance.size_error[axis]
    is_longest = axis == instance.box.size.argmax()
    known = Given.SIZE in instance.given or (is_longest and Given.LENGTH in instance.given)
    # For the longest length, any axis whose end was not seen might turn out longer.
    cut_off = instance.truncated[axis] or (
        dimension in (Dimension.LONGEST, Dimension.LONGER_SIDE)
        and np.any((instance.box.size > length / 2) & instance.truncated)
    )
    evidence = Evidence(
        constraint,
        length,
        0.0 if known else extent_error,
        operators=("oriented_extent",),
        bindings={name: (instance.id,)},
        existence=instance.score,
        agreement=agreement,
        hypothesis_spread=hypothesis_spread,
        flags=flags_raised(
            {
                **identity_flags([role]),
                QualityFlag.TRUNCATED: not known and cut_off,
                QualityFlag.UNSTABLE_EXTENT: not known
                and extent_error > _MAX_RELATIVE_ERROR * length,
                QualityFlag.AMBIGUOUS_ROLE: hypothesis_spread > _MAX_RELATIVE_ERROR / 2 * length,
                QualityFlag.AMBIGUOUS_WORDING: not clear,
            }
        ),
    )
    return in_asked_unit(
        context, evidence, Unit.METRE if known else context.frame.unit, known=known
    )


def _meaning(context: Context, instance: Instance, asked: Dimension) -> tuple[Dimension, bool]:
    """What an everyday word means for this object, and whether it can mean only that."""
    if asked not in (Dimension.LENGTH, Dimension.WIDTH, Dimension.HIGH):
        return asked, True
    height, longer, shorter = (
        _length(instance, dimension)[0]
        for dimension in (Dimension.HEIGHT, Dimension.LONGER_SIDE, Dimension.SHORTER_SIDE)
    )
    if asked is Dimension.LENGTH:
        return Dimension.LONGER_SIDE, height < longer * (1 + _SAME_SHARE)
    if asked is Dimension.HIGH:
        return Dimension.HEIGHT, _bottom(instance) < floor_level(context) + _ON_THE_FLOOR
    if is_lengthwise(instance.label):
        return Dimension.SHORTER_SIDE, True
    is_panel = shorter < _FLAT_SHARE * min(longer, height)
    return Dimension.LONGER_SIDE, is_panel or shorter > longer * (1 - _SAME_SHARE)


def _length(instance: Instance, dimension: Dimension) -> tuple[float, int]:
    """The asked length, and the box axis that it runs along."""
    box = instance.box
    upright = int(np.argmax(np.abs(box.R_world_box[2])))
    if dimension is Dimension.HEIGHT:
        return box.reach(_UP), upright
    level_only = dimension in (Dimension.LONGER_SIDE, Dimension.SHORTER_SIDE)
    axes = sorted((a for a in range(3) if a != upright or not level_only), key=box.size.__getitem__)
    axis = axes[-1 if dimension in (Dimension.LONGEST, Dimension.LONGER_SIDE) else 0]
    return float(box.size[axis]), axis


def _bottom(instance: Instance) -> float:
    return float(instance.box.center[2] - instance.box.reach(_UP) / 2)


def floor_level(context: Context) -> float:
    if context.contract.floor_found:
        return 0.0
    return min((_bottom(i) for i in context.instances if i.score >= LIKELY), default=0.0)
