"""Settling scale once the objects are known, from their typical sizes."""

import math
from collections import defaultdict
from dataclasses import replace
from statistics import median

import numpy as np

from crossgate.context import LIKELY, Basis, Context, Estimate, Instance, Kind
from crossgate.context.rescaling import rescaled
from crossgate.perception.fusion.options import OPTIONS
from crossgate.vocabulary.priors import SizePrior, size_prior


def settle_scale(context: Context) -> Context:
    """Typical sizes refine a guessed scale. A model's they can only call into doubt."""
    scale, cues = context.contract.scale, _cues(context)
    if scale.error is None or not cues or scale.basis not in (Basis.PRIOR, Basis.MODEL):
        return context
    is_sparse = context.contract.kind is Kind.SPARSE_POINTS
    shared = OPTIONS.shared_sparse_size_error if is_sparse else OPTIONS.shared_size_error
    shift, error = _pooled(list(cues.values()))
    error, things = math.hypot(error, shared), ", ".join(sorted(cues))
    if scale.basis is Basis.PRIOR:
        shift, error = _pooled([(0, scale.error), (shift, error)])
        method = f"not measured; from a usual camera height and the usual size of: {things}"
        return rescaled(context, math.exp(shift), Estimate(Basis.PRIOR, error, method))
    if abs(shift) <= OPTIONS.scale_disagreement * error:
        return context
    method = f"{scale.method}, and at odds with the usual size of: {things}"
    doubted = Estimate(Basis.MODEL, math.hypot(scale.error, shift), method)
    return replace(context, contract=replace(context.contract, scale=doubted))


def _cues(context: Context) -> dict[str, tuple[float, float]]:
    """For each label, the log of the factor that would make it typical, and that cue's error.

    Six chairs are one cue, since they are likely to be of one make.
    """
    by_label = defaultdict(list)
    for instance in context.instances:
        sure = instance.score >= LIKELY and instance.views >= OPTIONS.least_views
        if sure and (cue := _cue(context, instance)):
            by_label[instance.label].append(cue)
    return {
        label: (median(shift for shift, _ in own), median(error for _, error in own))
        for label, own in by_label.items()
    }


def _cue(context: Context, instance: Instance) -> tuple[float, float] | None:
    def against(typical: SizePrior, length: float, error: float) -> tuple[float, float] | None:
        if length <= 0:
            return None
        return math.log(typical.metres / length), math.hypot(typical.spread, error / length)

    box, top = instance.box, size_prior(instance.label, "top")
    if top and context.contract.floor_found:
        height = box.center[2] + box.size[2] / 2
        return against(top, height, instance.size_error[2] / math.sqrt(2))
    if (longest := size_prior(instance.label, "longest")) and not any(instance.truncated):
        return against(longest, box.size.max(), instance.size_error[box.size.argmax()])
    return None


def _pooled(cues: list[tuple[float, float]]) -> tuple[float, float]:
    """The inverse-variance mean, and its error times the Birge ratio if the cues scatter more."""
    shifts, errors = np.transpose(cues)
    weights = errors**-2
    mean = np.average(shifts, weights=weights)
    scatter = weights @ (shifts - mean) ** 2 / max(1, len(cues) - 1)
    return float(mean), math.sqrt(max(1, scatter) / weights.sum())
