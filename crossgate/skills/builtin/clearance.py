"""The clear floor to one side of an object, or of the asker."""

from dataclasses import replace

import numpy as np

from crossgate.context import Context
from crossgate.operators import Points, Unit
from crossgate.query.constraint import Constraint
from crossgate.query.grammar import FUNCTION_WORDS, Parsed, Production
from crossgate.query.lexicon import bearing_in
from crossgate.query.selection import ME, Relation
from crossgate.query.signature import Signature
from crossgate.skills.builtin.distance import headroom
from crossgate.skills.evidence import Evidence, Obstacle, QualityFlag, Refusal
from crossgate.skills.fronts import SURE
from crossgate.skills.skill import Skill
from crossgate.skills.worlds.engine import Worlds, noise
from crossgate.skills.worlds.layout import Layout, Rows
from crossgate.skills.worlds.paths import BODY, STEP
from crossgate.skills.worlds.places import seats_of
from crossgate.skills.worlds.sides import facings_of
from crossgate.skills.worlds.voting import amount, verdict, with_flags, yes_or_no

_A_FEW_PACES = (0.7, 0.2)


def _clear_ahead(layout: Layout, starts: Points, ways: Points, own: Rows) -> Points:
    """How far a walker gets from each start along each unit vector. `own` objects do not count."""
    import shapely

    far = layout.outline.length
    rays = shapely.linestrings(np.stack([starts, starts + far * ways], axis=1))
    lanes, points = shapely.buffer(rays, BODY, cap_style="flat"), shapely.points(starts)
    lane, row = shapely.STRtree(layout.shapes[layout.obstacles]).query(lanes, "intersects")
    row = layout.obstacles[row]
    lane, row = (one[row != own[lane]] for one in (lane, row))
    clear = np.full(len(starts), far)
    hits = shapely.intersection(lanes[lane], layout.shapes[row])
    np.minimum.at(clear, lane, shapely.distance(points[lane], hits))
    edge = shapely.distance(points, shapely.intersection(rays, layout.outline.boundary))
    edge[~shapely.contains(layout.outline, points)] = 0
    return np.asarray(np.fmin(clear, edge))


def clear_beyond(layout: Layout, rows: Rows, ways: Points) -> Points:
    """From each object's own edge."""
    depths = (np.abs(layout.axes[rows] @ ways[..., None])[..., 0] * layout.half[rows]).sum(axis=1)
    return _clear_ahead(layout, layout.centre[rows] + depths[:, None] * ways, ways, rows)


def clearance(context: Context, constraint: Constraint) -> Evidence:
    worlds = Worlds(context, constraint, with_shell=True)
    layout, chosen = worlds.layout, worlds.one_of(constraint.objective.things[0].as_one())
    fronts = {row: facings_of(context, layout, row)[0] for row in set(chosen)}
    ways = np.array([fronts[row].direction for row in chosen])
    lengths = clear_beyond(layout, chosen, -ways if constraint.objective.bearing else ways)
    evidence = with_flags(amount(worlds, lengths, STEP), *layout.flags)
    evidence = replace(evidence, trust=min(front.chance for front in fronts.values()))
    return evidence if evidence.trust >= SURE else with_flags(evidence, QualityFlag.UNSURE_FRONT)


def _off_the_seat(layout: Layout, seats: Rows, places: Points, ways: Points) -> Points:
    """Whoever sits starts to walk where their way leaves the seat."""
    local, along = (
        (layout.axes[seats] @ x[..., None])[..., 0] for x in (places - layout.centre[seats], ways)
    )
    to_edges = (layout.half[seats] - np.sign(along) * local) / np.maximum(np.abs(along), 1e-9)
    depths = np.where(seats < 0, 0, to_edges.min(axis=1).clip(0))
    return np.asarray(places + depths[:, None] * ways)


def open_way(context: Context, constraint: Constraint) -> Evidence:
    worlds = Worlds(context, constraint, with_shell=True)
    angles = np.radians(worlds.places.heading + (constraint.objective.bearing or 0))
    ways = np.column_stack([np.cos(angles), np.sin(angles)])
    if constraint.asker is None:
        raise Refusal(Obstacle.NO_ASKER, "it is not known where the asker stands")
    seats = seats_of(context, constraint.asker)
    starts = _off_the_seat(worlds.layout, seats, worlds.places.position, ways)
    clear = _clear_ahead(worlds.layout, starts, ways, seats)
    needed = _A_FEW_PACES[0] + _A_FEW_PACES[1] * noise("paces")
    evidence = verdict(worlds, yes_or_no(clear > needed), none=clear > needed)
    return with_flags(evidence, *worlds.layout.flags)


def _in_front(skill: Signature, parsed: Parsed) -> Constraint:
    (where,) = parsed.conditions
    if where.relation is Relation.ABOVE:
        return headroom(skill, parsed)
    if where.bearing not in (0, 180) or where.negated or ME in where.to:
        raise ValueError("only the floor in front of an object, or behind it, is measured")
    return parsed.amount(skill, [where.to[0].as_one()], bearing=where.bearing or None)


CLEARANCE = Skill(
    name="clearance",
    measure=clearance,
    unit=Unit.METRE,
    allows=("bearing",),
    sentence=lambda asked: (
        "the clear floor behind the {a} reaches {value}"
        if asked.objective.bearing
        else "the clear floor in front of the {a} reaches {value}"
    ),
    description="one object. It gives how far the floor in front of it is clear",
    cues="clearance|how much (?:room|space)",
    grammar=[Production("CLEARANCE related", _in_front, FUNCTION_WORDS)],
)
OPEN_WAY = Skill(
    name="open way",
    measure=open_way,
    frames=("asker",),
    roles=(0, 0),
    allows=("bearing",),
    sentence="{moved}as to whether there is room to walk that way, the answer is {value}",
    description="no objects. It gives whether the asker has room to walk forward",
    cues="walk|move|step",
    grammar=[
        Production(
            "CAN_WALK SIDE",
            lambda skill, parsed: skill.constraint(bearing=bearing_in(*parsed.said("SIDE"))),
        )
    ],
)
