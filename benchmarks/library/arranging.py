"""Living rooms laid out at random. Each piece faces along its own +y."""

import math

import numpy as np

from crossgate.operators import surface_distance
from crossgate.simulation.room import Furniture, Room

# The label, its size, how high it stands, and how often it has its back to a wall.
_PIECES = (
    ("sofa", (2.0, 0.9, 0.85), 0.0, 0.6),
    ("bed", (1.4, 2.0, 0.55), 0.0, 1.0),
    ("table", (1.2, 0.75, 0.72), 0.0, 0.2),
    ("refrigerator", (0.7, 0.7, 1.8), 0.0, 1.0),
    ("tv", (1.1, 0.08, 0.65), 0.9, 1.0),
    ("window", (1.2, 0.05, 1.0), 1.0, 1.0),
    ("chair", (0.46, 0.46, 0.9), 0.0, 0.2),
)
_CLEARANCE, _TRIES = 0.25, 200


def arranged_room(seed: int) -> Room:
    random = np.random.default_rng(seed)
    half = random.uniform(2.3, 3.5, 2)
    placed: list[Furniture] = []
    for label, usual, base, at_wall in _PIECES:
        width, depth, height = (usual * random.uniform(0.85, 1.15, 3)).tolist()
        against = random.random() < at_wall
        for _ in range(_TRIES):
            yaw, place = random.uniform(0, 360), random.uniform(-half, half)
            if against:
                wall = int(random.integers(4))
                yaw, axis = 90.0 * wall, 1 - wall % 2
                facing = (-math.sin(math.radians(yaw)), math.cos(math.radians(yaw)))[axis]
                place[axis] = -facing * (half[axis] - depth / 2 - random.uniform(0.01, 0.12))
            color = tuple(random.integers(40, 220, 3).tolist())
            piece = Furniture(label, (place[0], place[1], base), (width, depth, height), yaw, color)
            if (np.abs(piece.box.corners[:, :2]) < half).all() and all(
                surface_distance(piece.box, other.box).value > _CLEARANCE for other in placed
            ):
                placed.append(piece)
                break
    return Room((2 * half[0], 2 * half[1], 2.6), tuple(placed))
