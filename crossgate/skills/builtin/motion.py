"""Which of some descriptions best fits a motion, for the camera or for the object itself."""

import math
import re
from functools import partial
from typing import NamedTuple

import numpy as np

from crossgate.context import Context
from crossgate.operators import (
    Amount,
    Points,
    Unit,
    endpoint_displacement,
    project_local,
    rank_with_margin,
)
from crossgate.query.constraint import Constraint, ObjectFrame
from crossgate.query.grammar import FUNCTION_WORDS, Production
from crossgate.query.templates import TimedTemplate
from crossgate.skills.builtin.travel import moving
from crossgate.skills.ego_frames import EgoFrame, ego_frames, likeliest
from crossgate.skills.evidence import Evidence, Obstacle, QualityFlag, Refusal
from crossgate.skills.fronts import SURE, travel_heading
from crossgate.skills.skill import CUES_OF_MOTION, Skill
from crossgate.skills.tracks import Track, camera_of
from crossgate.skills.worlds.voting import Reading, of_tracks

# Under these, in metres and degrees, nothing has moved or turned. A world without scale is
# sized like a room, so they suit it too.
_LEAST_STEP, _LEAST_TURN = 0.1, 15.0
_STRICTNESS = (0.6, 1.6)
# In degrees: a description's cost for leaving a turn out, and the worst that still fits.
_UNSAID_TURN, _NO_FIT = 15.0, 60.0
_MIN_DIRECTNESS = 0.5

_BEARINGS = {"forward": 0, "left": 90, "backward": 180, "right": -90}
_BEARINGS |= {
    "forward-left": 45,
    "forward-right": -45,
    "backward-left": 135,
    "backward-right": -135,
}
_SIDES = {"left": 1, "counterclockwise": 1, "right": -1, "clockwise": -1}
_STILL = "basically unchanged"
_PLAIN = (*(f"moving {way}" for way in (*_BEARINGS, "upward", "downward")), _STILL)
_TURNING = tuple(
    f"{verb} {way}clockwise" for verb in ("orbiting", "rotating") for way in ("", "counter")
)
_CURVING = (
    *(
        f"moving {way} and turning {side}"
        for way in ("forward", "backward")
        for side in ("left", "right")
    ),
    *(f"turning {way}" for way in _BEARINGS if "-" in way),
)
_SPELLINGS = {
    r"\b(?:diagonally|directly|straight) ": "",
    r"(?:basically |remains? |stays? |staying |standing )?(?:unchanged?|still|stationary)": _STILL,
    r"(?:anti|counter)[- ]?clockwise": "counterclockwise",
    r"\bback(?:wards?)?\b": "backward",
    r"\bforwards\b": "forward",
    r"\b(up|down)(?:wards?)?\b": r"\1ward",
    r"(?:to the )?(left|right)(?:wards?)?": r"\1",
    r"^(?:it )?(?:mov(?:es?|ed|ing) )?(?=forward|backward|left|right|upward|downward)": "moving ",
    r"(?<=ward) (?:and )?(?=left|right)": "-",
}


def motion_named(text: str) -> str | None:
    """The one spelling of a description, if it is one that is known."""
    text = text.casefold().strip(" .")
    for pattern, spelling in _SPELLINGS.items():
        text = re.sub(pattern, spelling, text)
    return text if text in _PLAIN + _TURNING + _CURVING else None


class _Motion(NamedTuple):
    step: Points
    """Forward, left and up."""
    turn: float
    least_step: float

    def best(self, offered: tuple[str, ...], strictness: float = 1) -> tuple[str, float, float]:
        """The description, its misfit, and its margin to the next."""
        misfits = [min(self.misfit(text, strictness), _NO_FIT) for text in offered]
        order, lead = rank_with_margin([Amount(misfit, Unit.DEGREE) for misfit in misfits])
        return offered[order[0]], misfits[order[0]], min(lead.value, _NO_FIT) / 2

    def misfit(self, description: str, strictness: float) -> float:
        """The angle between the step made and the step that the description would make."""
        moved = math.hypot(*self.step) > strictness * self.least_step
        turn = self.turn if abs(self.turn) > strictness * _LEAST_TURN else 0
        verb, way, *more = description.split()
        turned_so = turn * _SIDES.get((more or [way])[-1], 0) > 0
        if description == _STILL:
            return _NO_FIT if moved else _UNSAID_TURN * bool(turn)
        if verb == "rotating":
            return 0 if turned_so and not moved else _NO_FIT
        if not moved:
            return _NO_FIT
        if verb == "turning":
            return self._off(_BEARINGS[way]) if turn else _NO_FIT
        # The chord of a steady curve lies half of the turn round from where the curve set off.
        if verb == "orbiting":
            return self._off(-90 * _SIDES[way] + turn / 2) if turned_so else _NO_FIT
        if more:
            return self._off(_BEARINGS[way] + turn / 2) if turned_so else _NO_FIT
        rise = {"upward": 1, "downward": -1}.get(way, 0)
        return self._off(_BEARINGS.get(way, 0), rise) + _UNSAID_TURN * bool(turn)

    def _off(self, bearing: float, rise: int = 0) -> float:
        angle = math.radians(bearing)
        way = (0, 0, rise) if rise else (math.cos(angle), math.sin(angle), 0)
        return math.degrees(math.acos(np.clip(self.step @ way / math.hypot(*self.step), -1, 1)))


def motion(context: Context, constraint: Constraint) -> Evidence:
    """Needs no scale. In its own frame, an object is taken to turn as its path does."""
    return of_tracks(context, constraint, partial(_described, context, constraint))


def _described(context: Context, constraint: Constraint, track: Track) -> Reading:
    objective, frame, camera = constraint.objective, constraint.frame, camera_of(context)
    assert objective.start is not None and objective.end is not None
    start, end = track.interval(objective)
    offered = objective.offered or (_PLAIN if objective.roles else _PLAIN + _TURNING)
    shift = endpoint_displacement(track.path, start, end)
    step_error, times = track.step_error(start, end), track.times_in(start, end)
    least_step, turn = max(_LEAST_STEP, 3 * step_error), 0.0
    ways = [EgoFrame(camera.ego_pose(start), camera.heading_error(start))]
    if isinstance(frame, ObjectFrame) and (own := track.instance):
        if own.moving and shift.length.value > least_step:
            ways = ego_frames(context, frame, {frame.of: own}, objective.start)
            first, last = (
                travel_heading(context, own, t) for t in (objective.start, objective.end)
            )
            turn = math.remainder(last - first, 360)
        elif any(text.startswith("rotating") for text in offered):
            raise Refusal(Obstacle.NO_FRONT, "an object's turning on the spot is not measured")
    elif not objective.roles:
        headings = camera.headings(times)
        turn = float(headings[-1] - headings[0])
    elif not set(offered) <= set(_PLAIN):
        raise Refusal(Obstacle.NO_FRONT, "an object's own turning is not measured")

    motions = [
        (_Motion(project_local(shift, w.pose).xyz, turn, least_step), w.chance) for w in ways
    ]
    # One of the descriptions is true, so a front under which none fits is not the front.
    fitting = [pair for pair in motions if pair[0].best(offered)[1] < _NO_FIT]
    if not fitting:
        raise Refusal(Obstacle.NO_MATCHING_OPTION, "no description fits the measured motion")
    made, trust = likeliest(fitting, lambda one: one.best(offered)[0])
    trust *= min(1, 2 * sum(chance for _, chance in fitting))
    best, _, margin = made.best(offered)
    length = max(shift.length.value, least_step)
    error = math.hypot(math.degrees(step_error / length), ways[0].error)
    furthest = max(math.dist(track.path.at(time).xyz, track.path.at(start).xyz) for time in times)
    undecided = any(made.best(offered, strictness)[0] != best for strictness in _STRICTNESS)
    flags = {
        QualityFlag.NEAR_BOUNDARY: margin <= error or undecided,
        QualityFlag.UNSTEADY: length < _MIN_DIRECTNESS * furthest,
        QualityFlag.UNSURE_FRONT: trust < SURE,
    }
    return Reading(best, error, margin, flags, trust=trust).flagged(*track.doubts(start, end))


SKILL = Skill(
    name="motion",
    measure=motion,
    roles=(0, 1),
    frames=("camera", "object"),
    needs=("interval",),
    allows=("offered",),
    spelling=motion_named,
    sentence="the {a} {when}, as {viewer} at its start would see it, is {value}",
    description="the way that the camera went, or one moving object",
    cues=f"{CUES_OF_MOTION}|direction|where|position",
    wording=[
        TimedTemplate(
            r"in this video clip, relative to its starting orientation and location, how is the "
            r"observer's location moving\?"
        ),
        TimedTemplate(
            r"in this video clip, how is <a>'s location moving in the 3d scene "
            r"relative to his/her/its (?:own )?starting orientation and location\?",
            frame="object",
        ),
    ],
    grammar=[
        Production("WHERE ((CAMERA | I) MOVE | thing MOVE FROM CAMERA)", moving, FUNCTION_WORDS)
    ],
)
