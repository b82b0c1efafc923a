"""The turns of a walk. People wrote these questions for VSI-Bench, slips and all."""

import math
import re
from collections.abc import Sequence

from crossgate.context import Context
from crossgate.operators import Sectors, advance_agent, classify_sector
from crossgate.query.constraint import Constraint, FacingFrame
from crossgate.query.selection import Thing
from crossgate.query.signature import Signature
from crossgate.query.templates import NAME, Template
from crossgate.skills.ego_frames import MAX_ARM_ERROR, arm_error, ego_frames, together
from crossgate.skills.evidence import Evidence, Obstacle, QualityFlag, Refusal
from crossgate.skills.skill import Skill
from crossgate.skills.worlds.engine import Worlds
from crossgate.skills.worlds.voting import Reading, vote
from crossgate.vocabulary.names import bare, same_thing

# A walker stops beside a landmark, and not at its centre.
_WALKING_ERROR = 10.0
_MAX_UNANNOUNCED_TURN = 60.0
_NUMBER = re.compile(r"(?:^| )\d{1,2}\. ")
_STEP = re.compile(
    r"\[please fill in\]\.?"
    rf"|go for?ward (?:(?:until|untli)(?: past| passing)?|past|passing|through) (?P<to>{NAME})"
)


def route(context: Context, constraint: Constraint) -> Evidence:
    """Each turn is taken from where the walk has got to, and from the way it last went."""
    frame, steps = constraint.frame, constraint.objective.walk
    assert isinstance(frame, FacingFrame)
    if same_thing(frame.origin, frame.toward):
        raise Refusal(
            Obstacle.NO_FRONT, f"it is not known which side '{frame.origin}' is used from"
        )

    worlds, names = Worlds(context, constraint), constraint.names

    def read(*rows: int) -> Reading | None:
        assignment = dict(zip(names, map(worlds.instance, rows), strict=True))
        if not (start := ego_frames(context, frame, assignment)):
            return None
        here, (ego, heading_error, _) = assignment[frame.origin], start[0]
        turns, misfit = [], False
        for before, name in zip(("", *steps), steps, strict=False):
            if name is None:
                continue
            if together(here, assignment[name]):
                return None
            ego, step = advance_agent(ego, assignment[name].box.centroid)
            step_error = arm_error(here, assignment[name])
            if before is None:
                side, margin = classify_sector(step, Sectors.SIDES_AND_BACK)
                error = math.hypot(heading_error, step_error, _WALKING_ERROR)
                turns.append(Reading(f"turn {side}", error, margin.value))
            else:
                misfit |= abs(step.bearing.value) > _MAX_UNANNOUNCED_TURN
            here, heading_error = assignment[name], step_error
        closest = min(turns, key=lambda turn: turn.margin / turn.error)
        return Reading(
            tuple(turn.value for turn in turns),
            math.hypot(closest.error, (context.contract.up.error or 0) / 2),
            closest.margin,
            {
                QualityFlag.ROUTE_MISFIT: misfit,
                QualityFlag.DEGENERATE_FACING: closest.error > MAX_ARM_ERROR,
            },
            odds=1e-6 if misfit else 1,
        )

    return vote(worlds, read, *(worlds.one_of(Thing(name=name)) for name in names))


def _read(skill: Signature, route: re.Match[str], options: Sequence[str]) -> Constraint | None:
    steps = []
    for part in _NUMBER.split(route["steps"])[1:]:
        step = _STEP.fullmatch(part)
        if step is None:
            return None
        steps.append(step["to"] and bare(step["to"]))
    frame = FacingFrame(
        origin=bare(route["start"]), toward=bare(route["toward"]), away=bool(route["away"])
    )
    return skill.constraint([route["goal"]], frame=frame, steps=tuple(steps))


SKILL = Skill(
    name="route",
    measure=route,
    frames=("facing",),
    needs=("steps",),
    sentence="{viewpoint}, the turns in order are: {value}",
    description="the goal, with steps and the frame facing",
    cues="navigate|route|directions",
    wording=[
        Template(
            rf"you are a robot beginning (?:at|by) (?P<start>{NAME}),? (?:and )?(?:facing (?!into "
            rf"|out )(?:towards? |to )?+|(?P<away>with your back to ))(?P<toward>{NAME})\. you "
            rf"want to navigate to (?P<goal>{NAME})\. you will perform the following actions "
            r"\(note: for each \[please fill in\], choose either 'turn back,' 'turn left,' or "
            r"'turn right\.'\): (?P<steps>1\. .*) you have reached the final destination\.",
            _read,
        )
    ],
)
