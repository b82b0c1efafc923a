"""ScanNet's own export, and the flat `posed_images` form of it. Neither records times."""

from pathlib import Path

from crossgate.perception.layouts import NamedLayout, holds
from crossgate.perception.readers.capture import MILLIMETRES, Capture, View
from crossgate.perception.readers.numbers import read_intrinsics, read_matrix
from crossgate.perception.readers.poses import rigid


def read_scannet(path: Path) -> Capture:
    colors = _numbered(path / "color", {".jpg", ".jpeg", ".png"})
    views = _views(colors, path / "depth", path / "pose")
    of_depth = path / "intrinsic" / "intrinsic_depth.txt"
    return Capture(
        path,
        views,
        skipped=len(colors) - len(views),
        K_color=read_intrinsics(path / "intrinsic" / "intrinsic_color.txt"),
        K_depth=read_intrinsics(of_depth) if any(view.depth for view in views) else None,
        depth_units_per_metre=MILLIMETRES,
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
        depth_units_per_metre=MILLIMETRES,
    )


def _numbered(folder: Path, suffixes: set[str]) -> list[Path]:
    files = (f for f in folder.iterdir() if f.suffix.lower() in suffixes and f.stem.isdecimal())
    return sorted(files, key=lambda file: int(file.stem))


def _views(colors: list[Path], depths: Path, poses: Path) -> list[View]:
    has_depth = any(depths.glob("[!.]*.png"))
    return [
        View(color, depths / f"{color.stem}.png" if has_depth else None, pose)
        for color in colors
        if (pose := rigid(read_matrix(poses / f"{color.stem}.txt", (4,)))) is not None
    ]


EXPORT = NamedLayout(lambda path: holds(path, "color"), read_scannet)
POSED_IMAGES = NamedLayout(lambda path: holds(path, "intrinsic.txt"), read_posed_images)
