"""The grammar of noun phrases, and the values that its rules build."""

import re
from collections.abc import Callable
from typing import Any

from crossgate.query.selection import (
    DEGREES,
    ME,
    ORDINALS,
    Condition,
    Ranking,
    Relation,
    Scale,
    Thing,
)
from crossgate.query.tokens import Word, bearing_in, metres_given
from crossgate.vocabulary.names import is_plural, plain_label

# A phrase that follows a noun describes the nearest noun before it. Lark spells out every
# combination of a rule's optional parts, so each rule has few.
NOUN_PHRASES = """
thing: noun _conditions? ranked? | QUOTE thing QUOTE | nearest
nearest: THE? ORDINAL? DEGREE (NAME | ANYTHING) TO place
noun: (THE | A)? _other
_other: OTHER? _ranked
_ranked: ORDINAL? DEGREE? _named
_named: _looks? _head
_head: NAME NUMBER? | ANYTHING | THINGS
any_one: THE ORDINAL? DEGREE? ANYTHING
degree: ORDINAL? DEGREE
_looks: LOOK | LOOK AND? _looks
ranked: ORDINAL? (DEGREE (TO | FROM)? place | FROM_SIDE)
_conditions: HERE | own | related | own AND? _conditions | HERE (own | related)
?condition: own | related
own: NOT? _own
_own: SIDE | UNDERFOOT | AT_HAND | IN_REACH | IN_VIEW | CORNER | (RELATION | WITHIN) ME
related: NOT? (RELATION | SIDE_OF | WITHIN) thing | BETWEEN place (AND place)?
    | WITH noun (RELATION IT)? | HAVE noun RELATION IT
?place: thing | me
me: ME
"""
_RELATIONS = {
    Relation.NEXT_TO: "next|within|beside|adjacent|by|alongside",
    Relation.ON: "on|atop",
    Relation.UNDER: "under|below|beneath",
    Relation.ABOVE: "above|over",
    Relation.IN: "in",
    Relation.AGAINST: ".*against|touch",
    Relation.AROUND: ".*round|at",
    Relation.NEAR: "close|near",
    Relation.FAR_FROM: "far",
    Relation.OPPOSITE: "opposite|across",
    Relation.HOLDING: ".*hold",
}
_OF_THE_ASKER = {
    "UNDERFOOT": Relation.UNDER,
    "AT_HAND": Relation.NEXT_TO,
    "IN_REACH": Relation.IN_REACH,
    "IN_VIEW": Relation.IN_VIEW,
}
_OTHER_WAY_ROUND = {Relation.ON: Relation.HOLDING, Relation.UNDER: Relation.ABOVE}
_OTHER_WAY_ROUND |= {Relation.ABOVE: Relation.UNDER, Relation.IN: Relation.HOLDING}
_SURFACES = ("wall", "floor", "ceiling")
_NO_NOUNS = re.compile(
    r"\b(?:i|you|when|while|if|does|do|have|has|was|were|both|all|each|every|no"
    r"|camera|video|clip|footage|seconds?)\b"
)
_NARROW = re.compile("clock|direct|straight|immediate")


def relation_in(text: str) -> Relation:
    return next(one for one, words in _RELATIONS.items() if re.match(words, text))


def degree_in(text: str) -> tuple[Scale, bool]:
    return next(key for key, words in DEGREES.items() if text.removesuffix(" away") in words)


def described(thing: Thing, conditions: list[Condition]) -> Thing:
    """What is on "the wall to my left" is on a wall, and is itself to my left."""
    for condition in conditions:
        surface = condition.to[0] if len(condition.to) == 1 else ME
        if surface.name and plain_label(surface.name) in _SURFACES and not condition.negated:
            own = [one for one in surface.where if one.bearing is not None and one.to == (ME,)]
            rest = tuple(one for one in surface.where if one not in own)
            surface = surface.model_copy(update={"where": rest, "definite": bool(rest)})
            thing = thing.also(*own, condition.model_copy(update={"to": (surface,)}))
        else:
            thing = thing.also(condition)
    return thing


def having(other: Thing, where: str) -> Condition:
    """That of a table with a lamp on it, from the lamp and "on"."""
    relation = relation_in(where)
    return Condition(relation=_OTHER_WAY_ROUND.get(relation, relation), to=(other,))


def _said(children: list[Any]) -> dict[str, str]:
    return {one.symbol: one.text for one in children if isinstance(one, Word)}


def _place_in(said: dict[str, str]) -> int:
    return ORDINALS.index(said.get("ORDINAL", "first")) + 1


def _noun(children: list[Word]) -> Thing:
    said = _said(children)
    name, ranking = said.get("NAME"), None
    if "DEGREE" in said:
        by, most = degree_in(said["DEGREE"])
        if by is Scale.NUMBER:
            raise ValueError("an object has no number")
        to = ME if by in (Scale.DISTANCE, Scale.LEFTWARD) else None
        ranking = Ranking(by=by, most=most, place=_place_in(said), to=to)
    elif "ORDINAL" in said:
        ranking = Ranking(by=Scale.DISTANCE, most=False, place=_place_in(said), to=ME)
    if name and not re.fullmatch(r"[^\W\d]+(?: [^\W\d]+){0,3}", name):
        raise ValueError("that is no name")
    if name and _NO_NOUNS.search(name):
        raise ValueError("a clause is not understood")
    is_one = not (is_plural(name) if name else "THINGS" in said)
    return Thing(
        name="floor" if name == "ground" else name,
        id=int(said["NUMBER"]) if "NUMBER" in said else None,
        definite=is_one and "A" not in said and ("THE" in said or "NUMBER" in said),
        other="OTHER" in said,
        looks=tuple(word.text for word in children if word.symbol == "LOOK"),
        ranking=ranking,
    )


def _thing(children: list[Any]) -> Thing:
    thing = next(one for one in children if isinstance(one, Thing))
    thing = described(thing, [one for one in children if isinstance(one, Condition)])
    if isinstance(ranking := children[-1], Ranking):
        if before := thing.ranking:
            # "The second chair from the left" has its place before the noun.
            if before.to != ME or ranking.place > 1:
                raise ValueError("it is ranked in two ways")
            ranking = ranking.model_copy(update={"place": before.place})
        thing = thing.model_copy(update={"ranking": ranking})
    return thing


def _ranked(children: list[Any]) -> Ranking:
    said = _said(children)
    if side := said.get("FROM_SIDE"):
        return Ranking(by=Scale.LEFTWARD, most="left" in side, place=_place_in(said), to=ME)
    by, most = degree_in(said["DEGREE"])
    if by is not Scale.DISTANCE:
        raise ValueError("only a distance is from something")
    return Ranking(by=by, most=most, place=_place_in(said), to=children[-1])


def _nearest(children: list[Any]) -> Thing:
    return _noun(children[:-1]).model_copy(update={"ranking": _ranked(children)})


def _condition(children: list[Any]) -> Condition:
    said = _said(children)
    to = tuple(one for one in children if isinstance(one, Thing)) or (ME,)
    fields: dict[str, Any] = {"to": to, "negated": "NOT" in said}
    if side := said.get("SIDE") or said.get("SIDE_OF"):
        is_narrow = bool(_NARROW.search(side)) if "SIDE" in said else "clock" in side
        fields |= {"bearing": bearing_in(side), "narrow": is_narrow}
        return Condition(relation=Relation.SIDE, **fields)
    if "WITHIN" in said:
        return Condition(relation=Relation.WITHIN, metres=metres_given(said["WITHIN"]), **fields)
    if "CORNER" in said:
        return Condition(relation=Relation.IN_A_CORNER, negated="NOT" in said)
    if "BETWEEN" in said:
        return Condition(relation=Relation.BETWEEN, **fields)
    if "WITH" in said or "HAVE" in said:
        # "With a lamp" leaves open whether that is on it or beside it.
        return having(to[0], said.get("RELATION", "next to"))
    own = (relation for symbol, relation in _OF_THE_ASKER.items() if symbol in said)
    return Condition(relation=next(own, None) or relation_in(said["RELATION"]), **fields)


BUILDERS: dict[str, Callable[[list[Any]], object]] = {
    "thing": _thing,
    "noun": _noun,
    "nearest": _nearest,
    "any_one": _noun,
    "degree": lambda words: _noun(words).ranking,
    "ranked": _ranked,
    "own": _condition,
    "related": _condition,
    "me": lambda _: ME,
}
