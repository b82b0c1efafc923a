"""Which object a phrase means, and what things a phrase is true of."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from crossgate.context import Context, Instance
from crossgate.query.constraint import REFERENT, Constraint
from crossgate.query.grammar import Parsed, Production
from crossgate.query.noun_phrases import described, having, relation_in, speaks_of_furniture
from crossgate.query.selection import Condition, Criterion, Ranking, Relation, Thing
from crossgate.query.signature import Signature
from crossgate.skills.evidence import (
    MIN_AGREEMENT,
    Evidence,
    Obstacle,
    QualityFlag,
    Refusal,
    flags_raised,
)
from crossgate.skills.extents import girth_of
from crossgate.skills.skill import CUES_OF_RELATION, Skill
from crossgate.skills.worlds.engine import Worlds
from crossgate.skills.worlds.layout import SURFACES
from crossgate.skills.worlds.voting import (
    label_of,
    mostly,
    share_of,
    verdict,
    with_flags,
)
from crossgate.vocabulary.names import labels_meant

# The girth in metres at which a thing is half as likely to be named as a large one.
_NOTICED = 0.45
_EMPTY = 0.6
_DISPLAYS = ("tv", "monitor", "screen", "laptop", "whiteboard", "blackboard", "picture", "poster")


def which(context: Context, constraint: Constraint) -> Evidence:
    """An object of a named kind is given with its number, and any other by its kind."""
    worlds, thing = Worlds(context, constraint), constraint.objective.things[0]
    layout = worlds.layout
    if not (thing.name or thing.looks):
        is_empty = worlds.all_of(thing.as_any())[1].sum(axis=1) == 0
        if share_of(worlds, is_empty) > _EMPTY:
            if any(one.relation is Relation.IN for one in thing.where):
                raise Refusal(Obstacle.NOT_FOUND, "a scan does not show what is inside a thing")
            # No context is known to hold every kind of thing.
            evidence = verdict(worlds, np.where(is_empty, "nothing", ""), none=is_empty)
            return with_flags(evidence, QualityFlag.NOT_ALL_SEEN)
    odds = 1 / (1 + (_NOTICED / layout.girth.clip(0.01)) ** 3)
    if thing.name is None:
        # "What is by the chair?" is not answered with another chair.
        said = labels_meant(constraint.names, set(layout.kinds.tolist()))
        odds = odds * np.where(np.isin(layout.kinds, said), 0.05, 1)
    rows, place = np.unique(worlds.one_of(thing, odds), return_inverse=True)
    names = [
        f"{label_of(one)} {one.id}" if thing.name else label_of(one)
        for one in (layout.instances[row] for row in rows)
    ]
    evidence = verdict(worlds, np.array(names)[place])
    # "What is on the desk?" may have several answers. "What is behind me?" asks for the plainest.
    if evidence.agreement < MIN_AGREEMENT and not (thing.name or thing.ranking or constraint.asker):
        with suppress(Refusal):
            if len((several := every(context, constraint)).text.split(", ")) > 1:
                return several
    return evidence


def every(context: Context, constraint: Constraint) -> Evidence:
    worlds, thing = Worlds(context, constraint), constraint.objective.things[0]
    rows, is_so = worlds.all_of(thing.as_any())
    by_label: dict[str, list[Instance]] = {}
    for one in sorted(mostly(worlds, rows, is_so), key=lambda one: -girth_of(one.box)):
        by_label.setdefault(label_of(one), []).append(one)
    if not by_label:
        raise Refusal(Obstacle.NOT_FOUND, f"no {thing.phrase} was found, but there may be one")
    labels = np.array([label_of(worlds.layout.instances[row]) for row in rows])
    has_each = [is_so[:, labels == label].any(axis=1) for label in by_label]
    sure = float(share_of(worlds, np.mean(has_each, axis=0)))
    evidence = verdict(worlds, np.array(["found"]), found=by_label)
    evidence = replace(evidence, value=tuple(by_label), agreement=min(1.0, sure))
    is_open = {QualityFlag.AMBIGUOUS_ROLE: sure < MIN_AGREEMENT}
    return with_flags(evidence, *flags_raised(is_open))


def _unnamed(parsed: Parsed) -> Thing:
    words = (word for symbol in ("ANYTHING", "THINGS", "LIST") for word in parsed.said(symbol))
    return Thing(furniture=speaks_of_furniture(*words))


def _sought(parsed: Parsed) -> Thing:
    thing = described(parsed.things[0] if parsed.things else _unnamed(parsed), parsed.conditions)
    if parsed.rankings:
        thing = thing.model_copy(update={"ranking": parsed.rankings[0]})
    if thing.id is not None or (thing.name and not (parsed.said("WHICH") or thing.ranking)):
        raise ValueError("it asks what a named thing is like")
    return thing


def _which(skill: Signature, parsed: Parsed) -> Constraint:
    thing = _sought(parsed)
    if not (thing.where or thing.ranking):
        raise ValueError("nothing is said of it")
    held_by = (one.to[0].name or "" for one in thing.where if one.relation is Relation.ON)
    if labels_meant(_DISPLAYS, held_by):
        raise ValueError("it may ask what is shown")
    if thing.name is None and not thing.ranking and any(one.narrow for one in thing.where):
        nearest = Ranking(by=Criterion.DISTANCE, most=False, to=thing.where[0].to[0])
        thing = thing.model_copy(update={"ranking": nearest})
    return skill.constraint([thing.as_one()])


def _support(skill: Signature, parsed: Parsed) -> Constraint:
    """As in "what is the lamp standing on?"."""
    if relation_in(parsed.said("RELATION")[0]) is not Relation.ON:
        raise ValueError("only a support is asked for in this way")
    holding = Condition(relation=Relation.HOLDING, to=(parsed.things[0].as_one(),))
    return skill.constraint([Thing(definite=True, where=(holding,))])


def _holder(skill: Signature, parsed: Parsed) -> Constraint:
    """As in "which table has the lamp on it?"."""
    thing, held = parsed.things
    return skill.constraint([thing.as_one().also(having(held, parsed.said("RELATION")[0]))])


def _every(skill: Signature, parsed: Parsed) -> Constraint:
    if not (parsed.conditions or parsed.said("HERE")):
        raise ValueError("it does not say where")
    return skill.constraint([described(_unnamed(parsed), parsed.conditions)])


def _referent(skill: Signature, parsed: Parsed) -> Constraint:
    (thing,) = parsed.things
    is_picked = thing.where or thing.ranking or thing.id is not None
    if not (thing.name and thing.definite and is_picked) or thing.name in SURFACES:
        raise ValueError("geometry has nothing to add")
    return skill.constraint([thing])


WHICH = Skill(
    name="which",
    measure=which,
    sentence="{moved}the {a} is: {value}",
    description='a phrase such as "object on the desk" or "chair nearest the door". It names one',
    cues=CUES_OF_RELATION,
    grammar=[
        Production(
            "((WHAT | WHICH) ANYTHING? (IS THERE?)? | WHAT_I_SEE)"
            " (own AND?)* (own | related | ranked)",
            _which,
        ),
        Production(
            "WHICH noun IS? ((own AND?)* (own | related | THE? ranked) | THE? degree ANYTHING?)",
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
    sentence="{moved}the kinds of {a} that were found are: {value}",
    description='a phrase such as "objects on the desk". It lists the kinds that were found',
    cues=f"{CUES_OF_RELATION}|list",
    grammar=[
        Production("((WHAT | WHICH) THINGS (IS THERE? | EXISTS) | LIST IS?) _conditions?", _every),
        Production("WHAT ANYTHING? (IS THERE? | EXISTS) | WHAT_I_SEE", _every),
    ],
)
# Of a question on looks, the VLM is shown this object, and answers the rest.
OF_LOOKS = Skill(
    name=REFERENT,
    measure=which,
    sentence="{moved}the {a} is {value}",
    description="a phrase that picks out the one object whose look is asked about",
    cues=r"(?:colou?r|shape|made of).* (?:near|next|on|under|left|right|behind|front|clos)",
    grammar=[Production("WHAT_LOOK (IS | OF) thing | WHAT? IS thing STATE", _referent)],
)
