"""Polycam's raw export, as its polyform repository specifies it."""

from pathlib import Path

import numpy as np
from pydantic import BaseModel, create_model

from crossgate._errors import CrossgateError
from crossgate.operators import Points
from crossgate.perception.conventions import OPENGL_TO_OPENCV, PoseConvention
from crossgate.perception.layouts import PICTURE_SUFFIXES, NamedLayout, files_by_number, holds
from crossgate.perception.lenses import Lens
from crossgate.perception.readers.capture import Capture, View
from crossgate.perception.readers.depth_files import depth_files
from crossgate.perception.readers.numbers import read_record, stated_lens
from crossgate.perception.readers.poses import rigid

_MICROSECONDS = 1e6
_ENTRIES = [f"t_{row}{column}" for row in range(3) for column in range(4)]
_NUMBERS = dict.fromkeys(("fx", "fy", "cx", "cy", *_ENTRIES), float)
_Camera: type[BaseModel] = create_model("_Camera", width=int, height=int, **_NUMBERS)  # type: ignore[call-overload]


def read_polycam(path: Path) -> Capture:
    folder = path / "keyframes"
    # It optimises the poses, and undistorts the pictures to match, unless a scan is very long.
    form = "corrected_" if holds(folder, "corrected_cameras", "corrected_images") else ""
    cameras = files_by_number(folder / f"{form}cameras", [".json"])
    colors = files_by_number(folder / f"{form}images", PICTURE_SUFFIXES)
    if not cameras:
        raise CrossgateError(f"{folder} holds no cameras. Export the scan as raw data.")
    depths, trusts = depth_files(folder / "depth"), files_by_number(folder / "confidence", [".png"])
    views, start = [], min(cameras)
    for stamp, file in cameras.items():
        is_whole = stamp in colors and (stamp in depths or not depths)
        if is_whole and (camera := read_record(file, _Camera)):
            pose, lens = _pose_and_lens(camera.model_dump(), file)
            if pose is not None:
                time = (stamp - start) / _MICROSECONDS
                views.append(
                    View(colors[stamp], depths.get(stamp), pose, time, trusts.get(stamp), lens)
                )
    frames = len({*cameras, *colors})
    return Capture.of_lenses(path, views, frames, up_axis=1, pose_convention=PoseConvention.OPENGL)


def _pose_and_lens(camera: dict[str, float], file: Path) -> tuple[Points | None, Lens]:
    matrix = np.reshape([*(camera.pop(name) for name in _ENTRIES), 0, 0, 0, 1], (4, 4))
    return rigid(matrix @ OPENGL_TO_OPENCV), stated_lens(file, **camera)


READER = NamedLayout(lambda path: holds(path, "keyframes"), read_polycam)
