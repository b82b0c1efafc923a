"""A ray caster for rooms of blocks, and a walk through them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage

from crossgate.operators import Box, Points
from crossgate.simulation.room import Room

_FOCAL_SHARE = 0.8
LENS = (_FOCAL_SHARE, _FOCAL_SHARE * 4 / 3, 0.5, 0.5)
_EYE_HEIGHT = 1.45
_WALL, _FLOOR = (215, 205, 185), (165, 140, 115)
# Cells a metre. Blotches at several sizes give feature matching something to hold on to.
_TEXTURE_SCALES = (4, 11, 23)
_TEXTURE = np.random.default_rng(0).random((61, 61, 61))


@dataclass(frozen=True, eq=False)
class Rendering:
    color: NDArray[np.uint8]
    depth: Points
    """Metres along the camera's z."""
    objects: NDArray[np.uint16]
    """One more than the furniture's place in the room's list, or 0 for the room itself."""


@dataclass(frozen=True, eq=False)
class Hits:
    """What each pixel's ray meets."""

    points: Points
    """(3, h, w)."""
    depth: Points
    objects: NDArray[np.uint16]
    faces: NDArray[np.intp]
    """The axis of the block's face."""


def camera_matrix(width: int) -> Points:
    """`K` for frames of this width, which are 4:3."""
    focal = _FOCAL_SHARE * width
    return np.array([[focal, 0, (width - 1) / 2], [0, focal, (width * 3 // 4 - 1) / 2], [0, 0, 1]])


def camera_pose(eye: ArrayLike, forward: ArrayLike) -> Points:
    """`T_world_camera` of a camera that is held level from side to side."""
    ahead = np.asarray(forward, float)
    ahead = ahead / np.linalg.norm(ahead)
    right = np.cross(ahead, (0, 0, 1))
    right /= np.linalg.norm(right)
    pose = np.eye(4)
    pose[:3] = np.column_stack([right, np.cross(ahead, right), ahead, np.asarray(eye)])
    return pose


def walk(room: Room, count: int) -> list[Points]:
    """`T_world_camera` along one loop around the room's middle, looking across it and down."""
    poses: list[Points] = []
    for angle in np.linspace(0, 2 * np.pi, count, endpoint=False):
        outward = np.array([np.cos(angle), np.sin(angle), 0])
        forward = -outward + (0, 0, -0.3 + 0.08 * np.sin(3 * angle))
        poses.append(camera_pose(0.25 * outward * room.size + (0, 0, _EYE_HEIGHT), forward))
    return poses


def render(room: Room, T_world_camera: Points, width: int) -> Rendering:
    hits = trace(room, T_world_camera, width)
    paint = np.array([_WALL, *(piece.color for piece in room.furniture)], float)[hits.objects]
    paint[(hits.objects == 0) & (hits.points[2] < 1e-6)] = _FLOOR
    grain = sum(
        ndimage.map_coordinates(_TEXTURE, hits.points * scale, order=1, mode="grid-wrap")
        for scale in _TEXTURE_SCALES
    )
    light = np.array([0.8, 0.9, 1.0])[hits.faces] * (0.4 + 0.4 * grain)
    color = np.clip(paint * light[..., None], 0, 255).astype(np.uint8)
    return Rendering(color, hits.depth, hits.objects)


def trace(room: Room, T_world_camera: Points, width: int) -> Hits:
    shape = (width * 3 // 4, width)
    rows, columns = np.indices(shape).reshape(2, -1)
    pixels = np.array([columns, rows, np.ones_like(rows)], float)
    rays: Points = T_world_camera[:3, :3] @ np.linalg.inv(camera_matrix(width)) @ pixels
    eye = T_world_camera[:3, 3]
    bearings = rays / np.linalg.norm(rays, axis=0)

    walls = Box(np.array([0, 0, room.size[2] / 2]), np.array(room.size), np.eye(3))
    leaving = _crossings(walls, eye, rays)[1]
    depth, face = leaving.min(axis=0), leaving.argmin(axis=0)
    objects = np.zeros(len(depth), np.uint16)
    solids = [(0, wall, [wall]) for wall in room.walls]
    solids += [(n, piece.box, piece.parts) for n, piece in enumerate(room.furniture, start=1)]
    for number, whole, parts in solids:
        near = _toward(whole, eye, bearings)
        for part in parts if len(near) else ():
            entering, leaving = _crossings(part, eye, rays[:, near])
            reach = entering.max(axis=0)
            hit = (reach <= leaving.min(axis=0)) & (reach > 0) & (reach < depth[near])
            depth[near[hit]] = reach[hit]
            face[near[hit]] = entering[:, hit].argmax(axis=0)
            objects[near[hit]] = number
    points = (eye[:, None] + rays * depth).reshape(3, *shape)
    return Hits(points, depth.reshape(shape), objects.reshape(shape), face.reshape(shape))


def _toward(box: Box, eye: Points, bearings: Points) -> NDArray[np.intp]:
    """The rays that meet the sphere around a box."""
    offset = box.center - eye
    tangent_squared = offset @ offset - box.size @ box.size / 4
    return np.flatnonzero(
        offset @ bearings >= (np.sqrt(tangent_squared) if tangent_squared > 0 else -np.inf)
    )


def _crossings(box: Box, eye: Points, rays: Points) -> tuple[Points, Points]:
    """How far along (3, N) rays each enters and leaves the box's slab on each of its axes."""
    start = box.to_local(eye)[:, None]
    steps = box.R_world_box.T @ rays
    steps[steps == 0] = 1e-12
    reach = np.copysign(box.size[:, None] / 2, steps)
    return (-reach - start) / steps, (reach - start) / steps
