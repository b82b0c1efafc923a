"""Which way an object faces. Each cue adds log-odds to the four upright sides of its box."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from crossgate.context import LIKELY, Context, Instance
from crossgate.operators import Box, Cloud, Points, oriented_extent
from crossgate.query.constraint import START, Moment
from crossgate.skills.caching import once_a_context
from crossgate.skills.evidence import Obstacle, Refusal
from crossgate.skills.tracks import instance_track
from crossgate.vocabulary.names import plain_label
from crossgate.vocabulary.priors import FrontPrior, front_prior, is_worktop

SURE = 0.8
"""A result that rests on a front needs this chance."""


class Front(NamedTuple):
    direction: Points
    """A level unit vector, (2,)."""
    chance: float


_CLEAR_ASPECT, _LEAST_DEPTH = 1.5, 0.3
# A flat top leans this far toward the camera, as its near part gets more points.
_FALSE_LEAN, _CLEAR_LEAN = 0.35, 0.65
# In metres. A wall is looked for between furniture and ceiling, a little to each side as well.
_WALL_HEIGHTS = (1.0, 1.95)
_WALL_REACH, _WALL_BESIDE, _WALL_CELL, _SKIN = 0.45, 0.4, 0.15, 0.05
_AT_A_TABLE, _BESIDE = 1.0, 0.2
_NO_CROWD = ("wall", "floor", "ceiling", "chair", "office chair", "stool")
# The edge of a scene's boxes only hints at a wall.
_EDGE_AS_WALL, _LEAST_BOXES = 0.4, 6
# The chance that the cues say nothing at all.
_ODDITY, _DETECTED_ODDITY, _DOUBT = 0.02, 0.08, 0.4
# Things mostly go the way they face. It is under SURE, since it is a habit and was not seen.
_GOES_FORWARD = 0.75
_LEAST_STEP = 0.2


def fronts_of(context: Context, instance: Instance, at: Moment = START) -> list[Front]:
    """Four ways that it may face, likeliest first, or the one that a user gave."""
    prior = front_prior(instance.label)
    if instance.front and not (instance.moving and at != START):
        return [Front(np.array(instance.front), 1.0)]
    if instance.moving and (instance.front or (prior and prior.travels)):
        return _from_travel(context, instance, at)
    if prior is None:
        raise Refusal(Obstacle.NO_FRONT, f"a {instance.label} has no front that could be told")
    return _from_cues(context, instance, prior)


def sure_front(context: Context, instance: Instance) -> Points | None:
    """The way that it faces, if answers would rest on that."""
    if instance.score < LIKELY:
        return None
    try:
        front = fronts_of(context, instance)[0]
    except Refusal:
        return None
    return front.direction if front.chance >= SURE else None


def cues_of(context: Context, instance: Instance) -> dict[str, Points]:
    """By the weight in a `FrontPrior` that each takes: how it speaks for each of the four sides."""
    depths, viewed = _depths(instance), _viewed(context, instance)
    # What stands on a side that it was seen from is no wall, but a cupboard above it or a shelf.
    walls = _walls(context, instance, depths) * (1 - np.clip(2 * viewed, 0, 1))
    return {
        "wide": np.clip(np.log(np.roll(depths, 1) / depths) / math.log(_CLEAR_ASPECT), -1, 1) / 2,
        "backrest": -_lean(instance, depths),
        "wall": np.roll(walls, 2) - 1.5 * walls,
        "views": viewed,
        "table": _toward_a_table(context, instance),
        "crowded": -_crowded(context, instance, depths),
    }


def _depths(instance: Instance) -> Points:
    return np.array([instance.box.reach(np.append(side, 0)) + 1e-6 for side in instance.box.sides])


@once_a_context
def _from_cues(context: Context, instance: Instance, prior: FrontPrior) -> list[Front]:
    sides, depths = instance.box.sides, _depths(instance)
    odds = sum(getattr(prior, name) * cue for name, cue in cues_of(context, instance).items())
    oddity = _ODDITY if context.contract.kind.is_labelled else _DETECTED_ODDITY
    # What moves may have turned, and the shape of a part, such as a lone backrest, misleads.
    is_part = np.any((instance.box.size[:2] > _LEAST_DEPTH) & instance.truncated[:2]) or (
        prior.backrest and depths.min() < _LEAST_DEPTH
    )
    oddity = _DOUBT if instance.moving or is_part else oddity
    chances = (1 - oddity) * np.exp(odds) / np.exp(odds).sum() + oddity / 4
    return sorted(map(Front, sides, chances.tolist()), key=lambda front: -front.chance)


def _lean(instance: Instance, depths: Points) -> Points:
    """From -1 to 1: how far the top quarter of its points lies toward each side."""
    if not len(instance.points):
        return np.zeros(4)
    heights = instance.points[:, 2]
    low, high = np.quantile(heights, (0.01, 0.99))
    top = instance.points[heights >= high - (high - low) / 4, :2] - instance.box.center[:2]
    lean = np.median(top @ instance.box.sides.T, axis=0) / (depths / 2)
    return np.asarray(np.sign(lean) * np.interp(np.abs(lean), (_FALSE_LEAN, _CLEAR_LEAN), (0, 1)))


def _walls(context: Context, instance: Instance, depths: Points) -> Points:
    """From 0 to 1: how much of each side has a wall close behind it."""
    box = instance.box
    if not len(context.cloud):
        if walls := _neighbours(context, instance, lambda label: plain_label(label) == "wall"):
            return _touched(instance, depths, walls, _WALL_REACH)
        return _at_the_edge(context, instance, depths) * _EDGE_AS_WALL
    heights = context.cloud[:, 2] * context.contract.floor_found
    high = context.cloud[(heights > _WALL_HEIGHTS[0]) & (heights < _WALL_HEIGHTS[1])]
    outward = (high[:, :2] - box.center[:2]) @ box.sides.T - depths / 2
    shares = []
    for side in range(4):
        beside = outward[:, side - 1] + depths[side - 1] / 2
        span = depths[side - 1] + 2 * _WALL_BESIDE
        near = (outward[:, side] > -_SKIN) & (outward[:, side] < _WALL_REACH)
        near &= (np.abs(beside) < span / 2) & (outward.max(axis=1, initial=0) > _SKIN)
        # A wall that runs away from this side crosses a cell or two of it as well.
        cells = len(np.unique(beside[near] // _WALL_CELL))
        shares.append((cells * _WALL_CELL - 2 * _WALL_CELL) / (span / 2))
    return np.asarray(np.clip(shares, 0, 1))


def _neighbours(
    context: Context, instance: Instance, is_wanted: Callable[[str], bool]
) -> list[Box]:
    others, centres, radii = _likely(context)
    apart = np.linalg.norm(centres - instance.box.center, axis=1) - radii
    near = np.flatnonzero(apart < np.linalg.norm(instance.box.size) / 2 + _AT_A_TABLE)
    return [one.box for n in near if (one := others[n]).id != instance.id and is_wanted(one.label)]


@once_a_context
def _likely(context: Context) -> tuple[list[Instance], Points, Points]:
    likely = [one for one in context.instances if one.score >= LIKELY]
    centres = np.reshape([one.box.center for one in likely], (-1, 3))
    return likely, centres, np.array([np.linalg.norm(one.box.size) / 2 for one in likely])


def _touched(instance: Instance, depths: Points, others: list[Box], reach: float) -> Points:
    """For each side, whether another box is within `reach` straight out from its middle."""
    box, steps = instance.box, np.linspace(-_SKIN, reach, 12)
    probes = box.center[:2] + box.sides[:, None] * (depths[:, None] / 2 + steps)[..., None]
    hits = np.zeros(4)
    for other in others:
        level = np.column_stack([probes.reshape(-1, 2), np.full(48, other.center[2])])
        hits = np.maximum(hits, other.contains(level).reshape(4, -1).any(axis=1))
    return hits


def _crowded(context: Context, instance: Instance, depths: Points) -> Points:
    """Things of a like height stand beside a piece of furniture, and not in front of it."""
    own = instance.box
    others = _neighbours(context, instance, lambda label: plain_label(label) not in _NO_CROWD)
    level = [one for one in others if abs(one.center[2] - own.center[2]) < own.size.max() / 3]
    return _touched(instance, depths, level, _BESIDE)


def _toward_a_table(context: Context, instance: Instance) -> Points:
    """The cosine between each side and the way to the nearest table, if one is at hand."""
    centre, ways = instance.box.center, []
    for table in _neighbours(context, instance, is_worktop):
        local = table.to_local(centre)
        step = (table.R_world_box @ (np.clip(local, -table.size / 2, table.size / 2) - local))[:2]
        gap = math.hypot(*step)
        ways.append((gap, step if gap > _SKIN else (table.center - centre)[:2]))
    gap, way = min(ways, key=lambda pair: pair[0], default=(math.inf, np.zeros(2)))
    return np.asarray(instance.box.sides @ way / (math.hypot(*way) + 1e-9) * (gap < _AT_A_TABLE))


def _at_the_edge(context: Context, instance: Instance, depths: Points) -> Points:
    boxes = [one.box.corners for one in context.instances if one.score >= LIKELY]
    if len(boxes) < _LEAST_BOXES:
        return np.zeros(4)
    room = oriented_extent(Cloud(np.vstack(boxes)))
    beyond = instance.box.center[:2] + instance.box.sides * (depths[:, None] / 2 + _WALL_REACH)
    return np.asarray(1.0 - room.contains(np.column_stack([beyond, np.full(4, room.center[2])])))


def _viewed(context: Context, instance: Instance) -> Points:
    """From -1 to 1: the mean cosine between each side and the cameras that saw it."""
    frames = {seen.frame for seen in context.observations if seen.instance == instance.id}
    poses = (view.T_world_camera for view in context.trajectory if view.frame in frames)
    eyes = np.reshape([pose[:2, 3] for pose in poses if pose is not None], (-1, 2))
    rays = eyes - instance.box.center[:2]
    rays /= np.linalg.norm(rays, axis=1, keepdims=True) + 1e-9
    return np.asarray((rays @ instance.box.sides.T).sum(axis=0) / max(1, len(rays)))


def travel_heading(context: Context, instance: Instance, at: Moment) -> float:
    """Degrees from +x of the way that it was going, over its nearest clear step."""
    track = instance_track(context, instance, instance.label)
    time, path = track.time_of(at), track.path
    here = path.at(time).xyz[:2]
    for place in np.argsort(np.abs(path.times - time)):
        step = (path.xyz[place, :2] - here) * np.sign(path.times[place] - time)
        if math.hypot(*step) > max(_LEAST_STEP, 4 * track.error):
            return math.degrees(math.atan2(step[1], step[0]))
    raise Refusal(Obstacle.NO_FRONT, f"the {instance.label} moves too little to show its front")


def _from_travel(context: Context, instance: Instance, at: Moment) -> list[Front]:
    heading, chance = travel_heading(context, instance, at), _GOES_FORWARD
    # A user's word is about the start. From there it is taken to turn as its path does.
    if instance.front:
        given = math.degrees(math.atan2(instance.front[1], instance.front[0]))
        heading, chance = given + heading - travel_heading(context, instance, START), 0.9
    rest = 1 - chance
    drives = (prior := front_prior(instance.label)) and prior.travels == "driving"
    others = (0.04 * rest, 0.92 * rest, 0.04 * rest) if drives else (rest / 3,) * 3
    angles = np.radians(heading + np.array([0, 90, 180, 270]))
    ways = np.column_stack([np.cos(angles), np.sin(angles)])
    return sorted(map(Front, ways, (chance, *others)), key=lambda front: -front.chance)
