"""Any capture as the ZIP archive that an app hands over. It is unpacked while it is in use."""

import re
import tempfile
import weakref
import zipfile
from functools import lru_cache
from pathlib import Path

from crossgate._archives import check_expansion, reading_archive
from crossgate._errors import CrossgateError
from crossgate.perception.interfaces import Source
from crossgate.perception.layouts import NamedLayout, visible_entries
from crossgate.perception.readers import open_input, reader_of
from crossgate.perception.readers.capture import Capture

_MOST_FILES = 200_000
# Where a folder is searched, these tell a capture from any other archive.
_OF_A_CAPTURE = re.compile(
    r"(?:^|/)(?:keyframes/|lowres_wide/|pose/\d|rgbd/\d|frame_\d+\.json$|frame-\d+\.pose\.txt$"
    r"|(?:transforms\.json|odometry\.csv|(?:traj|rgb|intrinsic)\.txt|cameras\.(?:bin|txt))$)"
)


def read_zipped(path: Path) -> Source:
    stat = path.stat()
    unpacked = _unpacked(path, stat.st_size, stat.st_mtime_ns)
    root = folder = Path(unpacked.name, path.name)
    while not reader_of(folder) and len(inner := _folders_in(folder)) == 1:
        (folder,) = inner
    try:
        if not reader_of(folder):
            raise CrossgateError(f"{path} holds no one capture. Unpack it, and build the folder.")
        source = open_input(folder)
    except CrossgateError as error:
        raise CrossgateError(str(error).replace(str(root), str(path))) from error
    views = source.views if isinstance(source, Capture) else ()
    files = (file for one in views for file in (one.color, one.depth, one.confidence) if file)
    if not all(file.resolve().is_relative_to(root.resolve()) for file in files):
        raise CrossgateError(f"{path} names a picture that is outside it.")
    # The folder is removed once nothing refers to it.
    weakref.finalize(source, id, unpacked)
    return source


@lru_cache(maxsize=1)
def _unpacked(path: Path, size: int, changed: int) -> tempfile.TemporaryDirectory[str]:
    """A build opens its input several times."""
    folder = tempfile.TemporaryDirectory(prefix="crossgate-unzipped-")
    with reading_archive(path), zipfile.ZipFile(path) as archive:
        check_expansion(path, archive)
        if len(archive.infolist()) > _MOST_FILES:
            raise CrossgateError(f"{path} is over the limit of {_MOST_FILES:,} files an archive.")
        Path(folder.name, path.name).mkdir()
        # It makes no links, and keeps every name within the folder.
        archive.extractall(Path(folder.name, path.name))
    return folder


def _folders_in(folder: Path) -> list[Path]:
    return [entry for entry in visible_entries(folder) if entry.is_dir()]


def _recognises(path: Path) -> bool:
    if path.suffix.lower() != ".zip" or not path.is_file() or not path.stat().st_size:
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            return any(map(_OF_A_CAPTURE.search, archive.namelist()))
    except (OSError, zipfile.BadZipFile):
        # A copy that was cut short must be reported, and not passed over.
        return True


READER = NamedLayout(_recognises, read_zipped)
