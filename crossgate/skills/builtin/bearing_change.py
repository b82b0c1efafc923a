"""Which side of an object the camera goes from, and to."""

import math

from crossgate.context import Context
from crossgate.operators import Sectors, classify_sector, project_local, relative_vector
from crossgate.query.constraint import Constraint
from crossgate.query.lexicon import CUES_OF_DIRECTION
from crossgate.query.options import sides_named
from crossgate.query.templates import TimedTemplate
from crossgate.skills.binding import bind
from crossgate.skills.ego_frames import ego_frames, likeliest
from crossgate.skills.evidence import Evidence, QualityFlag, flags_raised
from crossgate.skills.fronts import SURE
from crossgate.skills.skill import Skill
from crossgate.skills.tracks import camera_of, track_of


def bearing_change(context: Context, constraint: Constraint) -> Evidence:
    """The side of an object that the camera is on at the start, and the one at the end."""
    objective, camera = constraint.objective, camera_of(context)
    assert objective.start is not None and objective.end is not None
    (name,), track = objective.roles, track_of(context, objective.roles)
    instance = bind(context, name).instances[0]
    ends, errors, chances, times = [], [], [], []
    for moment in (objective.start, objective.end):
        times.append(time := camera.time_of(moment))
        center = track.path.at(track.time_of(moment)) if instance.moving else instance.box.centroid
        offset = relative_vector(center, camera.path.at(time))
        ways = ego_frames(context, constraint.frame, {name: instance}, moment)
        ends.append(
            [classify_sector(project_local(offset, w.pose), Sectors.FOUR_WAYS) for w in ways]
        )
        chances.append([way.chance for way in ways])
        placing = math.atan2(math.hypot(camera.error, *instance.size_error), offset.length.value)
        errors.append(math.hypot(ways[0].error, math.degrees(placing)))
    # A front that is wrong at the start is wrong in the same way at the end.
    both = list(zip(zip(*ends, strict=False), map(min, *chances), strict=False))
    (first, last), trust = likeliest(both, lambda sides: (sides[0][0], sides[1][0]))
    margin, error = min(first[1].value, last[1].value), max(errors)
    return Evidence(
        constraint,
        f"{first[0]} to {last[0]}",
        error,
        bindings=track.bindings,
        existence=track.existence,
        margin=margin,
        trust=trust,
        flags=track.flags
        + camera.doubts(*times)
        + flags_raised(
            {QualityFlag.NEAR_BOUNDARY: margin <= error, QualityFlag.UNSURE_FRONT: trust < SURE}
        ),
    )


SKILL = Skill(
    name="bearing change",
    measure=bearing_change,
    frames=("object",),
    needs=("interval",),
    spelling=sides_named,
    sentence="{when}, the camera goes from the {a}'s {value}",
    description="one object, for which of its sides the camera is on at first and at last",
    cues=CUES_OF_DIRECTION,
    wording=[
        TimedTemplate(
            r"in this video, how does the observer's position change relative to <a>'s own "
            r"orientation\?"
        )
    ],
)
