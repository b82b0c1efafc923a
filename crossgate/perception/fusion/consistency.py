"""What the residual between a scene's views means: an error of its lengths, or a contradiction."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from crossgate.context import Basis
from crossgate.perception.agreement import agreement_of, spread_out, thumbnail
from crossgate.perception.conventions import DEPTH_UNITS, Conventions, PoseConvention
from crossgate.perception.fusion.options import OPTIONS
from crossgate.perception.interfaces import FrameGeometry, GeometrySummary

_DISAGREE = "its views disagree about where the surfaces are"


def with_residual(
    summary: GeometrySummary,
    views: Iterable[FrameGeometry],
    count: int,
    conventions: Conventions | None,
) -> GeometrySummary:
    """With the error that `count` views of dense depth show, or with what is wrong with them."""
    sample = [thumbnail(view) for view in spread_out(views, count) if view.depth is not None]
    own, scale = agreement_of(sample), summary.scale
    if own and scale and scale.basis is Basis.SENSOR and scale.error is not None:
        error = math.hypot(scale.error, own.usual_residual)
        method = f"{scale.method}, whose views agree to {own.usual_residual:.1%}"
        summary = replace(summary, scale=replace(scale, error=error, method=method))
    if own and own.residual <= OPTIONS.usual_residual:
        return summary
    sound = [
        (found.confirmed, words)
        for words, other in (_under_others(sample, conventions) if conventions else ())
        if (found := agreement_of(other)) and found.residual <= OPTIONS.usual_residual
        if found.confirmed > (own.confirmed if own else 0)
    ]
    if sound:
        return replace(summary, contradiction=f"{_DISAGREE}, but would agree if {max(sound)[1]}")
    if own and own.residual > OPTIONS.most_residual:
        cause = "so the depth, the poses and the lens do not belong together"
        return replace(summary, contradiction=f"{_DISAGREE}, {cause}")
    return summary


def _under_others(
    views: Sequence[FrameGeometry], conventions: Conventions
) -> Iterator[tuple[str, list[FrameGeometry]]]:
    factors = {name: unit / conventions.depth_unit for name, unit in DEPTH_UNITS.items()}
    for poses in PoseConvention:
        moved = [
            replace(view, T_world_camera=conventions.poses.reread(view.T_world_camera, poses))
            for view in views
        ]
        of_poses = f"the poses were {poses.in_words} (build with --pose-convention {poses})"
        said = [] if poses is conventions.poses else [of_poses]
        for name, factor in factors.items():
            of_depth = f"the depth's unit were {name} (build with --depth-unit {name})"
            if words := " and ".join(said if np.isclose(factor, 1) else [*said, of_depth]):
                yield (
                    words,
                    [replace(v, depth=v.depth * factor) for v in moved if v.depth is not None],
                )
