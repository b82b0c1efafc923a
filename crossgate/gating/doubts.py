"""Signs that an object, or a whole scene, was perceived badly. Each runs from 0 up."""

import math
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from crossgate.context import LIKELY, Context, Instance
from crossgate.skills.caching import once_a_context
from crossgate.vocabulary.matching import usual_length
from crossgate.vocabulary.name_vectors import vector_of
from crossgate.vocabulary.names import plain_label

_MAX_Z_SCORE = 4
# SigLIP 2's cosine between a region and its name is seldom higher, and varies by about this step.
_BEST_COSINE, _COSINE_STEP = 0.17, 0.02


def object_doubts(bound: Sequence[tuple[str, Instance]]) -> dict[str, float]:
    """The mean over some objects, each with the name that it was taken to have."""
    each = [_doubts_of(plain_label(name), one) for name, one in bound]
    return {name: fmean(own[name] for own in each) for name in (each[0] if each else ())}


def _doubts_of(name: str, instance: Instance) -> dict[str, float]:
    label = name if instance.appearance else plain_label(instance.label)
    usual, spread = usual_length(label)
    z = 0.0 if math.isnan(usual) else math.log(max(instance.box.size.max(), 1e-3) / usual) / spread
    vector = vector_of(name) if instance.appearance else None
    cosine = _BEST_COSINE
    if instance.appearance and vector is not None:
        cosine = min(cosine, float(vector @ instance.appearance.embedding))
    return {
        "too_small": min(max(0, -z - 1), _MAX_Z_SCORE),
        "too_large": min(max(0, z - 1), _MAX_Z_SCORE),
        "cut_off": sum(instance.truncated) / 2,
        "unlike": (_BEST_COSINE - cosine) / _COSINE_STEP,
    }


@once_a_context
def scene_doubts(context: Context) -> dict[str, float]:
    """A scene that is poor elsewhere is likely to be poor here too."""
    likely = [i for i in context.instances if i.score >= LIKELY] or context.instances
    if not likely:
        return {}
    return {
        "weak_scene": 4 * (1 - fmean(instance.score for instance in context.instances)),
        "missed_views": 4 * missed_share(context, likely),
    }


def missed_share(context: Context, instances: Sequence[Instance]) -> float:
    """Of the key frames that face an object. Those that were never found leave no other trace."""
    keys = [view for view in context.trajectory if view.image] or context.trajectory
    centers = np.array([instance.box.center for instance in instances])
    seen = {(detection.instance, detection.frame) for detection in context.observations}
    found = []
    for view in keys:
        if view.T_world_camera is None or view.intrinsics is None:
            continue
        rays = (centers - view.T_world_camera[:3, 3]) @ view.T_world_camera[:3, :3]
        pixels = rays[:, :2] * view.intrinsics[:2] + rays[:, 2:] * view.intrinsics[2:]
        faced = ((pixels > 0) & (pixels < rays[:, 2:])).all(axis=1)
        found += [(instances[n].id, view.frame) in seen for n in np.flatnonzero(faced).tolist()]
    return 1 - fmean(found) if found else 0.0
