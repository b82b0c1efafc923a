"""Directions in a standing person's frame."""

import math
from enum import StrEnum

import numpy as np

from crossgate.operators._pose import Pose
from crossgate.operators._units import Amount, Unit
from crossgate.operators._values import Axes, Frame, Point, Vector, common_frame, require_upright
from crossgate.operators.recording import recorded


class Sectors(StrEnum):
    """Ways to divide the full turn around a person."""

    SIDES = "sides"
    FRONT_AND_BACK = "front_and_back"
    SIDES_AND_BACK = "sides_and_back"
    FOUR_WAYS = "four_ways"
    QUADRANTS = "quadrants"
    EIGHT_WAYS = "eight_ways"

    @property
    def spans(self) -> dict[str, tuple[float, float]]:
        """Each sector's middle and half-width, in degrees to the left of forward."""
        return _SPANS[self]


_WAYS = {"front": 0, "left": 90, "back": 180, "right": -90}
_DIAGONALS = {"front-left": 45, "front-right": -45, "back-left": 135, "back-right": -135}
_SPANS: dict[Sectors, dict[str, tuple[float, float]]] = {
    Sectors.SIDES: {"left": (90, 90), "right": (-90, 90)},
    Sectors.FRONT_AND_BACK: {"front": (0, 90), "back": (180, 90)},
    Sectors.SIDES_AND_BACK: {"left": (67.5, 67.5), "right": (-67.5, 67.5), "back": (180, 45)},
    Sectors.FOUR_WAYS: {name: (middle, 45) for name, middle in _WAYS.items()},
    Sectors.QUADRANTS: {name: (middle, 45) for name, middle in _DIAGONALS.items()},
    Sectors.EIGHT_WAYS: {name: (middle, 22.5) for name, middle in (_WAYS | _DIAGONALS).items()},
}


@recorded
def relative_vector(origin: Point, target: Point) -> Vector:
    """The step from `origin` to `target`."""
    frame = common_frame(origin, target)
    return Vector(target.xyz - origin.xyz, frame)


@recorded
def build_ego_basis(origin: Point, facing: Vector) -> Pose:
    """`T_world_ego` of someone upright at `origin`, with x along `facing` (levelled) and y left.

    Each place and heading is a frame of its own, so its vectors cannot pass for another's.
    """
    world = require_upright(common_frame(origin, facing))
    length = math.hypot(facing.xyz[0], facing.xyz[1])
    if length == 0:
        raise ValueError("a vertical or zero vector gives no heading")
    x, y = (facing.xyz[:2] / length).tolist()
    name = f"facing {x, y} at {origin.xyz.tolist()} in {world.name}"
    rotation = np.array([[x, -y, 0], [y, x, 0], [0, 0, 1]])
    return Pose(rotation, origin.xyz, world, Frame(name, world.unit, Axes.LEVEL))


@recorded
def project_local(vector: Vector, T_world_ego: Pose) -> Vector:
    """A world vector along the ego's own axes."""
    return T_world_ego.inverse().apply(vector)


@recorded
def classify_sector(local: Vector, sectors: Sectors) -> tuple[str, Amount]:
    """The sector of a vector in an ego's frame, and the angle to its nearest boundary."""
    bearing = local.bearing.value
    margin, name = max(
        (half_width - abs(math.remainder(bearing - middle, 360)), name)
        for name, (middle, half_width) in sectors.spans.items()
    )
    return name, Amount(margin, Unit.DEGREE)


@recorded
def advance_agent(T_world_ego: Pose, target: Point) -> tuple[Pose, Vector]:
    """Walk to `target`. Gives the new pose, which faces the way walked, and the step as the
    old pose saw it. Place and heading can only change together."""
    step = relative_vector(T_world_ego.origin, target)
    return build_ego_basis(target, step), project_local(step, T_world_ego)
