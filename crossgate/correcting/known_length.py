"""Scale from one length that the user knows."""

import math
import re
from dataclasses import dataclass, replace
from statistics import median

import numpy as np

from crossgate._errors import CrossgateError
from crossgate.context import LIKELY, Basis, Context, Estimate, Given, Instance
from crossgate.context.rescaling import rescaled
from crossgate.operators import Amount, Unit
from crossgate.query.units import UNIT_PATTERN, unit_spelled
from crossgate.vocabulary.names import bare, labels_meant

CAMERA = "camera"
_CAMERA_WOBBLE = 0.05
_ALIKE = 1.25
_MANY, _SHARED_ERROR = 6, 0.05
# A median's error times the root of its count, in median deviations, for normal scatter.
_MEDIAN_ERROR = 1.86
_LENGTHS = (0.01, 1000)
_KNOWN = re.compile(rf"(.+?)(?: ?[=:] ?| )(\d+(?:\.\d*|,\d\d?)?|\.\d+) ?({UNIT_PATTERN})\.?")


@dataclass(frozen=True)
class KnownLength:
    name: str
    """An object, whose longest side it is, or the camera, whose height above the floor."""
    metres: float

    @classmethod
    def parse(cls, text: str) -> "KnownLength":
        found = _KNOWN.fullmatch(" ".join(text.casefold().split()))
        if not found or unit_spelled(found[3]).base is not Unit.METRE:
            raise CrossgateError(
                f"Cannot read the known length {text[:80]!r}. Give a name, a number and a unit, "
                "as in 'sofa=2.1m' or 'camera=150cm'."
            )
        metres = Amount(float(found[2].replace(",", ".")), unit_spelled(found[3])).to(Unit.METRE)
        if not _LENGTHS[0] <= metres <= _LENGTHS[1]:
            raise CrossgateError("A known length must be from {} to {} m.".format(*_LENGTHS))
        return cls(bare(found[1]), metres)


def with_known_length(context: Context, known: KnownLength) -> Context:
    return scaled_by(context, known)[0]


def scaled_by(
    context: Context, known: KnownLength, of: Instance | None = None
) -> tuple[Context, float]:
    """Also gives the factor. The new scale is as good as the context's own measure of that length.

    `of` is the object meant, where its name would not tell.
    """
    if context.contract.distorted:
        raise CrossgateError(
            f"The reconstruction of {context.scene!r} is distorted, so no one length can scale it."
        )
    is_camera = known.name == CAMERA and not of
    found = [] if is_camera else [of] if of else named(context, known.name)
    length, error = _camera_height(context) if is_camera else _longest_side(context, found)
    what = "the camera's height" if is_camera else f"the longest side of the {known.name}"
    scale = Estimate(
        Basis.USER, float(error / length), f"from {what}, given as {known.metres:.3g} m"
    )
    exact = found[0] if len(found) == 1 else None
    marked = tuple(
        replace(i, given=i.given | {Given.LENGTH} if i is exact else i.given - {Given.LENGTH})
        for i in context.instances
    )
    factor = known.metres / length
    return rescaled(replace(context, instances=marked), factor, scale), factor


def _camera_height(context: Context) -> tuple[float, float]:
    if not context.contract.floor_found:
        raise CrossgateError(
            f"No floor was found in {context.scene!r}, so the camera's height cannot scale it."
        )
    poses = (view.T_world_camera for view in context.trajectory)
    heights = [pose[2, 3] for pose in poses if pose is not None]
    return median(heights), math.hypot(np.std(heights) / 2, _CAMERA_WOBBLE * median(heights))


def is_measured(instance: Instance) -> bool:
    return instance.given.isdisjoint({Given.PLACE, Given.SIZE}) and bool(instance.box.size.max())


def named(context: Context, name: str) -> list[Instance]:
    likely = [one for one in context.instances if one.score >= LIKELY and is_measured(one)]
    found = [instance for instance in likely if labels_meant([name], [instance.label])]
    if not found:
        labels = sorted({instance.label for instance in likely})
        raise CrossgateError(
            f"No {name!r} was found in {context.scene!r}. Give the length of one of: "
            f"{', '.join([*labels, CAMERA])}."
        )
    return found


def _longest_side(context: Context, found: list[Instance]) -> tuple[float, float]:
    if not all(map(is_measured, found)):
        raise CrossgateError(f"The {found[0].label} was not measured, so it cannot set the scale.")
    lengths = [float(instance.box.size.max()) for instance in found]
    length = median(lengths)
    alike = 2 * sum(1 / _ALIKE < other / length < _ALIKE for other in lengths) > len(lengths)
    if not (alike or len(found) >= _MANY):
        raise CrossgateError(
            f"{len(found)} objects of unlike sizes match {found[0].label!r} in {context.scene!r}. "
            "Give the length of something that there is one of, or give `correct` its number."
        )
    own = median(instance.size_error[instance.box.size.argmax()] for instance in found)
    if len(found) < _MANY:
        return length, math.hypot(own / math.sqrt(len(found)), float(np.std(lengths)) / 2)
    # Among many, the median passes over those that were cut short or run together.
    scatter = _MEDIAN_ERROR * median(abs(other - length) for other in lengths)
    return length, math.hypot(max(own, scatter) / math.sqrt(len(found)), _SHARED_ERROR * length)
