"""Inputs, recognised by their layout. Outside conventions are converted here and nowhere else."""

from pathlib import Path

from crossgate._errors import CrossgateError
from crossgate.perception.readers.capture import Capture
from crossgate.perception.readers.decord_video import DecordVideo
from crossgate.perception.readers.scannet import read_posed_images, read_scannet
from crossgate.perception.readers.tum import read_tum
from crossgate.perception.readers.video import Video

__all__ = ["Capture", "DecordVideo", "Video", "open_input"]


def open_input(path: Path) -> Video | Capture:
    if not path.exists():
        raise CrossgateError(f"{path} does not exist.")
    if path.is_file():
        return Video(path)
    if not path.is_dir():
        raise CrossgateError(f"{path} is neither a file nor a folder.")
    if (path / "rgb.txt").is_file():
        return read_tum(path)
    if (path / "color").is_dir():
        return read_scannet(path)
    if (path / "intrinsic.txt").is_file():
        return read_posed_images(path)
    if not any(path.iterdir()):
        raise CrossgateError(f"{path} is an empty folder.")
    raise CrossgateError(
        f"{path} is not a known capture. It has no color/ (a ScanNet export), no intrinsic.txt "
        "(posed_images) and no rgb.txt (TUM RGB-D)."
    )
