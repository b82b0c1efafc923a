"""The gap from an object to a wall, the ceiling, another of its kind or the asker."""

import numpy as np

from crossgate.context import Context
from crossgate.operators import Unit
from crossgate.query.constraint import Constraint
from crossgate.query.grammar import Parts, Production
from crossgate.query.lexicon import CUES_OF_DISTANCE
from crossgate.query.selection import Relation, Thing
from crossgate.query.signature import Signature
from crossgate.skills.evidence import Evidence
from crossgate.skills.selecting.verdicts import amount
from crossgate.skills.selecting.worlds import Worlds
from crossgate.skills.skill import Skill
from crossgate.vocabulary.names import is_plural


def _of_two_alike(_: Signature, parts: Parts) -> Constraint:
    thing = parts.things[0]
    is_mutual = (
        "apart" in "".join(parts.said("HOW_FAR"))
        or parts.said("EACH_OTHER")
        or parts.said("BETWEEN")
    )
    if not (is_mutual and thing.is_bare and is_plural(thing.name or "")):
        raise ValueError("it does not say from what")
    things = [thing.as_one(), thing.as_one().model_copy(update={"other": True})]
    return GAP.about(things, options=parts.options, unit=parts.unit)


def headroom(_: Signature, parts: Parts) -> Constraint:
    (where,) = parts.conditions
    if where.relation is not Relation.ABOVE or where.negated:
        raise ValueError("headroom is above a thing")
    things = [where.to[0].as_one(), Thing(name="ceiling", definite=True)]
    return GAP.about(things, options=parts.options, unit=parts.unit)


def _gap(context: Context, constraint: Constraint) -> Evidence:
    """Between upright boxes. A wall with no more said of it is the nearest one."""
    worlds, (first, second) = Worlds(context, constraint), constraint.objective.all_things
    layout, chosen = worlds.layout, worlds.one_of(first.as_one())
    if second.name == "wall" and not (second.where or (second.ranking and second.ranking.most)):
        rows, place = np.unique(chosen, return_inverse=True)
        gaps = layout.gaps(rows[:, None], layout.likely("wall")).min(axis=1)[place]
    else:
        gaps = layout.gaps(chosen, worlds.one_of(second.as_one(), but=chosen))
    return amount(worlds, constraint, gaps, Unit.METRE)


def _from_the_asker(context: Context, constraint: Constraint) -> Evidence:
    worlds = Worlds(context, constraint)
    chosen = worlds.one_of(constraint.objective.all_things[0])
    return amount(worlds, constraint, worlds.of_each(worlds.reaches, chosen), Unit.METRE)


FROM_ME = Skill(
    name="distance from asker",
    measure=_from_the_asker,
    selects=True,
    needs_asker=True,
    unit=Unit.METRE,
    sentence="the level distance from my place to the {a} is {value}",
    description="one object",
    cues=CUES_OF_DISTANCE,
)
HOW_FAR_BETWEEN = (
    "((WHAT IS)? HOW_FAR (IS IT)? | (HOW_BIG | DIMENSION) IS HOW_FAR"
    " | (WHAT IS THE)? CLEARANCE (IS THERE? | EXISTS)?)"
)
GAP = Skill(
    name="gap",
    measure=_gap,
    selects=True,
    roles=(2, 2),
    unit=Unit.METRE,
    sentence="the gap between the {a} and the {b} is {value}",
    description="an object, and a wall, the ceiling or another of its kind",
    cues=f"{CUES_OF_DISTANCE}|headroom",
    grammar=[
        Production(
            f"HOW_FAR IS noun (FROM EACH_OTHER)? | {HOW_FAR_BETWEEN} BETWEEN noun", _of_two_alike
        ),
        Production("(WHAT IS THE)? HEADROOM (IS THERE? | EXISTS)? related", headroom),
    ],
)
