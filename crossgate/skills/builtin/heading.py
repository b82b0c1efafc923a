"""How the camera turned and travelled, and how it sits on what carries it."""

import math
from functools import partial
from itertools import groupby, pairwise

import numpy as np

from crossgate.context import Context
from crossgate.operators import (
    Sectors,
    Unit,
    Vector,
    classify_sector,
    endpoint_displacement,
    project_local,
)
from crossgate.query.constraint import Constraint
from crossgate.query.options import sector_named
from crossgate.query.templates import WHAT_IS, TimedTemplate
from crossgate.skills.builtin.travel import of_motion
from crossgate.skills.compounds import Leg, Legs
from crossgate.skills.evidence import Evidence, Obstacle, QualityFlag, Refusal, flags_raised
from crossgate.skills.scale import scale_error, scale_flags
from crossgate.skills.skill import Skill
from crossgate.skills.tracks import Camera, camera_of, travelled

_TURNING_RATE, _LEAST_TURN, _TURN_ERROR = 3.0, 15.0, 4.0
_LEAST_RUN = 0.3
_MIN_STEADINESS = 0.85
_MAX_PIECES = 200
# With no options to tell apart, a trajectory is right if within this share of its length.
_TOLERANCE = 0.25


def heading_change(context: Context, constraint: Constraint) -> Evidence:
    """Of the optical axis, seen from above. Left is positive, and it wraps at 180 degrees."""
    camera = camera_of(context)
    start, end = camera.lasting_interval(constraint.objective)
    turn = project_local(camera.ego_pose(end).forward, camera.ego_pose(start)).bearing.value
    turning = float(np.abs(np.diff(camera.headings(camera.times_in(start, end)))).sum())
    return Evidence(
        constraint,
        turn,
        math.hypot(camera.heading_error(start), camera.heading_error(end), camera.drift * turning),
        flags=camera.doubts(start, end),
    )


def trajectory(context: Context, constraint: Constraint) -> Evidence:
    """Straight runs and the turns between them. Ground covered in a turn is in no run."""
    camera, share = camera_of(context), scale_error(context)
    camera.require_times()
    start, end = camera.interval(constraint.objective)
    turns = _turns(camera, start, end)
    edges = [start, *(time for first, last, _ in turns for time in (first, last)), end]
    lengths = [travelled(camera, *span)[0].value for span in pairwise(edges)]
    legs = []
    for place, length in enumerate(lengths):
        if place % 2:
            angle = turns[place // 2][2]
            legs.append(Leg(True, angle, math.hypot(_TURN_ERROR, 2 * camera.drift * angle)))
        else:
            # Where a turn begins is a matter of definition.
            beside = sum(lengths[max(0, place - 1) : place + 2]) - length
            error = math.hypot(_LEAST_RUN / 2, (share + camera.drift) * length, beside / 8)
            legs.append(Leg(False, length if length > _LEAST_RUN else 0, error))
    travel = _travel_seen_by(camera, start, end)
    return Evidence(
        constraint,
        Legs(tuple(legs)),
        error=max(leg.error for leg in legs[::2]),
        margin=max(_LEAST_RUN, _TOLERANCE * sum(lengths)),
        flags=camera.doubts(start, end, throughout=True)
        + scale_flags(context)
        + flags_raised(
            {QualityFlag.UNSTEADY: sum(lengths) > _LEAST_RUN and travel[1] < _MIN_STEADINESS}
        ),
    )


def mounting(context: Context, constraint: Constraint) -> Evidence:
    """Where the camera looks, for a vehicle that is taken to drive forward."""
    camera = camera_of(context)
    start, end = camera.interval(constraint.objective)
    (ahead, left), steadiness = _travel_seen_by(camera, start, end)
    if math.hypot(ahead, left) < _LEAST_RUN:
        raise Refusal(Obstacle.DEGENERATE, "the camera does not travel")
    looking = Vector(np.array([ahead, -left, 0]), camera.ego_pose(start).child)
    sector, margin = classify_sector(looking, Sectors.EIGHT_WAYS)
    error = math.hypot(camera.heading_error(start), math.degrees(math.acos(min(1, steadiness))) / 2)
    return Evidence(
        constraint,
        sector,
        error,
        margin=margin.value,
        flags=flags_raised(
            {
                QualityFlag.UNSTEADY: steadiness < _MIN_STEADINESS,
                QualityFlag.NEAR_BOUNDARY: margin.value <= error,
            }
        ),
    )


def _pieces(camera: Camera, start: float, end: float) -> list[float]:
    """Times about half a second apart, over which jitter is small beside motion."""
    count = round(2 * (end - start)) if camera.timed else len(camera.times_in(start, end))
    return [float(time) for time in np.linspace(start, end, np.clip(count, 1, _MAX_PIECES) + 1)]


def _travel_seen_by(camera: Camera, start: float, end: float) -> tuple[tuple[float, float], float]:
    """The sum of its steps, ahead and left of where it then looked, and how well they agree."""
    steps = np.array(
        [
            project_local(
                endpoint_displacement(camera.path, a, b), camera.ego_pose((a + b) / 2)
            ).xyz
            for a, b in pairwise(_pieces(camera, start, end))
        ]
    )[:, :2]
    ahead, left = steps.sum(axis=0).tolist()
    return (ahead, left), math.hypot(ahead, left) / (np.linalg.norm(steps, axis=1).sum() or 1)


def _turns(camera: Camera, start: float, end: float) -> list[tuple[float, float, float]]:
    """The start, end and angle of each spell of turning one way."""
    times = np.array(_pieces(camera, start, end))
    changes = np.diff(camera.headings(times))
    ways = np.sign(changes) * (np.abs(changes) > _TURNING_RATE * np.diff(times))
    spells = (list(run) for way, run in groupby(range(len(ways)), ways.__getitem__) if way)
    turns = ((times[run[0]], times[run[-1] + 1], changes[run].sum()) for run in spells)
    return [(float(a), float(b), float(angle)) for a, b, angle in turns if abs(angle) > _LEAST_TURN]


_of_the_camera = partial(Skill, roles=(0, 0), frames=("camera",), needs=("interval",))
HEADING_CHANGE = _of_the_camera(
    name="heading change",
    measure=heading_change,
    unit=Unit.DEGREE,
    sentence="the camera's heading change {when}, with left positive, is {value}",
    description="the camera's turn, with no objects",
    cues="turn|rotat|heading|pan",
    wording=[
        TimedTemplate(
            r"what is the signed horizontal heading change of the camera\? project the camera's "
            r"optical-forward direction onto the plane perpendicular to gravity\. positive "
            r"angles are counterclockwise about \+up when viewed from above; report the wrapped "
            r"angle in \[-180°, 180°\)\."
        ),
        TimedTemplate(rf"{WHAT_IS}change in orientation of the camera\?"),
    ],
    grammar=[of_motion("HEADING")],
)
TRAJECTORY = _of_the_camera(
    name="trajectory",
    measure=trajectory,
    sentence="the camera's trajectory {when} is: {value}",
    description="the camera's straight runs and turns, with no objects",
    cues="trajectory",
    wording=[
        TimedTemplate(
            r"which (?:option best|of the following options most accurately) describes the "
            r"camera's movement trajectory\?(?: distances are path lengths along the trajectory "
            r"and turns are net heading changes\.)?"
        )
    ],
)
MOUNTING = _of_the_camera(
    name="mounting",
    measure=mounting,
    spelling=sector_named,
    sentence="relative to its direction of travel, the camera looks to the {value}",
    description="where a vehicle's camera looks, with no objects",
    cues="mounted|mounting",
    wording=[
        TimedTemplate(
            r"what is the orientation of the camera mounted on the moving car relative to the "
            r"car's forward direction\?"
        )
    ],
)
