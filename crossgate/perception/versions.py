"""Raise a stage's version when it would give other output for the same input."""

STAGE_VERSIONS = {"frames": 3, "geometry": 3, "masks": 2, "fusion": 3}
