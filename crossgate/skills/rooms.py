"""The room that a question speaks of, as a context of its own."""

from dataclasses import replace

import numpy as np

from crossgate.context import Context, Room
from crossgate.skills.caching import once_a_context
from crossgate.skills.evidence import Obstacle, QualityFlag, Refusal
from crossgate.structure import building_of

_LEAST_CHANCE = 0.7


def rooms_called(context: Context, kind: str) -> list[int]:
    building = building_of(context)
    return [number for number in range(len(building.rooms)) if kind in building.kinds_of(number)]


def only_room(context: Context, kind: str) -> Context:
    numbers = rooms_called(context, kind)
    if not numbers:
        raise Refusal(Obstacle.NOT_FOUND, f"it is not known which part of the scene is the {kind}")
    if numbers[1:]:
        raise Refusal(Obstacle.NOT_TOLD_APART, f"the scene has more than one {kind}")
    return _within(context, numbers[0]) if building_of(context).rooms[1:] else context


def main_room(context: Context) -> Context:
    """The one that the camera was most in, or else the largest."""
    import shapely

    building = building_of(context)
    if len(building.rooms) < 2:
        return context
    poses = [view.T_world_camera for view in context.trajectory]
    x, y = np.reshape([pose[:2, 3] for pose in poses if pose is not None], (-1, 2)).T
    merits = [(shapely.contains_xy(shape, x, y).sum(), shape.area) for shape in building.shapes]
    return _within(context, merits.index(max(merits)))


@once_a_context
def _within(context: Context, number: int) -> Context:
    building = building_of(context)
    return replace(
        context,
        contract=replace(context.contract, floor_area=None),
        instances=tuple(i for i in context.instances if number in building.rooms_holding(i)),
        sightings=(),
        structure=replace(building.structure, rooms=(building.rooms[number],)),
    )


def outline_flags(*rooms: Room) -> tuple[QualityFlag, ...]:
    """For an answer that rests on where these rooms end."""
    if not all(room.seen for room in rooms):
        return (QualityFlag.NO_WALLS,)
    return (QualityFlag.OPEN_FLOOR,) if any(one.chance < _LEAST_CHANCE for one in rooms) else ()
