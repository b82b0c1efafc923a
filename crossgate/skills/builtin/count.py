"""How many objects a phrase is true of, and whether that number is odd, even or divisible."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import permutations

import numpy as np

from crossgate.context import LIKELY, Context, Given, Instance, Kind
from crossgate.operators import cardinality
from crossgate.query.constraint import COUNT, MAX_ROLES, Constraint, Objective, is_placed
from crossgate.query.grammar import FUNCTION_WORDS, Parsed, Production
from crossgate.query.lengths import number_in
from crossgate.query.noun_phrases import described
from crossgate.query.selection import ME, Condition, Relation, Thing
from crossgate.query.signature import Signature
from crossgate.query.templates import Template
from crossgate.skills.binding import identity_flags, is_absent
from crossgate.skills.evidence import Evidence, Obstacle, QualityFlag, Refusal, flags_raised
from crossgate.skills.sightings import count_bounds, sightings_of
from crossgate.skills.skill import Skill
from crossgate.skills.worlds.engine import Worlds
from crossgate.skills.worlds.voting import Reading, vote
from crossgate.vocabulary.names import labels_meant

Members = tuple[Instance, ...]

# The assumed share by which missed and merged objects put a count off.
_MISS_SHARE = {
    Kind.ANNOTATED_BOXES: 0.0,
    Kind.SUPPLIED_MASKS: 0.0,
    Kind.DETECTED_BOXES: 0.2,
    Kind.DENSE_DEPTH: 0.25,
    Kind.SPARSE_POINTS: 0.5,
}
# Among the hundreds of regions in some frames, one always looks a little like anything.
_LEAST_SIGHTING = 0.15
# People seldom ask how many there are of what is not there.
_ASKED_OF_NONE = 0.35
# A lower bound is not a count: there are as likely to be more as not.
_NO_MORE = 0.5
_HALF = 0.5
"""How far a count is from being another."""


def count(context: Context, constraint: Constraint) -> Evidence:
    """Of all its things together. What two of them both mean counts once."""
    objective = constraint.objective
    is_whole = all(thing.is_bare for thing in objective.things)
    if (
        is_whole
        and not objective.answers
        and all(is_absent(context, name, constraint.room) for name in objective.names)
    ):
        return Evidence(constraint, 0, 0.0)
    evidence = (_in_3d_or_one_frame if context.sightings and is_whole else _in_3d)(
        context, constraint
    )
    if not is_whole:
        return evidence
    number = int(evidence.number or 0)
    if QualityFlag.AT_LEAST in evidence.flags:
        evidence = replace(evidence, agreement=min(evidence.agreement, _NO_MORE))
    if not context.contract.kind.is_labelled:
        evidence = replace(evidence, doubts={"only_one": number == 1})
    if objective.answers:
        return replace(
            evidence, value=_worded(objective, number), margin=_HALF, hypothesis_spread=0
        )
    return evidence


def _worded(objective: Objective, number: int) -> str:
    assert objective.answers is not None
    divides = number % (objective.divisor or 2) == 0
    return objective.answers[not divides]


def _in_3d_or_one_frame(context: Context, constraint: Constraint) -> Evidence:
    """The reconstruction leaves frames out, and those may show more."""
    try:
        measured = _in_3d(context, constraint)
    except Refusal:
        return _in_one_frame(context, constraint)
    with suppress(Refusal):
        bound = _in_one_frame(context, constraint)
        is_more = (bound.number, bound.existence) > (measured.number, measured.existence)
        if is_more and not any(instance.given for instance in context.instances):
            return bound
    return measured


def _in_one_frame(context: Context, constraint: Constraint) -> Evidence:
    names = constraint.objective.roles
    if any(labels_meant([a], [b]) for a, b in permutations(names, 2)):
        raise Refusal(Obstacle.DEGENERATE, "two of the names can mean one object")
    least, most = map(sum, zip(*(count_bounds(context, name) for name in names), strict=True))
    existence = min(sightings_of(context, name)[0][1] for name in names)
    if existence < _LEAST_SIGHTING:
        raise Refusal(Obstacle.NOT_FOUND, "no frame clearly shows what is to be counted")
    return Evidence(
        constraint,
        least,
        error=math.hypot(most - least, _MISS_SHARE[Kind.SPARSE_POINTS] * least),
        existence=existence,
        flags=flags_raised(
            {
                QualityFlag.UNSURE_NAME: existence < LIKELY,
                QualityFlag.AT_LEAST: True,
                QualityFlag.INCOMPLETE: True,
            }
        ),
    )


def _in_3d(context: Context, constraint: Constraint) -> Evidence:
    worlds, objective = Worlds(context, constraint), constraint.objective
    is_whole = all(thing.is_bare for thing in objective.things)
    is_worded = objective.answers and not is_whole
    evidence = counted(worlds, objective.things, partial(_worded, objective) if is_worded else None)
    if not is_whole:
        return evidence
    roles, bound = worlds.roles.values(), set().union(*evidence.bindings.values())
    left_out = (one.score for role in roles for one in role.instances if one.id not in bound)
    spread = sum(score for score in left_out if score >= LIKELY) / 2
    return replace(
        evidence, existence=min(role.existence for role in roles), hypothesis_spread=spread
    )


def counted(
    worlds: Worlds, things: Sequence[Thing], word_for: Callable[[int], str] | None
) -> Evidence:
    columns = [members_of(worlds, thing) for thing in things]
    return vote(worlds, partial(tally, worlds, things), *columns, word_for=word_for)


def members_of(worlds: Worlds, thing: Thing) -> list[Members]:
    """For each world, the objects that fit the phrase. A whole kind has all of its candidates."""
    rows, is_so = worlds.all_of(thing, real=not thing.is_bare)
    casts = [own.tobytes() for own in is_so]
    members = {
        cast: tuple(map(worlds.instance, rows[np.frombuffer(cast, bool)].tolist()))
        for cast in set(casts)
    }
    return [members[cast] for cast in casts]


def tally(worlds: Worlds, things: Sequence[Thing], *groups: Members) -> Reading:
    context, is_whole = worlds.context, all(thing.is_bare for thing in things)
    contract, candidates = context.contract, {one.id: one for own in groups for one in own}
    # A whole kind holds at least its best candidate: one weak detection is no ground for a zero.
    held = [
        (tuple(i for i in own if i.score >= LIKELY) or own[:1]) if thing.is_bare else own
        for thing, own in zip(things, groups, strict=True)
    ]
    together = [_most_in_one_frame(context, own) for own in held] if is_whole else held
    unconfirmed = [own for own, seen in zip(held, together, strict=True) if len(seen) < len(own)]
    found = dict(
        zip((one.phrase for one in things), together if contract.is_broken else held, strict=True)
    )
    ids, sure = ({one.id for own in each for one in own} for each in (found.values(), held))
    scores = [max(i.score, LIKELY if i.id in sure else 0) for i in candidates.values()]
    _, error = cardinality(scores)
    leftovers = sum(one.score for one in candidates.values() if one.id not in ids)
    flags = identity_flags([*worlds.roles.values()]) | {
        QualityFlag.MOVING: False,
        QualityFlag.FRAGMENTED: leftovers > len(ids) / 2
        or any(one.moving for own in unconfirmed for one in own),
        QualityFlag.NOT_SEEN_TOGETHER: unconfirmed and not contract.is_broken,
        QualityFlag.AT_LEAST: unconfirmed and contract.is_broken,
        QualityFlag.INCOMPLETE: contract.kind is Kind.SPARSE_POINTS,
    }
    return Reading(
        len(ids),
        math.hypot(error, _MISS_SHARE[contract.kind] * len(ids)),
        _HALF,
        flags={**(flags if is_whole else {}), QualityFlag.NEAR_BOUNDARY: False},
        found=found,
        is_of_none=not ids,
        odds=1 if ids else _ASKED_OF_NONE,
    )


def _most_in_one_frame(context: Context, instances: Members) -> Members:
    """Motion or drift can double an object, but those that one frame shows are surely distinct."""
    ids = dict.fromkeys(instance.id for instance in instances)
    by_frame = defaultdict(set)
    for seen in () if context.contract.kind.is_labelled else context.observations:
        if seen.instance in ids:
            by_frame[seen.frame].add(seen.instance)
    most = max(by_frame.values(), key=len, default=ids)
    return tuple(i for i in instances if i.id in most or Given.PLACE in i.given)


def _asked(skill: Signature, parsed: Parsed) -> Constraint:
    first, *others = (one.as_any() for one in parsed.things)
    first = described(first, parsed.conditions)
    if parsed.said("CAN_SEE") and is_placed(parsed.frame):
        first = first.also(Condition(relation=Relation.IN_VIEW, to=(ME,)))
    if not (parsed.said("COUNT", "TOTAL") and parsed.has_list_of(parsed.things)):
        raise ValueError("no count is asked for")
    for one in (first, *others):
        if not one.name or one.other or one.ranking or one.number or one.id is not None:
            raise ValueError("that is not a kind of thing to count")
    if others and not all(one.is_bare for one in (first, *others)):
        raise ValueError("it is not clear which of them is described")
    answers, divisor = None, None
    for said in parsed.said("DIVISIBLE"):
        answers, divisor = ("yes", "no"), int(number_in(said.rpartition(" ")[2]))
    for said in parsed.said("PARITY"):
        answers = ("even", "odd") if "odd" in said and "even" in said else None
        answers = answers or (("yes", "no") if "even" in said else ("no", "yes"))
    return skill.constraint([first, *others], answers=answers, divisor=divisor)


_SKIPS = f"{FUNCTION_WORDS} TOTAL SEEN CAN_SEE ROOM ALL"
_KINDS = "noun+ AND noun"
SKILL = Skill(
    name=COUNT,
    measure=count,
    roles=(1, MAX_ROLES),
    allows=("answers", "divisor"),
    sentence=lambda asked: (
        "{moved}from the number of {all}, the answer is {value}"
        if asked.objective.answers
        else "{moved}the number of {all} is {value}"
        if asked.is_by_relations
        else "the number of {all} in the whole scene is {value}"
    ),
    description='kinds of object, counted together, or a phrase such as "chairs near the window"',
    cues=r"how many|count|number of|tally|odd\b|even\b|divi",
    wording=[
        Template(
            r"how many <a>\(s\)(?: and <b>\(s\))? are in (?:this room|the scene)(?: in total)?\?"
        )
    ],
    grammar=[
        Production(
            "POSSESSIVE? COUNT+ thing COUNT? | FOR? thing COUNT (FOR | OF)?", _asked, _SKIPS
        ),
        Production(f"COUNT+ {_KINDS} COUNT? | FOR? {_KINDS} COUNT?", _asked, _SKIPS),
        Production(
            "(IS | CAN) COUNT thing (PARITY | DIVISIBLE) | IS THERE PARITY (OF | COUNT) thing",
            _asked,
            "CAN_SEE TOTAL",
        ),
    ],
)
