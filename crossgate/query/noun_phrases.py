"""The grammar of noun phrases, and the values that its rules build."""

import re
from collections.abc import Callable
from typing import Any

from crossgate.query.lengths import metres_of, number_in
from crossgate.query.lexicon import Word, bearing_in
from crossgate.query.selection import (
    DEGREES,
    ME,
    ORDINALS,
    Condition,
    Criterion,
    Ranking,
    Relation,
    Thing,
)
from crossgate.vocabulary.names import is_plural, labels_meant, plain_label

# A phrase that follows a noun describes the nearest noun before it. Lark spells out every
# combination of a rule's optional parts, so each rule has few.
NOUN_PHRASES = """
thing: noun _conditions? ranked? | QUOTE thing QUOTE | nearest
nearest: THE? ORDINAL? DEGREE (NAME | ANYTHING) TO place
noun: (THE NUMBER? | A)? _other
_other: OTHER? _ranked
_ranked: ORDINAL? DEGREE? _named
_named: _looks? _head
_head: NAME NUMBER? | ANYTHING | THINGS
any_one: THE ORDINAL? DEGREE? ANYTHING
degree: ORDINAL? DEGREE
_looks: LOOK | LOOK AND? _looks
ranked: ORDINAL? (DEGREE (TO | FROM) place | FROM_SIDE)
_conditions: own | related | own AND? _conditions
?condition: own | related
own: NOT? _own
_own: SIDE | UNDERFOOT | AT_HAND | IN_REACH | IN_VIEW | CORNER | (RELATION | WITHIN) ME
related: NOT? (RELATION | SIDE_OF | WITHIN) thing | BETWEEN place (AND place)?
    | BESIDES thing | WITH noun (RELATION IT)? | HAVE noun RELATION IT
?place: thing | me
me: ME | CAMERA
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
NO_NOUNS = re.compile(
    r"\b(?:i|you|how|why|who|whose|when|while|if|does|do|have|has|was|were|both|all|each|every|no"
    r"|video|clip|footage|seconds?|its|their|his|her|him|else|none|most|few|several|twice|half)\b"
)
_NARROW = re.compile("clock|direct|straight|immediate")


def relation_in(text: str) -> Relation:
    for relation, words in _RELATIONS.items():
        if re.match(words, text):
            return relation
    raise ValueError("that may be a time or a place")


def degree_in(text: str) -> tuple[Criterion, bool]:
    if re.search("distan|gap|separation|spacing|remote|least far", text):
        return Criterion.DISTANCE, bool(re.search("long|larg|bigg|great|max|most", text))
    word = re.sub(" (?:away|off|neighbou?r)$", "", text)
    return next(key for key, words in DEGREES.items() if word in words)


def described(thing: Thing, conditions: list[Condition]) -> Thing:
    """What is on "the wall to my left" is on a wall, and is itself to my left."""
    for condition in (one for said in conditions for one in _with_exceptions_apart(said)):
        surface = condition.to[0] if len(condition.to) == 1 else ME
        if surface.name and plain_label(surface.name) in _SURFACES and not condition.negated:
            own = [one for one in surface.where if one.bearing is not None and one.to == (ME,)]
            rest = tuple(one for one in surface.where if one not in own)
            surface = surface.model_copy(update={"where": rest, "definite": bool(rest)})
            thing = thing.also(*own, condition.model_copy(update={"to": (surface,)}))
        elif condition.relation is Relation.OTHER_THAN and not (thing.name or thing.where):
            # In "anything besides a book on the table", both are on the table.
            other = surface.model_copy(update={"where": ()})
            thing = thing.also(*surface.where, condition.model_copy(update={"to": (other,)}))
        else:
            thing = thing.also(condition)
    return thing


def _with_exceptions_apart(condition: Condition) -> list[Condition]:
    """In "what is on the table besides the cups", it is not the table that is no cup."""
    if len(condition.to) != 1:
        return [condition]
    (other,) = condition.to
    apart = [
        one
        for one in other.where
        if one.relation is Relation.OTHER_THAN
        and not labels_meant([other.name or ""], [one.to[0].name or ""])
    ]
    other = other.model_copy(update={"where": tuple(x for x in other.where if x not in apart)})
    return [condition.model_copy(update={"to": (other,)}), *apart]


def having(other: Thing, where: str) -> Condition:
    """That of a table with a lamp on it, from the lamp and "on"."""
    relation = relation_in(where)
    return Condition(relation=_OTHER_WAY_ROUND.get(relation, relation), to=(other,))


def speaks_of_furniture(*texts: str) -> bool:
    return any("furniture" in text for text in texts)


def _said(children: list[Any]) -> dict[str, str]:
    return {one.symbol: one.text for one in children if isinstance(one, Word)}


def _place_in(said: dict[str, str]) -> int:
    return ORDINALS.index(said.get("ORDINAL", "first")) + 1


def _noun(children: list[Word]) -> Thing:
    said = _said(children)
    name, ranking = said.get("NAME"), None
    if "DEGREE" in said:
        by, most = degree_in(said["DEGREE"])
        if by is Criterion.NUMBER:
            raise ValueError("an object has no number")
        to = ME if by in (Criterion.DISTANCE, Criterion.LEFTWARD) else None
        ranking = Ranking(by=by, most=most, place=_place_in(said), to=to)
    elif "ORDINAL" in said:
        ranking = Ranking(by=Criterion.DISTANCE, most=False, place=_place_in(said), to=ME)
    if name and not re.fullmatch(r"[^\W\d]{1,40}(?: [^\W\d]{1,40}){0,3}", name):
        raise ValueError("that is no name")
    if name and NO_NOUNS.search(name):
        raise ValueError("a clause is not understood")
    numbers = [int(number_in(word.text)) for word in children if word.symbol == "NUMBER"]
    own = numbers.pop() if children[-1].symbol == "NUMBER" else None
    is_one = not (is_plural(name) if name else "THINGS" in said)
    return Thing(
        name="floor" if name == "ground" else name,
        furniture=speaks_of_furniture(said.get("ANYTHING", ""), said.get("THINGS", "")),
        id=own,
        definite="A" not in said and (own is not None or "THE" in said) and is_one,
        each="THE" in said and not is_one,
        number=next(iter(numbers), None),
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
        return Ranking(by=Criterion.LEFTWARD, most="left" in side, place=_place_in(said), to=ME)
    by, most = degree_in(said["DEGREE"])
    if by is not Criterion.DISTANCE:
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
        return Condition(relation=Relation.WITHIN, metres=metres_of(said["WITHIN"])[0], **fields)
    if "CORNER" in said:
        return Condition(relation=Relation.IN_A_CORNER, negated="NOT" in said)
    if "BESIDES" in said:
        return Condition(relation=Relation.OTHER_THAN, **fields)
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
