"""The distance from the camera to an object, and its change."""

import math

from crossgate.context import Context, Instance
from crossgate.operators import Unit, relative_vector, surface_distance
from crossgate.query.constraint import Constraint
from crossgate.query.options import relation_named
from crossgate.query.templates import TimedTemplate
from crossgate.skills.evidence import Evidence, QualityFlag
from crossgate.skills.gaps import MAX_RELATIVE_ERROR, center_error, face_error
from crossgate.skills.scale import in_asked_unit
from crossgate.skills.skill import CUES_OF_DISTANCE, Skill
from crossgate.skills.tracks import camera_at, camera_of, placed_at
from crossgate.skills.worlds.voting import Reading, of_objects

RANGE_CHANGES = ("closer", "farther", "unchanged")
_LEAST_RANGE_CHANGE = 0.1
_FROM_CAMERA = "what is the distance from the camera to the "


def camera_range(context: Context, constraint: Constraint) -> Evidence:
    """From the camera to an object's nearest surface, or to its centre."""
    camera, time = camera_at(context, constraint.frame)
    eye = camera.path.at(time)

    def read(instance: Instance) -> Reading:
        target = instance.box.centroid if constraint.objective.centres else instance.surface
        gap = surface_distance(eye, target).value
        error = math.hypot(face_error(instance, eye.xyz), camera.error, camera.slack(time))
        flags = {QualityFlag.UNCERTAIN_GEOMETRY: error > MAX_RELATIVE_ERROR * gap}
        return Reading(gap, error, flags=flags).flagged(*camera.doubts(time))

    return in_asked_unit(context, of_objects(context, constraint, read), context.frame.unit)


def range_change(context: Context, constraint: Constraint) -> Evidence:
    """Whether the camera and an object's centre end closer or farther, by a tenth or more."""
    objective, camera = constraint.objective, camera_of(context)
    times = camera.interval(objective)

    def read(first: Instance) -> Reading:
        assert objective.end is not None
        found = next(one for one in context.instances if one.id == first.id)
        last = placed_at(context, found, objective.roles[0], objective.end)
        before, after = (
            relative_vector(camera.path.at(time), one.box.centroid).length.value
            for time, one in zip(times, (first, last), strict=True)
        )
        change, least = after - before, _LEAST_RANGE_CHANGE * max(before, after)
        error = math.hypot(center_error(first), center_error(last), camera.step_error(*times))
        word = RANGE_CHANGES[2 if abs(change) < least else change > 0]
        return Reading(word, error, abs(abs(change) - least)).flagged(*camera.doubts(*times))

    return of_objects(context, constraint, read)


RANGE = Skill(
    name="range",
    measure=camera_range,
    frames=("camera",),
    unit=Unit.METRE,
    allows=("centres",),
    sentence="at {at}, the distance from the camera to the {part} of the {a} is {value}",
    description="one object, from the camera at `start`",
    cues=CUES_OF_DISTANCE,
    wording=[
        TimedTemplate(
            rf"{_FROM_CAMERA}nearest (?:surface point|point of the bounding box) of <a>\?"
        ),
        TimedTemplate(rf"{_FROM_CAMERA}center of <a>\?", centres=True),
        TimedTemplate(r"what is the distance between the camera and <a> at the given frame\?"),
    ],
)
RANGE_CHANGE = Skill(
    name="range change",
    measure=range_change,
    needs=("interval",),
    spelling=relation_named,
    sentence="the distance between the camera and the {a} {when} ends {value}",
    description="one object, for whether the camera ends closer to it or farther",
    cues=CUES_OF_DISTANCE,
    wording=[
        TimedTemplate(r"how does the distance between the observer and <a> change in this video\?")
    ],
)
