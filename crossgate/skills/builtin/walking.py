"""The way round the furniture to an object, and the clear floor to one side of a place."""

import math

import numpy as np

from crossgate.context import Context
from crossgate.operators import Points, Unit
from crossgate.query.constraint import AskerFrame, Constraint
from crossgate.query.grammar import FUNCTION_WORDS, Parsed, Production
from crossgate.query.lexicon import bearing_in
from crossgate.query.selection import ME, Relation
from crossgate.query.signature import Signature
from crossgate.skills.binding import WORLDS
from crossgate.skills.builtin.distance import headroom
from crossgate.skills.evidence import Evidence, Obstacle, QualityFlag, Refusal
from crossgate.skills.fronts import SURE
from crossgate.skills.skill import Skill
from crossgate.skills.worlds.engine import Worlds, noise
from crossgate.skills.worlds.layout import Layout, Rows
from crossgate.skills.worlds.places import seats_of
from crossgate.skills.worlds.sides import facings_of
from crossgate.skills.worlds.voting import amount, verdict, with_flags, yes_or_no

# In metres: half of a walker's width, the grid's least step, and how near counts as being there.
_BODY, _STEP, _ARRIVED = 0.15, 0.08, 0.3
_ARM, _OVER_FURNITURE = 1.0, 2.5
_MOST_CELLS, _MOST_WALKS = 40_000, 8
_STEPS = ((0, 1), (1, 0), (1, 1), (1, -1), (1, 2), (2, 1), (1, -2), (2, -1))
_A_FEW_PACES = (0.7, 0.2)


def walking_distance(context: Context, constraint: Constraint) -> Evidence:
    """Dijkstra's shortest path on a grid of the free floor."""
    import shapely

    worlds, things = Worlds(context, constraint, with_shell=True), constraint.objective.things
    layout, goal = worlds.layout, worlds.one_of(things[-1].as_one())
    cells, graph, step = _floor_graph(layout)
    points = shapely.points(cells)
    goals, place = np.unique(goal, return_inverse=True)
    if len(goals) > _MOST_WALKS:
        raise Refusal(Obstacle.NOT_TOLD_APART, f"it is not known which {things[-1].name} is meant")

    def gaps_to(row: int) -> Points:
        """A window may be behind furniture, and the last stretch to it is then straight."""
        gaps = np.asarray(shapely.distance(points, layout.shapes[row]))
        last = shapely.shortest_line(points[gaps.argmin()], layout.shapes[row].buffer(_ARRIVED))
        is_walled = shapely.intersects(layout.shapes[layout.likely("wall")], last).any()
        if gaps.min() > (_ARM if is_walled else _OVER_FURNITURE):
            raise Refusal(Obstacle.DEGENERATE, "no way round the furniture was found")
        return gaps

    fields = [_walked(graph, gaps_to(row)) for row in goals]
    if len(things) == 2:
        starts = worlds.one_of(things[0].as_one(), but=goal)
        gaps = {row: gaps_to(row) for row in set(starts)}
        lengths = [_joined(fields[n], gaps[row]) for n, row in np.broadcast(place, starts)]
    else:
        each = zip(np.broadcast_to(place, WORLDS), worlds.places.position, strict=True)
        lengths = [_joined(fields[n], np.linalg.norm(cells - at, axis=1)) for n, at in each]
    evidence = amount(worlds, np.array(lengths), 2 * step)
    return with_flags(evidence, *layout.flags)


def _floor_graph(layout: Layout) -> tuple[Points, object, float]:
    import shapely
    from scipy.ndimage import label
    from scipy.sparse import coo_array

    x, y, right, top = layout.outline.bounds
    step = max(_STEP, math.sqrt((right - x) * (top - y) / _MOST_CELLS))
    grid = np.stack(np.meshgrid(np.arange(x, right, step), np.arange(y, top, step)), axis=-1)
    rows = layout.obstacles[~np.char.endswith(layout.kinds[layout.obstacles], "door")]
    free = layout.outline.difference(shapely.union_all(layout.shapes[rows]).buffer(_BODY))
    is_free = shapely.contains_xy(free, grid[..., 0], grid[..., 1])
    if not is_free.any():
        raise Refusal(Obstacle.NO_FLOOR, "no free floor was found")
    # A pocket behind the furniture is no place to start or end.
    regions = label(is_free)[0]
    is_free = regions == np.bincount(regions[is_free]).argmax()
    number = np.pad(
        np.where(is_free, is_free.cumsum().reshape(is_free.shape) - 1, -1), 2, constant_values=-1
    )
    edges = []
    for move in _STEPS:
        other = np.roll(number, move, axis=(0, 1))
        both = (number >= 0) & (other >= 0)
        edges.append((np.full(both.sum(), step * math.hypot(*move)), number[both], other[both]))
    lengths, first, second = map(np.concatenate, zip(*edges, strict=True))
    return grid[is_free], coo_array((lengths, (first, second)), (is_free.sum(),) * 2).tocsr(), step


def _walked(graph: object, gaps: Points) -> Points:
    """From each cell to an object that is `gaps` from each."""
    from scipy.sparse.csgraph import dijkstra

    ends = np.flatnonzero(gaps <= gaps.min() + _BODY)
    lengths, _, end = dijkstra(graph, False, ends, min_only=True, return_predecessors=True)
    return np.asarray(lengths + gaps[end])


def _joined(walked: Points, gaps: Points) -> float:
    return float((walked + gaps)[gaps <= gaps.min() + _ARRIVED].min())


def _clear_ahead(layout: Layout, starts: Points, ways: Points, own: Rows) -> Points:
    """How far a walker gets from each start along each unit vector. `own` objects do not count."""
    import shapely

    far = layout.outline.length
    rays = shapely.linestrings(np.stack([starts, starts + far * ways], axis=1))
    lanes, points = shapely.buffer(rays, _BODY, cap_style="flat"), shapely.points(starts)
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
    evidence = with_flags(amount(worlds, lengths, _STEP), *layout.flags)
    is_sure = min(front.chance for front in fronts.values()) >= SURE
    return evidence if is_sure else with_flags(evidence, QualityFlag.UNSURE_FRONT)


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


def _walk(skill: Signature, parsed: Parsed) -> Constraint:
    things = [one.as_one() for one in parsed.things if one != ME]
    return parsed.amount(skill, things, frame=None if things[1:] else AskerFrame())


def _in_front(skill: Signature, parsed: Parsed) -> Constraint:
    (where,) = parsed.conditions
    if where.relation is Relation.ABOVE:
        return headroom(skill, parsed)
    if where.bearing not in (0, 180) or where.negated or ME in where.to:
        raise ValueError("only the floor in front of an object, or behind it, is measured")
    return parsed.amount(skill, [where.to[0].as_one()], bearing=where.bearing or None)


_HOW_FAR = "HOW_FAR (FROM place TO thing | thing FROM thing)"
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
