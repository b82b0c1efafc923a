"""How many people can sit down."""

from contextlib import suppress

import numpy as np

from crossgate.context import Context
from crossgate.query.constraint import Constraint
from crossgate.query.grammar import Production
from crossgate.query.selection import Thing
from crossgate.skills.evidence import Evidence, Obstacle, Refusal
from crossgate.skills.selecting.verdicts import mostly, verdict
from crossgate.skills.selecting.worlds import Worlds
from crossgate.skills.skill import Skill

_FOR_ONE, _FOR_SEVERAL = ("chair", "stool"), ("sofa", "bench")
# In metres: the least and the most length that one person takes, with a share of the arms.
_A_SEAT = (0.6, 0.78)


def seats(context: Context, constraint: Constraint) -> Evidence:
    worlds, counts, found = Worlds(context, constraint), [], {}
    each = np.interp(worlds.draws("a seat"), (0, 1), _A_SEAT)[:, None]
    for name in (*_FOR_ONE, *_FOR_SEVERAL):
        with suppress(Refusal):
            rows, is_there = worlds.all_of(Thing(name=name))
            places = (2 * worlds.layout.half[rows].max(axis=1) / each).round().clip(1)
            counts.append((is_there * (places if name in _FOR_SEVERAL else 1)).sum(axis=1))
            found[name] = mostly(rows, is_there, worlds)
    if not any(map(len, found.values())):
        raise Refusal(Obstacle.NOT_FOUND, "no seat was found, but there may be one")
    return verdict(worlds, constraint, np.sum(counts, axis=0).astype(int), found)


SKILL = Skill(
    name="seats",
    measure=seats,
    selects=True,
    roles=(0, 0),
    sentence="the number of places on chairs, stools, sofas and benches is {value}",
    description="no objects. It gives how many people can sit down",
    cues="seat|people can sit",
    grammar=[
        Production("(WHAT IS)? SEATS (IS THERE? | EXISTS)? HERE?", lambda skill, _: skill.about([]))
    ],
)
