"""The sides of an object's box, and what everyday words for them mean."""

import math
import re
from typing import NamedTuple

import numpy as np

from crossgate.context import LIKELY, Context, Instance
from crossgate.operators import Amount, Box, reduce_set
from crossgate.query.constraint import Dimension
from crossgate.query.selection import Criterion
from crossgate.skills.evidence import Obstacle, Refusal
from crossgate.structure import building_of
from crossgate.vocabulary.priors import is_lengthwise, is_worktop, size_prior

_UP = np.array([0.0, 0.0, 1.0])
_FROM_THE_FLOOR = (Dimension.HIGH, Dimension.TOP, Dimension.BOTTOM)
_SAME_SHARE = 0.1
_FLAT_SHARE = 0.3
_ON_THE_FLOOR, _GUESSED_FLOOR_ERROR = 0.15, 0.05
# No table is lower, so a box that is must be a top whose floor is not known.
_LOWEST_WORKTOP = 0.3
# Of the height that a tilted box's corners add. Measured against ScanNet's upright boxes.
_TILT_ERROR = 0.3


_DIMENSIONS = {
    Dimension.LONGEST: "longest|largest|biggest|greatest|max",
    Dimension.SHORTEST: "thick|shortest|smallest|least|minimum",
    Dimension.DEPTH: "deep|depth|front",
    Dimension.DIAGONAL: "diagonal",
    Dimension.HIGH: "high|far|what height",
    Dimension.HEIGHT: "tall|height|top|vertical",
    Dimension.LENGTH: "long|length|end",
    Dimension.WIDTH: "wide|width|side",
}


def dimension_in(text: str) -> Dimension:
    return next(one for one, words in _DIMENSIONS.items() if re.search(words, text))


class Extent(NamedTuple):
    length: float
    error: float
    axis: int
    """The box axis that it runs along."""


def dimension_meant(
    context: Context, instance: Instance, asked: Dimension
) -> tuple[Dimension, bool]:
    """What an everyday word means for this object, and whether it can mean only that."""
    if asked in (Dimension.HEIGHT, Dimension.HIGH):
        return _height_meant(context, instance, asked)
    if asked is Dimension.ELEVATION:
        # Its underside, middle and top may each be meant, which matters less for a small thing.
        gap = _bottom(context, instance)
        return Dimension.BOTTOM, height_of(instance.box) < _FLAT_SHARE * gap
    if asked is Dimension.DEPTH:
        # A bed's or a bath's depth is not its width.
        return Dimension.SHORTER_SIDE, not is_lengthwise(instance.label) or is_worktop(
            instance.label
        )
    if asked not in (Dimension.LENGTH, Dimension.WIDTH):
        return asked, True
    height, longer, shorter = (
        extent_of(context, instance, dimension).length
        for dimension in (Dimension.VERTICAL, Dimension.LONGER_SIDE, Dimension.SHORTER_SIDE)
    )
    if asked is Dimension.LENGTH:
        return Dimension.LONGER_SIDE, height < longer * (1 + _SAME_SHARE)
    if is_lengthwise(instance.label):
        return Dimension.SHORTER_SIDE, True
    is_panel = shorter < _FLAT_SHARE * min(longer, height)
    return Dimension.LONGER_SIDE, is_panel or shorter > longer * (1 - _SAME_SHARE)


def _height_meant(context: Context, instance: Instance, asked: Dimension) -> tuple[Dimension, bool]:
    is_raised = _bottom(context, instance) > _ON_THE_FLOOR
    if is_worktop(instance.label):
        meant = Dimension.HIGH if is_raised else Dimension.VERTICAL
        return meant, extent_of(context, instance, meant).length > _LOWEST_WORKTOP
    # What is usually measured from the floor may have lost its legs, or may stand on something.
    from_the_floor = asked is Dimension.HIGH or size_prior(instance.label, "top")
    return Dimension.VERTICAL, not (is_raised and from_the_floor)


def extent_of(context: Context, instance: Instance, dimension: Dimension) -> Extent:
    """`dimension` is one that `dimension_meant` gives."""
    box = instance.box
    upright = int(np.abs(box.R_world_box[2]).argmax())
    if dimension is Dimension.DIAGONAL:
        _, second, first = box.size.argsort()
        error = max(instance.size_error[first], instance.size_error[second])
        return Extent(math.hypot(box.size[first], box.size[second]), error, int(first))
    if dimension in (Dimension.VERTICAL, *_FROM_THE_FLOOR):
        height = height_of(box)
        error = math.hypot(instance.size_error[upright], _TILT_ERROR * (box.reach(_UP) - height))
        if dimension in _FROM_THE_FLOOR:
            storey = building_of(context).floor_under(instance)
            if storey.chance < LIKELY:
                raise Refusal(Obstacle.NO_FLOOR, "nothing in the scene shows where the floor is")
            height *= dimension is not Dimension.BOTTOM
            height = max(0, height + _bottom(context, instance))
            error = math.hypot(error, 0 if storey.seen else _GUESSED_FLOOR_ERROR)
        return Extent(height, error, upright)
    level_only = dimension in (Dimension.LONGER_SIDE, Dimension.SHORTER_SIDE)
    sides = {axis: float(box.size[axis]) for axis in range(3) if axis != upright or not level_only}
    most = dimension in (Dimension.LONGEST, Dimension.LONGER_SIDE)
    amounts = [Amount(side, box.frame.unit) for side in sides.values()]
    length = reduce_set(amounts, "max" if most else "min").value
    axis = [axis for axis, side in sides.items() if side == length][-most]
    return Extent(length, instance.size_error[axis], axis)


def size_by(context: Context, instance: Instance, criterion: Criterion) -> tuple[float, float]:
    """The length that it is compared by, as a question on its size gets it, and its error."""
    if criterion is Criterion.SIZE:
        return girth_of(instance.box), max(instance.size_error)
    if criterion is Criterion.LEVEL:
        return _bottom(context, instance) + height_of(instance.box) / 2, instance.size_error[2]
    return extent_of(
        context, instance, dimension_meant(context, instance, Dimension(criterion))[0]
    )[:2]


def girth_of(box: Box) -> float:
    """The root of the area of its largest face, which is how big a thing looks."""
    return math.sqrt(math.prod(sorted(box.size.tolist())[1:]))


def height_of(box: Box) -> float:
    """That of the ellipsoid within it, as an object does not fill a tilted box's corners."""
    return math.hypot(*box.size * box.R_world_box[2])


def _bottom(context: Context, instance: Instance) -> float:
    """Above its own storey's floor."""
    floor = building_of(context).floor_under(instance).floor
    return float(instance.box.center[2] - height_of(instance.box) / 2) - floor
