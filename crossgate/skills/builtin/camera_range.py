"""The distance from the camera to an object, and its change."""

import math
from typing import Any

from crossgate.context import Context
from crossgate.operators import Unit, relative_vector, surface_distance
from crossgate.query.constraint import Constraint, Moment
from crossgate.query.everyday import HOW_FAR, Everyday, asks_a_gap, between_centres
from crossgate.query.lexicon import CUES_OF_DISTANCE
from crossgate.query.options import relation_named
from crossgate.query.patterns import Patterns
from crossgate.query.sentence import Sentence
from crossgate.query.signature import Signature
from crossgate.query.templates import TimedTemplate
from crossgate.skills.binding import Role
from crossgate.skills.evidence import Evidence, QualityFlag, flags_raised
from crossgate.skills.gaps import MAX_RELATIVE_ERROR, center_error, face_error
from crossgate.skills.scale import in_asked_unit
from crossgate.skills.skill import Skill
from crossgate.skills.tracks import at_the_moment, camera_of, role_at

RANGE_CHANGES = ("closer", "farther", "unchanged")
_LEAST_RANGE_CHANGE = 0.1
_FROM_CAMERA = "what is the distance from the camera to the "
_RANGE = Patterns(
    f"{HOW_FAR} (FROM|BETWEEN|OF)? CAMERA (TO|FROM|AND) <a>",
    f"{HOW_FAR} (FROM|BETWEEN|OF)? <a> (TO|FROM|AND) CAMERA",
)


def camera_range(context: Context, constraint: Constraint) -> Evidence:
    """From the camera to an object's nearest surface, or to its centre."""
    camera, time, (role,) = at_the_moment(context, constraint)
    instance, eye = role.instances[0], camera.path.at(time)
    target = instance.box.centroid if constraint.objective.centres else instance.surface
    gap = surface_distance(eye, target)
    error = math.hypot(face_error(instance, eye.xyz), camera.error, camera.slack(time))
    unsure = flags_raised({QualityFlag.UNCERTAIN_GEOMETRY: error > MAX_RELATIVE_ERROR * gap.value})
    evidence = Evidence(
        constraint,
        gap.value,
        error,
        bindings={role.name: (instance.id,)},
        existence=instance.score,
        flags=role.flags + camera.doubts(time) + unsure,
    )
    return in_asked_unit(context, evidence, gap.unit)


def range_change(context: Context, constraint: Constraint) -> Evidence:
    """Whether the camera and an object's centre end closer or farther, by a tenth or more."""
    objective, camera = constraint.objective, camera_of(context)
    assert objective.start is not None and objective.end is not None
    times = camera.interval(objective)

    def range_at(moment: Moment, time: float) -> tuple[float, float, Role]:
        role = role_at(context, objective.roles[0], moment)
        offset = relative_vector(camera.path.at(time), role.instances[0].box.centroid)
        return offset.length.value, center_error(role.instances[0]), role

    before, before_error, role = range_at(objective.start, times[0])
    after, after_error, _ = range_at(objective.end, times[1])
    change, least = after - before, _LEAST_RANGE_CHANGE * max(before, after)
    margin = abs(abs(change) - least)
    error = math.hypot(before_error, after_error, camera.step_error(*times))
    return Evidence(
        constraint,
        RANGE_CHANGES[2 if abs(change) < least else change > 0],
        error,
        bindings={role.name: (role.instances[0].id,)},
        existence=role.instances[0].score,
        margin=margin,
        flags=role.flags
        + camera.doubts(*times)
        + flags_raised({QualityFlag.NEAR_BOUNDARY: margin <= error}),
    )


def _everyday(skill: Signature, sentence: Sentence) -> Constraint | None:
    if not (found := asks_a_gap(sentence) and _RANGE.match(sentence)):
        return None
    settings: dict[str, Any] = {"unit": sentence.unit, "centres": between_centres(sentence, ends=1)}
    return skill.constraint(found.names["a"], sentence.options, sentence.interval, **settings)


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
        Everyday(_everyday, timed=True),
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
