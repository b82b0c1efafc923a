"""Rooms are what is left of a storey when its walls are drawn, and its doorways shut."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import shapely

from crossgate.context import Opening, Room, Wall
from crossgate.structure.options import OPTIONS
from crossgate.structure.shell import Shell, lines_of, place_of

_HAIR = 0.005


def closed_up(walls: Sequence[Wall], outline: Any) -> tuple[list[Wall], list[Opening]]:
    """Each end goes on to whatever lies a little way ahead: as wall, or else as an opening."""
    lines, longer, gaps = lines_of(walls), [], list[Opening]()
    bands = shapely.buffer(lines, OPTIONS.wall_reach, cap_style="square")
    tree, edge, loose = shapely.STRtree(bands), outline.boundary, []
    for number, wall in enumerate(walls):
        ends = np.array([wall.start, wall.end])
        way = (ends[1] - ends[0]) / math.dist(*ends)
        for end, out in zip(ends, (-way, way), strict=True):
            ray = shapely.LineString([end, end + OPTIONS.widest_door * out])
            near = [n for n in tree.query(ray, "intersects").tolist() if n != number]
            hits = shapely.intersection(ray, [*bands[near], edge])
            if np.isnan(reach := np.fmin.reduce(shapely.distance(shapely.Point(end), hits))):
                loose.append((number, place_of(end)))
                continue
            met = end + (reach + OPTIONS.wall_reach + _HAIR) * out
            if reach < OPTIONS.joint:
                end[:] = met
            elif not shapely.dwithin(lines_of(gaps), shapely.Point((end + met) / 2), 0.2).any():
                gaps.append(
                    Opening(wall.storey, "opening", place_of(end), place_of(met), True, 0.8)
                )
        longer.append(replace(wall, start=place_of(ends[0]), end=place_of(ends[1])))
    # A door may be set across a corner.
    for (first, a), (second, b) in combinations(loose, 2):
        if first != second and math.dist(a, b) < OPTIONS.widest_door:
            gaps.append(Opening(walls[first].storey, "opening", a, b, True, 0.8))
    return longer, gaps


def rooms_of(shell: Shell, storey: int) -> tuple[list[Wall], list[Opening], list[Room]]:
    if shell.outline.is_empty:
        return [], [], []
    # The outline's own sides already meet.
    is_side = shapely.covered_by(lines_of(shell.walls), shell.outline.boundary.buffer(_HAIR))
    is_side &= np.array([not wall.thickness for wall in shell.walls], bool)
    sides = [wall for wall, is_one in zip(shell.walls, is_side, strict=True) if is_one]
    inner, gaps = closed_up([one for one in shell.walls if one not in sides], shell.outline)
    halves = [max(one.thickness / 2, _HAIR) for one in inner] + [_HAIR] * len(gaps)
    drawn = shapely.buffer(lines_of([*inner, *gaps]), halves, cap_style="square")
    parts = shapely.get_parts(shell.outline.difference(shapely.union_all(drawn)))
    largest_first = sorted(parts, key=lambda part: -part.area)
    shapes = [
        _tidied(part)
        for part in largest_first
        if part.area > OPTIONS.least_room_area
        and not part.buffer(-OPTIONS.narrowest_room / 2).is_empty
    ] or [max(shapely.get_parts(shell.outline), key=lambda part: part.area)]
    # A gap that parts no two rooms is only the way round the end of a wall.
    between = [
        gap
        for gap, line in zip(gaps, lines_of(gaps), strict=True)
        if shapely.dwithin(shapes, line.centroid, OPTIONS.thickest_wall).sum() > 1
    ]
    walls = [*sides, *inner]
    return walls, between, [_room(one, shell, walls, between, storey) for one in shapes]


def _tidied(part: Any) -> Any:
    """Without the slots of walls that end within it, or the steps where one meets an opening."""
    grown = part.buffer(OPTIONS.thickest_wall, join_style="mitre", mitre_limit=2)
    closed = grown.buffer(-OPTIONS.thickest_wall, join_style="mitre", mitre_limit=2)
    whole = max(shapely.get_parts(closed), key=lambda one: one.area, default=part)
    return part if whole.is_empty else shapely.Polygon(whole.exterior).simplify(0.02)


def _room(
    shape: Any, shell: Shell, walls: Sequence[Wall], gaps: Sequence[Opening], storey: int
) -> Room:
    ring = shape.exterior
    places = shapely.line_interpolate_point(ring, np.linspace(0, 1, 100), normalized=True)
    parts: list[Wall | Opening] = [*walls, *gaps]
    is_near = shapely.dwithin(places[:, None], lines_of(parts), OPTIONS.thickest_wall)
    shown = [1.0 if one.seen else one.chance for one in parts]
    unwalled = 1 - float((is_near * shown).max(axis=1, initial=0).mean())
    if not shell.seen:
        chance, error = 0.0, OPTIONS.span_error
    elif any(0 < wall.chance < 1 and not wall.thickness for wall in walls) or shell.doubt:
        chance = 1 - max(unwalled, shell.doubt)
        error = math.hypot(OPTIONS.outline_error, unwalled / 2, shell.doubt)
    else:
        # A floor's box says where a room ends, though it does not follow an L.
        chance = 1 - OPTIONS.floor_box_error * unwalled
        error = math.hypot(OPTIONS.outline_error / 2, OPTIONS.floor_box_error * unwalled**0.5)
    return Room(storey, tuple(map(place_of, ring.coords[:-1])), shell.seen, chance, error)
