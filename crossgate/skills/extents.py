"""The sides of an object's box, and what everyday words for them mean."""

import numpy as np

from crossgate.context import LIKELY, Context, Instance
from crossgate.operators import Amount, reduce_set
from crossgate.query.constraint import Dimension
from crossgate.vocabulary.priors import is_lengthwise

_UP = np.array([0.0, 0.0, 1.0])
_SAME_SHARE = 0.1
_FLAT_SHARE = 0.3
_ON_THE_FLOOR = 0.15


def dimension_meant(
    context: Context, instance: Instance, asked: Dimension
) -> tuple[Dimension, bool]:
    """What an everyday word means for this object, and whether it can mean only that."""
    if asked not in (Dimension.LENGTH, Dimension.WIDTH, Dimension.HIGH):
        return asked, True
    height, longer, shorter = (
        side_length(instance, dimension)[0]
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


def side_length(instance: Instance, dimension: Dimension) -> tuple[float, int]:
    """The asked length, and the box axis that it runs along."""
    box = instance.box
    upright = int(np.argmax(np.abs(box.R_world_box[2])))
    if dimension is Dimension.HEIGHT:
        return box.reach(_UP), upright
    level_only = dimension in (Dimension.LONGER_SIDE, Dimension.SHORTER_SIDE)
    sides = {axis: float(box.size[axis]) for axis in range(3) if axis != upright or not level_only}
    most = dimension in (Dimension.LONGEST, Dimension.LONGER_SIDE)
    amounts = [Amount(side, box.frame.unit) for side in sides.values()]
    length = reduce_set(amounts, "max" if most else "min").value
    return length, [axis for axis, side in sides.items() if side == length][-most]


def _bottom(instance: Instance) -> float:
    return float(instance.box.center[2] - instance.box.reach(_UP) / 2)


def floor_level(context: Context) -> float:
    if context.contract.floor_found:
        return 0.0
    return min((_bottom(i) for i in context.instances if i.score >= LIKELY), default=0.0)
