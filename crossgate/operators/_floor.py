"""Floors."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.spatial import Delaunay, QhullError

from crossgate.operators._units import Amount, Unit
from crossgate.operators._values import WORLD, Cloud, Frame, require_upright
from crossgate.operators.recording import recorded

if TYPE_CHECKING:
    from shapely import Geometry


@dataclass(frozen=True, eq=False)
class Footprint:
    """A region of the floor plane."""

    shape: "Geometry"
    """Shapely polygons over x and y."""
    frame: Frame = WORLD


@recorded
def floor_polygon(cloud: Cloud, gap: float) -> Footprint:
    """What the points cover, seen from above. It follows every bay and hole wider than `gap`.

    It is a concave hull: the Delaunay triangles with no longer edge, much as in an alpha shape.
    """
    import shapely

    frame = require_upright(cloud.frame)
    plan = cloud.xyz[:, :2]
    try:
        mesh = Delaunay(plan)
    except (QhullError, ValueError):  # Under three points, or all in a line.
        return Footprint(shapely.Polygon(), frame)
    # Edge k of a triangle lies opposite its corner k, as its neighbour k does.
    edges = plan[mesh.simplices[:, [[1, 2], [2, 0], [0, 1]]]]
    longest = np.linalg.norm(edges[:, :, 0] - edges[:, :, 1], axis=2).max(axis=1)
    kept = np.append(longest <= gap, False)  # Index -1 is the outside.
    # Points along a wall make slivers that a union of the triangles themselves cannot take.
    outline = shapely.multilinestrings(edges[kept[:-1, None] & ~kept[mesh.neighbors]])
    if outline is None:
        return Footprint(shapely.Polygon(), frame)
    faces = shapely.get_parts(shapely.polygonize([shapely.union_all(outline)]))
    # Not mesh.find_simplex: it wakes BLAS threads for each triangle, for minutes on a busy machine.
    triangles = shapely.STRtree(shapely.polygons(plan[mesh.simplices[kept[:-1]]]))
    covered, _ = triangles.query(shapely.point_on_surface(faces), predicate="intersects")
    return Footprint(shapely.union_all(faces[np.unique(covered)]), frame)


@recorded
def polygon_area(footprint: Footprint) -> Amount:
    """The area of the region itself, without its holes or bays."""
    unit = footprint.frame.unit
    side = Amount(1, unit).to(unit.base)
    square = Unit.SQUARE_METRE if unit.base is Unit.METRE else Unit.SQUARE_RELATIVE
    return Amount(footprint.shape.area * side**2, square)
