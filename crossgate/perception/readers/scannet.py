"""ScanNet's own export, and the flat `posed_images` form of it. Neither records times."""

from pathlib import Path

import numpy as np

from crossgate._errors import CrossgateError
from crossgate.operators import Points
from crossgate.perception.readers.capture import Capture, View
from crossgate.perception.readers.numbers import read_intrinsics, read_matrix

_MILLIMETRES = 1000.0


def read_scannet(path: Path) -> Capture:
    colors = _numbered(path / "color", {".jpg", ".jpeg", ".png"})
    views = _views(colors, path / "depth", path / "pose")
    return Capture(
        path,
        views,
        skipped=len(colors) - len(views),
        K_color=read_intrinsics(path / "intrinsic" / "intrinsic_color.txt"),
        K_depth=read_intrinsics(path / "intrinsic" / "intrinsic_depth.txt"),
        depth_units_per_metre=_MILLIMETRES,
    )


def read_posed_images(path: Path) -> Capture:
    colors = _numbered(path, {".jpg", ".jpeg"})
    views = _views(colors, path, path)
    return Capture(
        path,
        views,
        skipped=len(colors) - len(views),
        K_color=read_intrinsics(path / "intrinsic.txt"),
        K_depth=None,
        depth_units_per_metre=_MILLIMETRES,
    )


def _numbered(folder: Path, suffixes: set[str]) -> list[Path]:
    files = (f for f in folder.iterdir() if f.suffix.lower() in suffixes and f.stem.isdecimal())
    return sorted(files, key=lambda file: int(file.stem))


def _views(colors: list[Path], depths: Path, poses: Path) -> list[View]:
    return [
        View(color, depths / f"{color.stem}.png", pose)
        for color in colors
        if (pose := _read_pose(poses / f"{color.stem}.txt")) is not None
    ]


def _read_pose(path: Path) -> Points | None:
    """`T_world_camera`, or None where tracking was lost."""
    pose = read_matrix(path, (4,))
    if not np.isfinite(pose).all():
        return None
    rotation = pose[:3, :3]
    if not (
        np.allclose(rotation @ rotation.T, np.eye(3), atol=0.02)
        and np.linalg.det(rotation) > 0
        and np.allclose(pose[3], [0, 0, 0, 1], atol=1e-3)
    ):
        raise CrossgateError(f"{path} is not a rigid camera-to-world pose, written row by row.")
    return pose
