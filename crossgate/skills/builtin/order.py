"""The order in which things first appear."""

import math
from itertools import pairwise, permutations

import numpy as np

from crossgate.context import LIKELY, Context, Instance
from crossgate.operators import Amount, Points, Unit, rank_with_margin
from crossgate.query.constraint import MAX_ROLES, Constraint
from crossgate.query.grammar import FUNCTION_WORDS, Parsed, Production
from crossgate.query.signature import Signature
from crossgate.query.templates import Template
from crossgate.skills.binding import bind
from crossgate.skills.caching import once_a_context
from crossgate.skills.evidence import Evidence, Obstacle, QualityFlag, Refusal, flags_raised
from crossgate.skills.sightings import presence
from crossgate.skills.skill import Skill

# In key frames. A glimpse can fall between two, and a detector is slow to notice a new thing.
_LABELLED_ERROR, _DETECTED_ERROR = 0.5, 2.0
_SUREST, _SHARPNESS = 0.95, 2
# The chance that a pair's order is no better than a guess, and the least that is a clear order.
_BLUNDER, _CLEAR = 0.2, 0.6


def appearance_order(context: Context, constraint: Constraint) -> Evidence:
    """The names, by the first key frame that shows any instance of each."""
    if context.sightings or context.has_open_vocabulary:
        return _by_chances(context, constraint)
    roles = [bind(context, name) for name in constraint.objective.roles]
    first_seen = _first_seen(context)
    if not first_seen:
        raise Refusal(Obstacle.NO_PATH, "the context does not say when its objects were seen")

    def order_of(groups: list[tuple[Instance, ...]]) -> tuple[list[int], list[float]]:
        firsts = [min(first_seen.get(i.id, math.inf) for i in group) for group in groups]
        return rank_with_margin([Amount(first, Unit.ONE) for first in firsts])[0], sorted(firsts)

    order, firsts = order_of([role.instances for role in roles])
    margin = min(later - earlier for earlier, later in pairwise(firsts))
    error = _LABELLED_ERROR if context.contract.kind.is_labelled else _DETECTED_ERROR
    return Evidence(
        constraint,
        tuple(roles[place].name for place in order),
        error,
        bindings={role.name: tuple(instance.id for instance in role.instances) for role in roles},
        existence=math.prod(role.instances[0].score for role in roles),
        margin=margin,
        flags=flags_raised(
            {
                QualityFlag.DOUBTFUL_OBJECT: any(role.doubtful for role in roles),
                QualityFlag.NEAR_BOUNDARY: margin <= error,
                QualityFlag.AMBIGUOUS_ROLE: order_of([role.candidates for role in roles])[0]
                != order,
            }
        ),
    )


def _by_chances(context: Context, constraint: Constraint) -> Evidence:
    """Where it is unsure what each frame shows, a name's first frame is a distribution."""
    names = constraint.objective.roles
    seen = {name: presence(context, name) for name in names}
    if sum(own.any() for own in seen.values()) < max(2, len(names) - 1):
        raise Refusal(Obstacle.NOT_FOUND, "too few of the listed objects were found")
    firsts = {name: _first_frame(own) for name, own in seen.items()}
    precedence = {
        (a, b): _BLUNDER / 2
        + (1 - _BLUNDER) * float(firsts[b] @ (firsts[a].cumsum() - firsts[a] / 2))
        for a, b in permutations(names, 2)
    }
    wins = [sum(precedence[a, b] for b in names if b != a) for a in names]
    ranks, _ = rank_with_margin([Amount(one, Unit.ONE) for one in wins], largest_first=True)
    order, surest = tuple(names[rank] for rank in ranks), [own.max() for own in seen.values()]
    roles = [] if context.sightings else [bind(context, n) for n in names if seen[n].any()]
    return Evidence(
        constraint,
        order,
        0.0,
        bindings={role.name: tuple(instance.id for instance in role.instances) for role in roles},
        existence=float(np.mean(surest)),
        margin=1.0,
        agreement=math.prod(precedence[pair] for pair in pairwise(order)),
        precedence=precedence,
        flags=flags_raised(
            {
                QualityFlag.UNSURE_NAME: min(surest) < LIKELY,
                QualityFlag.NEAR_BOUNDARY: min(precedence[p] for p in pairwise(order)) < _CLEAR,
            }
        ),
    )


def _first_frame(seen: Points) -> Points:
    """The question says that it appears, so frames are weighed against its clearest one."""
    if not seen.any():
        return np.full(len(seen), 1 / len(seen))
    hazard = _SUREST * (seen / seen.max()) ** _SHARPNESS
    first = hazard * np.r_[1, np.cumprod(1 - hazard)[:-1]]
    return np.asarray(first / first.sum())


@once_a_context
def _first_seen(context: Context) -> dict[int, int]:
    """For each instance, the place among the key frames of the first that shows it."""
    keys = {view.frame for view in context.trajectory if view.image}
    keys |= {seen.frame for seen in context.observations}
    place = {frame: number for number, frame in enumerate(sorted(keys))}
    latest_first = sorted(context.observations, key=lambda seen: -seen.frame)
    return {seen.instance: place[seen.frame] for seen in latest_first}


def _asked(skill: Signature, parsed: Parsed) -> Constraint:
    is_of_appearing = parsed.said("SEEN") or "appearance" in parsed.said("ORDER")[0]
    if not is_of_appearing or {*parsed.said("ORDINAL")} - {"first"}:
        raise ValueError("it asks for another order")
    return skill.constraint([one.as_one() for one in parsed.things])


SKILL = Skill(
    name="order of appearance",
    measure=appearance_order,
    roles=(2, MAX_ROLES),
    sentence="the order of first appearance is: {value}",
    description="two or more objects",
    cues="order|first|earlie|before|sequence",
    wording=[
        Template(
            r"what will be the first-time appearance order of the following categories in the "
            r"video: <list>\?"
        ),
    ],
    grammar=[Production("ORDER OF? noun+ AND? noun", _asked, f"{FUNCTION_WORDS} SEEN ORDINAL")],
)
