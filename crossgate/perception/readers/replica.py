"""Replica's rooms as iMAP rendered them, and as NICE-SLAM and later papers ship them."""

from pathlib import Path

import numpy as np
from pydantic import BaseModel

from crossgate._errors import CrossgateError
from crossgate.perception.images import open_image
from crossgate.perception.layouts import PICTURE_SUFFIXES, NamedLayout, files_by_number, holds
from crossgate.perception.lenses import have_one_shape
from crossgate.perception.readers.capture import Capture, View
from crossgate.perception.readers.depth_files import depth_files
from crossgate.perception.readers.numbers import as_numbers, camera_matrix, read_fields, read_record
from crossgate.perception.readers.poses import rigid


class _Camera(BaseModel):
    """The defaults are those that every copy has."""

    w: int = 1200
    h: int = 680
    fx: float = 600
    fy: float = 600
    cx: float = 599.5
    cy: float = 339.5
    scale: float = 6553.5


class _Parameters(BaseModel):
    camera: _Camera


def read_replica(path: Path) -> Capture:
    colors = files_by_number(path / "results", PICTURE_SUFFIXES, "frame{}")
    depths, poses = depth_files(path / "results", "depth{}"), []
    for where, fields in read_fields(path / "traj.txt"):
        if len(fields) != 16:
            raise CrossgateError(f"{where} should hold the 16 numbers of a pose.")
        poses.append(rigid(np.reshape(as_numbers(fields, where), (4, 4))))
    views = [
        View(colors[number], depths[number], pose)
        for number, pose in enumerate(poses)
        if pose is not None and number in colors and number in depths
    ]
    file = next((x for x in (path, path.parent) if holds(x, "cam_params.json")), None)
    stated = file and read_record(file / "cam_params.json", _Parameters)
    camera = stated.camera if stated else _Camera()
    size = open_image(views[0].color).size if views else (camera.w, camera.h)
    warnings: tuple[str, ...] = ()
    if not have_one_shape(size, (camera.w, camera.h)):
        warnings = (
            f"No cam_params.json fits its pictures of {size[0]}x{size[1]}, so their lens is "
            "found from how the views agree.",
        )
    fx, fy = np.multiply((camera.fx, camera.fy), size[0] / camera.w)
    cx, cy = np.multiply((camera.cx + 0.5, camera.cy + 0.5), size) / (camera.w, camera.h) - 0.5
    K, skipped = camera_matrix(fx, fy, cx, cy), len(colors) - len(views)
    return Capture(path, views, skipped, K, None, camera.scale, warnings)


READER = NamedLayout(lambda path: holds(path, "traj.txt", "results"), read_replica)
