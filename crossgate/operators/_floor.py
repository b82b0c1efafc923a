"""Floors."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.spatial import Delaunay, QhullError

from crossgate.operators._units import Amount, Unit
from crossgate.operators._values import WORLD, Cloud, Frame, require_upright

if TYPE_CHECKING:
    from shapely import Geometry


@dataclass(frozen=True, eq=False)
class Footprint:
    """A region of the floor plane."""

    shape: "Geometry"
    """Shapely polygons over x and y."""
    frame: Frame = WORLD


def floor_polygon(cloud: Cloud, gap: float) -> Footprint:
    """What the points cover, seen from above. It follows every bay and hole wider than `gap`."""
    import shapely

    frame = require_upright(cloud.frame)
    plan = cloud.xyz[:, :2]
    try:
        triangles = plan[Delaunay(plan).simplices]
    except (QhullError, ValueError):  # Under three points, or all in a line.
        return Footprint(shapely.Polygon(), frame)
    longest = np.linalg.norm(triangles - np.roll(triangles, 1, axis=1), axis=2).max(axis=1)
    return Footprint(shapely.coverage_union_all(shapely.polygons(triangles[longest <= gap])), frame)


def polygon_area(footprint: Footprint) -> Amount:
    """The area of the region itself, without its holes or bays."""
    unit = footprint.frame.unit
    side = Amount(1, unit).to(unit.base)
    square = Unit.SQUARE_METRE if unit.base is Unit.METRE else Unit.SQUARE_RELATIVE
    return Amount(footprint.shape.area * side**2, square)
