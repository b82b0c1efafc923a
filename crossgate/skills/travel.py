"""How far and how fast the camera, or an object, went."""

import math
from dataclasses import replace

import numpy as np

from crossgate.context import Context
from crossgate.operators import Amount, Path, endpoint_displacement, interval_rate, path_integral
from crossgate.skills.constraint import Constraint
from crossgate.skills.evidence import Evidence, Obstacle, QualityFlag, Refusal, flags_raised
from crossgate.skills.scale import in_asked_unit
from crossgate.skills.tracks import Track, track_of

# Seconds. A speed at an instant is taken over this window, centred on it.
_WINDOW = 1.0
_MAX_THINNING_LOSS = 0.1
_MAX_DETOUR = 0.1
_MAX_JITTER_ERRORS = 2


def displacement(context: Context, constraint: Constraint) -> Evidence:
    track = track_of(context, constraint.objective.roles)
    start, end = _span(track, constraint)
    length = endpoint_displacement(track.path, start, end).length
    error, flags = track.step_error(start, end), track.doubts(start, end)
    return _evidence(context, constraint, track, length, error, flags, "endpoint_displacement")


def path_length(context: Context, constraint: Constraint) -> Evidence:
    track = track_of(context, constraint.objective.roles)
    length, error, flags = travelled(track, *_span(track, constraint))
    return _evidence(context, constraint, track, length, error, flags, "path_integral")


def distance_moved(context: Context, constraint: Constraint) -> Evidence:
    """Sure only where the path is straight, so that both readings of "move" agree."""
    straight, along = displacement(context, constraint), path_length(context, constraint)
    assert straight.number is not None and along.number is not None
    detour = along.number > (1 + _MAX_DETOUR) * straight.number
    return replace(along, flags=along.flags + flags_raised({QualityFlag.AMBIGUOUS_WORDING: detour}))


def speed(context: Context, constraint: Constraint) -> Evidence:
    """Path length over time or, at an instant, the velocity around it."""
    if constraint.objective.start == constraint.objective.end:
        return velocity(context, constraint)
    track = track_of(context, constraint.objective.roles)
    track.require_times()
    start, end = _span(track, constraint)
    length, error, flags = travelled(track, start, end)
    rate, error = interval_rate(length, start, end), error / (end - start)
    operators = ("path_integral", "interval_rate")
    return _evidence(context, constraint, track, rate, error, flags, *operators)


def velocity(context: Context, constraint: Constraint) -> Evidence:
    """The length of the displacement, over time."""
    track = track_of(context, constraint.objective.roles)
    track.require_times()
    start, end = track.interval(constraint.objective)
    if start == end:
        start, end = _window(track, start)
    rate = interval_rate(endpoint_displacement(track.path, start, end).length, start, end)
    error, flags = track.step_error(start, end) / (end - start), track.doubts(start, end)
    operators = ("endpoint_displacement", "interval_rate")
    return _evidence(context, constraint, track, rate, error, flags, *operators)


def acceleration(context: Context, constraint: Constraint) -> Evidence:
    """The length of the change in velocity, over time. Turning at a steady speed counts."""
    track = track_of(context, constraint.objective.roles)
    track.require_times()
    start, end = track.interval(constraint.objective)
    if start == end:
        start, end = start - _WINDOW / 2, end + _WINDOW / 2
    windows = [_window(track, time) for time in (start, end)]
    before, after = (endpoint_displacement(track.path, a, b).xyz / (b - a) for a, b in windows)
    first, last = (sum(window) / 2 for window in windows)
    if last <= first:
        raise Refusal(Obstacle.NO_PATH, "the path is too short to give an acceleration")
    a_second = interval_rate(Amount(1, track.path.frame.unit), 0, 1).unit
    rate = interval_rate(Amount(math.dist(before, after), a_second), first, last)
    error = math.hypot(*(track.step_error(a, b) / (b - a) for a, b in windows)) / (last - first)
    flags = track.doubts(*windows[0], *windows[1])
    operators = ("endpoint_displacement", "interval_rate")
    return _evidence(context, constraint, track, rate, error, flags, *operators)


def travelled(
    track: Track, start: float, end: float
) -> tuple[Amount, float, tuple[QualityFlag, ...]]:
    """A path's length and error. It is dense enough if half its samples give much the same."""
    path, jitter = track.path, _MAX_JITTER_ERRORS * track.error
    length = path_integral(path, start, end, jitter)
    kept = np.unique(np.r_[0 : len(path.times) : 2, len(path.times) - 1])
    thinned = path_integral(Path(path.times[kept], path.xyz[kept], path.frame), start, end, jitter)
    loss = abs(length.value - thinned.value)
    error = math.hypot(track.step_error(start, end), loss, track.drift * length.value)
    flags = track.doubts(start, end, throughout=True)
    if loss > _MAX_THINNING_LOSS * length.value + track.error or len(path.times) < 3:
        flags = tuple(dict.fromkeys((*flags, QualityFlag.SPARSE_PATH)))
    return length, error, flags


def _span(track: Track, constraint: Constraint) -> tuple[float, float]:
    start, end = track.interval(constraint.objective)
    if start == end:
        raise Refusal(Obstacle.DEGENERATE, "the question gives an instant, and not an interval")
    return start, end


def _window(track: Track, time: float) -> tuple[float, float]:
    """Cut short at either end of the track, by at most half."""
    times = track.path.times
    start, end = max(time - _WINDOW / 2, times[0]), min(time + _WINDOW / 2, times[-1])
    if end - start < _WINDOW / 2 - 1e-9:
        raise Refusal(Obstacle.NO_PATH, f"too little of the path is known around {time:g} s")
    return float(start), float(end)


def _evidence(
    context: Context,
    constraint: Constraint,
    track: Track,
    amount: Amount,
    error: float,
    flags: tuple[QualityFlag, ...],
    *operators: str,
) -> Evidence:
    evidence = Evidence(
        constraint, amount.value, error, operators, track.bindings, track.existence, flags
    )
    return in_asked_unit(context, evidence, amount.unit)
