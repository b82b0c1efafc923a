"""Where something lies, for someone who stands in the room."""

import math
import re
from collections.abc import Sequence

from crossgate.context import Context
from crossgate.operators import classify_sector, project_local, relative_vector
from crossgate.query.constraint import Constraint, FacingFrame
from crossgate.query.everyday import Everyday
from crossgate.query.frames import read_camera_axes, read_compass, read_facing, read_own_axes
from crossgate.query.lexicon import COMPASS_POINTS, CUES_OF_DIRECTION
from crossgate.query.options import on_the_compass, sector_named, sectors_of
from crossgate.query.signature import Signature
from crossgate.query.templates import Template
from crossgate.skills.bearings import Bearing, by_vote
from crossgate.skills.ego_frames import Assignment, arm_error, ego_frames, likeliest, together
from crossgate.skills.evidence import Evidence
from crossgate.skills.skill import Skill


def relative_direction(context: Context, constraint: Constraint) -> Evidence:
    """The target's sector, between centres on the floor plane. Of two roles, the first is where
    it is seen from; else that is the frame's own origin."""
    frame, objective = constraint.frame, constraint.objective
    origin_name = objective.roles[0] if len(objective.roles) > 1 else next(iter(frame.names), None)

    def read(assignment: Assignment) -> Bearing | None:
        assert objective.sectors is not None
        target, ways = assignment[objective.roles[-1]], ego_frames(context, frame, assignment)
        origin = assignment[origin_name] if origin_name else None
        faced = isinstance(frame, FacingFrame) and assignment[frame.toward].id == target.id
        if not ways or (origin and together(origin, target)) or (faced and not objective.roles[1:]):
            return None
        start = origin.box.centroid if origin else ways[0].pose.origin
        offset = relative_vector(start, target.box.centroid)
        blur = math.atan2(max(target.size_error) / 2, math.hypot(*offset.xyz[:2]))
        placing = arm_error(origin, target) if origin else math.degrees(blur)
        sectors = [classify_sector(project_local(offset, w.pose), objective.sectors) for w in ways]
        votes = [(sector, way.chance) for sector, way in zip(sectors, ways, strict=True)]
        (sector, margin), trust = likeliest(votes, lambda one: one[0])
        value = on_the_compass(sector) if frame.compass else sector
        return Bearing(value, margin.value, math.hypot(ways[0].error, placing), trust=trust)

    return by_vote(context, constraint, read)


def _from_template(skill: Signature, match: re.Match[str], options: Sequence[str]) -> Constraint:
    sides = re.split(", (?:or )?", match["thirds"] or match["quarters"] or "left, right")
    frame = FacingFrame(origin=match["a"], toward=match["b"], away=bool(match["away"]))
    return skill.constraint([match["c"]], frame=frame, sectors=sectors_of(sides))


SKILL = Skill(
    name="direction",
    measure=relative_direction,
    roles=(1, 2),
    frames=("facing", "object", "camera"),
    needs=("sectors",),
    allows=("compass",),
    spelling=sector_named,
    sentence="{viewpoint}, the {b} is to the {value}{of_a}",
    description="the object asked about; or the object to look from, then the one asked about",
    cues=f"{CUES_OF_DIRECTION}|{COMPASS_POINTS}",
    wording=[
        Template(
            r"if i am standing by the <a> and facing (?P<away>in the opposite direction of )?the "
            r"<b>, is the <c> to (?:(?(away)(?!)|the left or the right of the (?P=b)\?)|my "
            r"(?P<thirds>left, right, or back)\?(?: an object is to my back if i would have to "
            r"turn at least 135 degrees in order to face it\.)?|my (?P<quarters>front-left, "
            r"front-right, back-left, or back-right)\?(?: the directions refer to the quadrants "
            r"of a cartesian plane \(if i am standing at the origin and facing along the "
            r"positive y-axis\)\.)?)",
            _from_template,
        ),
        Everyday(read_camera_axes, timed=True),
        *map(Everyday, (read_facing, read_own_axes, read_compass)),
    ],
)
