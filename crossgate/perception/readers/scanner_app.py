"""The "All Data" export of 3D Scanner App, which holds what ARKit gave for each frame."""

from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat

from crossgate.perception.conventions import OPENGL_TO_OPENCV, PoseConvention
from crossgate.perception.images import open_image
from crossgate.perception.layouts import PICTURE_SUFFIXES, NamedLayout, files_by_number
from crossgate.perception.readers.capture import Capture, View
from crossgate.perception.readers.depth_files import depth_files
from crossgate.perception.readers.numbers import lens_of_matrix, read_record
from crossgate.perception.readers.poses import rigid


class _Frame(BaseModel):
    """Its matrices are row by row."""

    pose: Annotated[list[float], Field(alias="cameraPoseARFrame", min_length=16, max_length=16)]
    intrinsics: Annotated[list[float], Field(min_length=9, max_length=9)]
    time: FiniteFloat | None = None


def read_scanner_app(path: Path) -> Capture:
    colors = files_by_number(path, PICTURE_SUFFIXES, "frame_{}")
    records = files_by_number(path, [".json"], "frame_{}")
    depths, trusts = depth_files(path, "depth_{}"), files_by_number(path, [".png"], "conf_{}")
    views, size, start = [], open_image(colors[min(colors)]).size if colors else (1, 1), None
    # It saves a picture for only some of its frames, so those are the ones that count.
    for number, color in colors.items():
        is_whole = number in records and (number in depths or not depths)
        if not (is_whole and (frame := read_record(records[number], _Frame))):
            continue
        if (pose := rigid(np.reshape(frame.pose, (4, 4)) @ OPENGL_TO_OPENCV)) is not None:
            start = frame.time if start is None else start
            time = None if frame.time is None or start is None else frame.time - start
            lens = lens_of_matrix(np.reshape(frame.intrinsics, (3, 3)), size, color)
            views.append(View(color, depths.get(number), pose, time, trusts.get(number), lens))
    return Capture.of_lenses(
        path, views, len(colors), up_axis=1, pose_convention=PoseConvention.OPENGL
    )


def _recognises(path: Path) -> bool:
    first = min(path.glob("frame_[0-9]*.json"), default=None) if path.is_dir() else None
    # A bucket's listing has the names of its files, and not their content.
    return first is not None and (
        not first.stat().st_size or b"cameraPoseARFrame" in first.read_bytes()
    )


READER = NamedLayout(_recognises, read_scanner_app)
