"""How far and how fast the camera, or an object, went."""

import math
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from crossgate.context import Context
from crossgate.operators import Amount, Unit, endpoint_displacement, interval_rate
from crossgate.query.constraint import Constraint, Objective
from crossgate.query.grammar import FUNCTION_WORDS, Parsed, Production
from crossgate.query.signature import Signature
from crossgate.query.templates import WHAT_IS, TimedTemplate
from crossgate.skills.evidence import Evidence, Obstacle, QualityFlag, Refusal
from crossgate.skills.scale import in_asked_unit
from crossgate.skills.skill import CUES_OF_MOTION, Skill
from crossgate.skills.tracks import Track, travelled
from crossgate.skills.worlds.voting import Reading, of_tracks

# Seconds. A speed at an instant is taken over this window, centred on it.
_WINDOW = 1.0
_MAX_DETOUR = 0.1
_MAGNITUDE = "what is the magnitude of the "
_OVER_TIME = r"\(displacement divided by elapsed time\)"
_WINDOWS = ", from velocities over 1-second central windows"


def _displacement(objective: Objective, track: Track) -> Reading:
    start, end = track.lasting_interval(objective)
    length = endpoint_displacement(track.path, start, end).length.value
    return Reading(length, track.step_error(start, end)).flagged(*track.doubts(start, end))


def _path_length(objective: Objective, track: Track) -> Reading:
    length, error, flags = travelled(track, *track.lasting_interval(objective))
    return Reading(length.value, error).flagged(*flags)


def _distance_moved(objective: Objective, track: Track) -> Reading:
    """Sure only where the path is straight, so that both readings of "move" agree."""
    straight, along = _displacement(objective, track), _path_length(objective, track)
    is_detour = along.value > (1 + _MAX_DETOUR) * straight.value
    return along.flagged(QualityFlag.AMBIGUOUS_WORDING) if is_detour else along


def _speed(objective: Objective, track: Track) -> Reading:
    """Path length over time or, at an instant, the velocity around it."""
    if objective.start == objective.end:
        return _velocity(objective, track)
    track.require_times()
    start, end = track.lasting_interval(objective)
    length, error, flags = travelled(track, start, end)
    return Reading(interval_rate(length, start, end).value, error / (end - start)).flagged(*flags)


def _velocity(objective: Objective, track: Track) -> Reading:
    """The length of the displacement, over time."""
    track.require_times()
    start, end = track.interval(objective)
    if start == end:
        start, end = _window(track, start)
    rate = interval_rate(endpoint_displacement(track.path, start, end).length, start, end)
    error = track.step_error(start, end) / (end - start)
    return Reading(rate.value, error).flagged(*track.doubts(start, end))


def _acceleration(objective: Objective, track: Track) -> Reading:
    """The length of the change in velocity, over time. Turning at a steady speed counts."""
    track.require_times()
    start, end = track.interval(objective)
    if start == end:
        start, end = start - _WINDOW / 2, end + _WINDOW / 2
    windows = [_window(track, time) for time in (start, end)]
    before, after = (endpoint_displacement(track.path, a, b).xyz / (b - a) for a, b in windows)
    first, last = (sum(window) / 2 for window in windows)
    if last <= first:
        raise Refusal(Obstacle.NO_PATH, "the path is too short to give an acceleration")
    rate = interval_rate(Amount(math.dist(before, after), Unit.METRE_PER_SECOND), first, last)
    error = math.hypot(*(track.step_error(a, b) / (b - a) for a, b in windows)) / (last - first)
    return Reading(rate.value, error).flagged(*track.doubts(*windows[0], *windows[1]))


def _window(track: Track, time: float) -> tuple[float, float]:
    """Cut short at either end of the track, by at most half."""
    times = track.path.times
    start, end = max(time - _WINDOW / 2, times[0]), min(time + _WINDOW / 2, times[-1])
    if end - start < _WINDOW / 2 - 1e-9:
        raise Refusal(Obstacle.NO_PATH, f"too little of the path is known around {time:g} s")
    return float(start), float(end)


def _measure(
    read: Callable[[Objective, Track], Reading], context: Context, constraint: Constraint
) -> Evidence:
    objective = constraint.objective
    assert objective.unit is not None
    evidence = of_tracks(context, constraint, partial(read, objective))
    return in_asked_unit(context, evidence, objective.unit.base)


def moving(skill: Signature, parsed: Parsed) -> Constraint:
    """Of the camera, or of the one thing that is named."""
    if parsed.said("I") and not (parsed.interval or parsed.said("FILM")):
        raise ValueError("it is not known that the asker held the camera")
    return parsed.amount(skill, [one.as_one() for one in parsed.things])


def _by_its_words(_: Signature, parsed: Parsed) -> Constraint:
    """The words "in a straight line" mean a displacement, and "travel" or "in total" a path."""
    asked, is_straight = " ".join(parsed.said("RATE")), parsed.said("STRAIGHT")
    is_along = parsed.said("TOTAL") or re.search("travel|walk", " ".join(parsed.said("MOVE")))
    how_far = DISPLACEMENT if is_straight else PATH_LENGTH if is_along else DISTANCE_MOVED
    named = {"path|traj|travel": PATH_LENGTH, "displ": DISPLACEMENT, "fast|quick|speed": SPEED}
    named |= {"veloc": VELOCITY, "accel": ACCELERATION}
    skill = next((one for words, one in named.items() if re.search(words, asked)), how_far)
    if (is_straight and skill is not DISPLACEMENT) or (parsed.said("AVERAGE") and not asked):
        raise ValueError("that is another quantity")
    return moving(skill, parsed)


def of_motion(symbol: str, build: Callable[[Signature, Parsed], Constraint] = moving) -> Production:
    """As in "the camera's speed"."""
    form = f"{symbol} (OF | RELATION)? {_MOVER} MOVE? | {_MOVER} POSSESSIVE? {symbol}"
    return Production(form, build, f"{FUNCTION_WORDS} TOTAL STRAIGHT AVERAGE")


_MOVER = "(CAMERA | I | thing)"
_WHOSE = "of one moving object, or with none of the camera"
_travel = partial(Skill, roles=(0, 1), unit=Unit.METRE, needs=("interval",), cues=CUES_OF_MOTION)
DISPLACEMENT = _travel(
    name="displacement",
    measure=partial(_measure, _displacement),
    sentence="the straight-line displacement of the {a} {when} is {value}",
    description=f"the straight step, {_WHOSE}",
    wording=[
        TimedTemplate(
            rf"{WHAT_IS}displacement \(straight-line distance\) of <who>(?: between two frames)?\?"
        ),
        TimedTemplate(r"what is the camera's displacement\?"),
    ],
    grammar=[
        of_motion("RATE", _by_its_words),
        Production(f"HOW_FAR {_MOVER} MOVE", _by_its_words, f"{FUNCTION_WORDS} TOTAL STRAIGHT"),
    ],
)
PATH_LENGTH = _travel(
    name="path length",
    measure=partial(_measure, _path_length),
    sentence="the length of the path of the {a} {when} is {value}",
    description=f"the whole way, {_WHOSE}",
    wording=[
        TimedTemplate(rf"{WHAT_IS}trajectory length \(total distance traveled\) of <who>\?"),
    ],
)
DISTANCE_MOVED = replace(
    PATH_LENGTH,
    name="distance moved",
    measure=partial(_measure, _distance_moved),
    description="where the question could mean either displacement or path length",
    wording=(),
)
SPEED = _travel(
    name="speed",
    measure=partial(_measure, _speed),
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
    ],
)
VELOCITY = _travel(
    name="average velocity",
    measure=partial(_measure, _velocity),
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
    ],
)
ACCELERATION = _travel(
    name="acceleration",
    measure=partial(_measure, _acceleration),
    unit=Unit.METRE_PER_SECOND_SQUARED,
    cues="accelerat|decelerat",
    sentence="the magnitude of the acceleration of the {a} {when} is {value}",
    description=f"change of velocity over time, {_WHOSE}",
    wording=[
        TimedTemplate(rf"{_MAGNITUDE}(?:camera's acceleration|acceleration of <who>){_WINDOWS}\?"),
    ],
)
