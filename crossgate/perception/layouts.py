"""What kind of input a path is, told from names alone. It imports no decoder."""

import re
from collections.abc import Iterable
from pathlib import Path

VIDEO_SUFFIXES = frozenset(
    ".3gp .asf .avi .flv .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .ogv .ts .webm .wmv".split()  # noqa: SIM905
)
PICTURE_SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"})

# The first layout that has all of its entries is the folder's.
_MARKS = (
    ("tum", ["rgb.txt"]),
    ("scannet", ["color"]),
    ("posed_images", ["intrinsic.txt"]),
    ("stray", ["odometry.csv"]),
    ("stray", ["camera_matrix.csv", "rgb.mp4"]),
    ("record3d", ["metadata", "rgbd"]),
    ("arkitscenes", ["lowres_wide"]),
)


def capture_layout(path: Path) -> str | None:
    if not path.is_dir():
        return "record3d" if path.suffix.lower() == ".r3d" else None
    for layout, entries in _MARKS:
        if all((path / entry).exists() for entry in entries):
            return layout
    # Several of these are a data set, and not one capture.
    return "arkitscenes" if len(list(path.glob("*_frames/lowres_wide"))) == 1 else None


def is_recording(path: Path) -> bool:
    """Whether a file's name says that it is an input."""
    return path.suffix.lower() in VIDEO_SUFFIXES or path.suffix.lower() == ".r3d"


def scene_name(path: Path) -> str:
    return path.name if path.is_dir() else path.stem


def natural_order(paths: Iterable[Path]) -> list[Path]:
    """frame2 comes before frame10, in any letter case."""

    def key(path: Path) -> tuple[list[int | str], str]:
        parts = re.split(r"([0-9]+)", str(path).casefold())
        return [int(part) if odd % 2 else part for odd, part in enumerate(parts)], str(path)

    return sorted(paths, key=key)


def visible_entries(folder: Path) -> list[Path]:
    """Hidden ones are what macOS, and copies in progress, leave beside the real files."""
    hidden = (".", "__MACOSX", "@eaDir")
    return natural_order(path for path in folder.iterdir() if not path.name.startswith(hidden))


def pictures_among(entries: Iterable[Path]) -> list[Path]:
    return [path for path in entries if path.suffix.lower() in PICTURE_SUFFIXES]
