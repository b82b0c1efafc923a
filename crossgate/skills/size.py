import math

import numpy as np

from crossgate.context import Basis, Context, Instance
from crossgate.skills.binding import bind, scale_error
from crossgate.skills.constraint import Constraint, Dimension
from crossgate.skills.evidence import Concern, Evidence, holding

_MAX_RELATIVE_ERROR = 0.2
_UP = np.array([0.0, 0.0, 1.0])


def object_size(context: Context, constraint: Constraint) -> Evidence:
    """One length of the surest matching object's oriented box."""
    objective = constraint.objective
    (name,), unit, dimension = objective.roles, objective.unit, objective.dimension
    assert unit is not None and dimension is not None
    role = bind(context, name)
    relative_error = scale_error(context)
    instance = role.instances[0]
    length, axis = _length(instance, dimension)
    extent_error = instance.size_error[axis]
    disagreement = math.sqrt(
        np.mean([(_length(other, dimension)[0] - length) ** 2 for other in role.instances])
    )
    return Evidence(
        constraint,
        length / unit.metres,
        error=math.hypot(extent_error, disagreement, relative_error * length) / unit.metres,
        bindings={name: (instance.id,)},
        belief=instance.score,
        operators=("oriented_extent",),
        concerns=holding(
            {
                Concern.DOUBTFUL_OBJECT: role.doubtful,
                Concern.SCALE_NOT_MEASURED: context.contract.scale.basis is Basis.PRIOR,
                # For the longest length, any axis whose end was not seen might turn out longer.
                Concern.TRUNCATED: instance.truncated[axis]
                or (dimension is not Dimension.HEIGHT and _rival_is_truncated(instance, length)),
                Concern.UNSTABLE_EXTENT: extent_error > _MAX_RELATIVE_ERROR * length,
                Concern.AMBIGUOUS_ROLE: disagreement > _MAX_RELATIVE_ERROR / 2 * length,
            }
        ),
    )


def _length(instance: Instance, dimension: Dimension) -> tuple[float, int]:
    """The asked length, and the box axis that it runs along."""
    box = instance.box
    upright = int(np.argmax(np.abs(box.R_world_box[2])))
    if dimension is Dimension.HEIGHT:
        return box.reach(_UP), upright
    axes = [axis for axis in range(3) if dimension is Dimension.LONGEST or axis != upright]
    longest = max(axes, key=lambda axis: box.size[axis])
    return float(box.size[longest]), longest


def _rival_is_truncated(instance: Instance, length: float) -> bool:
    return bool(np.any((instance.box.size > length / 2) & instance.truncated))
