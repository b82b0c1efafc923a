"""One sequence of 7-Scenes, or of a data set in its layout, such as 3DMatch."""

from pathlib import Path

import numpy as np

from crossgate.perception.layouts import PICTURE_SUFFIXES, NamedLayout, files_by_number
from crossgate.perception.readers.capture import MILLIMETRES, Capture, View
from crossgate.perception.readers.depth_files import depth_files, units_per_metre
from crossgate.perception.readers.numbers import read_intrinsics, read_matrix
from crossgate.perception.readers.poses import rigid

# Its makers give this for the Kinect's depth. The colour camera's is found from the pictures.
_KINECT = np.array([[585.0, 0, 320], [0, 585, 240], [0, 0, 1]])


def read_seven_scenes(path: Path) -> Capture:
    colors = files_by_number(path, PICTURE_SUFFIXES, "frame-{}.color")
    depths = depth_files(path, "frame-{}.depth")
    poses = files_by_number(path, [".txt"], "frame-{}.pose")
    views = [
        View(colors[number], depths[number], pose)
        for number in sorted(colors.keys() & depths.keys() & poses.keys())
        if (pose := rigid(read_matrix(poses[number], (4,)))) is not None
    ]
    files = (folder / "camera-intrinsics.txt" for folder in (path, path.parent))
    K = next((read_intrinsics(file) for file in files if file.is_file()), _KINECT)
    skipped = len({*colors, *depths, *poses}) - len(views)
    return Capture(path, views, skipped, K, None, units_per_metre(depths.values(), MILLIMETRES))


READER = NamedLayout(
    lambda path: path.is_dir() and any(path.glob("frame-*.pose.txt")), read_seven_scenes
)
