"""ARKitScenes, raw or in the 3DOD form. Its streams are matched by the times in their names."""

from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from crossgate._errors import CrossgateError
from crossgate.operators import Points
from crossgate.perception.conventions import PoseConvention
from crossgate.perception.layouts import NamedLayout, holds
from crossgate.perception.lenses import Lens
from crossgate.perception.readers.capture import Capture, View
from crossgate.perception.readers.depth_files import DEPTH_SUFFIXES
from crossgate.perception.readers.numbers import as_numbers, is_empty, read_fields, stated_lens
from crossgate.perception.readers.poses import nearest_in_time

# The tolerances of the data set's own loader, and a little for rounding.
_IMAGE_GAP, _POSE_GAP = 0.0011, 0.0051


def read_arkitscenes(path: Path) -> Capture:
    folder = next(path.glob("*_frames/lowres_wide.traj"), path / "lowres_wide.traj").parent
    poses = _read_trajectory(folder / "lowres_wide.traj")
    times = list(poses)
    # The raw form has six pictures for each pose, so it is the poses that count as frames.
    colors = _matching(folder / "lowres_wide", ".png", times, _POSE_GAP)
    shot = [_time_of(color) if color else time for color, time in zip(colors, times, strict=True)]
    of_each_format = (
        _matching(folder / "lowres_depth", s, shot, _IMAGE_GAP) for s in DEPTH_SUFFIXES
    )
    depths = min(of_each_format, key=lambda files: files.count(None))
    has_depth = (folder / "lowres_depth").is_dir()
    trusts = _matching(folder / "confidence", ".png", shot, _IMAGE_GAP)
    # A thinned copy may lack a frame's lens, and the nearest in time then stands in.
    lenses = list(map(_lens, _matching(folder / "lowres_wide_intrinsics", ".pincam", shot, np.inf)))
    if not any(lenses):
        raise CrossgateError(
            f"{folder / 'lowres_wide_intrinsics'} holds no .pincam file with a lens in it."
        )
    views = [
        View(color, depth, pose, time - times[0], trust, lens)
        for (time, pose), color, depth, trust, lens in zip(
            poses.items(), colors, depths, trusts, lenses, strict=True
        )
        if pose is not None and color and lens and (depth or not has_depth)
    ]
    # Without depth, a capture is often thinned to a few pictures a second.
    frames = len(times) if has_depth else sum(color is not None for color in colors)
    return Capture.of_lenses(
        path, views, frames, up_axis=2, pose_convention=PoseConvention.OPENCV_W2C
    )


def _read_trajectory(path: Path) -> dict[float, Points | None]:
    """`T_world_camera` by time. The file holds its inverse."""
    poses: dict[float, Points | None] = {}
    for where, fields in read_fields(path):
        values = as_numbers(fields, where)
        if len(values) != 7 or not np.isfinite(values[0]):
            raise CrossgateError(f"{where} should hold a time, an axis-angle and a translation.")
        poses[values[0]] = None
        if np.isfinite(values).all():
            pose = np.eye(4)
            pose[:3, :3], pose[:3, 3] = Rotation.from_rotvec(values[1:4]).as_matrix(), values[4:]
            poses[values[0]] = np.linalg.inv(pose)
    return dict(sorted(poses.items()))


def _time_of(file: Path) -> float:
    return as_numbers([file.stem.rpartition("_")[2]], f"The end of the name of {file}")[0]


def _matching(folder: Path, suffix: str, times: list[float], gap: float) -> list[Path | None]:
    files = sorted(folder.glob(f"[!.]*_*{suffix}"))
    places = nearest_in_time([_time_of(file) for file in files], times, gap)
    return [None if place is None else files[place] for place in places]


def _lens(file: Path | None) -> Lens | None:
    """Focusing changes it from frame to frame. Some files of the data set are empty."""
    if not file or is_empty(file):
        return None
    numbers = [one for where, fields in read_fields(file) for one in as_numbers(fields, where)]
    if len(numbers) != 6 or not np.isfinite(numbers).all():
        raise CrossgateError(f"{file} should hold 'width height fx fy cx cy'.")
    width, height, fx, fy, cx, cy = numbers
    size = {"width": round(width), "height": round(height)}
    return stated_lens(file, **size, fx=fx, fy=fy, cx=cx + 0.5, cy=cy + 0.5)


# Several of these in a folder are a data set, and not one capture.
READER = NamedLayout(
    lambda path: holds(path, "lowres_wide") or len([*path.glob("*_frames/lowres_wide")]) == 1,
    read_arkitscenes,
)
