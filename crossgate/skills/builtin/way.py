"""The way from one thing to another: its length, its turns, and what can get along it."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from crossgate.context import Context
from crossgate.operators import Points, Unit
from crossgate.query.constraint import AskerFrame, Constraint
from crossgate.query.grammar import FUNCTION_WORDS, Parsed, Production
from crossgate.query.lengths import metres_of
from crossgate.query.selection import ME, Thing
from crossgate.query.signature import Signature
from crossgate.skills.binding import WORLDS
from crossgate.skills.evidence import Evidence, Obstacle, Refusal
from crossgate.skills.scale import scale_error, scale_flags
from crossgate.skills.skill import Skill
from crossgate.skills.worlds.engine import Worlds, noise
from crossgate.skills.worlds.layout import Rows
from crossgate.skills.worlds.paths import Floor
from crossgate.skills.worlds.relations import angles_of
from crossgate.skills.worlds.voting import Reading, amount, verdict, vote, with_flags, yes_or_no
from crossgate.vocabulary.names import plain_label
from crossgate.vocabulary.tables import PRIORS

NO_WAY = "no path"
_MOST_WALKS = 8
# A bend is a turn if the path strays this many metres from straight, by this many degrees.
_STRAIGHT_ENOUGH, _LEAST_TURN, _FULL_TURN = 0.35, 20, 60
_GAP_ERROR = 0.04


def _ends(context: Context, constraint: Constraint) -> tuple[Worlds, Floor, Rows | None, Rows]:
    worlds, things = Worlds(context, constraint, with_shell=True), constraint.objective.things
    goal = worlds.one_of(things[-1].as_one())
    start = worlds.one_of(things[0].as_one(), but=goal) if things[1:] else None
    if len(set(goal)) > _MOST_WALKS:
        raise Refusal(Obstacle.NOT_TOLD_APART, f"it is not known which {things[-1].name} is meant")
    return worlds, Floor(worlds.layout), start, goal


def _of_each_pair(measure: Callable[[int, int], float], start: Rows | None, goal: Rows) -> Points:
    assert start is not None
    pairs = list(np.broadcast(start, goal))
    values = {pair: measure(*pair) for pair in set(pairs)}
    return np.array([values[pair] for pair in pairs])


def _if_no_way(worlds: Worlds, lengths: Points) -> Evidence | None:
    """Only walls that someone vouches for prove it. Boxes may shut what is open."""
    if np.isfinite(lengths).all():
        return None
    has_doors = any(one.kind != "window" for one in worlds.layout.building.openings)
    if has_doors or not worlds.context.contract.kind.is_labelled or np.isfinite(lengths).any():
        raise Refusal(Obstacle.DEGENERATE, "no way round the walls and the furniture was found")
    return verdict(worlds, np.array([NO_WAY]))


def _lengths(floor: Floor, start: Rows | None, goal: Rows) -> Points:
    return _of_each_pair(lambda a, b: floor.length(floor.gaps_to(a), b), start, goal)


def walking_distance(context: Context, constraint: Constraint) -> Evidence:
    worlds, floor, start, goal = _ends(context, constraint)
    if start is None:
        each = zip(worlds.places.position, np.broadcast_to(goal, WORLDS), strict=True)
        lengths = np.array([floor.length(floor.gaps_from(place), row) for place, row in each])
    else:
        lengths = _lengths(floor, start, goal)
    evidence = _if_no_way(worlds, lengths) or amount(worlds, lengths, 2 * floor.step)
    return with_flags(evidence, *worlds.layout.flags)


def way(context: Context, constraint: Constraint) -> Evidence:
    worlds, floor, start, goal = _ends(context, constraint)
    scale_error(context)
    evidence = _if_no_way(worlds, _lengths(floor, start, goal)) or vote(
        worlds, lambda a, b: Reading(_in_words(floor.path(a, b))), start, goal
    )
    return with_flags(evidence, *worlds.layout.flags, *scale_flags(context))


def _in_words(cells: Points) -> str:
    import shapely

    if len(cells) < 2:
        return "stay where you are"
    corners = shapely.get_coordinates(shapely.LineString(cells).simplify(_STRAIGHT_ENOUGH))
    legs = np.diff(corners, axis=0)
    lengths, turns = [math.hypot(*legs[0])], []
    for before, leg in pairwise(legs):
        turn = math.remainder(angles_of(leg) - angles_of(before), 360)
        if abs(turn) >= _LEAST_TURN:
            verb = "turn" if abs(turn) >= _FULL_TURN else "bear"
            turns.append(f"{verb} {'left' if turn > 0 else 'right'} and ")
            lengths.append(0.0)
        lengths[-1] += math.hypot(*leg)
    steps = zip(["", *turns], lengths, strict=True)
    return ", ".join(f"{turn}go {length:.1f} m" for turn, length in steps)


def narrowest_gap(context: Context, constraint: Constraint) -> Evidence:
    worlds, floor, start, goal = _ends(context, constraint)
    evidence = _if_no_way(worlds, _lengths(floor, start, goal)) or amount(
        worlds, _of_each_pair(floor.narrowest, start, goal), _GAP_ERROR
    )
    return with_flags(evidence, *worlds.layout.flags)


def passage(context: Context, constraint: Constraint) -> Evidence:
    worlds, floor, start, goal = _ends(context, constraint)
    gaps = _of_each_pair(floor.narrowest, start, goal)
    sizes = np.median([max(one.size_error) for one in context.instances])
    error = np.hypot(np.hypot(_GAP_ERROR, sizes), scale_error(context) * gaps)
    passes = gaps + error * noise("passage") > (constraint.objective.metres or 0)
    evidence = verdict(worlds, yes_or_no(passes), none=passes)
    return with_flags(evidence, *worlds.layout.flags, *scale_flags(context))


def _walk(skill: Signature, parsed: Parsed) -> Constraint:
    things = [one.as_one() for one in parsed.things if one != ME]
    return parsed.amount(skill, things, frame=None if things[1:] else AskerFrame())


def _from_and_to(parsed: Parsed) -> list[Thing]:
    ends = [one.as_one() for one in parsed.things[-2:]]
    if not all(one.name for one in ends):
        raise ValueError("an end of the way is not named")
    return ends[::-1] if parsed.said("FROM", "TO")[:1] == ["to"] else ends


def _passing(skill: Signature, parsed: Parsed) -> Constraint:
    moved, lengths = parsed.things[0], parsed.said("LENGTH")
    usual = PRIORS["passing_widths"].get(plain_label(moved.name or ""))
    if not moved.is_bare or not (lengths[0].endswith("wide") if lengths else usual):
        raise ValueError("its width is not known")
    width = metres_of(lengths[0])[0] if lengths else usual
    return skill.constraint(_from_and_to(parsed), metres=width)


_HOW_FAR = "HOW_FAR (FROM place TO thing | thing FROM thing)"
_ENDS = "(FROM thing TO thing | TO thing FROM thing | BETWEEN thing AND thing)"
WALK = Skill(
    name="walking distance",
    measure=walking_distance,
    roles=(1, 2),
    frames=("world", "asker"),
    unit=Unit.METRE,
    sentence=lambda asked: (
        "the walk round the furniture from the {a} to the {b} is {value}"
        if asked.objective.things[1:]
        else "the walk round the furniture from my place to the {a} is {value}"
    ),
    description="the start and the goal, or only the goal for a walk from the asker",
    cues="walk",
    grammar=[
        Production(
            "WALKING ((FROM place)? TO thing | BETWEEN thing AND thing) ROUND_THINGS?"
            f" | {_HOW_FAR} ROUND_THINGS | ROUND_THINGS {_HOW_FAR}",
            _walk,
            FUNCTION_WORDS,
        )
    ],
)
WAY = Skill(
    name="way",
    measure=way,
    roles=(2, 2),
    sentence="the way from the {a} to the {b} is: {value}",
    description="the start and the goal. It gives the turns of the shortest way",
    cues=r"(?:get|go|walk|way|route|directions) (?:from|to)\b",
    grammar=[Production(f"THE_WAY {_ENDS}", lambda s, parsed: s.constraint(_from_and_to(parsed)))],
)
NARROWEST_GAP = replace(
    WAY,
    name="narrowest gap",
    measure=narrowest_gap,
    unit=Unit.METRE,
    sentence="the narrowest gap on the widest way from the {a} to the {b} is {value}",
    description="the start and the goal of a way",
    cues="narrow|tight",
    grammar=[
        Production(
            f"NARROWEST {_ENDS}",
            lambda skill, parsed: parsed.amount(skill, _from_and_to(parsed)),
            FUNCTION_WORDS,
        )
    ],
)
PASSAGE = replace(
    WAY,
    name="passage",
    measure=passage,
    needs=("metres",),
    sentence="as to whether {lengths} wide gets from the {a} to the {b}, the answer is {value}",
    description="the start and the goal, and the width in metres of what is to get along the way",
    cues="wheelchair|wide",
    grammar=[Production(f"CAN (A? LENGTH noun | noun LENGTH?) GET_ALONG {_ENDS}", _passing)],
)
