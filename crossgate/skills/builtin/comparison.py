"""Which of several objects is taller, larger or closer, or of which there are more."""

import numpy as np

from crossgate.context import Context
from crossgate.operators import Points
from crossgate.query.constraint import MAX_ROLES, Constraint
from crossgate.query.grammar import Parts, Production
from crossgate.query.noun_phrases import degree_in
from crossgate.query.selection import DEGREES, ME, Ranking, Scale, Thing
from crossgate.query.signature import Signature
from crossgate.skills.evidence import Evidence
from crossgate.skills.selecting.layout import Rows
from crossgate.skills.selecting.relations import under
from crossgate.skills.selecting.verdicts import verdict, yes_or_no
from crossgate.skills.selecting.worlds import Worlds
from crossgate.skills.skill import Skill
from crossgate.vocabulary.names import is_plural

# Two sizes that differ by this share are as likely to be called the same as not.
_THE_SAME = (0.12, 0.02)
_AS_MUCH = {"many": Scale.NUMBER, "tall": Scale.HEIGHT, "high": Scale.LEVEL, "long": Scale.LENGTH}
_AS_MUCH |= {"wide": Scale.WIDTH, "big": Scale.SIZE, "large": Scale.SIZE}


def compare(context: Context, constraint: Constraint) -> Evidence:
    """It gives the offered word that is in the winner's place, or else the winner's name."""
    worlds, objective = Worlds(context, constraint), constraint.objective
    things, ranking = objective.things or (), objective.ranking
    assert ranking is not None
    if ranking.by is Scale.NUMBER:
        counts = np.array([worlds.all_of(one.as_any())[1].sum(axis=1) for one in things])
        values = -counts if ranking.most else counts
        is_tied = (values == values.min(axis=0)).sum(axis=0) > 1
    else:
        values, is_tied = _values(worlds, things, ranking), np.zeros(1, bool)
    words = objective.offered or tuple(one.name or one.phrase for one in things)
    # A tie means that the first is not more, and not less.
    tie = words[1] if "no" in words else "same"
    return verdict(worlds, constraint, np.where(is_tied, tie, np.array(words)[values.argmin(0)]))


def _values(worlds: Worlds, things: tuple[Thing, ...], ranking: Ranking) -> Points:
    chosen: list[Rows] = []
    for thing in things:
        if ranking.by is Scale.DISTANCE and not thing.ranking and thing.is_bare:
            # Of several doors, "the door" that something is close to is its nearest.
            thing = thing.model_copy(update={"ranking": ranking.model_copy(update={"most": False})})
        chosen.append(worlds.one_of(thing, but=chosen[0] if chosen else None))
    rows, places = np.unique(chosen, return_inverse=True)
    return np.take_along_axis(worlds.values(rows, ranking).T, places.reshape(len(things), -1), 0)


def _ranking(parts: Parts, to: Thing | None) -> Ranking:
    by, most = degree_in(parts.said("DEGREE")[0])
    if by is Scale.LEFTWARD or (to is not None and by is not Scale.DISTANCE):
        raise ValueError("only a distance is from something")
    return Ranking(by=by, most=most, to=(to or ME).as_one() if by is Scale.DISTANCE else None)


def _among(skill: Signature, things: list[Thing], ranking: Ranking, *words: str) -> Constraint:
    names = [one.name for one in things]
    if None in names or len(set(things)) < len(things):
        raise ValueError("each must be a different, named thing")
    if not words and len(set(names)) < len(names):
        words = tuple(one.phrase for one in things)
    return skill.about(things, ranking=ranking, offered=words or None)


def _which_of(skill: Signature, parts: Parts) -> Constraint:
    things = parts.things
    has_origin = parts.said("TO") or parts.said("FROM") or not parts.words[0].text.startswith("wh")
    if parts.said("AM_I"):
        things = [ME, *things]
    ranking = _ranking(parts, things[0] if has_origin else None)
    if ranking.by is Scale.NUMBER:
        raise ValueError("an object has no number")
    return _among(skill, things[bool(has_origin) :], ranking)


def _than(skill: Signature, parts: Parts) -> Constraint:
    first, *origin, second = parts.things
    ranking, said = _ranking(parts, origin[0] if origin else None), parts.said("DEGREE")
    if (ranking.by is Scale.NUMBER) != bool(parts.said("THERE") or parts.said("EXISTS")):
        raise ValueError("only kinds have a number")
    if len(said) == 1:
        return _among(skill, [first, second], ranking, "yes", "no")
    # "Shorter" is the opposite of "longer" and of "wider" too.
    is_opposite = degree_in(said[1]) == (ranking.by, not ranking.most) or (
        ranking.most and said[1] in ("shorter", "lower") and ranking.by is not Scale.DISTANCE
    )
    if not is_opposite:
        raise ValueError("the two words are not opposites")
    return _among(skill, [first, second], ranking, *said)


def _as_much(skill: Signature, parts: Parts) -> Constraint:
    """The first is as tall as the second unless it is shorter."""
    word = parts.said("AS_MUCH")[0].removeprefix("as ")
    by = _AS_MUCH[word]
    if (by is Scale.NUMBER) != bool(parts.said("THERE")):
        raise ValueError("only kinds have a number")
    return _among(skill, parts.things, Ranking(by=by, most=False), "no", "yes")


def same_size(context: Context, constraint: Constraint) -> Evidence:
    worlds, objective = Worlds(context, constraint), constraint.objective
    assert objective.ranking is not None
    first, second = np.abs(_values(worlds, objective.things or (), objective.ranking))
    share = np.abs(first - second) / np.maximum(first, second)
    return verdict(worlds, constraint, yes_or_no(worlds.holds(under(share, *_THE_SAME), "same")))


def _the_same(skill: Signature, parts: Parts) -> Constraint:
    first, second = parts.things[0].as_one(), parts.things[-1].as_one()
    if len(parts.things) == 1 and not is_plural(first.name or ""):
        raise ValueError("it does not say as what")
    second = second.model_copy(update={"other": first == second})
    ranking = Ranking(by=Scale(parts.said("SAME")[0].rpartition(" ")[2]), most=True)
    return skill.about([first, second], ranking=ranking)


def _more_of(skill: Signature, parts: Parts) -> Constraint:
    if (ranking := _ranking(parts, None)).by is not Scale.NUMBER or len(
        {*parts.said("DEGREE")}
    ) > 1:
        raise ValueError("only kinds have a number")
    return _among(skill, parts.things, ranking)


SKILL = Skill(
    name="comparison",
    measure=compare,
    selects=True,
    roles=(2, MAX_ROLES),
    needs=("ranking",),
    allows=("offered",),
    sentence="{turned}comparing the {all} for which is {ranking}, the answer is {value}",
    description='two or more objects, with a degree such as "taller" or "closer to the door"',
    cues="|".join(word for words in DEGREES.values() for word in words),
    grammar=[
        Production(
            "(WHAT | WHICH) ANYTHING? IS DEGREE ((TO | FROM) place)? "
            "((thing OR?)? thing OR thing | BETWEEN thing AND thing)",
            _which_of,
        ),
        Production("(IS thing | AM_I) DEGREE (TO | FROM)? thing OR TO? thing", _which_of),
        Production("IS thing DEGREE (OR DEGREE)? ((TO | FROM) place)? THAN thing IS?", _than),
        Production("(IS THERE | EXISTS) DEGREE thing THAN thing", _than),
        Production("(IS THERE | EXISTS) DEGREE thing OR DEGREE? thing", _more_of),
        Production("IS (THERE AS_MUCH thing | thing AS_MUCH) AS thing", _as_much),
    ],
)
SAME_SIZE = Skill(
    name="same size",
    measure=same_size,
    selects=True,
    roles=(2, 2),
    needs=("ranking",),
    sentence="as to whether the {a} and the {b} have about one {scale}, the answer is {value}",
    description='two objects, with a degree such as "taller". It gives whether neither is',
    cues="same",
    grammar=[
        Production("IS ALL? thing SAME | IS thing (SAME AS thing | AND thing SAME)", _the_same)
    ],
)
