"""A walk through a room as a capture with masks. As with a real device, its axes do not give up."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from crossgate._progress import track
from crossgate.operators import Points
from crossgate.simulation.render import Rendering, camera_matrix, render, walk
from crossgate.simulation.room import Room

_T_DEVICE_WORLD = np.eye(4)
_T_DEVICE_WORLD[:3, :3] = Rotation.from_euler("xyz", (115, -20, 40), degrees=True).as_matrix()
_T_DEVICE_WORLD[:3, 3] = (3.0, -1.0, 7.0)


def write_capture(room: Room, folder: Path, *, frames: int = 32, width: int = 320) -> None:
    """One loop of the room as a ScanNet export, which records no times."""
    _start(room, folder, "pose", "intrinsic")
    K = np.eye(4)
    K[:3, :3] = camera_matrix(width)
    for camera in ("color", "depth"):
        np.savetxt(folder / "intrinsic" / f"intrinsic_{camera}.txt", K)
    for index, pose in enumerate(track(walk(room, frames), "Rendering a room")):
        _save(render(room, pose, width), folder, index, depth_units=1000)
        np.savetxt(folder / "pose" / f"{index}.txt", _T_DEVICE_WORLD @ pose)


def write_timed_capture(
    room: Room, folder: Path, poses: Mapping[float, Points], *, width: int = 320
) -> None:
    """A TUM RGB-D capture, from `T_world_camera` at each time. Furniture moves as time passes."""
    _start(room, folder)
    np.savetxt(folder / "intrinsic.txt", camera_matrix(width))
    rows = []
    for index, (time, pose) in enumerate(track(poses.items(), "Rendering a room")):
        _save(render(room.at(time), pose, width), folder, index, depth_units=5000)
        own = _T_DEVICE_WORLD @ pose
        rows.append([time, *own[:3, 3], *Rotation.from_matrix(own[:3, :3]).as_quat()])
    np.savetxt(folder / "groundtruth.txt", rows)
    for listing, name in (("rgb.txt", "color/{}.jpg"), ("depth.txt", "depth/{}.png")):
        lines = (f"{time} {name.format(index)}\n" for index, time in enumerate(poses))
        (folder / listing).write_text("".join(lines))


def _start(room: Room, folder: Path, *more: str) -> None:
    for name in ("color", "depth", "masks", *more):
        (folder / name).mkdir(parents=True)
    labels = {number: piece.label for number, piece in enumerate(room.furniture, start=1)}
    (folder / "masks" / "labels.json").write_text(json.dumps(labels))


def _save(view: Rendering, folder: Path, index: int, depth_units: int) -> None:
    depth = np.rint(view.depth * depth_units)
    # Beyond its range a sensor reports nothing.
    depth[depth >= 2**16] = 0
    Image.fromarray(view.color).save(folder / "color" / f"{index}.jpg", quality=95)
    Image.fromarray(depth.astype(np.uint16)).save(folder / "depth" / f"{index}.png")
    Image.fromarray(view.objects.astype(np.uint8)).save(folder / "masks" / f"{index}.png")
