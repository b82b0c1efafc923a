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
from crossgate.perception.readers.numbers import as_numbers, read_intrinsics
from crossgate.perception.readers.poses import from_xyzw
from crossgate.perception.readers.video import Video

_COLUMNS = ("timestamp", "frame", "x", "y", "z", "qx", "qy", "qz", "qw")


class _StrayCapture(Capture):
    def _colors(self, chosen: Collection[int]) -> Iterator[Frame]:
        indices = {int(_depth_of(self.views[index]).stem): index for index in chosen}
        for frame in Video(self.views[0].color).decode(indices):
            index = indices[frame.index]
            yield Frame(index, self.views[index].time, frame.image)

    @cached_property
    def _color_size(self) -> tuple[int, int]:
        return Video(self.views[0].color).size()

    def _mask_path(self, view: View) -> Path:
        return self.path / "masks" / _depth_of(view).name


def _depth_of(view: View) -> Path:
    assert view.depth is not None
    return view.depth


def read_stray(path: Path) -> Capture:
    rows = _read_odometry(path / "odometry.csv")
    video = path / "rgb.mp4"
    count = len(Video(video).times)
    views = []
    for frame, (time, *numbers) in sorted(rows.items()):
        depth, confidence = (path / kind / f"{frame:06d}.png" for kind in ("depth", "confidence"))
        pose = from_xyzw(numbers[:3], numbers[3:])
        if pose is not None and 0 <= frame < count and depth.is_file():
            known = confidence if confidence.is_file() else None
            views.append(View(video, depth, pose, time - rows[min(rows)][0], known))
    K = read_intrinsics(path / "camera_matrix.csv")
    return _StrayCapture(path, views, len(rows) - len(views), K, None, MILLIMETRES, up_axis=1)


def _read_odometry(path: Path) -> dict[int, list[float]]:
    """By frame: the time, the position and the quaternion. Newer exports add further columns."""
    rows = {}
    for where, fields, problem in read_table(path, "timestamp"):
        if problem:
            raise problem
        if missing := [name for name in _COLUMNS if name not in fields]:
            raise CrossgateError(f"{where} has no {missing[0]!r}. Is the file truncated?")
        time, frame, *pose = as_numbers([fields[name] for name in _COLUMNS], where)
        if not (np.isfinite(time) and frame.is_integer()):
            raise CrossgateError(f"{where} should hold a timestamp and a frame's number.")
        rows[int(frame)] = [time, *pose]
    return rows


READER = NamedLayout(
    lambda path: holds(path, "odometry.csv") or holds(path, "camera_matrix.csv", "rgb.mp4"),
    read_stray,
)
