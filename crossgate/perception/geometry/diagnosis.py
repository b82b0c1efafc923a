"""Finding the simple change, if there is one, that explains why a capture disagrees with itself."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from statistics import median

import numpy as np
from numpy.typing import NDArray
from scipy import optimize

from crossgate._errors import CrossgateError
from crossgate.operators import Points
from crossgate.perception.agreement import Agreement, agreement_of, pair_residuals, thumbnail
from crossgate.perception.conventions import DEPTH_UNITS
from crossgate.perception.geometry.outlines import Outlines, steps_in
from crossgate.perception.geometry.registration import register
from crossgate.perception.geometry.repairs import Repairs
from crossgate.perception.interfaces import FrameGeometry
from crossgate.perception.readers.capture import Capture

# Residuals: under the first nothing is looked for, and over the second nothing has been explained.
_FAULTLESS, _SOUND = 0.02, 0.08
# A change must leave at most this share of the residual, or raise the outlines' fit by this factor.
_MOST_LEFT, _LEAST_GAIN = 0.6, 1.3
_MOST_REPAIRS, _LAGS = 3, (-1, 1, -2, 2, -3, 3)
_POSE_SCALES, _FOCAL_SCALES = np.geomspace(1 / 8, 8, 29), np.geomspace(0.5, 2, 15)
# Any one or two views can be fitted to the rest, which shows no jump.
_LEAST_SIDE = 3
# A frame is left out if its residual is this many times the usual one.
_OUTLYING = 3
_LEAST_STEPS, _LEAST_FIT, _PICTURES = 400, 0.3, 12
_UNRELATED = "its pictures do not show what its depth maps do"


def repairs_of_depth(capture: Capture, views: Sequence[FrameGeometry]) -> Repairs:
    """Those that make these thumbnails of its depth maps agree with each other."""

    def placed(repairs: Repairs) -> list[FrameGeometry]:
        return [one for view in views if (one := repairs.placed(capture, view))]

    def judged(repairs: Repairs) -> Agreement:
        return agreement_of(placed(repairs)) or Agreement(math.inf, math.inf, 0)

    made = Repairs()
    for _ in range(_MOST_REPAIRS):
        if not _FAULTLESS < (before := judged(made)).residual < math.inf:
            break
        tried = [
            *(replace(made, pose_lag=lag) for lag in _LAGS),
            _best(made, "focal_scale", _FOCAL_SCALES, judged),
            *_with_a_jump(capture, made, placed(made)),
        ]
        if not made.jumps:
            scaled = _best(made, "pose_scale", _POSE_SCALES, judged)
            tried += [] if _is_another_unit(capture, scaled.pose_scale) else [scaled]
        better = [
            (after, one) for one in tried if (after := judged(one)).confirmed > before.confirmed
        ]
        after, best = min(better, key=lambda pair: pair[0].residual, default=(before, made))
        if after.residual > _MOST_LEFT * before.residual:
            break
        made = best
    made = made if made == Repairs() or judged(made).residual < _SOUND else Repairs()
    return replace(made, left_out=_outliers(placed(made)))


def _outliers(views: Sequence[FrameGeometry]) -> tuple[int, ...]:
    """The few frames that disagree with most of those that they overlap."""
    residuals = pair_residuals(views)
    own = ([x for pair, x in residuals.items() if place in pair] for place in range(len(views)))
    usual = {v.index: median(x) for v, x in zip(views, own, strict=True) if len(x) >= _LEAST_SIDE}
    most = max(_SOUND, _OUTLYING * median(usual.values() or [0]))
    return tuple(index for index, residual in usual.items() if residual > most)


def _best(
    made: Repairs, field: str, factors: Points, judged: Callable[[Repairs], Agreement]
) -> Repairs:
    """By a scan, since a residual has more than one dip, and then by Brent's method."""

    def at(factor: float) -> Repairs:
        return replace(made, **{field: float(factor)})  # type: ignore[arg-type]

    def cost(factor: float) -> float:
        return min(judged(at(factor)).residual, 1)

    start, step = min(factors, key=cost), factors[1] / factors[0]
    bounds = start / step, start * step
    return at(optimize.minimize_scalar(cost, bounds=bounds, options={"xatol": start / 1000}).x)


def _is_another_unit(capture: Capture, pose_scale: float) -> bool:
    """It is then likelier the depth that was misread, which only the user can say."""
    unit = 1 / capture.depth_units_per_metre / pose_scale
    return any(math.isclose(unit, other, rel_tol=0.05) for other in DEPTH_UNITS.values())


def _with_a_jump(
    capture: Capture, made: Repairs, views: Sequence[FrameGeometry]
) -> Iterator[Repairs]:
    """Between the two neighbours that agree worst, where the camera's path breaks most."""
    residuals = pair_residuals(views)
    links = [residuals.get((place - 1, place), 0) for place in range(1, len(views))]
    span = range(views[0].index + made.pose_lag, views[-1].index + made.pose_lag + 1)
    poses = np.array([made.pose_of(capture, index) for index in span])
    steps = np.linalg.inv(poses[:-1]) @ poses[1:]
    usual = np.concatenate([steps[1:2], steps[:-1]]) if len(steps) > 1 else steps
    breaks = np.linalg.norm(steps - usual, axis=(1, 2))
    places = np.array([view.index - views[0].index for view in views])
    worst_break = int(places.searchsorted(breaks.argmax(), side="right"))
    for split in {1 + int(np.argmax(links)), worst_break, max(1, worst_break - 1)}:
        if min(split, len(views) - split) < _LEAST_SIDE:
            continue
        start, end = places[split - 1 : split + 1]
        # A jump breaks the path twice: where it happens, and where the usual step comes back.
        at = start + int(np.argmax(breaks[start:end] > breaks[start:end].max() / 2))
        steady = poses[at] @ usual[at] @ np.linalg.inv(poses[at + 1])
        for guess in (np.eye(4), steady):
            move = register(views[:split], views[split:], guess)
            yield replace(made, jumps=(*made.jumps, (span[at + 1], move.tolist())))


def with_pictures_aligned(
    capture: Capture,
    made: Repairs,
    keys: Sequence[int],
    contrast_at: Callable[[int], NDArray[np.float32]],
) -> tuple[Repairs, str | None]:
    """With whatever lays the depth on these key frames, or else why nothing does."""
    chosen = keys[:: 1 + len(keys) // (_PICTURES + 1)]

    def outlines_at(lag: int) -> Outlines | None:
        pairs = []
        for index in (one for one in chosen if 0 <= one + lag < len(capture.views)):
            # It is no key frame, and so may be damaged without harm.
            with suppress(CrossgateError):
                depth = thumbnail(capture.geometry(index + lag)).depth
                assert depth is not None
                pairs.append((steps_in(depth), contrast_at(index)))
        return Outlines(pairs) if pairs else None

    if not (own := outlines_at(0)) or len(own) < _LEAST_STEPS:
        return made, None
    lagged = {lag: found for lag in _LAGS if (found := outlines_at(lag))}
    overlay = own.best_overlay()
    tried = [(own.fit(overlay), replace(made, overlay=overlay))]
    tried += [(found.fit(), replace(made, depth_lag=lag)) for lag, found in lagged.items()]
    fit, best = max(tried, key=lambda pair: pair[0])
    if fit > _LEAST_GAIN * max(own.fit(), _LEAST_FIT):
        return best, None
    return made, _UNRELATED if own.fit() < _LEAST_FIT else None
