"""A skill: how far above the floor the top of an object is."""

import numpy as np

from crossgate import Context
from crossgate.operators import Unit
from crossgate.plugins import Constraint, Evidence, Obstacle, Refusal, Skill, bind, in_asked_unit


def top_height(context: Context, constraint: Constraint) -> Evidence:
    if not context.contract.floor_found:
        raise Refusal(Obstacle.NO_FLOOR, "no floor was seen to measure from")
    role = bind(context, constraint.objective.roles[0])
    found = role.instances[0]
    height = found.box.center[2] + found.box.reach(np.array([0, 0, 1])) / 2
    evidence = Evidence(
        constraint,
        value=float(height),
        error=found.size_error[2],
        bindings={role.name: (found.id,)},
        existence=role.existence,
        flags=role.flags,
    )
    return in_asked_unit(context, evidence, context.frame.unit)


TOP_HEIGHT = Skill(
    name="top height",
    measure=top_height,
    roles=(1, 1),
    unit=Unit.METRE,
    wording=["how high is the top of the <a>", "how high does the <a> reach"],
    sentence="the top of the {a} is {value} above the floor",
    description="one object, for the height of its top above the floor",
    cues="top|reach",
)
