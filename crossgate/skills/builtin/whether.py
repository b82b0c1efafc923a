"""Whether there is such a thing, whether a thing is so placed, and whether it is in view."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from crossgate.context import Context
from crossgate.operators import Points
from crossgate.query.constraint import Constraint
from crossgate.query.grammar import Parsed, Production
from crossgate.query.noun_phrases import described, relation_in
from crossgate.query.selection import ME, Condition, Relation, Thing
from crossgate.query.signature import Signature
from crossgate.skills.binding import is_absent
from crossgate.skills.builtin.count import counted
from crossgate.skills.evidence import Evidence
from crossgate.skills.skill import CUES_OF_RELATION, Skill
from crossgate.skills.worlds.engine import Worlds, holds
from crossgate.skills.worlds.relations import reach_of
from crossgate.skills.worlds.voting import mostly, verdict
from crossgate.vocabulary.names import is_known, is_plural


def whether(context: Context, constraint: Constraint) -> Evidence:
    worlds, objective = Worlds(context, constraint), constraint.objective
    thing, tested = objective.things[0], objective.tested or ()
    words = objective.answers or ("yes", "no")
    if thing.is_bare and not tested and is_absent(context, thing.phrase, constraint.room):
        return verdict(worlds, np.array(words[1:]))
    if objective.extent:
        is_so = (
            _of_all(worlds, thing, tested) if objective.extent == "all" else _alone(worlds, thing)
        )
        return verdict(worlds, np.where(is_so, *words), none=is_so)
    if thing.definite and tested and not (thing.is_bare and tested[0].to == (ME,)):
        is_so = holds(_fit_of(worlds, thing, tested[0])[:, None])[:, 0]
        is_open = any(one != ME and not one.definite for one in tested[0].to)
        return verdict(worlds, np.where(is_so, *words), none=is_open & ~is_so)
    # "Can I see the chair?" is true of a room with several if any is in view.
    if thing.definite:
        worlds.one_of(thing)
    such = described(thing.as_any(), list(tested))
    if such.is_bare:
        rows, fits = worlds.all_of(such)
        found = {thing.phrase: own} if (own := mostly(worlds, rows, fits)) else {}
        is_there = fits.any(axis=1)
        return verdict(worlds, np.where(is_there, *words), none=~is_there, found=found)
    return counted(worlds, [such], lambda number: words[not number])


def _of_all(worlds: Worlds, thing: Thing, tested: Sequence[Condition]) -> NDArray[np.bool_]:
    rows, is_meant = worlds.all_of(thing)
    is_so = holds(worlds.satisfying(rows, tested[0]))
    worlds.support = worlds.support * is_meant.any(axis=1)
    return np.asarray((is_so | ~is_meant).all(axis=1))


def _alone(worlds: Worlds, thing: Thing) -> NDArray[np.bool_]:
    """Whether it is where it is said to be, with nothing else."""
    own_rows, own = worlds.all_of(thing)
    rows, anything = worlds.all_of(Thing(where=thing.where))
    is_one = own.sum(axis=1) == 1 if not is_plural(thing.name or "") else own.any(axis=1)
    return np.asarray(is_one & ~anything[:, ~np.isin(rows, own_rows)].any(axis=1))


def _fit_of(worlds: Worlds, thing: Thing, condition: Condition) -> Points:
    """Of several lamps and tables, "is the lamp on the table?" is about the pair that fits best."""
    chosen = worlds.one_of(thing)
    if condition.negated or not reach_of(condition):
        return worlds.of_each(partial(worlds.satisfying, condition=condition), chosen)
    fit_of = partial(worlds.satisfying, condition=condition, is_sought=False)
    if not thing.is_bare:
        return worlds.of_each(fit_of, chosen)
    rows, is_real = worlds.select(thing)
    return np.asarray((is_real * fit_of(rows)).max(axis=1))


def _exists(skill: Signature, parsed: Parsed) -> Constraint:
    thing, is_alone = parsed.things[0], parsed.said("ONLY")
    if not (thing.name or thing.where) or (thing.other and not thing.where) or thing.number:
        raise ValueError("nothing is said of it")
    if is_alone and not (thing.name and thing.where):
        raise ValueError("it does not say where it is alone")
    return skill.constraint([thing.as_any()], extent="only" if is_alone else None)


def _is_here(skill: Signature, parsed: Parsed) -> Constraint:
    """As in "is the fridge in the kitchen?"."""
    if parsed.said("HERE") != ["in the room"] or not is_known(name := parsed.said("NAME")[0]):
        raise ValueError("it does not say where")
    return skill.constraint([Thing(name=name)])


def _is_placed(skill: Signature, parsed: Parsed) -> Constraint:
    thing, tested = parsed.things[0], tuple(parsed.conditions)
    if not thing.name and thing.definite:
        raise ValueError("it names nothing")
    if parsed.said("ONLY"):
        return skill.constraint([described(thing.as_any(), list(tested))], extent="only")
    if parsed.said("ALL") or thing.each:
        return skill.constraint([thing.as_any()], tested=tested, extent="all")
    return skill.constraint([thing], tested=tested)


def _mutual(skill: Signature, parsed: Parsed) -> Constraint:
    """As in "are the two bins next to each other?"."""
    thing, relation = parsed.things[0], relation_in(parsed.said("RELATION")[0])
    if (
        not thing.is_bare
        or thing.number not in (None, 2)
        or relation not in (Relation.NEXT_TO, Relation.NEAR, Relation.AGAINST)
    ):
        raise ValueError("that does not go both ways")
    other = thing.as_another().as_any()
    return skill.constraint([thing.as_one()], tested=(Condition(relation=relation, to=(other,)),))


def _faces(skill: Signature, parsed: Parsed) -> Constraint:
    facing, faced = parsed.things
    tested = Condition(relation=Relation.FACED_BY, to=(facing.as_one(),))
    return skill.constraint([faced.as_one()], tested=(tested,))


def _has(skill: Signature, parsed: Parsed) -> Constraint:
    """As in "does the desk have a lamp on it?"."""
    holder, thing = parsed.things
    where = Condition(relation=relation_in(parsed.said("RELATION")[0]), to=(holder,))
    return skill.constraint([thing.as_any().also(where)])


def _from_the_asker(relation: Relation, bearing: float | None = None) -> Production:
    def build(skill: Signature, parsed: Parsed) -> Constraint:
        is_place_first = parsed.said("CAN_ONE_AT") or parsed.said("SIGHT_LINE")
        thing, *place = parsed.things[:: -1 if is_place_first else 1]
        is_of_all = thing.number or parsed.said("ALL")
        seen_from = tuple(one.as_one() for one in place) or (ME,)
        tested = Condition(relation=relation, to=seen_from, bearing=bearing)
        words = ("no", "yes") if parsed.said("BLOCKED") else None
        return skill.constraint(
            [thing], tested=(tested,), answers=words, extent="all" if is_of_all else None
        )

    forms = {
        Relation.IN_VIEW: "CAN_SEE ALL? thing (FROM thing)? | (CAN | IS) thing SEEN_FROM thing"
        " | (EXISTS | BLOCKED) thing FROM thing | CAN_ONE_AT thing SEE thing"
        " | (IS THERE | EXISTS) SIGHT_LINE (FROM thing TO | BETWEEN thing AND) thing",
        Relation.IN_REACH: "CAN_REACH thing",
        Relation.SIDE: "AM_FACING thing",
    }
    return Production(forms[relation], build)


def _sentence(asked: Constraint) -> str:
    objective = asked.objective
    # The answers are "no" and "yes" where the opposite is asked.
    claim = "there is no {a} {tested}" if objective.answers else "there is any {a} {tested}"
    if objective.extent:
        claim = "all the {a} are {tested}" if objective.extent == "all" else "there is only the {a}"
    elif objective.tested and objective.things[0].definite:
        claim = "the {a} is not {tested}" if objective.answers else "the {a} is {tested}"
    claim = claim if objective.tested else claim.removesuffix(" {tested}")
    return f"{{moved}}as to whether {claim}, the answer is {{value}}"


WHETHER = Skill(
    name="whether",
    measure=whether,
    allows=("tested", "answers", "extent"),
    sentence=_sentence,
    description='a phrase such as "lamp on a table". It gives yes if there is one, or no',
    cues=f"{CUES_OF_RELATION}|(?:is|are) there",
    grammar=[
        Production("(IS THERE | EXISTS) ONLY? thing", _exists),
        Production(
            "(IS | DOES) (ALL? thing | thing ALL | ONLY thing | thing ONLY ANYTHING) condition",
            _is_placed,
        ),
        Production("(IS | DOES) thing FACES thing", _faces),
        Production("IS THE NAME", _is_here),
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
