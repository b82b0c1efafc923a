"""Writing a walk through a room as a capture."""

import json
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from crossgate._progress import track
from crossgate.simulation.render import camera_matrix, render, walk
from crossgate.simulation.room import Room


def write_capture(room: Room, folder: Path, *, frames: int = 32, width: int = 320) -> None:
    """A ScanNet export with masks. As with a real device, its axes say nothing about up."""
    for name in ("color", "depth", "pose", "intrinsic", "masks"):
        (folder / name).mkdir(parents=True)
    K = np.eye(4)
    K[:3, :3] = camera_matrix(width)
    for camera in ("color", "depth"):
        np.savetxt(folder / "intrinsic" / f"intrinsic_{camera}.txt", K)
    labels = {number: piece.label for number, piece in enumerate(room.furniture, start=1)}
    (folder / "masks" / "labels.json").write_text(json.dumps(labels))

    T_device_world = np.eye(4)
    T_device_world[:3, :3] = Rotation.from_euler("xyz", (115, -20, 40), degrees=True).as_matrix()
    T_device_world[:3, 3] = (3.0, -1.0, 7.0)
    for index, pose in enumerate(track(walk(room, frames), "Rendering a room")):
        view = render(room, pose, width)
        millimetres = np.rint(view.depth * 1000).astype(np.uint16)
        Image.fromarray(view.color).save(folder / "color" / f"{index}.jpg", quality=95)
        Image.fromarray(millimetres).save(folder / "depth" / f"{index}.png")
        Image.fromarray(view.objects).save(folder / "masks" / f"{index}.png")
        np.savetxt(folder / "pose" / f"{index}.txt", T_device_world @ pose)
