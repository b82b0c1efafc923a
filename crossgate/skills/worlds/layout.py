"""A scene as upright rectangles in arrays, with its floor and walls."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from crossgate.context import LIKELY, Context, Instance
from crossgate.operators import Box, Points
from crossgate.skills.binding import require_geometry
from crossgate.skills.caching import once_a_context
from crossgate.skills.evidence import Obstacle, QualityFlag, Refusal
from crossgate.skills.extents import girth_of, height_of
from crossgate.structure import Building, building_of
from crossgate.vocabulary.names import plain_label

if TYPE_CHECKING:
    from shapely import Geometry

Rows: TypeAlias = NDArray[np.intp]
SURFACES = ("wall", "floor", "ceiling")
# In metres. A wall that is only inferred is this thick and this high.
_WALL = (0.05, 2.4)
_STEP, _HEAD_ROOM = 0.12, 1.0
_SHORTEST_WALL, _THINNEST = 0.3, 0.01
_WALKED_OVER = ("floor", "doorframe", "doorway", "opening")


@dataclass(frozen=True, eq=False)
class Layout:
    """A row for each object. A floor or wall that has no box is inferred, and has a negative id."""

    instances: tuple[Instance, ...]
    building: Building
    storey: int = 0
    """The one whose floor is walked on."""
    outline: "Geometry" = None
    """Of that storey. Only a layout with the room's shell has one."""

    @cached_property
    def storeys(self) -> Rows:
        has_more = len(self.building.storeys) > 1
        return np.array([has_more and self.building.storey_of(one) for one in self.instances], int)

    @cached_property
    def floor(self) -> Points:
        """The level of each one's own."""
        return np.array([one.floor for one in self.building.storeys])[self.storeys]

    @cached_property
    def centres(self) -> Points:
        return np.array([one.box.center for one in self.instances])

    @cached_property
    def centre(self) -> Points:
        """(N, 2), from above."""
        return self.centres[:, :2]

    @cached_property
    def axes(self) -> Points:
        """(N, 2, 2), with each rectangle's unit axes as rows."""
        first = np.array([one.box.sides[0] for one in self.instances])
        return np.stack([first, first[:, ::-1] * (-1, 1)], axis=1)

    @cached_property
    def half(self) -> Points:
        """(N, 2) half lengths of the ellipsoid within it, as no object fills a tilted box."""
        spans = self.axes @ np.array([i.box.R_world_box[:2] * i.box.size for i in self.instances])
        return np.asarray(np.maximum(np.linalg.norm(spans, axis=2) / 2, _THINNEST / 2))

    @cached_property
    def top(self) -> Points:
        return self.centres[:, 2] + [height_of(one.box) / 2 for one in self.instances]

    @cached_property
    def bottom(self) -> Points:
        return 2 * self.centres[:, 2] - self.top

    @cached_property
    def kinds(self) -> NDArray[np.str_]:
        return np.array([plain_label(one.label) for one in self.instances], str)

    @cached_property
    def scores(self) -> Points:
        return np.array([one.score for one in self.instances])

    @cached_property
    def is_solid(self) -> NDArray[np.bool_]:
        """Whether something is likely there, whatever its name."""
        looks = [one.appearance.objectness if one.appearance else 0 for one in self.instances]
        return np.asarray(np.maximum(self.scores, looks) >= LIKELY)

    @cached_property
    def row_of(self) -> dict[int, int]:
        return {one.id: row for row, one in enumerate(self.instances)}

    @cached_property
    def shapes(self) -> NDArray[Any]:
        """Shapely polygons."""
        import shapely

        signs = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
        corners = self.centre[:, None] + (signs * self.half[:, None]) @ self.axes
        return np.asarray(shapely.polygons(corners))

    @cached_property
    def girth(self) -> Points:
        return np.array([girth_of(one.box) for one in self.instances])

    @cached_property
    def obstacles(self) -> Rows:
        """What stands in the way of someone who walks."""
        is_low = self.bottom - self.floor < _HEAD_ROOM
        is_solid = (self.top - self.floor > _STEP) & self.is_solid & (self.storeys == self.storey)
        return np.flatnonzero(is_low & is_solid & ~np.isin(self.kinds, _WALKED_OVER))

    @property
    def flags(self) -> tuple[QualityFlag, ...]:
        """For an answer that rests on the room's outline."""
        is_seen = self.outline is None or all(room.seen for room in self.building.rooms)
        return () if is_seen else (QualityFlag.NO_WALLS,)

    def are_parted(self, a: Rows, b: Rows) -> NDArray[np.bool_]:
        """For each pair, whether a floor or a wall between rooms is in the way."""

        def one_way(own: int, other: int) -> bool:
            places, others = self.centre[[own]], [self.instances[other]]
            return bool(self.building.are_parted(places, self.storeys[own], others)[0, 0])

        pairs = zip(a, b, strict=True) if self.building.may_be_parted else ()
        return np.array(
            [one_way(x, y) and one_way(y, x) for x, y in pairs] or [False] * len(a), bool
        )

    def hidden_from(self, places: Points, rows: Rows, storey: int) -> NDArray[np.bool_]:
        """(places, rows): the same, from places on a storey."""
        return self.building.are_parted(places, storey, [self.instances[row] for row in rows])

    def likely(self, kind: str) -> Rows:
        return np.flatnonzero((self.kinds == kind) & (self.scores >= LIKELY))

    def nearest(self, places: Points, rows: Rows) -> Points:
        """(P, n, 2) steps from each of (P, 2) places to the nearest point of each object."""
        local = np.einsum("pnk,njk->pnj", places[:, None] - self.centre[rows], self.axes[rows])
        beyond = np.clip(local, -self.half[rows], self.half[rows]) - local
        return np.asarray(np.einsum("pnj,njk->pnk", beyond, self.axes[rows]))

    def into_the_room(self, rows: Rows) -> tuple[Points, Points]:
        """(n, 2) each: the way through its thin side that leads in, and the step to the middle."""
        inward = np.array(self.outline.centroid.coords[0]) - self.centre[rows]
        across = self.axes[rows, self.half[rows].argmin(axis=1)]
        return across * np.sign((across * inward).sum(axis=1, keepdims=True)), inward

    def level_gaps(self, a: Rows, b: Rows) -> Points:
        """Seen from above. `a` and `b` broadcast."""
        import shapely

        return np.asarray(shapely.distance(self.shapes[a], self.shapes[b]))


@once_a_context
def layout_of(context: Context, *, with_shell: bool = True, storey: int = 0) -> Layout:
    """The shell is a storey's outline, floor and walls, which few questions need."""
    require_geometry(context)
    building = building_of(context)
    if not with_shell:
        return Layout(context.instances, building, storey)
    if (outline := building.outline_of(storey)).is_empty:
        raise Refusal(Obstacle.NOT_FOUND, "no object was found in this scene")
    kinds = {plain_label(one.label) for one in context.instances if one.score >= LIKELY}
    floor = building.storeys[storey].floor
    inferred = [] if "floor" in kinds else [("floor", _slab(outline, floor))]
    for wall in () if "wall" in kinds else building.walls:
        if wall.storey == storey and math.dist(wall.start, wall.end) > _SHORTEST_WALL:
            ends = np.array([wall.start, wall.end])
            inferred.append(("wall", _upright(ends[0], ends[1], _WALL[0], floor, floor + _WALL[1])))
    extra = (
        Instance(-1 - number, label, 1.0, replace(box, frame=context.frame))
        for number, (label, box) in enumerate(inferred)
    )
    return Layout((*context.instances, *extra), building, storey, outline)


def _upright(start: Points, end: Points, depth: float, low: float, high: float) -> Box:
    length = float(np.linalg.norm(end - start))
    x, y = (end - start) / length
    turn = np.array([[x, -y, 0], [y, x, 0], [0, 0, 1]])
    centre = np.append((start + end) / 2, (low + high) / 2)
    return Box(centre, np.array([length, depth, high - low]), turn)


def _slab(outline: "Geometry", floor: float) -> Box:
    a, b, c, d, _ = np.array(outline.oriented_envelope.exterior.coords)
    return _upright((a + d) / 2, (b + c) / 2, float(np.linalg.norm(d - a)), floor, floor)
