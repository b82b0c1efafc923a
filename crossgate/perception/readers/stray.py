"""Stray Scanner: a video, with depth and ARKit's pose for each of its frames."""

from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path

import numpy as np

from crossgate._errors import CrossgateError
from crossgate._tables import read_table
from crossgate.perception.interfaces import Frame
from crossgate.perception.layouts import NamedLayout, holds
from crossgate.perception.readers.capture import MILLIMETRES, Capture, View
from crossgate.perception.readers.depth_files import depth_files, units_per_metre
from crossgate.perception.readers.numbers import (
    as_numbers,
    camera_matrix,
    lens_of_matrix,
    read_intrinsics,
)
from crossgate.perception.readers.poses import from_xyzw
from crossgate.perception.readers.video import Video

_COLUMNS = ("timestamp", "frame", "x", "y", "z", "qx", "qy", "qz", "qw")
_LENS = ("fx", "fy", "cx", "cy")


class _StrayCapture(Capture):
    video: Video

    def _colors(self, chosen: Collection[int]) -> Iterator[Frame]:
        indices = {int(_depth_of(self.views[index]).stem): index for index in chosen}
        for frame in self.video.decode(indices):
            index = indices[frame.index]
            yield Frame(index, self.views[index].time, frame.image)

    @cached_property
    def _color_size(self) -> tuple[int, int]:
        return self.video.size()

    def _mask_path(self, view: View) -> Path:
        return self.path / "masks" / f"{_depth_of(view).stem}.png"


def _depth_of(view: View) -> Path:
    assert view.depth is not None
    return view.depth


def read_stray(path: Path) -> Capture:
    rows = _read_odometry(path / "odometry.csv")
    # Its edit list hides the first frame, which has a depth and a pose like any other.
    video = Video(path / "rgb.mp4", every_frame=True)
    filmed, depths = range(len(video.times)), depth_files(path / "depth")
    views, size = [], video.size()
    for frame, (time, *numbers) in sorted(rows.items()):
        pose, confidence = (
            from_xyzw(numbers[:3], numbers[3:7]),
            path / f"confidence/{frame:06d}.png",
        )
        if pose is not None and frame in filmed and frame in depths:
            known = confidence if confidence.is_file() else None
            time -= rows[min(rows)][0]
            lens = (
                lens_of_matrix(camera_matrix(*numbers[7:]), size, video.path)
                if numbers[7:]
                else None
            )
            views.append(View(video.path, depths[frame], pose, time, known, lens))
    K, skipped = read_intrinsics(path / "camera_matrix.csv"), len({*rows, *filmed}) - len(views)
    units = units_per_metre(depths.values(), MILLIMETRES)
    capture = _StrayCapture(path, views, skipped, K, None, units, up_axis=1)
    capture.video = video
    return capture


def _read_odometry(path: Path) -> dict[int, list[float]]:
    """By frame: the time, the position, the quaternion and, in newer exports, the lens."""
    rows = {}
    for where, fields, problem in read_table(path, "timestamp"):
        if problem:
            raise problem
        if missing := [name for name in _COLUMNS if name not in fields]:
            raise CrossgateError(f"{where} has no {missing[0]!r}. Is the file truncated?")
        columns = (*_COLUMNS, *(_LENS if fields.keys() >= set(_LENS) else ()))
        time, frame, *pose = as_numbers([fields[name] for name in columns], where)
        if not (np.isfinite(time) and frame.is_integer()):
            raise CrossgateError(f"{where} should hold a timestamp and a frame's number.")
        rows[int(frame)] = [time, *pose]
    return rows


READER = NamedLayout(
    lambda path: holds(path, "odometry.csv") or holds(path, "camera_matrix.csv", "rgb.mp4"),
    read_stray,
)
