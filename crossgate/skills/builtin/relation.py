"""How one object lies from another, as the camera saw them."""

import math

import numpy as np

from crossgate.context import Context, Instance
from crossgate.operators import (
    Amount,
    Unit,
    Vector,
    project_local,
    rank_with_margin,
    relative_vector,
)
from crossgate.query.constraint import Constraint
from crossgate.query.options import relation_named
from crossgate.query.templates import TimedTemplate
from crossgate.skills.evidence import Evidence, QualityFlag
from crossgate.skills.gaps import center_error
from crossgate.skills.skill import CUES_OF_DIRECTION, Skill
from crossgate.skills.tracks import camera_at
from crossgate.skills.worlds.voting import Reading, of_objects

RELATIONS = {
    "farther": (1, 0, 0),
    "closer": (-1, 0, 0),
    "left": (0, 1, 0),
    "right": (0, -1, 0),
    "above": (0, 0, 1),
    "below": (0, 0, -1),
}


def relation(context: Context, constraint: Constraint) -> Evidence:
    """The way in which the second object mostly lies from the first. Needs no scale."""
    camera, time = camera_at(context, constraint.frame)
    offered = constraint.objective.offered or tuple(RELATIONS)

    def read(anchor: Instance, target: Instance) -> Reading | None:
        if anchor.id == target.id:
            return None
        offset = relative_vector(anchor.box.centroid, target.box.centroid)
        level = project_local(offset, camera.ego_pose(time))
        # For a tilted camera, "farther" may be along the floor or along its line of sight.
        depth = camera.pose(time).inverse().apply(offset).xyz[2]
        sighted = Vector(np.array([depth, *level.xyz[1:]]), level.frame)
        (best, margin), (other, _) = (_dominant(vector, offered) for vector in (level, sighted))
        turning = math.radians(camera.heading_error(time)) * offset.length.value
        error = math.hypot(center_error(anchor), center_error(target), turning)
        flags = {QualityFlag.NEAR_BOUNDARY: margin <= error or other != best}
        return Reading(best, error, margin, flags).flagged(*camera.doubts(time))

    return of_objects(context, constraint, read)


def _dominant(vector: Vector, offered: tuple[str, ...]) -> tuple[str, float]:
    """The relation, and how far the vector's end is from giving another or none."""
    reaches = [float(vector.xyz @ RELATIONS[name]) for name in offered]
    order, lead = rank_with_margin([Amount(r, Unit.ONE) for r in reaches], largest_first=True)
    return offered[order[0]], max(0.0, min(lead.value / math.sqrt(2), reaches[order[0]]))


SKILL = Skill(
    name="relation",
    measure=relation,
    roles=(2, 2),
    frames=("camera",),
    allows=("offered",),
    spelling=lambda text: name if (name := relation_named(text)) in RELATIONS else None,
    sentence="seen from the camera at {at}, the {b} relative to the {a} is: {value}",
    description="two objects, for how the second lies from the first for the camera at `start`",
    cues=f"{CUES_OF_DIRECTION}|relation",
    wording=[
        TimedTemplate(
            r"viewed from the camera: relative to <a>, is <b> to the left, to the right, closer "
            r"to the camera, farther from the camera, or directly above\? choose the single "
            r"dominant relation\.",
            describable=False,
        ),
        TimedTemplate(
            r"what is the positional relationship of <b> relative to <a>\?", describable=False
        ),
    ],
)
