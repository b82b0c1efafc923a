"""A storey before it is parted into rooms, and the plane geometry of its parts."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import shapely

from crossgate.context import Instance, Opening, Place, Wall
from crossgate.operators import Points


class Shell(NamedTuple):
    outline: Any
    walls: tuple[Wall, ...]
    seen: bool
    doubt: float = 0.0
    """The share of its area that may be wrong, apart from what its walls say."""


def place_of(xy: Any) -> Place:
    return float(xy[0]), float(xy[1])


def lines_of(parts: Iterable[Wall | Opening]) -> Any:
    return shapely.linestrings(np.reshape([(one.start, one.end) for one in parts], (-1, 2, 2)))


def filled(shape: Any) -> Any:
    parts = shapely.get_parts(shape)
    return shapely.union_all(shapely.polygons(shapely.get_exterior_ring(parts)))


def footprint_of(instance: Instance) -> Any:
    return shapely.multipoints(instance.box.corners[:, :2]).convex_hull


def long_axis(instance: Instance) -> tuple[Points, float]:
    """Seen from above: the two ends of its middle line, and its thickness across that."""
    box = instance.box
    reaches = [box.reach(np.append(side, 0)) for side in box.sides[:2]]
    half = box.sides[int(np.argmax(reaches))] * max(reaches) / 2
    return box.center[:2] + np.array([-half, half]), float(min(reaches))
