"""How far and how fast the camera, or an object, went."""

import math
from dataclasses import replace
from functools import partial

from crossgate.context import Context
from crossgate.operators import Amount, Unit, endpoint_displacement, interval_rate
from crossgate.query.constraint import Constraint
from crossgate.query.everyday import HOW_FAR, WHO, Everyday, named_by, of_motion
from crossgate.query.lexicon import CUES_OF_MOTION
from crossgate.query.sentence import Sentence
from crossgate.query.templates import WHAT_IS, TimedTemplate
from crossgate.skills.evidence import Evidence, Obstacle, QualityFlag, Refusal, flags_raised
from crossgate.skills.scale import in_asked_unit
from crossgate.skills.skill import Skill
from crossgate.skills.tracks import Track, lasting_interval, track_of, travelled

# Seconds. A speed at an instant is taken over this window, centred on it.
_WINDOW = 1.0
_MAX_DETOUR = 0.1
_MAGNITUDE = "what is the magnitude of the "
_OVER_TIME = r"\(displacement divided by elapsed time\)"
_WINDOWS = ", from velocities over 1-second central windows"


def displacement(context: Context, constraint: Constraint) -> Evidence:
    track = track_of(context, constraint.objective.roles)
    start, end = lasting_interval(track, constraint)
    length = endpoint_displacement(track.path, start, end).length
    error, flags = track.step_error(start, end), track.doubts(start, end)
    return _evidence(context, constraint, track, length, error, flags)


def path_length(context: Context, constraint: Constraint) -> Evidence:
    track = track_of(context, constraint.objective.roles)
    length, error, flags = travelled(track, *lasting_interval(track, constraint))
    return _evidence(context, constraint, track, length, error, flags)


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
    start, end = lasting_interval(track, constraint)
    length, error, flags = travelled(track, start, end)
    rate, error = interval_rate(length, start, end), error / (end - start)
    return _evidence(context, constraint, track, rate, error, flags)


def velocity(context: Context, constraint: Constraint) -> Evidence:
    """The length of the displacement, over time."""
    track = track_of(context, constraint.objective.roles)
    track.require_times()
    start, end = track.interval(constraint.objective)
    if start == end:
        start, end = _window(track, start)
    rate = interval_rate(endpoint_displacement(track.path, start, end).length, start, end)
    error, flags = track.step_error(start, end) / (end - start), track.doubts(start, end)
    return _evidence(context, constraint, track, rate, error, flags)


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
    return _evidence(context, constraint, track, rate, error, flags)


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
) -> Evidence:
    evidence = Evidence(constraint, amount.value, error, track.bindings, track.existence, flags)
    return in_asked_unit(context, evidence, amount.unit)


def _how_far_moved(reading: str) -> Everyday:
    """The words "in a straight line" mean a displacement, and "travel" or "in total" a path."""

    def means(sentence: Sentence) -> bool:
        along = "TRAVEL" in sentence.symbols or sentence.asides["TOTAL"]
        meant = "straight" if sentence.asides["STRAIGHT"] else "along" if along else "either"
        return meant == reading and not sentence.asides["AVERAGE"]

    return of_motion(f"{HOW_FAR} {WHO} (MOVE|TRAVEL)", when=means)


_WHOSE = "of one moving object, or with none of the camera"
_travel = partial(Skill, roles=(0, 1), unit=Unit.METRE, needs=("interval",), cues=CUES_OF_MOTION)
DISPLACEMENT = _travel(
    name="displacement",
    measure=displacement,
    sentence="the straight-line displacement of the {a} {when} is {value}",
    description=f"the straight step, {_WHOSE}",
    wording=[
        TimedTemplate(
            rf"{WHAT_IS}displacement \(straight-line distance\) of <who>(?: between two frames)?\?"
        ),
        TimedTemplate(r"what is the camera's displacement\?"),
        named_by("DISPLACEMENT", straight=True),
        _how_far_moved("straight"),
    ],
)
PATH_LENGTH = _travel(
    name="path length",
    measure=path_length,
    sentence="the length of the path of the {a} {when} is {value}",
    description=f"the whole way, {_WHOSE}",
    wording=[
        TimedTemplate(rf"{WHAT_IS}trajectory length \(total distance traveled\) of <who>\?"),
        named_by("PATH"),
        _how_far_moved("along"),
    ],
)
DISTANCE_MOVED = replace(
    PATH_LENGTH,
    name="distance moved",
    measure=distance_moved,
    description="where the question could mean either displacement or path length",
    wording=[_how_far_moved("either")],
)
SPEED = _travel(
    name="speed",
    measure=speed,
    unit=Unit.METRE_PER_SECOND,
    cues="fast|speed|quick|velocity|pace",
    sentence="the speed of the {a} along its path {when} is {value}",
    description=f"path length over time, {_WHOSE}",
    wording=[
        TimedTemplate(
            r"what is the camera's speed, measured over a 1-second window centered on that "
            r"instant\?"
        ),
        TimedTemplate(
            rf"{WHAT_IS}(?:average )?speed of <who>(?: over the specified time interval)?\?"
        ),
        named_by("SPEED"),
    ],
)
VELOCITY = _travel(
    name="average velocity",
    measure=velocity,
    unit=Unit.METRE_PER_SECOND,
    cues="velocity",
    sentence="the displacement of the {a} over the time taken {when} is {value}",
    description=f"displacement over time, {_WHOSE}",
    wording=[
        TimedTemplate(
            rf"{_MAGNITUDE}camera's average velocity(?: {_OVER_TIME}|, computed as straight-line "
            r"endpoint displacement divided by elapsed time)\?"
        ),
        TimedTemplate(rf"{_MAGNITUDE}average velocity {_OVER_TIME} of <who>\?"),
        named_by("VELOCITY"),
    ],
)
ACCELERATION = _travel(
    name="acceleration",
    measure=acceleration,
    unit=Unit.METRE_PER_SECOND_SQUARED,
    cues="accelerat|decelerat",
    sentence="the magnitude of the acceleration of the {a} {when} is {value}",
    description=f"change of velocity over time, {_WHOSE}",
    wording=[
        TimedTemplate(rf"{_MAGNITUDE}(?:camera's acceleration|acceleration of <who>){_WINDOWS}\?"),
        named_by("ACCELERATION"),
    ],
)
