"""Settling scale once the objects are known: from their typical sizes, or from a given length."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from statistics import median

import numpy as np

from crossgate._errors import CrossgateError
from crossgate.context import Basis, Context, Instance, Kind, Knowledge
from crossgate.context.rescaling import rescaled
from crossgate.operators import Amount, Unit
from crossgate.skills.binding import LIKELY
from crossgate.skills.names import bare, labels_meant
from crossgate.skills.typical import Typical, typical_length, typical_top
from crossgate.skills.units import UNIT_PATTERN, unit_spelled

_LEAST_VIEWS = 3
# What no number of objects averages away: one room's furniture errs together, as do its masks.
_SHARED_ERROR = {Kind.SPARSE_POINTS: 0.1}
_USUAL_SHARED_ERROR = 0.06
_DISAGREEMENT = 2.0
_CAMERA = "camera"
_CAMERA_WOBBLE = 0.05
_ALIKE = 1.25
_LENGTHS = (0.01, 1000)
_KNOWN = re.compile(rf"(.+?) ?[=:] ?(\d+(?:\.\d*|,\d\d?)?|\.\d+) ?({UNIT_PATTERN})\.?")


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


def settle_scale(context: Context) -> Context:
    """Typical sizes refine a guessed scale. A model's they can only call into doubt."""
    scale, cues = context.contract.scale, _cues(context)
    if scale.error is None or not cues or scale.basis not in (Basis.PRIOR, Basis.MODEL):
        return context
    shared = _SHARED_ERROR.get(context.contract.kind, _USUAL_SHARED_ERROR)
    shift, error = _pooled(list(cues.values()))
    error, things = math.hypot(error, shared), ", ".join(sorted(cues))
    if scale.basis is Basis.PRIOR:
        shift, error = _pooled([(0, scale.error), (shift, error)])
        method = f"not measured; from a usual camera height and the usual size of: {things}"
        return rescaled(context, math.exp(shift), Knowledge(Basis.PRIOR, error, method))
    if abs(shift) <= _DISAGREEMENT * error:
        return context
    method = f"{scale.method}, and at odds with the usual size of: {things}"
    doubted = Knowledge(Basis.MODEL, math.hypot(scale.error, shift), method)
    return replace(context, contract=replace(context.contract, scale=doubted))


def _cues(context: Context) -> dict[str, tuple[float, float]]:
    """For each label, the log of the factor that would make it typical, and that cue's error.

    Six chairs are one cue, since they are likely to be of one make.
    """
    by_label = defaultdict(list)
    for instance in context.instances:
        sure = instance.score >= LIKELY and instance.views >= _LEAST_VIEWS
        if sure and (cue := _cue(context, instance)):
            by_label[instance.label].append(cue)
    return {
        label: (median(shift for shift, _ in own), median(error for _, error in own))
        for label, own in by_label.items()
    }


def _cue(context: Context, instance: Instance) -> tuple[float, float] | None:
    def against(typical: Typical, length: float, error: float) -> tuple[float, float] | None:
        if length <= 0:
            return None
        return math.log(typical.metres / length), math.hypot(typical.spread, error / length)

    box, top = instance.box, typical_top(instance.label)
    if top and context.contract.floor_found:
        height = box.center[2] + box.size[2] / 2
        return against(top, height, instance.size_error[2] / math.sqrt(2))
    if (longest := typical_length(instance.label)) and not any(instance.truncated):
        return against(longest, box.size.max(), instance.size_error[box.size.argmax()])
    return None


def _pooled(cues: list[tuple[float, float]]) -> tuple[float, float]:
    """The weighted mean and its error, which grows if the cues scatter more than they should."""
    shifts, errors = np.transpose(cues)
    weights = errors**-2
    mean = np.average(shifts, weights=weights)
    scatter = weights @ (shifts - mean) ** 2 / max(1, len(cues) - 1)
    return float(mean), math.sqrt(max(1, scatter) / weights.sum())


def with_known_length(context: Context, known: KnownLength) -> Context:
    """The new scale is as good as this context's own measure of that length."""
    if context.contract.distorted:
        raise CrossgateError(
            f"The reconstruction of {context.scene!r} is distorted, so no one length can scale it."
        )
    is_camera = known.name == _CAMERA
    length, error = _camera_height(context) if is_camera else _longest_side(context, known.name)
    what = "the camera's height" if is_camera else f"the longest side of the {known.name}"
    scale = Knowledge(Basis.USER, error / length, f"from {what}, given as {known.metres:.3g} m")
    return rescaled(context, known.metres / length, scale)


def _camera_height(context: Context) -> tuple[float, float]:
    if not context.contract.floor_found:
        raise CrossgateError(
            f"No floor was found in {context.scene!r}, so the camera's height cannot scale it."
        )
    poses = (view.T_world_camera for view in context.trajectory)
    heights = [pose[2, 3] for pose in poses if pose is not None]
    return median(heights), math.hypot(np.std(heights) / 2, _CAMERA_WOBBLE * median(heights))


def _longest_side(context: Context, name: str) -> tuple[float, float]:
    likely = [one for one in context.instances if one.score >= LIKELY and one.box.size.max()]
    labels = sorted({instance.label for instance in likely})
    found = [instance for instance in likely if labels_meant([name], [instance.label])]
    if not found:
        raise CrossgateError(
            f"No {name!r} was found in {context.scene!r}. Give the length of one of: "
            f"{', '.join([*labels, _CAMERA])}."
        )
    lengths = [float(instance.box.size.max()) for instance in found]
    length = median(lengths)
    if 2 * sum(1 / _ALIKE < other / length < _ALIKE for other in lengths) <= len(lengths):
        raise CrossgateError(
            f"{len(found)} objects of unlike sizes match {name!r} in {context.scene!r}. Give the "
            "length of something that there is one of."
        )
    own = median(instance.size_error[instance.box.size.argmax()] for instance in found)
    return length, math.hypot(own / math.sqrt(len(found)), float(np.std(lengths)) / 2)
