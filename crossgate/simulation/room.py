"""A room furnished with blocks. Its floor is z = 0, and its middle is the origin."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from crossgate.operators import Box

# Each part is (x0, x1, y0, y1, z0, z1) as shares of the whole. A back is at low y.
_Part = tuple[float, float, float, float, float, float]
_BLOCK: list[_Part] = [(0, 1, 0, 1, 0, 1)]


def _legs(width: float, height: float) -> list[_Part]:
    starts = (0, 1 - width)
    return [(x, x + width, y, y + width, 0, height) for x in starts for y in starts]


_PARTS: dict[str, list[_Part]] = {
    "sofa": [
        (0, 1, 0, 1, 0, 0.5),
        (0, 1, 0, 0.25, 0.5, 1),
        (0, 0.1, 0, 1, 0.5, 0.75),
        (0.9, 1, 0, 1, 0.5, 0.75),
    ],
    "table": [(0, 1, 0, 1, 0.92, 1), *_legs(0.07, 0.92)],
    "chair": [(0, 1, 0, 1, 0.44, 0.52), (0, 1, 0, 0.12, 0.52, 1), *_legs(0.12, 0.44)],
}


@dataclass(frozen=True)
class Furniture:
    label: str
    position: tuple[float, float, float]
    """The middle of its base."""
    size: tuple[float, float, float]
    yaw_degrees: float
    color: tuple[int, int, int]
    velocity: tuple[float, float, float] = (0, 0, 0)

    def at(self, time: float) -> "Furniture":
        x, y, z = np.add(self.position, np.multiply(self.velocity, time)).tolist()
        return replace(self, position=(x, y, z))

    @cached_property
    def box(self) -> Box:
        center = np.add(self.position, (0, 0, self.size[2] / 2))
        turn = Rotation.from_euler("z", self.yaw_degrees, degrees=True).as_matrix()
        return Box(center, np.array(self.size), turn)

    @cached_property
    def parts(self) -> list[Box]:
        whole = self.box
        spans = np.reshape(_PARTS.get(self.label, _BLOCK), (-1, 3, 2))
        return [
            Box(
                whole.center + whole.R_world_box @ ((span.mean(axis=1) - 0.5) * whole.size),
                np.ptp(span, axis=1) * whole.size,
                whole.R_world_box,
            )
            for span in spans
        ]


@dataclass(frozen=True)
class Room:
    size: tuple[float, float, float]
    furniture: tuple[Furniture, ...]
    walls: tuple[Box, ...] = ()
    """Solids that cut a corner off the room, or divide it."""

    def at(self, time: float) -> "Room":
        return replace(self, furniture=tuple(piece.at(time) for piece in self.furniture))

    def all(self, label: str) -> list[Box]:
        return [piece.box for piece in self.furniture if piece.label == label]


def living_room() -> Room:
    chairs = (
        Furniture("chair", (x, y, 0), (0.45, 0.45, 0.9), yaw, (200, 150, 60))
        for x, y, yaw in ((1.1, 0.35, 5), (1.8, 0.3, -10), (1.45, 1.9, 180))
    )
    return Room(
        size=(6.0, 5.0, 2.6),
        furniture=(
            Furniture("sofa", (-1.2, -1.95, 0), (2.1, 0.9, 0.85), 0, (70, 100, 170)),
            Furniture("cabinet", (-1.3, 2.2, 0), (1.6, 0.45, 0.5), 180, (150, 110, 80)),
            Furniture("tv", (-1.3, 2.25, 0.5), (1.2, 0.08, 0.7), 180, (45, 45, 55)),
            Furniture("table", (1.45, 1.1, 0), (1.4, 0.8, 0.75), 0, (140, 85, 50)),
            Furniture("refrigerator", (2.5, -1.95, 0), (0.7, 0.7, 1.8), 90, (225, 230, 235)),
            *chairs,
        ),
    )
