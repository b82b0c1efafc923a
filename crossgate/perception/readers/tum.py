"""TUM RGB-D, whose colour, depth and poses are separate streams matched by time."""

from pathlib import Path

import numpy as np

from crossgate._errors import CrossgateError
from crossgate.operators import Points
from crossgate.perception.layouts import NamedLayout, holds
from crossgate.perception.readers.capture import Capture, View
from crossgate.perception.readers.depth_files import units_per_metre
from crossgate.perception.readers.numbers import (
    as_numbers,
    camera_matrix,
    read_fields,
    read_intrinsics,
)
from crossgate.perception.readers.poses import from_xyzw, nearest_in_time

_UNITS_PER_METRE = 5000.0
_MAX_TIME_GAP = 0.02
_DEFAULT_CAMERA = (525.0, 525.0, 319.5, 239.5)
_CAMERAS = {
    "freiburg1": (517.3, 516.5, 318.6, 255.3),
    "freiburg2": (520.9, 521.0, 325.1, 249.7),
    "freiburg3": (535.4, 539.2, 320.1, 247.6),
}


def read_tum(path: Path) -> Capture:
    colors, depths = _read_files(path / "rgb.txt"), _read_files(path / "depth.txt")
    poses = _read_poses(path / "groundtruth.txt")
    times = [time for time, _ in colors]
    matched = [
        (time, color, depths[depth][1], poses[pose][1])
        for (time, color), depth, pose in zip(
            colors,
            nearest_in_time([time for time, _ in depths], times, _MAX_TIME_GAP),
            nearest_in_time([time for time, _ in poses], times, _MAX_TIME_GAP),
            strict=True,
        )
        if depth is not None and pose is not None and color.is_file() and depths[depth][1].is_file()
    ]
    views = [View(color, depth, pose, time - times[0]) for time, color, depth, pose in matched]
    K, warnings = _camera(path)
    units = units_per_metre((view.depth for view in views), _UNITS_PER_METRE)
    return Capture(path, views, len(colors) - len(views), K, None, units, warnings)


def _camera(path: Path) -> tuple[Points, tuple[str, ...]]:
    if (path / "intrinsic.txt").is_file():
        return read_intrinsics(path / "intrinsic.txt"), ()
    known = next((camera for name, camera in _CAMERAS.items() if name in path.name.lower()), None)
    warning = "The capture has no intrinsic.txt, so the default Kinect calibration was used."
    return camera_matrix(*known or _DEFAULT_CAMERA), () if known else (warning,)


def _read_files(path: Path) -> list[tuple[float, Path]]:
    files = []
    for where, fields in read_fields(path):
        (time,) = as_numbers(fields[:1], where)
        if len(fields) != 2 or not np.isfinite(time):
            raise CrossgateError(f"{where} should hold a timestamp and a file name.")
        files.append((time, path.parent / fields[1]))
    if files and not any(file.is_file() for _, file in files):
        raise CrossgateError(f"{path} names no file that exists, such as {files[0][1]}.")
    return sorted(files)


def _read_poses(path: Path) -> list[tuple[float, Points]]:
    poses: list[tuple[float, Points]] = []
    for where, fields in read_fields(path):
        if len(fields) != 8:
            raise CrossgateError(f"{where} should hold 'timestamp tx ty tz qx qy qz qw'.")
        values = as_numbers(fields, where)
        pose = from_xyzw(values[1:4], values[4:])
        if pose is not None and np.isfinite(values[0]):
            poses.append((values[0], pose))
    return poses


READER = NamedLayout(lambda path: holds(path, "rgb.txt"), read_tum)
