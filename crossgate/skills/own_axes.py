"""What needs an object's own front, apart from directions."""

import math
from dataclasses import replace

import numpy as np

from crossgate.context import Context
from crossgate.operators import (
    Sectors,
    classify_sector,
    project_local,
    relative_vector,
)
from crossgate.skills.binding import bind
from crossgate.skills.constraint import Constraint, Dimension, WorldFrame
from crossgate.skills.ego_frames import ego_frames, likeliest
from crossgate.skills.evidence import Evidence, QualityFlag, flags_raised
from crossgate.skills.fronts import SURE, fronts_of
from crossgate.skills.size import object_size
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
        operators=("relative_vector", "build_ego_basis", "project_local", "classify_sector"),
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


def size_along_heading(context: Context, constraint: Constraint) -> Evidence:
    """Length runs from front to back, and width across."""
    objective = constraint.objective
    instance = bind(context, objective.roles[0]).instances[0]
    box = instance.box
    longer = max(box.sides[:2], key=lambda side: box.reach(np.append(side, 0)))
    # Its box is from one frame, so the way that it went in others says nothing of its axes.
    fronts = fronts_of(context, replace(instance, moving=False))
    lengthwise, trust = likeliest(
        [(abs(f.direction @ longer) > 0.7, f.chance) for f in fronts], bool
    )
    is_longer = lengthwise == (objective.dimension is Dimension.LENGTH)
    side = Dimension.LONGER_SIDE if is_longer else Dimension.SHORTER_SIDE
    plain = Constraint(
        frame=WorldFrame(), objective=objective.model_copy(update={"dimension": side})
    )
    evidence = object_size(context, plain)
    flags = evidence.flags + flags_raised({QualityFlag.UNSURE_FRONT: trust < SURE})
    return replace(evidence, constraint=constraint, trust=trust, flags=flags)
