"""What one answer was measured on, drawn over its scene's plan."""

import math
from contextlib import suppress
from itertools import pairwise

import numpy as np
import shapely
from scipy.spatial import KDTree

from crossgate.answering.rows import Trace
from crossgate.context import Context, Instance
from crossgate.operators import Points
from crossgate.query.constraint import CameraFrame, Constraint
from crossgate.query.options import on_the_compass
from crossgate.reporting.plan import floor_outline, footprint, name_objects
from crossgate.reporting.rankings import Ranked, ranking_in
from crossgate.reporting.sketch import Sketch
from crossgate.skills.ego_frames import Assignment, ego_frames
from crossgate.skills.evidence import Refusal
from crossgate.skills.rooms import main_room, only_room
from crossgate.skills.tracks import Track, camera_of, instance_track, placed_at
from crossgate.skills.worlds.places import places_of
from crossgate.structure import building_of

_SECTOR_SHARE, _ASKERS_SHOWN = 0.15, 12


def draw_evidence(context: Context, trace: Trace, plan: Sketch) -> Sketch:
    sketch, constraint = plan.blank(), trace.constraint
    if constraint is None or trace.value is None:
        return sketch
    objective, frame = constraint.objective, constraint.frame
    at = frame.at if isinstance(frame, CameraFrame) else objective.start
    by_id = {instance.id: instance for instance in context.instances}
    bound = {
        name: [by_id[n] for n in ids if n in by_id] for name, ids in (trace.objects or {}).items()
    }
    with suppress(Refusal):
        if at:
            bound = {
                name: [placed_at(context, i, name, at) for i in b] for name, b in bound.items()
            }
    ranking = ranking_in(context, trace)
    groups = (*bound.values(), *(one.pair for one in ranking))
    instances = {one.id: one for found in groups for one in found}.values()
    for one in instances:
        sketch.polygon(footprint(context, one), "bound")
    assignment = {name: found[0] for name, found in bound.items() if found}
    value = f"{trace.value} {objective.unit or ''}".strip()
    # A trace that was edited by hand may name what is not there.
    with suppress(Refusal, LookupError, AssertionError, ValueError):
        if ranking:
            _ranking(sketch, context, constraint, ranking)
        elif constraint.asker:
            _selection(sketch, context, constraint, assignment, value)
        else:
            usual = _camera_or_track if at else _selection
            _DRAWINGS.get(objective.quantity, usual)(sketch, context, constraint, assignment, value)
    name_objects(sketch, list(instances))
    return sketch


def _ends(context: Context, a: Instance, b: Instance, centres: bool) -> Points:
    if centres:
        return np.array([a.box.center[:2], b.box.center[:2]])
    if len(a.points) and len(b.points):
        first, second = (one.points[:: 1 + len(one.points) // 1500] for one in (a, b))
        gaps, nearest = KDTree(second).query(first)
        return np.array([first[gaps.argmin(), :2], second[nearest[gaps.argmin()], :2]])
    shapes = (shapely.polygons(footprint(context, one)) for one in (a, b))
    return np.asarray(shapely.get_coordinates(shapely.shortest_line(*shapes)))


def _segment(sketch: Sketch, ends: Points, text: str) -> None:
    sketch.line(ends, "evidence")
    for end in ends:
        sketch.dot(end, "tip")
    _say(sketch, ends.mean(axis=0), text)


def _say(sketch: Sketch, place: Points, text: str) -> None:
    sketch.label(place[:2] + np.array([0, 11 / sketch.scale]), text, "evidence")


def _gap(
    sketch: Sketch, context: Context, asked: Constraint, assignment: Assignment, value: str
) -> None:
    a, b = (assignment[name] for name in asked.objective.roles)
    _segment(sketch, _ends(context, a, b, bool(asked.objective.centres)), value)


def _ranking(sketch: Sketch, context: Context, asked: Constraint, ranking: list[Ranked]) -> None:
    is_farthest = asked.objective.ranking and asked.objective.ranking.most
    for place, one in enumerate(ranking[::-1] if is_farthest else ranking):
        ends = _ends(context, *one.pair, bool(asked.objective.centres))
        if place == 0:
            _segment(sketch, ends, f"{'farthest' if is_farthest else 'closest'}, {one.text}")
        else:
            sketch.line(ends, "alternative")
            sketch.label(ends.mean(axis=0), one.text, "note")


def _size(
    sketch: Sketch, context: Context, asked: Constraint, assignment: Assignment, value: str
) -> None:
    _say(sketch, assignment[asked.objective.roles[0]].box.center, value)


def _area(
    sketch: Sketch, context: Context, asked: Constraint, assignment: Assignment, value: str
) -> None:
    is_main = asked.objective.quantity == "main room area"
    own = only_room(context, asked.room) if asked.room else context
    for ring in floor_outline(main_room(own) if is_main else own):
        sketch.line(ring, "evidence")
    _say(sketch, sketch.place_at([sketch.width / 2, sketch.height / 2]), value)


def _direction(
    sketch: Sketch, context: Context, asked: Constraint, assignment: Assignment, value: str
) -> None:
    objective, pose = asked.objective, ego_frames(context, asked.frame, assignment)[0].pose
    assert objective.sectors is not None
    origin = assignment[objective.roles[0]].box.center if objective.roles[1:] else pose.translation
    radius = _SECTOR_SHARE * sketch.width / sketch.scale

    def toward(degrees: float, share: float = 1) -> Points:
        angle = math.radians(degrees)
        return np.asarray(
            origin + share * radius * pose.rotation @ (math.cos(angle), math.sin(angle), 0)
        )

    for place, (sector, (middle, half)) in enumerate(objective.sectors.spans.items()):
        name = on_the_compass(sector) if asked.frame.compass else sector
        name = objective.answers[place] if objective.answers else name
        arc = [toward(angle) for angle in np.linspace(middle - half, middle + half, 9)]
        sketch.polygon([origin, *arc], "chosen" if name == value else "sector")
        if name == value or len(objective.sectors.spans) <= 4:
            sketch.label(
                toward(middle, 0.75), name, "evidence" if name == value else "note", reach=2
            )
    sketch.line([origin, assignment[objective.roles[-1]].box.center], "alternative")
    sketch.arrow(origin, toward(0, 1.15))


def _route(
    sketch: Sketch, context: Context, asked: Constraint, assignment: Assignment, value: str
) -> None:
    pose = ego_frames(context, asked.frame, assignment)[0].pose
    stops, turns = [pose.translation], iter(value.split(", "))
    sketch.line([stops[0], stops[0] + pose.forward.xyz * 30 / sketch.scale], "alternative")
    for name in asked.objective.walk:
        if name:
            stops.append(assignment[name].box.center)
        else:
            _say(sketch, stops[-1], next(turns, ""))
    for start, end in pairwise(stops):
        sketch.arrow(start, end)


def _selection(
    sketch: Sketch, context: Context, asked: Constraint, assignment: Assignment, value: str
) -> None:
    """A given place is one arrow. One that was inferred is a scatter of the likely places."""
    centres = [one.box.center[:2] for one in assignment.values()]
    if asked.asker:
        starts, headings = places_of(context, asked.asker)
        if viewer := asked.asker.viewer:
            starts, headings = starts.mean(axis=0)[None], headings.mean()[None]
        for start, heading in zip(starts[:_ASKERS_SHOWN], np.radians(headings), strict=False):
            step = np.array([math.cos(heading), math.sin(heading)]) * 30 / sketch.scale
            sketch.arrow(start, start + step)
        for centre in centres if viewer else ():
            sketch.line([starts[0], centre], "alternative")
        centres.append(starts[0])
    elif asked.objective.things:
        for centre in centres[1:]:
            sketch.line([centres[0], centre], "alternative")
    if centres:
        _say(sketch, centres[0], value)
    else:
        _outline(sketch, context, asked, assignment, value)


def _outline(
    sketch: Sketch, context: Context, asked: Constraint, assignment: Assignment, value: str
) -> None:
    building = building_of(only_room(context, asked.room) if asked.room else context)
    outline = building.outline_of(building.rooms[0].storey)
    sketch.line(np.array(outline.exterior.coords), "evidence")
    _say(sketch, np.array(outline.centroid.coords[0]), value)


def _camera_or_track(
    sketch: Sketch, context: Context, asked: Constraint, assignment: Assignment, value: str
) -> None:
    objective, frame = asked.objective, asked.frame
    if isinstance(frame, CameraFrame):
        pose = ego_frames(context, frame, assignment)[0].pose
        sketch.arrow(pose.translation, pose.translation + pose.forward.xyz * 30 / sketch.scale)
        for one in assignment.values():
            sketch.line([pose.translation, one.box.center], "alternative")
    if objective.start and objective.end:
        track: Track = camera_of(context)
        if objective.roles and objective.quantity not in ("range change", "bearing change"):
            (name,), moved = objective.roles, {one.id: one for one in context.instances}
            track = instance_track(context, moved[assignment[name].id], name)
        places = [track.path.at(time).xyz for time in track.times_in(*track.interval(objective))]
        sketch.line(places[:: 1 + len(places) // 200] + places[-1:], "evidence")
        sketch.dot(places[-1], "tip")
        _say(sketch, places[-1], value)
    elif assignment and objective.unit and frame.kind == "world":
        _size(sketch, context, asked, assignment, value)


_DRAWINGS = {
    "distance": _gap,
    "size": _size,
    "area": _area,
    "main room area": _area,
    "seats": _selection,
    **dict.fromkeys(("room size", "room dimensions", "free floor", "covered floor"), _outline),
    "direction": _direction,
    "route": _route,
}
