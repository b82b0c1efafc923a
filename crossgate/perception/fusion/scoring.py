"""How likely it is that a detected object is real."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from crossgate.context import Instance
from crossgate.operators import Points
from crossgate.perception.camera import depth_at
from crossgate.perception.fusion.lift import Detection
from crossgate.perception.fusion.merge import vote
from crossgate.perception.fusion.options import OPTIONS, Tolerances
from crossgate.perception.interfaces import FrameGeometry

_VISIBILITY_POINTS = 200


def with_existence_scores(
    instances: Sequence[Instance],
    groups: Sequence[Sequence[Detection]],
    key_views: Iterable[FrameGeometry],
    tolerances: Tolerances,
) -> list[Instance]:
    """Each with its score, less the ghosts that many views should have seen and did not."""
    frames = [{detection.frame for detection in group} for group in groups]
    samples = [i.points[:: 1 + len(i.points) // _VISIBILITY_POINTS] for i in instances]
    misses = np.zeros(len(instances))
    for view in key_views:
        misses += [
            view.index not in seen
            and (
                # Where a thing that moves has been, it need not be now.
                min(seen) < view.index < max(seen)
                if instance.moving
                else _shows(view, sample, tolerances)
            )
            for instance, seen, sample in zip(instances, frames, samples, strict=True)
        ]
    rates = (one.views / (one.views + n) for one, n in zip(instances, misses, strict=True))
    return [
        replace(instance, score=_existence_score(group, rate))
        for instance, group, rate in zip(instances, groups, rates, strict=True)
        if rate >= OPTIONS.ghost_detection_rate
    ]


def _existence_score(group: Sequence[Detection], detection_rate: float) -> float:
    # Noisy-OR. A detector's score says little, so one detection is at most an even chance.
    support = 1 - np.prod([1 - OPTIONS.view_support * detection.score for detection in group])
    consistency = min(1.0, detection_rate / OPTIONS.usual_detection_rate)
    return float(support * consistency * np.sqrt(vote(group)[1]))


def _shows(view: FrameGeometry, points: Points, tolerances: Tolerances) -> bool:
    """Whether much of the object lies in this frame with nothing known to be in front of it."""
    if view.depth is None:
        return False
    _, depths, measured = depth_at(view, points)
    clear = (measured == 0) | (measured > depths - tolerances.gap)
    return bool(clear.sum() >= OPTIONS.visible_share * len(points))
