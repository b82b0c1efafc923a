"""Which side of an object the camera goes from, and to."""

import math
from functools import partial

from crossgate.context import Context
from crossgate.operators import Sectors, classify_sector, project_local, relative_vector
from crossgate.query.constraint import Constraint
from crossgate.query.options import sides_named
from crossgate.query.templates import TimedTemplate
from crossgate.skills.ego_frames import ego_frames, likeliest
from crossgate.skills.evidence import Evidence, QualityFlag
from crossgate.skills.fronts import SURE
from crossgate.skills.skill import CUES_OF_DIRECTION, Skill
from crossgate.skills.tracks import Track, camera_of
from crossgate.skills.worlds.voting import Reading, of_tracks


def bearing_change(context: Context, constraint: Constraint) -> Evidence:
    """The side of an object that the camera is on at the start, and the one at the end."""
    return of_tracks(context, constraint, partial(_sides, context, constraint))


def _sides(context: Context, constraint: Constraint, track: Track) -> Reading:
    objective, camera, instance = constraint.objective, camera_of(context), track.instance
    assert objective.start is not None and objective.end is not None and instance is not None
    ends, errors, chances, times = [], [], [], []
    for moment in (objective.start, objective.end):
        times.append(time := camera.time_of(moment))
        center = track.path.at(track.time_of(moment)) if instance.moving else instance.box.centroid
        offset = relative_vector(center, camera.path.at(time))
        ways = ego_frames(context, constraint.frame, {objective.roles[0]: instance}, moment)
        ends.append(
            [classify_sector(project_local(offset, w.pose), Sectors.FOUR_WAYS) for w in ways]
        )
        chances.append([way.chance for way in ways])
        placing = math.atan2(math.hypot(camera.error, *instance.size_error), offset.length.value)
        errors.append(math.hypot(ways[0].error, math.degrees(placing)))
    # A front that is wrong at the start is wrong in the same way at the end.
    both = list(zip(zip(*ends, strict=False), map(min, *chances), strict=False))
    (first, last), trust = likeliest(both, lambda sides: (sides[0][0], sides[1][0]))
    margin, flags = min(first[1].value, last[1].value), {QualityFlag.UNSURE_FRONT: trust < SURE}
    reading = Reading(f"{first[0]} to {last[0]}", max(errors), margin, flags, trust=trust)
    return reading.flagged(*track.flags, *camera.doubts(*times))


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
