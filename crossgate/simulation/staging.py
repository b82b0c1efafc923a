"""A room built around a scene's boxes, and a tour of it."""

import itertools

import numpy as np

from crossgate._errors import CrossgateError
from crossgate.context import LIKELY, Context
from crossgate.operators import Box, Cloud, Points, oriented_extent
from crossgate.simulation.render import camera_pose
from crossgate.simulation.room import Furniture, Room

MAX_OBJECTS, MAX_SIDE = 1000, 100

_LEAST_SIDE, _LEAST_HEIGHT, _WALL_GAP = 1.8, 2.4, 0.03
_GREY = (150, 150, 150)
_GRID = 40
_ELBOW_ROOM = 0.3
_EYE_HEIGHTS = (1.15, 1.65)


def room_around(context: Context) -> Room:
    """The lowest box stands on the floor. Walls enclose the floor area, if it is on record."""
    real = [instance for instance in context.instances if instance.score >= LIKELY]
    if context.contract.scale.error is None or not 0 < len(real) <= MAX_OBJECTS:
        raise CrossgateError(
            f"To be simulated, {context.scene!r} needs 1 to {MAX_OBJECTS} objects, in metres."
        )
    whole = _around(np.vstack([instance.box.corners for instance in real]))
    if whole.size.max() > MAX_SIDE:
        raise CrossgateError(f"{context.scene!r} is over {MAX_SIDE} m across, so it is no room.")
    furniture = []
    for instance in real:
        box = _upright(instance.box, whole)
        x, y, z = (box.center + np.array([0, 0, whole.size[2] - box.size[2]]) / 2).tolist()
        yaw = float(np.degrees(np.arctan2(*box.R_world_box[1::-1, 0])))
        size = tuple(np.maximum(box.size, 0.01).tolist())
        furniture.append(Furniture(instance.label, (x, y, z), size, yaw, _GREY))

    sides = np.maximum(whole.size[:2] + 2 * _WALL_GAP, _LEAST_SIDE)
    area = min(context.contract.floor_area or sides.prod(), MAX_SIDE**2)
    if area > sides.prod():
        # The same margin on every side.
        sides += (np.sqrt(np.ptp(sides) ** 2 + 4 * area) - sides.sum()) / 2
    height = max(_LEAST_HEIGHT, float(whole.size[2]) + _WALL_GAP)
    size = (float(sides[0]), float(sides[1]), height)
    return Room(size, tuple(furniture), _corner_cuts(size, furniture, sides.prod() - area))


def _around(points: Points) -> Box:
    """`oriented_extent` passes over the outermost points, and walls must not."""
    box = oriented_extent(Cloud(points))
    local = box.to_local(points)
    middle = box.center + box.R_world_box @ (local.min(axis=0) + local.max(axis=0)) / 2
    return Box(middle, np.ptp(local, axis=0), box.R_world_box)


def _upright(box: Box, room: Box) -> Box:
    return _around(room.to_local(box.corners))


def _corner_cuts(
    size: tuple[float, float, float], furniture: list[Furniture], excess: float
) -> tuple[Box, ...]:
    """Solids that fill empty corners, until the floor has lost `excess` or none is left."""
    half, cuts = np.array(size[:2]) / 2, []
    for signs in itertools.product((-1, 1), repeat=2):
        # How far in from this corner each piece starts, along x and y.
        starts = np.array([(half - p.box.corners[:, :2] * signs).min(axis=0) for p in furniture])
        widths = np.linspace(0, half[0], _GRID)
        depths = np.where(starts[:, :1] < widths, starts[:, 1:], np.inf).min(axis=0)
        reaches = np.column_stack([widths, depths.clip(max=half[1])]) * 0.98
        reach = reaches[reaches.prod(axis=1).argmax()]
        if min(excess, reach.prod()) > _ELBOW_ROOM**2:
            reach *= np.sqrt(min(1, excess / reach.prod()))
            excess -= reach.prod()
            center = np.append((half - reach / 2) * signs, size[2] / 2)
            cuts.append(Box(center, np.append(reach, size[2]), np.eye(3)))
    return tuple(cuts)


def tour(room: Room, count: int, random: np.random.Generator) -> list[Points]:
    """`T_world_camera` on two laps, looking across the room and then at its walls."""
    steps = np.linspace(-0.45, 0.45, _GRID)
    floor = np.array(list(itertools.product(steps, steps))) * room.size[:2]
    places = np.column_stack([floor, np.full(len(floor), random.uniform(*_EYE_HEIGHTS))])
    clearance = np.full(len(places), _ELBOW_ROOM)
    for box in (*room.walls, *(piece.box for piece in room.furniture)):
        clearance = np.minimum(clearance, (np.abs(box.to_local(places)) - box.size / 2).max(axis=1))
    free = places[clearance >= clearance.max()]

    poses = []
    start = random.uniform(0, 2 * np.pi)
    for angle in np.linspace(0, 4 * np.pi, count, endpoint=False):
        outward = np.array([np.cos(start + angle), np.sin(start + angle)])
        # Through the middle of the room, the first lap runs into the second.
        radius = np.interp(angle / np.pi, (0, 1.7, 2.3, 4), (-0.3, -0.3, 0.12, 0.12))
        wanted = radius * outward * room.size[:2]
        eye = free[np.linalg.norm(free[:, :2] - wanted, axis=1).argmin()]
        poses.append(camera_pose(eye, (*outward, -0.35 + 0.3 * np.sin(4.5 * angle))))
    return poses
