"""Whether the views of a scene agree, and if not, which conventions would make them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from crossgate.perception.conventions import DEPTH_UNITS, Conventions, PoseConvention
from crossgate.perception.fusion.camera import depth_at, unproject
from crossgate.perception.images import fit_within, resample
from crossgate.perception.interfaces import FrameGeometry

_VIEWS, _SIDE, _STRIDE = 32, 96, 23
_SLACK = 0.1
# Real captures reach 0.96 or more. Misread ones get under 0.7, as errors go both ways alike.
_LEAST_AGREEMENT, _GOOD_AGREEMENT = 0.7, 0.9
# A few pixels at the edge of two views prove nothing.
_LEAST_POINTS = 200
_DISAGREE = "its views disagree about where the surfaces are"


class _Tally(NamedTuple):
    confirmed: int
    """Points that another view finds in the same place."""
    refuted: int
    """Points that another view sees through. One that is hidden from it counts as neither."""

    @property
    def agreement(self) -> float:
        return self.confirmed / max(1, self.confirmed + self.refuted)


def find_contradiction(
    views: Iterable[FrameGeometry], count: int, conventions: Conventions | None
) -> str | None:
    """A clause on what is wrong with `count` views of dense depth, or None if they agree."""
    sample = [
        replace(
            view, depth=resample(view.depth, fit_within(len(view.depth), len(view.depth.T), _SIDE))
        )
        for view in islice(views, 0, None, 1 + count // (_VIEWS + 1))
        if view.depth is not None
    ]
    own = _tally(sample)
    if own.agreement >= _GOOD_AGREEMENT:
        return None
    sound = [
        (tally.confirmed, words)
        for words, other in (_under_others(sample, conventions) if conventions else ())
        if (tally := _tally(other)).agreement >= _GOOD_AGREEMENT
        and tally.confirmed > max(own.confirmed, _LEAST_POINTS)
    ]
    if sound:
        return f"{_DISAGREE}, but would agree if {max(sound)[1]}"
    if own.agreement < _LEAST_AGREEMENT and own.refuted > _LEAST_POINTS:
        return f"{_DISAGREE}, so the depth, the poses and the lens do not belong together"
    return None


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


def _tally(views: Sequence[FrameGeometry]) -> _Tally:
    clouds = [unproject(v, v.depth > 0)[::_STRIDE] for v in views if v.depth is not None]
    confirmed = refuted = 0
    for place, witness in enumerate(views if len(views) > 1 else ()):
        _, depths, measured = depth_at(witness, np.vstack(clouds[:place] + clouds[place + 1 :]))
        confirmed += int((np.abs(measured - depths) < _SLACK * depths).sum())
        refuted += int((measured > (1 + _SLACK) * depths).sum())
    return _Tally(confirmed, refuted)
