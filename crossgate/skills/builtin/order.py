"""The order in which things first appear."""

import math
from itertools import pairwise

from crossgate.context import Context, Instance
from crossgate.operators import Amount, Unit, rank_with_margin
from crossgate.query.constraint import MAX_ROLES, Constraint
from crossgate.query.everyday import Everyday
from crossgate.query.patterns import Patterns
from crossgate.query.sentence import Sentence
from crossgate.query.signature import Signature
from crossgate.query.templates import Template
from crossgate.skills.binding import bind, once_a_context
from crossgate.skills.evidence import Evidence, Obstacle, QualityFlag, Refusal, flags_raised
from crossgate.skills.skill import Skill

# In key frames. A glimpse can fall between two, and a detector is slow to notice a new thing.
_LABELLED_ERROR, _DETECTED_ERROR = 0.5, 2.0
_ORDER = Patterns("ORDER OF? <list> FIRST?", "ORDER FIRST? <list>")


def appearance_order(context: Context, constraint: Constraint) -> Evidence:
    """The names, by the first key frame that shows any instance of each."""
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


@once_a_context
def _first_seen(context: Context) -> dict[int, int]:
    """For each instance, the place among the key frames of the first that shows it."""
    keys = {view.frame for view in context.trajectory if view.image}
    keys |= {seen.frame for seen in context.observations}
    place = {frame: number for number, frame in enumerate(sorted(keys))}
    latest_first = sorted(context.observations, key=lambda seen: -seen.frame)
    return {seen.instance: place[seen.frame] for seen in latest_first}


def _everyday(skill: Signature, sentence: Sentence) -> Constraint | None:
    found = sentence.only("FILM", "CHOICES", "HAS") and _ORDER.match(sentence)
    return skill.constraint(found.names["list"]) if found and sentence.asides["HAS"] else None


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
        Everyday(_everyday),
    ],
)
