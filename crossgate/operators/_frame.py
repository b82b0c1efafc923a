"""Directions in a standing person's frame."""

import math
from enum import StrEnum

import numpy as np

from crossgate.operators._box import Points


class Sectors(StrEnum):
    """Ways to divide the full turn around a person."""

    SIDES = "sides"
    SIDES_AND_BACK = "sides_and_back"
    QUADRANTS = "quadrants"

    @property
    def spans(self) -> dict[str, tuple[float, float]]:
        """Each sector's middle and half-width, in degrees to the left of forward."""
        return _SPANS[self]


_SPANS: dict[Sectors, dict[str, tuple[float, float]]] = {
    Sectors.SIDES: {"left": (90, 90), "right": (-90, 90)},
    Sectors.SIDES_AND_BACK: {"left": (67.5, 67.5), "right": (-67.5, 67.5), "back": (180, 45)},
    Sectors.QUADRANTS: {
        "front-left": (45, 45),
        "front-right": (-45, 45),
        "back-left": (135, 45),
        "back-right": (-135, 45),
    },
}


def relative_vector(origin: Points, target: Points) -> Points:
    """(3,) from `origin` to `target`."""
    return target - origin


def build_ego_basis(facing: Points) -> Points:
    """`R_world_ego`, with columns forward, left and up. `facing` is levelled first."""
    length = math.hypot(facing[0], facing[1])
    if length == 0:
        raise ValueError("a vertical or zero vector gives no heading")
    x, y = facing[:2] / length
    return np.array([[x, -y, 0], [y, x, 0], [0, 0, 1]])


def project_local(vector: Points, R_world_ego: Points) -> Points:
    """A world vector as (forward, left, up)."""
    return vector @ R_world_ego


def classify_sector(local: Points, sectors: Sectors) -> tuple[str, float]:
    """The sector of a (forward, left, up) vector, and the degrees to its nearest boundary."""
    bearing = math.degrees(math.atan2(local[1], local[0]))
    margins = {
        name: half_width - abs(math.remainder(bearing - middle, 360))
        for name, (middle, half_width) in sectors.spans.items()
    }
    return max(margins.items(), key=lambda item: item[1])
