"""Which of several objects is closer, taller or larger, or of which there are more."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from crossgate.context import Context, Instance
from crossgate.operators import Amount, Unit, rank_with_margin
from crossgate.query.constraint import MAX_ROLES, Constraint
from crossgate.query.grammar import FUNCTION_WORDS, HOW_MEASURED, Parsed, Production, thing_in
from crossgate.query.noun_phrases import degree_in
from crossgate.query.options import check_listed
from crossgate.query.selection import DEGREES, ME, Criterion, Ranking, Thing
from crossgate.query.signature import Signature
from crossgate.query.templates import CLOSEST_POINTS, Template
from crossgate.skills.builtin.count import members_of, tally
from crossgate.skills.builtin.distance import nearest_flags, pairs_of
from crossgate.skills.evidence import Evidence, QualityFlag, Refusal
from crossgate.skills.extents import size_by
from crossgate.skills.gaps import gap_between, gap_error
from crossgate.skills.skill import Skill
from crossgate.skills.worlds.engine import BLUR, LEAST_BLUR, Worlds, holds
from crossgate.skills.worlds.relations import Limit
from crossgate.skills.worlds.voting import Reading, verdict, vote, yes_or_no
from crossgate.vocabulary.names import bare, describes, is_plural

# Two sizes that differ by this share are as likely to be called the same as not.
_THE_SAME = Limit(0.12, 0.02)
_HAIR = 1e-9
_AS_MUCH = {"many": "more", "tall": "taller", "high": "higher", "long": "longer", "wide": "wider"}


class _Measure(NamedTuple):
    value: float
    error: float
    objects: tuple[Instance, ...] = ()
    origin: tuple[Instance, ...] = ()


def compare(context: Context, constraint: Constraint) -> Evidence:
    """It needs no scale. Its answer is the word in the winner's place, or else its name."""
    worlds, objective = Worlds(context, constraint), constraint.objective
    things, ranking = objective.things, objective.ranking
    assert ranking is not None
    names = [thing.name or thing.phrase for thing in things]
    words = objective.answers or (names if len({*names}) == len(names) else objective.roles)
    columns = _columns(worlds, things, ranking)
    places, origin = list(columns), ranking.to if ranking.to != ME else None
    # Two things may both touch a third. They must then rank alike, whichever is named first.
    tips = np.argsort(np.argsort([things[place].phrase for place in places])) * _HAIR

    def read(*measures: _Measure) -> Reading | None:
        if None in measures:
            return None
        amounts = [Amount(x.value + tip, Unit.ONE) for x, tip in zip(measures, tips, strict=True)]
        (best, second, *_), lead = rank_with_margin(amounts, largest_first=ranking.most)
        word, margin = words[places[best]], round(lead.value, 6)
        if ranking.by is Criterion.NUMBER:
            # A tie means that the first is not more, and not less.
            word, margin = (
                word if margin else words[1] if "no" in words else "same",
                abs(margin - 0.5),
            )
        phrases = [things[place].phrase for place in places]
        found = {phrase: one.objects for phrase, one in zip(phrases, measures, strict=True)}
        error = math.hypot(measures[best].error, measures[second].error)
        if origin is None:
            return Reading(word, error, margin, found=found)
        # A doubtful loser is no worse than a missing one.
        losers = [phrase for phrase in phrases if phrase != phrases[best]]
        is_short = len(places) < len(things) or any(
            role.doubtful for name, role in worlds.granted.items() if name in losers
        )
        flags = nearest_flags(worlds) | {QualityFlag.MISSING_CANDIDATE: is_short}
        found[origin.phrase] = measures[best].origin
        return Reading(word, error, margin, flags, found, losers=losers)

    evidence = vote(worlds, read, *columns.values())
    # One that a detector missed is as likely to have won as any other.
    return replace(evidence, agreement=evidence.agreement * len(places) / len(things))


def _columns(
    worlds: Worlds, things: Sequence[Thing], ranking: Ranking
) -> dict[int, Sequence[_Measure | None]]:
    """By the place of each thing, its measure in each world."""
    context, origin = worlds.context, ranking.to
    if ranking.by is Criterion.NUMBER:
        counts = ([tally(worlds, [one], own) for own in members_of(worlds, one)] for one in things)
        return dict(enumerate([_Measure(x.value, x.error) for x in own] for own in counts))
    if origin and origin != ME:
        return _gaps(worlds, things, origin)
    columns: dict[int, Sequence[_Measure | None]] = {}
    first = None
    for place, thing in enumerate(things):
        if origin and thing.is_bare:
            # Of several doors, "the door" that I am close to is the nearest.
            thing = thing.model_copy(update={"ranking": ranking.model_copy(update={"most": False})})
        rows = worlds.one_of(thing, but=first if thing.name == things[0].name else None)
        first = rows if first is None else first
        if origin:
            lengths = worlds.of_each(worlds.reaches, rows).tolist()
            error = max(worlds.instance(rows[0]).size_error) / 2
            sizes = [(length, error) for length in lengths]
        else:
            known = {row: size_by(context, worlds.instance(row), ranking.by) for row in {*rows}}
            sizes = [known[row] for row in rows]
        columns[place] = [_Measure(x, math.hypot(e, LEAST_BLUR, BLUR * x)) for x, e in sizes]
    return columns


def _gaps(
    worlds: Worlds, things: Sequence[Thing], origin: Thing
) -> dict[int, Sequence[_Measure | None]]:
    """Of a detector's candidates, two that were found are enough."""
    context, centres = worlds.context, bool(worlds.constraint.objective.centres)
    start, columns = worlds.any_of(origin), dict[int, Sequence[_Measure | None]]()
    for place, thing in enumerate(things):
        try:
            end = worlds.any_of(thing, is_one=False)
        except Refusal:
            # "The red chair" is no missed object, but a description that cannot be checked.
            is_missed = thing.is_bare and not describes(thing.phrase, context.contract.searched)
            may_be_found = len(columns) + len(things) - place - 1
            if is_missed and may_be_found > 1 and not context.contract.kind.is_labelled:
                continue
            raise
        pairs = pairs_of(worlds, start, end)
        known = {
            pair: _Measure(
                gap_between(context, *pair, centres), gap_error(*pair), pair[1:], pair[:1]
            )
            for pair in filter(None, {*pairs})
        }
        columns[place] = [pair and known[pair] for pair in pairs]
    return columns


def same_size(context: Context, constraint: Constraint) -> Evidence:
    worlds, objective = Worlds(context, constraint), constraint.objective
    assert objective.ranking is not None
    columns = _columns(worlds, objective.things, objective.ranking).values()
    first, second = (np.array([one.value for one in own if one]) for own in columns)
    share = np.abs(first - second) / np.maximum(first, second).clip(1e-6)
    return verdict(worlds, yes_or_no(holds(_THE_SAME.kept_by(share)[:, None])[:, 0]))


def compared(
    things: Sequence[Thing],
    degree: str,
    origin: Thing | None,
    *answers: str,
    centres: bool | None = None,
) -> Constraint:
    by, most = degree_in(degree)
    if by is Criterion.LEFTWARD or ((origin or centres) and by is not Criterion.DISTANCE):
        raise ValueError("only a distance is from something")
    things = [one.as_any() if by is Criterion.NUMBER else one.as_one() for one in things]
    if not all(one.name for one in things) or len({*things}) < len(things):
        raise ValueError("each must be a different, named thing")
    ranking = Ranking(
        by=by, most=most, to=(origin or ME).as_one() if by is Criterion.DISTANCE else None
    )
    return SKILL.constraint(things, ranking=ranking, answers=answers or None, centres=centres)


def _from_template(_: Signature, match: re.Match[str], options: Sequence[str]) -> Constraint:
    check_listed(names := match["list"].split(", "), options)
    return compared(
        [Thing(name=bare(one)) for one in names], match["degree"], Thing(name=match["a"])
    )


def _which_of(origin_at: int | None) -> Callable[[Signature, Parsed], Constraint]:
    def build(_: Signature, parsed: Parsed) -> Constraint:
        things, (degree, *again) = list(parsed.things), parsed.said("DEGREE")
        origin = None if origin_at is None else things.pop(origin_at)
        is_of_kinds = degree_in(degree)[0] is Criterion.NUMBER
        if (
            {*again} - {degree}
            or not parsed.has_list_of(things)
            or (is_of_kinds and not parsed.said("THERE", "EXISTS"))
        ):
            raise ValueError("only kinds have a number")
        answers: list[str] = []
        if not things:
            things = list(map(thing_in, parsed.options))
            answers = [] if all(one.is_bare for one in things) else list(map(bare, parsed.options))
        elif all(one.is_bare for one in things) and not is_of_kinds:
            check_listed([one.phrase for one in things], parsed.options)
        return compared(things, degree, origin, *answers, centres=parsed.centres())

    return build


def _than(_: Signature, parsed: Parsed) -> Constraint:
    first, *origin, second = parsed.things
    said, answers = parsed.said("DEGREE"), ("yes", "no")
    if as_much := parsed.said("AS_MUCH"):
        # The first is as tall as the second unless that is taller.
        first, second, answers = second, first, ("no", "yes")
        said = [_AS_MUCH.get(as_much[0].removeprefix("as "), "larger")]
    by, most = degree_in(said[0])
    if (by is Criterion.NUMBER) != bool(parsed.said("THERE", "EXISTS")):
        raise ValueError("only kinds have a number")
    if said[1:]:
        # "Shorter" is the opposite of "longer" and of "wider" too.
        is_less = most and said[1] in ("shorter", "lower") and by is not Criterion.DISTANCE
        if not (is_less or degree_in(said[1]) == (by, not most)):
            raise ValueError("the two words are not opposites")
        answers = said[0], said[1]
    if parsed.said("AM_I"):
        origin = [ME]
    elif parsed.said("IS")[1:] == [] and parsed.said("TO", "FROM")[1:]:
        # In "is the lamp closer to the bed than to the door", the lamp is what is measured from.
        first, origin = origin[0], [first]
    return compared(
        [first, second], said[0], next(iter(origin), None), *answers, centres=parsed.centres()
    )


def _the_same(skill: Signature, parsed: Parsed) -> Constraint:
    first, second = parsed.things[0].as_one(), parsed.things[-1].as_one()
    if len(parsed.things) == 1 and not (is_plural(first.name or "") and first.number in (None, 2)):
        raise ValueError("it does not say as what")
    ranking = Ranking(by=Criterion(parsed.said("SAME")[0].rpartition(" ")[2]), most=True)
    return skill.constraint(
        [first, second.as_another() if first == second else second], ranking=ranking
    )


def _sentence(asked: Constraint) -> str:
    ranking = asked.objective.ranking
    if ranking and ranking.to not in (None, ME) and not asked.objective.answers:
        return "of {found}, the one that is {ranking}, between {ends}, is the {value}"
    return "{moved}comparing the {all} for which is {ranking}, the answer is {value}"


_LIST = "(thing ((OR | AND)? thing)+)"
_SKIPS = f"{FUNCTION_WORDS} {HOW_MEASURED} ANYTHING THINGS HAVE WHETHER"
SKILL = Skill(
    name="comparison",
    measure=compare,
    roles=(2, MAX_ROLES),
    needs=("ranking",),
    allows=("answers", "centres"),
    sentence=_sentence,
    description='two or more objects, with a degree such as "taller" or "closer to the door"',
    cues="|".join(chain(*DEGREES.values(), ["least far", "most distant"])),
    wording=[
        Template(
            rf"{CLOSEST_POINTS}which of these objects \(<list>\) is the "
            r"(?P<degree>closest|farthest) (?:to|from) the <a>\?",
            _from_template,
        )
    ],
    grammar=[
        Production(
            f"THE? DEGREE (TO | FROM) place ((OF | BETWEEN)? {_LIST})?", _which_of(0), _SKIPS
        ),
        Production(
            f"(OF | BETWEEN | FROM)? {_LIST} THE? DEGREE (TO | FROM) place", _which_of(-1), _SKIPS
        ),
        Production(
            f"FROM? thing POSSESSIVE? THE? DEGREE (TO | FROM)?"
            f" (OF? {_LIST} | thing OR (TO | FROM) thing)?",
            _which_of(0),
            _SKIPS,
        ),
        Production(
            f"THE? DEGREE (OF | BETWEEN)? {_LIST} | (OF | BETWEEN) {_LIST} THE? DEGREE",
            _which_of(None),
            _SKIPS,
        ),
        Production("AM_I DEGREE (TO | FROM)? thing OR (TO | FROM)? thing", _which_of(None)),
        Production("(IS THERE | EXISTS) DEGREE thing OR DEGREE thing", _which_of(None)),
        Production(
            "IS thing DEGREE (OR DEGREE)? ((TO | FROM) place)? THAN (TO | FROM)? thing IS?",
            _than,
            HOW_MEASURED,
        ),
        Production("AM_I DEGREE (TO | FROM) thing THAN (TO | FROM) thing", _than),
        Production("(IS THERE | EXISTS) (DEGREE thing THAN | AS_MUCH thing AS) thing", _than),
        Production("IS thing AS_MUCH AS thing", _than),
    ],
)
SAME_SIZE = Skill(
    name="same size",
    measure=same_size,
    roles=(2, 2),
    needs=("ranking",),
    sentence="as to whether the {a} and the {b} have about one {criterion}, the answer is {value}",
    description='two objects, with a degree such as "taller". It gives whether neither is',
    cues="same",
    grammar=[
        Production("IS ALL? thing SAME | IS thing (SAME AS thing | AND thing SAME)", _the_same)
    ],
)
