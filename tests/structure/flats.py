"""Flats of boxes, whose rooms are known."""

import numpy as np

from tests.support import scene, thing

HEIGHT = 2.5


def wall(start, end, floor=0.0):
    step = np.subtract(end, start)
    size, yaw = (np.linalg.norm(step), 0.1, HEIGHT), np.degrees(np.arctan2(step[1], step[0]))
    return thing("wall", (*np.add(start, end) / 2, floor + HEIGHT / 2), size, yaw)


def standing(label, x, y, size, floor=0.0):
    return thing(label, (x, y, floor + size[2] / 2), size)


def shell(width, depth, floor=0.0, slab=0.04):
    corners = [(0, 0), (width, 0), (width, depth), (0, depth)]
    return [
        thing("floor", (width / 2, depth / 2, floor - slab / 2), (width, depth, slab)),
        *(wall(a, b, floor) for a, b in zip(corners, corners[1:] + corners[:1], strict=True)),
    ]


def two_rooms(width=8.0, depth=5.0, split=4.0, door=0.9, by_a_gap=False):
    """A bedroom, and to its right a kitchen. The way between them is at the far end."""
    middle = depth - 0.8
    if by_a_gap:
        between = [
            wall((split, 0), (split, middle - door / 2)),
            wall((split, middle + door / 2), (split, depth)),
        ]
    else:
        doors = [standing("door", split, middle, (0.1, door, 2))] if door else []
        between = [wall((split, 0), (split, depth)), *doors]
    return [
        *shell(width, depth),
        *between,
        standing("bed", split - 1.1, 0.9, (2, 1.6, 0.6)),
        standing("chair", 0.5, 2.6, (0.5, 0.5, 0.9)),
        standing("refrigerator", split + 0.45, 0.45, (0.7, 0.7, 1.8)),
        standing("stove", width - 0.4, 0.4, (0.6, 0.6, 0.9)),
        standing("chair", width - 0.5, 1.6, (0.5, 0.5, 0.9)),
        standing("chair", width - 0.5, 2.4, (0.5, 0.5, 0.9)),
    ]


def turned(things, degrees):
    turn = thing("", (0, 0, 0), yaw=degrees)["box"].R_world_box
    boxes = (one["box"] for one in things)
    moved = (type(b)(turn @ b.center, b.size, turn @ b.R_world_box) for b in boxes)
    return [one | {"box": box} for one, box in zip(things, moved, strict=True)]


def flat(**options):
    return scene(*two_rooms(**options), name="flat")
