"""The limits on ZIP archives from users."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crossgate._errors import CrossgateError, first_line

MAX_MEMBER_BYTES = 512 * 2**20
MAX_EXPANSION = 100


def check_expansion(path: Path, archive: zipfile.ZipFile) -> None:
    """zipfile never gives more of a member than its declared size, so that can be trusted."""
    sizes = [member.file_size for member in archive.infolist()]
    allowed = max(MAX_MEMBER_BYTES, MAX_EXPANSION * path.stat().st_size)
    if max(sizes, default=0) > MAX_MEMBER_BYTES or sum(sizes) > allowed:
        raise CrossgateError(
            f"{path} would expand past the limit for an archive: 512 MiB for one file in it, and "
            f"in all {MAX_EXPANSION} times its own size."
        )


@contextmanager
def reading_archive(path: Path) -> Iterator[None]:
    try:
        yield
    # A password comes as RuntimeError, and a missing member as KeyError.
    except (OSError, zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError) as error:
        raise CrossgateError(
            f"{path} is truncated, damaged or locked, or is not what its name says. "
            f"({first_line(error)})"
        ) from error
