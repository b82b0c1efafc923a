"""Whether there is such a thing, whether a thing is so placed, and whether it is in view."""

from dataclasses import replace

import numpy as np

from crossgate.context import Context
from crossgate.query.constraint import Constraint
from crossgate.query.grammar import Parts, Production
from crossgate.query.lexicon import CUES_OF_RELATION
from crossgate.query.noun_phrases import described, relation_in
from crossgate.query.selection import ME, Condition, Ranking, Relation, Scale, Thing
from crossgate.query.signature import Signature
from crossgate.skills.evidence import Evidence
from crossgate.skills.selecting.layout import SURFACES
from crossgate.skills.selecting.relations import reach_of
from crossgate.skills.selecting.verdicts import mostly, verdict
from crossgate.skills.selecting.worlds import Worlds
from crossgate.skills.skill import Skill


def whether(context: Context, constraint: Constraint) -> Evidence:
    worlds, objective = Worlds(context, constraint), constraint.objective
    thing, tested = objective.all_things[0], objective.tested or ()
    words = objective.offered or ("yes", "no")
    if thing.definite and tested and not (thing.is_bare and tested[0].to == (ME,)):
        chosen = worlds.one_of(thing)
        condition = _with_its_own(tested[0], thing)
        fit = worlds.of_each(lambda rows: worlds.satisfying(rows, condition), chosen)
        is_so = worlds.holds(fit, tested)
        is_open = any(one != ME and not one.definite for one in tested[0].to)
        return verdict(worlds, constraint, np.where(is_so, *words), none=is_open & ~is_so)
    # "Can I see the chair?" is true of a room with several if any is in view.
    if thing.definite:
        worlds.one_of(thing)
    rows, holds = worlds.all_of(described(thing.as_any(), list(tested)))
    found = {thing.name or "object": mostly(rows, holds, worlds)}
    found = {name: own for name, own in found.items() if len(own)}
    is_there = holds.sum(axis=1) > 0
    answers = np.where(is_there, *words)
    return verdict(worlds, constraint, answers, found, none=~is_there)


def _with_its_own(condition: Condition, thing: Thing) -> Condition:
    """Of several tables, "is the lamp on the table?" is about the one that it is at."""
    other = condition.to[0] if reach_of(condition) else ME
    if other == ME or not (other.definite and other.is_bare):
        return condition
    nearest = other.model_copy(update={"ranking": Ranking(by=Scale.DISTANCE, most=False, to=thing)})
    own = other.as_any() if other.name in SURFACES else nearest
    return condition.model_copy(update={"to": (own,)})


def _exists(skill: Signature, parts: Parts) -> Constraint:
    thing = parts.things[0]
    if not (thing.name or thing.where) or (thing.other and not thing.where):
        raise ValueError("nothing is said of it")
    return skill.about([thing.as_any()])


def _is_placed(skill: Signature, parts: Parts) -> Constraint:
    thing, (condition,) = parts.things[0], parts.conditions
    if parts.said("ALL"):
        # All are, unless there is one that is not.
        exception = condition.model_copy(update={"negated": not condition.negated})
        return skill.about([thing.as_any().also(exception)], offered=("no", "yes"))
    if not thing.name and thing.definite:
        raise ValueError("it names nothing")
    return skill.about(parts.things, tested=tuple(parts.conditions))


def _mutual(skill: Signature, parts: Parts) -> Constraint:
    """As in "are the two bins next to each other?"."""
    thing, relation = parts.things[0], relation_in(parts.said("RELATION")[0])
    if not thing.is_bare or relation not in (Relation.NEXT_TO, Relation.NEAR, Relation.AGAINST):
        raise ValueError("that does not go both ways")
    other = thing.model_copy(update={"other": True})
    return skill.about([thing.as_one()], tested=(Condition(relation=relation, to=(other,)),))


def _faces(skill: Signature, parts: Parts) -> Constraint:
    facing, faced = parts.things
    tested = Condition(relation=Relation.FACED_BY, to=(facing.as_one(),))
    return skill.about([faced.as_one()], tested=(tested,))


def _has(skill: Signature, parts: Parts) -> Constraint:
    """As in "does the desk have a lamp on it?"."""
    holder, thing = parts.things
    where = Condition(relation=relation_in(parts.said("RELATION")[0]), to=(holder,))
    return skill.about([thing.as_any().also(where)])


def _from_the_asker(relation: Relation, bearing: float | None = None) -> Production:
    def build(skill: Signature, parts: Parts) -> Constraint:
        is_place_first = parts.said("CAN_ONE_AT") or parts.said("SIGHT_LINE")
        thing, *place = parts.things[:: -1 if is_place_first else 1]
        seen_from = tuple(one.as_one() for one in place) or (ME,)
        tested = Condition(relation=relation, to=seen_from, bearing=bearing)
        words = ("no", "yes") if parts.said("BLOCKED") else None
        return skill.about([thing], tested=(tested,), offered=words)

    forms = {
        Relation.IN_VIEW: "CAN_SEE thing (FROM thing)? | (CAN | IS) thing SEEN_FROM thing"
        " | (EXISTS | BLOCKED) thing FROM thing | CAN_ONE_AT thing SEE thing"
        " | (IS THERE | EXISTS) SIGHT_LINE (FROM thing TO | BETWEEN thing AND) thing",
        Relation.IN_REACH: "CAN_REACH thing",
        Relation.SIDE: "AM_FACING thing",
    }
    return Production(forms[relation], build)


WHETHER = Skill(
    name="whether",
    measure=whether,
    selects=True,
    allows=("tested", "offered"),
    sentence="{turned}as to whether {claim}, the answer is {value}",
    description='a phrase such as "lamp on a table". It gives yes if there is one, or no',
    cues=f"{CUES_OF_RELATION}|(?:is|are) there",
    grammar=[
        Production("(IS THERE | EXISTS) thing", _exists),
        Production("IS ALL? thing condition", _is_placed),
        Production("(IS | DOES) thing FACES thing", _faces),
        Production("IS noun RELATION EACH_OTHER", _mutual),
        Production("DOES thing HAVE noun RELATION IT", _has),
        _from_the_asker(Relation.SIDE, bearing=0),
        _from_the_asker(Relation.IN_REACH),
    ],
)
VISIBLE = replace(
    WHETHER,
    name="visible",
    description='a phrase such as "tv in view of me". It gives yes or no',
    cues=r"see\b|seen\b|visible|view",
    grammar=[_from_the_asker(Relation.IN_VIEW)],
)
