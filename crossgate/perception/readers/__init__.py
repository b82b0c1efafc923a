"""Inputs, recognised by their layout. Outside conventions are converted here and nowhere else."""

from pathlib import Path

from crossgate._errors import CrossgateError
from crossgate.perception.layouts import capture_layout, pictures_among, visible_entries
from crossgate.perception.readers.arkitscenes import read_arkitscenes
from crossgate.perception.readers.capture import Capture
from crossgate.perception.readers.decord_video import DecordVideo
from crossgate.perception.readers.frame_folder import FrameFolder
from crossgate.perception.readers.record3d import read_record3d
from crossgate.perception.readers.scannet import read_posed_images, read_scannet
from crossgate.perception.readers.stray import read_stray
from crossgate.perception.readers.tum import read_tum
from crossgate.perception.readers.video import Video

__all__ = ["Capture", "DecordVideo", "Source", "Video", "open_input"]

Source = Video | Capture | FrameFolder

_READERS = {
    "arkitscenes": read_arkitscenes,
    "posed_images": read_posed_images,
    "record3d": read_record3d,
    "scannet": read_scannet,
    "stray": read_stray,
    "tum": read_tum,
}


def open_input(path: Path) -> Source:
    if not path.exists():
        raise CrossgateError(f"{path} does not exist.")
    if not (path.is_file() or path.is_dir()):
        raise CrossgateError(f"{path} is neither a file nor a folder.")
    if layout := capture_layout(path):
        return _READERS[layout](path)
    if path.is_file():
        return Video(path)
    entries = visible_entries(path)
    if pictures := pictures_among(entries):
        return FrameFolder(path, pictures)
    if not entries:
        raise CrossgateError(f"{path} is an empty folder.")
    raise CrossgateError(
        f"{path} is not a known capture (ScanNet, posed_images, TUM RGB-D, Stray Scanner, Record3D "
        "or ARKitScenes), and holds no JPEG, PNG, WebP, TIFF or BMP frames."
    )
