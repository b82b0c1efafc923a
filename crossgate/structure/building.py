"""A context's structure with its objects in it, as the skills read it."""

import contextvars
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary, ref

import numpy as np
from numpy.typing import NDArray

from crossgate.context import Context, Instance, Opening, Room, Storey, Structure, Wall
from crossgate.context.rescaling import rescaled, rescaled_structure
from crossgate.operators import Points
from crossgate.structure.options import OPTIONS
from crossgate.structure.storeys import find_storeys, likely, storey_at
from crossgate.vocabulary.names import is_kind_of, labels_meant, plain_label
from crossgate.vocabulary.tables import ROOMS

if TYPE_CHECKING:
    from shapely import Geometry

_OPENINGS = {"door": "door", "doorframe": "door", "doorway": "door", "window": "window"}
_OPENINGS |= {"opening": "opening"}
_buildings: WeakKeyDictionary[Context, "Building"] = WeakKeyDictionary()


def building_of(context: Context) -> "Building":
    if context not in _buildings:
        _buildings[context] = Building(context)
    return _buildings[context]


def is_set_in_walls(label: str) -> bool:
    return plain_label(label) in _OPENINGS


def find_structure(context: Context, free: Points | None = None) -> Structure:
    """Afresh from its points and any `free` space or, where it has no points, from its boxes."""
    from crossgate.structure.from_boxes import shell_of_boxes
    from crossgate.structure.rooms import rooms_of

    # It is found as it was built, so that a known length scales it and changes no more.
    if (stretch := context.stretch) != 1:
        built = replace(rescaled(context, 1 / stretch, context.contract.scale), stretch=1.0)
        return rescaled_structure(find_structure(built), stretch)
    storeys = find_storeys(context)
    walls, openings, rooms = list[Wall](), list[Opening](), list[Room]()
    for number in range(len(storeys)):
        shell = None
        if context.contract.floor_found and len(context.cloud):
            from crossgate.structure.from_points import shell_of_points

            shell = shell_of_points(context, storeys, number, free)
        own = rooms_of(
            shell if shell and shell.seen else shell_of_boxes(context, storeys, number), number
        )
        walls, openings, rooms = walls + own[0], openings + own[1], rooms + own[2]
    return Structure(storeys, tuple(walls), tuple(openings), tuple(rooms))


class Building:
    """Doors, windows and the kinds of rooms follow from the objects, and so from corrections.

    Each part is worked out when it is first read, since most questions need only the storeys.
    """

    def __init__(self, context: Context) -> None:
        self._held = ref(context)

    @property
    def _context(self) -> Context:
        context = self._held()
        assert context is not None
        return context

    @cached_property
    def storeys(self) -> tuple[Storey, ...]:
        stored = self._context.structure
        return stored.storeys if stored else find_storeys(self._context)

    @cached_property
    def _bare(self) -> Structure:
        # Like a stored one, it is no part of the trace of whichever question comes first.
        return self._context.structure or contextvars.Context().run(find_structure, self._context)

    @property
    def structure(self) -> Structure:
        return Structure(self.storeys, self.walls, self.openings, self.rooms)

    @property
    def walls(self) -> tuple[Wall, ...]:
        return self._bare.walls

    def storey_of(self, instance: Instance) -> int:
        is_slab = plain_label(instance.label) == "floor"
        level = instance.box.corners[:, 2].max() if is_slab else instance.box.center[2]
        return storey_at(self.storeys, level)

    def floor_under(self, instance: Instance) -> Storey:
        return self.storeys[self.storey_of(instance) if self.storeys[1:] else 0]

    @cached_property
    def may_be_parted(self) -> bool:
        """Whether anything could lie between two objects. If not, no plan need be found."""
        context = self._context
        has_walls = context.structure or len(context.cloud) or likely(context, "wall")
        return bool(self.storeys[1:] or (has_walls and self._bare.rooms[1:]))

    @cached_property
    def shapes(self) -> NDArray[Any]:
        """A polygon for each room."""
        import shapely

        return np.array([shapely.Polygon(room.outline) for room in self._bare.rooms], object)

    def rooms_holding(self, instance: Instance) -> list[int]:
        """The nearest first. A wall, a door or a floor may be in several."""
        import shapely

        from crossgate.structure.shell import footprint_of

        storey, kind = self.storey_of(instance), plain_label(instance.label)
        own = [n for n, room in enumerate(self._bare.rooms) if room.storey == storey]
        gaps = shapely.distance(self.shapes[own], shapely.Point(instance.box.center[:2]))
        nearest = [own[n] for n in np.argsort(gaps, kind="stable")]
        if kind in ("wall", "floor", "ceiling") or _OPENINGS.get(kind, "window") != "window":
            touched = shapely.dwithin(self.shapes, footprint_of(instance), OPTIONS.thickest_wall)
            return [n for n in nearest if touched[n]] or nearest[:1]
        return nearest[:1]

    @cached_property
    def _labels(self) -> list[set[str]]:
        labels = [set[str]() for _ in self._bare.rooms]
        for one in likely(self._context):
            for number in self.rooms_holding(one) if labels[1:] else range(len(labels)):
                labels[number].add(one.label)
        return labels

    def kinds_of(self, number: int) -> list[str]:
        """All that the room may be called, the best first."""
        room, labels = self._bare.rooms[number], self._labels[number]
        if room.named:
            return [str(room.kind)]
        return [
            kind
            for kind, signs in ROOMS.items()
            if labels_meant(signs["has"], labels) and not labels_meant(signs["lacks"], labels)
        ]

    @cached_property
    def rooms(self) -> tuple[Room, ...]:
        kinds = (next(iter(self.kinds_of(n)), None) for n in range(len(self._bare.rooms)))
        return tuple(replace(r, kind=kind) for r, kind in zip(self._bare.rooms, kinds, strict=True))

    @cached_property
    def openings(self) -> tuple[Opening, ...]:
        gaps = [one for one in self._bare.openings if one.kind == "opening"]
        return tuple(dict.fromkeys([*self._openings_of_objects([*self.walls, *gaps]), *gaps]))

    def _openings_of_objects(self, lines: Sequence[Wall | Opening]) -> Iterator[Opening]:
        import shapely

        from crossgate.structure.shell import lines_of, long_axis, place_of

        for one in likely(self._context):
            kind = _OPENINGS.get(plain_label(one.label))
            is_door = is_kind_of(one.label, "door") and not _is_of_furniture(one.label)
            own = [line for line in lines if line.storey == self.storey_of(one)]
            if not (own and (kind or is_door)):
                continue
            ends = long_axis(one)[0]
            gaps = shapely.distance(lines_of(own), shapely.Point(one.box.center[:2]))
            wall = own[gaps.argmin()]
            start, way = np.array(wall.start), np.subtract(wall.end, wall.start)
            way /= np.linalg.norm(way)
            along = (ends - start) @ way
            # A door that stands open says nothing of where its doorway is.
            if gaps.min() < OPTIONS.joint and np.ptp(along) > np.linalg.norm(ends[1] - ends[0]) / 2:
                a, b = map(place_of, start + np.outer(along, way))
                yield Opening(wall.storey, kind or "door", a, b, True, one.score)

    @cached_property
    def barriers(self) -> list["Geometry"]:
        """For each storey, its walls without their doorways."""
        import shapely

        from crossgate.structure.shell import lines_of

        each = []
        for storey in range(len(self.storeys)):
            walls = lines_of(one for one in self.walls if one.storey == storey)
            ways = lines_of(o for o in self.openings if o.storey == storey and o.kind != "window")
            cuts = shapely.buffer(ways, OPTIONS.thickest_wall, cap_style="flat")
            each.append(shapely.union_all(walls).difference(shapely.union_all(cuts)))
        return each

    def outline_of(self, storey: int) -> "Geometry":
        """All of its rooms as one polygon, with the walls between them. It may be empty."""
        import shapely

        own = self.shapes[[room.storey == storey for room in self._bare.rooms]]
        if len(own) < 2:
            return own[0] if len(own) else shapely.Polygon()
        grown = shapely.union_all(shapely.buffer(own, OPTIONS.joint, join_style="mitre"))
        parts = shapely.get_parts(grown.buffer(-OPTIONS.joint, join_style="mitre"))
        return max(parts, key=lambda part: part.area)

    def are_parted(self, places: Points, storey: int, others: Sequence[Instance]) -> NDArray[Any]:
        """(places, others): whether a floor, or a wall between rooms, is in the way."""
        import shapely

        parted = np.zeros((len(places), len(others)), bool)
        if not self.may_be_parted:
            return parted
        own = np.flatnonzero([room.storey == storey for room in self._bare.rooms])
        gaps = shapely.distance(shapely.points(places)[:, None], self.shapes[own])
        for column, other in enumerate(others):
            if self.storey_of(other) != storey:
                parted[:, column] = True
            elif len(own) > 1:
                elsewhere = ~np.isin(own[gaps.argmin(axis=1)], self.rooms_holding(other))
                ends = np.broadcast_arrays(places[elsewhere], other.box.center[:2])
                lines = shapely.linestrings(np.stack(ends, axis=1))
                parted[elsewhere, column] = shapely.intersects(self.barriers[storey], lines)
        return parted


def _is_of_furniture(label: str) -> bool:
    return not {"cabinet", "closet", "cupboard", "wardrobe", "shower"}.isdisjoint(label.split())
