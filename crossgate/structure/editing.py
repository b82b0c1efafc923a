"""A user's word on the rooms. Each is picked by a place in it, which outlasts a rebuild."""

from dataclasses import replace
from typing import Any

import numpy as np
import shapely
from shapely.ops import split

from crossgate._errors import CrossgateError
from crossgate.context import Context, Room, Structure
from crossgate.operators import Points
from crossgate.structure.building import building_of
from crossgate.structure.options import OPTIONS
from crossgate.structure.shell import place_of
from crossgate.structure.storeys import storey_at


def named(context: Context, place: Points, kind: str) -> Structure:
    number = _room_at(context, place)
    room = replace(building_of(context).rooms[number], kind=kind, named=True)
    return _with_rooms(context, [number], [room])


def split_along(context: Context, start: Points, end: Points) -> Structure:
    """The line goes on to the room's walls."""
    building, number = building_of(context), _room_at(context, (start + end) / 2)
    shape, way = building.shapes[number], (end - start)[:2]
    reach = shape.length * way / (np.linalg.norm(way) or 1)
    line = shapely.LineString([start[:2] - reach, start[:2] + reach])
    parts = shapely.get_parts(split(shape, line)) if way.any() else []
    if len(parts) < 2:
        raise CrossgateError("That line does not cross a room.")
    room = replace(building.rooms[number], named=False)
    return _with_rooms(context, [number], [_shaped(room, part) for part in parts])


def joined(context: Context, first: Points, second: Points) -> Structure:
    building, numbers = building_of(context), [_room_at(context, one) for one in (first, second)]
    a, b = (building.rooms[number] for number in numbers)
    grown = shapely.buffer(building.shapes[numbers], OPTIONS.thickest_wall, join_style="mitre")
    whole = shapely.union_all(grown).buffer(-OPTIONS.thickest_wall, join_style="mitre")
    if numbers[0] == numbers[1] or a.storey != b.storey or whole.geom_type != "Polygon":
        raise CrossgateError("Those places are not in two rooms that lie side by side.")
    room = replace(a, chance=min(a.chance, b.chance), error=max(a.error, b.error))
    return _with_rooms(context, numbers, [_shaped(room, whole)])


def _room_at(context: Context, place: Points) -> int:
    building = building_of(context)
    storey = storey_at(building.storeys, place[2])
    for number, room in enumerate(building.rooms):
        if room.storey == storey and building.shapes[number].dwithin(shapely.Point(place), 0.1):
            return number
    raise CrossgateError(f"No room is at {place[0]:.2f},{place[1]:.2f}.")


def _shaped(room: Room, shape: Any) -> Room:
    return replace(room, outline=tuple(map(place_of, shape.simplify(0.01).exterior.coords[:-1])))


def _with_rooms(context: Context, old: list[int], new: list[Room]) -> Structure:
    structure = building_of(context).structure
    kept = (room for number, room in enumerate(structure.rooms) if number not in old)
    return replace(structure, rooms=(*kept, *new))
