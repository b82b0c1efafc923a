"""A scene from above, to scale."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import shapely

from crossgate.context import LIKELY, Context, Instance
from crossgate.operators import Points
from crossgate.reporting.sketch import Sketch, turned
from crossgate.skills.caching import once_a_context
from crossgate.skills.fronts import sure_front
from crossgate.structure import building_of

_MARGIN, _MOST_TALL = 26, 1.3
_LEAST_SPAN, _LEAST_GRID_PIXELS = 2.0, 38
_MOST_LABELS, _FRONT_MARK = 300, 7
_LEAST_TURN = math.radians(1)


@once_a_context
def footprint(context: Context, instance: Instance) -> Points:
    hull = shapely.multipoints(instance.box.corners[:, :2]).convex_hull
    return np.asarray(shapely.get_coordinates(hull.buffer(1e-3, join_style="mitre").simplify(2e-3)))


def floor_outline(context: Context) -> list[Points]:
    """That of each room whose floor or walls were seen."""
    rooms = building_of(context).rooms
    return [np.array([*room.outline, room.outline[0]]) for room in rooms if room.seen]


def _squaring_turn(context: Context) -> float:
    """The least that lays the walls along the drawing's edges."""
    steps = [np.subtract(one.end, one.start) for one in building_of(context).walls if one.seen]
    # Four times an angle is the same for all four sides of a room.
    turn = np.angle(
        sum(math.hypot(*one) ** 2 * np.exp(4j * math.atan2(*one[::-1])) for one in steps)
    )
    return float(turn / 4) if abs(turn / 4) > _LEAST_TURN else 0.0


def _structure(sketch: Sketch, context: Context) -> None:
    building = building_of(context)
    for ring in floor_outline(context):
        sketch.polygon(ring, "floor")
    if any(room.seen for room in building.rooms):
        for wall in building.walls:
            sketch.line([wall.start, wall.end], "wall" if wall.seen else "unseen")
        for opening in reversed(building.openings):
            sketch.line([opening.start, opening.end], opening.kind)


def camera_path(context: Context) -> Points:
    poses = (view.T_world_camera for view in context.trajectory)
    return np.reshape([pose[:2, 3] for pose in poses if pose is not None], (-1, 2))


def backdrop(context: Context, width: int, *, faint: bool = False) -> Sketch:
    """Everything but the objects' names. A `faint` one is for evidence to be drawn on."""
    shown = [one for one in context.instances if not faint or one.score >= LIKELY]
    floor, path = floor_outline(context), camera_path(context)
    places = np.vstack([path, *floor, *(footprint(context, one) for one in context.instances)])
    # Sectors are drawn around objects, even at the edge.
    margin = width // 8 if faint else _MARGIN
    # On a phone a scene's plan stays on the screen, so it must leave room for the rest.
    tall = 0.9 if width >= 500 else _MOST_TALL if faint else 1.0
    sketch = _fitted(places, width, margin, tall, _squaring_turn(context))
    _grid(sketch, "" if context.contract.scale.error is None else " m")
    _structure(sketch, context)
    if len(path) > 1:
        line = shapely.linestrings(path).simplify(0.5 / sketch.scale)
        sketch.line(shapely.get_coordinates(line), "faint" if faint else "path")
        sketch.dot(path[0], "faint" if faint else "start")
    # Small things lie on large ones, and must stay within reach of a click. Of equals, the surer.
    areas = {one.id: round(shapely.polygons(footprint(context, one)).area, 4) for one in shown}
    for one in sorted(shown, key=lambda one: (-areas[one.id], one.score)):
        style = "faint" if faint else "object" if one.score >= LIKELY else "doubtful"
        sketch.polygon(footprint(context, one), style, None if faint else one.id)
    return sketch


def floor_plan(context: Context, width: int) -> Sketch:
    sketch = backdrop(context, width)
    likely = [one for one in context.instances if one.score >= LIKELY]
    for one in _largest(likely):
        if (front := sure_front(context, one)) is not None:
            edge = one.box.center[:2] + front * one.box.reach(np.append(front, 0)) / 2
            ahead, beside = np.array([front, (-front[1], front[0])]) * _FRONT_MARK / sketch.scale
            sketch.polygon([edge + beside, edge + ahead, edge - beside], "front")
    building = building_of(context)
    for room, shape in zip(building.rooms, building.shapes, strict=True):
        if room.seen and room.kind:
            sketch.label(shape.point_on_surface().coords[0], room.kind.upper(), "room", reach=4)
    name_objects(sketch, likely)
    return sketch


def number_doubtful(plan: Sketch, context: Context) -> None:
    """Where there is room, surest first. A number is best off the likely objects, which hide it."""
    doubtful = sorted((i for i in context.instances if i.score < LIKELY), key=lambda i: -i.score)
    if not doubtful:
        return
    likely = [shapely.polygons(shape.points) for shape in plan.shapes if shape.style == "object"]
    covered = shapely.union_all(likely).buffer(4)
    shapely.prepare(covered)
    for one in doubtful[:_MOST_LABELS]:
        number = partial(plan.label, one.box.center, str(one.id), "unsure", instance=one.id)
        if not number(reach=2, avoid=covered):
            number(reach=5)


def _largest(instances: Sequence[Instance]) -> list[Instance]:
    return sorted(instances, key=lambda one: -max(one.box.size))[:_MOST_LABELS]


def name_objects(sketch: Sketch, instances: Sequence[Instance]) -> None:
    """Where names would crowd each other, the smaller objects get only their numbers."""
    ranked = _largest(instances)
    # Each number needs room too, so names may take only a part of the plan.
    room = sketch.width * sketch.height // 3200 - len(ranked) // 3
    unnamed = [
        one
        for place, one in enumerate(ranked)
        if place >= room
        or not sketch.label(one.box.center, f"{one.label} {one.id}", reach=2, instance=one.id)
    ]
    for one in unnamed:
        sketch.label(one.box.center, str(one.id), reach=6, instance=one.id)


def _fitted(places: Points, width: int, margin: int, tall: float, turn: float) -> Sketch:
    places = turned(places, turn)
    low, high = (places.min(axis=0), places.max(axis=0)) if len(places) else np.zeros((2, 2))
    span = np.maximum(high - low, _LEAST_SPAN)
    scale = float(min((np.array([1, tall]) * width - 2 * margin) / span))
    height = max(round(scale * span[1]) + 2 * margin, width // 2)
    corner = (low + high) / 2 + np.array([-width, height]) / scale / 2
    return Sketch(width, height, scale, corner, turn)


def _grid(sketch: Sketch, unit: str) -> None:
    least = _LEAST_GRID_PIXELS / sketch.scale
    step = next(s for m in (1, 2, 5, 10) if (s := m * 10 ** math.floor(math.log10(least))) >= least)
    step = max(step, 1) if sketch.width / sketch.scale > 4 else step
    left, top = sketch.corner
    right, bottom = left + sketch.width / sketch.scale, top - sketch.height / sketch.scale
    inset = 16 / sketch.scale
    back = partial(turned, turn=-sketch.turn)
    for x in step * np.arange(math.ceil((left + 2 * inset) / step), (right - inset) / step):
        sketch.line(back([(x, bottom), (x, top)]), "grid")
        if not sketch.turn:
            sketch.label((x, bottom), f"{x:zg}{unit}", "note", reach=0)
    for y in step * np.arange(math.ceil((bottom + 2 * inset) / step), (top - inset) / step):
        sketch.line(back([(left, y), (right, y)]), "grid")
        if not sketch.turn:
            sketch.label((left, y), f"{y:zg}{unit}", "note", reach=0)
    # A turned grid does not follow x and y, so it only gives the scale.
    if sketch.turn:
        sketch.label(back((left, bottom)), f"squares of {step:g}{unit}", "note", reach=0)
