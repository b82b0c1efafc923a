"""What the names of files say of an input."""

import os
import re
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from crossgate.perception.interfaces import Source

VIDEO_SUFFIXES = frozenset(
    ".3gp .asf .avi .flv .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .ogv .ts .webm .wmv".split()  # noqa: SIM905
)
PICTURE_SUFFIXES = frozenset(
    ".avif .bmp .heic .heif .hif .jfif .jpeg .jpg .png .tif .tiff .webp".split()  # noqa: SIM905
)


class NamedLayout(NamedTuple):
    """A built-in reader."""

    recognises: Callable[[Path], bool]
    open: Callable[[Path], Source]


def holds(folder: Path, *entries: str) -> bool:
    return all(os.path.exists(folder / entry) for entry in entries)  # noqa: PTH110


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


def files_by_number(folder: Path, suffixes: Collection[str], form: str = "{}") -> dict[int, Path]:
    """Ascending. 7.png and 007.PNG both have the number 7. `form` is that of a file's stem."""
    before, after = form.split("{}")
    found = {}
    for file in sorted(folder.iterdir()) if folder.is_dir() else ():
        number = file.stem.removeprefix(before).removesuffix(after)
        is_named = number.isdecimal() and file.stem == form.format(number)
        if is_named and file.suffix.lower() in suffixes and file.is_file():
            found[int(number)] = file
    return dict(sorted(found.items()))


def live_photos_among(entries: Collection[Path]) -> dict[Path, Path]:
    """Each one's picture, by its clip. An iPhone saves IMG_1.MOV beside IMG_1.HEIC."""
    stills = {path.stem: path for path in entries if path.suffix.lower() in (".heic", ".heif")}
    clips = (path for path in entries if path.suffix.lower() == ".mov")
    return {clip: stills[clip.stem] for clip in clips if clip.stem in stills}


def pictures_among(entries: Iterable[Path]) -> list[Path]:
    return [path for path in entries if path.suffix.lower() in PICTURE_SUFFIXES]
