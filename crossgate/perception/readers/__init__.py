"""Inputs, recognised by their layout. Outside conventions are converted here and nowhere else."""

import os
from functools import cache
from pathlib import Path

from crossgate._errors import CrossgateError
from crossgate._progress import log
from crossgate._registry import Loaded, Registry
from crossgate.perception.interfaces import Reader, Source
from crossgate.perception.layouts import pictures_among, visible_entries

# The first that recognises a path reads it. Installed readers are asked before these.
READERS: Registry[Reader] = Registry(
    "reader",
    "crossgate.readers",
    "recognises open",
    {
        "tum": f"{__name__}.tum:READER",
        "scannet": f"{__name__}.scannet:EXPORT",
        "posed_images": f"{__name__}.scannet:POSED_IMAGES",
        "stray": f"{__name__}.stray:READER",
        "record3d": f"{__name__}.record3d:READER",
        "arkitscenes": f"{__name__}.arkitscenes:READER",
        "nerfstudio": f"{__name__}.nerfstudio:READER",
        "colmap": f"{__name__}.colmap_model:READER",
        "polycam": f"{__name__}.polycam:READER",
        "scanner_app": f"{__name__}.scanner_app:READER",
        "replica": f"{__name__}.replica:READER",
        "seven_scenes": f"{__name__}.seven_scenes:READER",
        "zip": f"{__name__}.zipped:READER",
        "video": f"{__name__}.video:READER",
    },
)


@cache
def _built_in() -> list[Loaded[Reader]]:
    return list(map(READERS.create, READERS.built_in))


def reader_of(path: Path, choice: str = "auto") -> Loaded[Reader] | None:
    """The one that recognises this path. A choice is the only one that is asked."""
    readers = [*READERS.usable, *_built_in()] if choice == "auto" else [READERS.create(choice)]
    for reader in readers:
        try:
            with reader.blamed():
                if (not reader.origin or path.exists()) and reader.part.recognises(path):
                    return reader
        except CrossgateError as error:
            _warn_once(str(error).replace(str(path), "the path"))
    return None


@cache
def _warn_once(problem: str) -> None:
    log.warning("%s. What it fails on is left to the other readers.", problem.rstrip("."))


def is_recording(path: Path) -> bool:
    """Whether it is an input in one file, which need not be at hand."""
    return not os.path.isdir(path) and reader_of(path) is not None  # noqa: PTH112


def reader_for(path: Path, choice: str) -> Loaded[Reader] | None:
    """The one that opens this input. A choice is taken at its word."""
    return reader_of(path) if choice == "auto" else READERS.create(choice)


def open_input(path: Path, choice: str = "auto") -> Source:
    from crossgate.perception.readers.frame_folder import FrameFolder
    from crossgate.perception.readers.video import Video

    if not path.exists():
        raise CrossgateError(f"{path} does not exist.")
    if not (path.is_file() or path.is_dir()):
        raise CrossgateError(f"{path} is neither a file nor a folder.")
    if reader := reader_for(path, choice):
        with reader.blamed():
            if not isinstance(source := reader.part.open(path), Source):
                raise TypeError("its open() must return a Source or a Capture")
        return source
    if path.is_file() and path.suffix.lower() == ".zip":
        return READERS.create("zip").part.open(path)
    if path.is_file():
        return FrameFolder(path, [path]) if pictures_among([path]) else Video(path)
    entries = visible_entries(path)
    if pictures := pictures_among(entries):
        return FrameFolder(path, pictures, entries)
    if not entries:
        raise CrossgateError(f"{path} is an empty folder.")
    raise CrossgateError(
        f"{path} is not a known capture (ScanNet, posed_images, TUM RGB-D, Stray Scanner, "
        "Record3D, ARKitScenes, Polycam, 3D Scanner App, Replica, 7-Scenes, nerfstudio or COLMAP), "
        "and holds no JPEG, HEIC, AVIF, PNG, WebP, TIFF or BMP frames."
    )
