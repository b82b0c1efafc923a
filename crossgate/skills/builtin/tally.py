"""How many objects a phrase is true of, and whether that number is odd or divisible."""

import numpy as np

from crossgate.context import Context
from crossgate.query.constraint import COUNT, TALLY, Constraint
from crossgate.query.grammar import Parts, Production
from crossgate.query.noun_phrases import described
from crossgate.query.selection import ME, Condition, Relation, Thing
from crossgate.query.signature import Signature
from crossgate.query.tokens import number_in
from crossgate.skills.builtin.count import SKILL as _COUNT
from crossgate.skills.evidence import Evidence
from crossgate.skills.selecting.verdicts import mostly, verdict, yes_or_no
from crossgate.skills.selecting.worlds import Worlds
from crossgate.skills.skill import Skill

# People seldom ask how many there are of what is not there.
_ASKED_OF_NONE = 0.35


def tally(context: Context, constraint: Constraint) -> Evidence:
    worlds, objective = Worlds(context, constraint), constraint.objective
    thing = objective.all_things[0]
    rows, holds = worlds.all_of(thing.as_any())
    answers = counts = holds.sum(axis=1)
    if objective.quantity != TALLY:
        divides = counts % (objective.divisor or 2) == 0
        asked = objective.offered or ("even", "odd")
        answers = yes_or_no(divides) if objective.divisor else np.where(divides, *asked)
    worlds.odds = np.where(counts, 1, _ASKED_OF_NONE)
    shown = {thing.name or "object": mostly(rows, holds, worlds)}
    return verdict(worlds, constraint, answers, shown, none=counts == 0)


def _counted(parts: Parts) -> Thing:
    thing = described(parts.things[0].as_any(), parts.conditions)
    if not thing.name or thing.other or thing.ranking or thing.id is not None:
        raise ValueError("that is not a kind of thing to count")
    if parts.said("CAN_SEE"):
        return thing.also(Condition(relation=Relation.IN_VIEW, to=(ME,)))
    return thing


def _how_many(skill: Signature, parts: Parts) -> Constraint:
    thing = _counted(parts)
    if thing.is_bare and thing.name:
        return _COUNT.constraint([thing.name])
    return skill.about([thing])


def _parity(skill: Signature, parts: Parts) -> Constraint:
    if said := parts.said("DIVISIBLE"):
        return skill.about([_counted(parts)], divisor=int(number_in(said[0])))
    said = parts.said("ODD")
    asked = (("yes", "no") if said == ["even"] else ("no", "yes")) if said else None
    return skill.about([_counted(parts)], offered=asked)


TALLY_SKILL = Skill(
    name=TALLY,
    measure=tally,
    selects=True,
    sentence="{turned}the number of {a} is {value}",
    description=f'a phrase such as "chairs near the window". For a whole kind, use {COUNT}',
    cues="how many|number of",
    grammar=[
        Production("HOW_MANY noun (IS THERE? | EXISTS | CAN_SEE)? _conditions?", _how_many),
        Production("HOW_MANY thing (IS THERE | IS THERE? HERE | CAN_SEE)", _how_many),
        Production("WHAT IS NUMBER_OF thing", _how_many),
    ],
)
PARITY = Skill(
    name="parity",
    measure=tally,
    selects=True,
    allows=("divisor", "offered"),
    sentence="{turned}from the number of {a}, the answer is {value}",
    description="a phrase. It gives whether their number is odd or even",
    cues=r"odd\b|even\b|divi",
    grammar=[
        Production("(IS | CAN) NUMBER_OF thing CAN_SEE? (PARITY | ODD | DIVISIBLE)", _parity),
        Production("IS THERE (PARITY | A ODD) (OF | NUMBER_OF) thing", _parity),
    ],
)
