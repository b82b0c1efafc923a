"""How many people can sit down."""

from contextlib import suppress

import numpy as np

from crossgate.context import Context
from crossgate.query.constraint import Constraint
from crossgate.query.grammar import FUNCTION_WORDS, Production
from crossgate.query.selection import Thing
from crossgate.skills.evidence import Evidence, Obstacle, Refusal
from crossgate.skills.skill import Skill
from crossgate.skills.worlds.engine import Worlds, draws
from crossgate.skills.worlds.voting import mostly, verdict

_FOR_ONE, _FOR_SEVERAL = ("chair", "stool"), ("sofa", "bench")
# In metres: the least and the most length that one person takes, with a share of the arms.
_A_SEAT = (0.6, 0.78)


def seats(context: Context, constraint: Constraint) -> Evidence:
    worlds, counts, found = Worlds(context, constraint), [], {}
    each = np.interp(draws("a seat"), (0, 1), _A_SEAT)[:, None]
    for name in (*_FOR_ONE, *_FOR_SEVERAL):
        with suppress(Refusal):
            rows, is_there = worlds.all_of(Thing(name=name))
            places = (2 * worlds.layout.half[rows].max(axis=1) / each).round().clip(1)
            counts.append((is_there * (places if name in _FOR_SEVERAL else 1)).sum(axis=1))
            found[name] = mostly(worlds, rows, is_there)
    if not any(map(len, found.values())):
        raise Refusal(Obstacle.NOT_FOUND, "no seat was found, but there may be one")
    return verdict(worlds, sum(counts, np.zeros(1)).astype(int), found=found)


SKILL = Skill(
    name="seats",
    measure=seats,
    roles=(0, 0),
    sentence="the number of places on chairs, stools, sofas and benches is {value}",
    description="no objects. It gives how many people can sit down",
    cues="seat|people can sit",
    grammar=[Production("SEATS", lambda skill, _: skill.constraint(), f"{FUNCTION_WORDS} TOTAL")],
)
