"""The 22 operators of CROSS, and the values that they work on. docs/operators.md lists them.

Every value carries its frame or its unit, and mixing two raises `MismatchError`. Angles are
counter-clockwise seen from above. A tolerance is a plain number in the unit of its value's frame.
"""

from crossgate.operators._ego import (
    Sectors,
    advance_agent,
    build_ego_basis,
    classify_sector,
    project_local,
    relative_vector,
)
from crossgate.operators._floor import Footprint, floor_polygon, polygon_area
from crossgate.operators._path import Path, endpoint_displacement, interval_rate, path_integral
from crossgate.operators._pose import Pose, compose_se3, pose_distance, relative_se3
from crossgate.operators._sets import (
    Match,
    cardinality,
    deduplicate,
    match_candidate,
    rank_with_margin,
    reduce_set,
)
from crossgate.operators._shape import (
    aggregate_geometry,
    clean_geometry,
    oriented_extent,
    surface_distance,
)
from crossgate.operators._units import Amount, MismatchError, Unit
from crossgate.operators._values import WORLD, Axes, Box, Cloud, Frame, Point, Points, Vector

__all__ = [
    "WORLD",
    "Amount",
    "Axes",
    "Box",
    "Cloud",
    "Footprint",
    "Frame",
    "Match",
    "MismatchError",
    "Path",
    "Point",
    "Points",
    "Pose",
    "Sectors",
    "Unit",
    "Vector",
    "advance_agent",
    "aggregate_geometry",
    "build_ego_basis",
    "cardinality",
    "classify_sector",
    "clean_geometry",
    "compose_se3",
    "deduplicate",
    "endpoint_displacement",
    "floor_polygon",
    "interval_rate",
    "match_candidate",
    "oriented_extent",
    "path_integral",
    "polygon_area",
    "pose_distance",
    "project_local",
    "rank_with_margin",
    "reduce_set",
    "relative_se3",
    "relative_vector",
    "surface_distance",
]
