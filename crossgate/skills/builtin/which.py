"""Which object a phrase means, and what things a phrase is true of."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from crossgate.context import Context
from crossgate.query.constraint import Constraint
from crossgate.query.grammar import Parts, Production
from crossgate.query.lexicon import CUES_OF_RELATION
from crossgate.query.noun_phrases import described, having, relation_in
from crossgate.query.selection import Condition, Ranking, Relation, Scale, Thing
from crossgate.query.signature import Signature
from crossgate.skills.evidence import (
    MIN_AGREEMENT,
    Evidence,
    Obstacle,
    QualityFlag,
    Refusal,
    flags_raised,
)
from crossgate.skills.selecting.layout import Rows
from crossgate.skills.selecting.verdicts import (
    label_of,
    listed,
    mostly,
    supported,
    verdict,
    with_flags,
)
from crossgate.skills.selecting.worlds import Worlds
from crossgate.skills.skill import Skill
from crossgate.vocabulary.names import labels_meant

# The girth in metres at which a thing is half as likely to be named as a large one.
_NOTICED = 0.45
_EMPTY = 0.6
_DISPLAYS = ("tv", "monitor", "screen", "laptop", "whiteboard", "blackboard", "picture", "poster")


def which(context: Context, constraint: Constraint) -> Evidence:
    """An object of a named kind is given with its number, and any other by its kind."""
    worlds, thing = Worlds(context, constraint), constraint.objective.all_things[0]
    layout = worlds.layout
    if not (thing.name or thing.looks):
        is_empty = worlds.all_of(thing.as_any())[1].sum(axis=1) == 0
        if supported(worlds) @ is_empty > _EMPTY:
            if any(one.relation is Relation.IN for one in thing.where):
                raise Refusal(Obstacle.NOT_FOUND, "a scan does not show what is inside a thing")
            # No context is known to hold every kind of thing.
            evidence = verdict(worlds, constraint, np.where(is_empty, "nothing", ""), none=is_empty)
            return with_flags(evidence, QualityFlag.NOT_ALL_SEEN)
    odds = 1 / (1 + (_NOTICED / layout.girth.clip(0.01)) ** 3)
    if thing.name is None:
        # "What is by the chair?" is not answered with another chair.
        said = labels_meant(constraint.names, set(layout.kinds.tolist()))
        odds = odds * np.where(np.isin(layout.kinds, said), 0.05, 1)
    rows, place = np.unique(worlds.one_of(thing, odds), return_inverse=True)
    names = [
        label_of(worlds, row) + f" {layout.instances[row].id}" * bool(thing.name) for row in rows
    ]
    evidence = verdict(worlds, constraint, np.array(names)[place])
    # "What is on the desk?" may have several answers. "What is behind me?" asks for the plainest.
    if evidence.agreement < MIN_AGREEMENT and not (thing.name or thing.ranking or constraint.asker):
        with suppress(Refusal):
            if len((several := every(context, constraint)).text.split(", ")) > 1:
                return several
    return evidence


def every(context: Context, constraint: Constraint) -> Evidence:
    worlds, thing = Worlds(context, constraint), constraint.objective.all_things[0]
    rows, holds = worlds.all_of(thing.as_any())
    found = mostly(rows, holds, worlds)
    if not len(found):
        raise Refusal(Obstacle.NOT_FOUND, f"no {thing.phrase} was found, but there may be one")
    kinds = worlds.layout.kinds
    has_each = [holds[:, kinds[rows] == kind].any(axis=1) for kind in set(kinds[found])]
    by_name: dict[str, list[int]] = {}
    for row in found:
        by_name.setdefault(label_of(worlds, row), []).append(row)
    shown: dict[str, Rows] = {name: np.array(own) for name, own in by_name.items()}
    sure = supported(worlds) @ np.mean(has_each, axis=0)
    evidence = verdict(worlds, constraint, ["found"] * len(holds), shown)
    evidence = replace(evidence, value=listed(worlds, found), agreement=min(1.0, float(sure)))
    is_open = {QualityFlag.AMBIGUOUS_ROLE: sure < MIN_AGREEMENT}
    return with_flags(evidence, *flags_raised(is_open))


def _sought(parts: Parts) -> Thing:
    thing = described(parts.things[0] if parts.things else Thing(), parts.conditions)
    if parts.rankings:
        thing = thing.model_copy(update={"ranking": parts.rankings[0]})
    if thing.id is not None or (thing.name and not (parts.said("WHICH") or thing.ranking)):
        raise ValueError("it asks what a named thing is like")
    return thing


def _which(skill: Signature, parts: Parts) -> Constraint:
    thing = _sought(parts)
    if not (thing.where or thing.ranking):
        raise ValueError("nothing is said of it")
    held_by = (one.to[0].name or "" for one in thing.where if one.relation is Relation.ON)
    if labels_meant(_DISPLAYS, held_by):
        raise ValueError("it may ask what is shown")
    if thing.name is None and not thing.ranking and any(one.narrow for one in thing.where):
        nearest = Ranking(by=Scale.DISTANCE, most=False, to=thing.where[0].to[0])
        thing = thing.model_copy(update={"ranking": nearest})
    return skill.about([thing.as_one()])


def _support(skill: Signature, parts: Parts) -> Constraint:
    """As in "what is the lamp standing on?"."""
    if relation_in(parts.said("RELATION")[0]) is not Relation.ON:
        raise ValueError("only a support is asked for in this way")
    holding = Condition(relation=Relation.HOLDING, to=(parts.things[0].as_one(),))
    return skill.about([Thing(definite=True, where=(holding,))])


def _holder(skill: Signature, parts: Parts) -> Constraint:
    """As in "which table has the lamp on it?"."""
    thing, held = parts.things
    return skill.about([thing.as_one().also(having(held, parts.said("RELATION")[0]))])


def _every(skill: Signature, parts: Parts) -> Constraint:
    if not (parts.conditions or parts.said("HERE")):
        raise ValueError("it does not say where")
    return skill.about([described(Thing(), parts.conditions)])


WHICH = Skill(
    name="which",
    measure=which,
    selects=True,
    sentence="{turned}the {a} is: {value}",
    description='a phrase such as "object on the desk" or "chair nearest the door". It names one',
    cues=CUES_OF_RELATION,
    grammar=[
        Production(
            "((WHAT | WHICH) ANYTHING? IS THERE? | WHAT_I_SEE | WHAT_I_HAVE)"
            " (own AND?)* (own | related | ranked)",
            _which,
        ),
        Production(
            "WHICH noun IS ((own AND?)* (own | related | THE? ranked)"
            " | THE? degree ANYTHING? HERE?)",
            _which,
        ),
        Production("(WHAT | WHICH) IS any_one (_conditions | ranked)?", _which),
        Production("(WHAT | WHICH) IS nearest | WHICH IS thing", _which),
        Production("WHICH noun HAVE noun RELATION IT", _holder),
        Production("WHAT IS thing RELATION", _support),
    ],
)
LIST = Skill(
    name="list",
    measure=every,
    selects=True,
    sentence="{turned}the kinds of {a} that were found are: {value}",
    description='a phrase such as "objects on the desk". It lists the kinds that were found',
    cues=f"{CUES_OF_RELATION}|list",
    grammar=[
        Production("((WHAT | WHICH) THINGS (IS THERE? | EXISTS) | LIST IS?) _conditions", _every),
        Production("(WHAT ANYTHING? (IS THERE? | EXISTS) | WHAT_I_HAVE) HERE", _every),
    ],
)
