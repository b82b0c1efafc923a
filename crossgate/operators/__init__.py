"""Pure geometry. The world is right-handed with +z up; angles are counter-clockwise from above."""

from crossgate.operators._box import Box, Points
from crossgate.operators._frame import (
    Sectors,
    build_ego_basis,
    classify_sector,
    project_local,
    relative_vector,
)
from crossgate.operators._sets import cardinality, deduplicate, match_candidate
from crossgate.operators._shape import (
    aggregate_geometry,
    clean_geometry,
    oriented_extent,
    surface_distance,
)

__all__ = [
    "Box",
    "Points",
    "Sectors",
    "aggregate_geometry",
    "build_ego_basis",
    "cardinality",
    "classify_sector",
    "clean_geometry",
    "deduplicate",
    "match_candidate",
    "oriented_extent",
    "project_local",
    "relative_vector",
    "surface_distance",
]
