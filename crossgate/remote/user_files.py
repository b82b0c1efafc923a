"""The one place where a user's path or URL becomes a local path."""

import re
from pathlib import Path, PurePosixPath
from typing import Self

from crossgate._errors import CrossgateError
from crossgate._files import PathLike, as_url, is_url, user_path
from crossgate.context import Store


class UserFiles:
    """A URL gets a local copy. What was written is uploaded at the end of the `with` block.

    Name what is read before what is written, so that no output can replace an input.
    """

    def __init__(self) -> None:
        self._urls: dict[Path, str] = {}
        self._written: list[Path] = []
        self._videos: Path | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if error is None and self._written:
            from crossgate.remote.copies import deliver

            for file in self._written:
                deliver(file, self._urls[file])
        elif isinstance(error, CrossgateError):
            for file, url in self._urls.items():
                error.args = (str(error).replace(str(file), url),)

    def read(self, given: PathLike) -> Path:
        if local := _local(given):
            return local
        from crossgate.remote.copies import fetch

        return self._standing_for(given, fetch(as_url(given)))

    def read_videos(self, given: PathLike, questions: Path, store: Store) -> Path:
        """Of a folder in a bucket, only those that the questions name and the store lacks."""
        if local := _local(given):
            return local
        from crossgate.remote.copies import fetch_videos

        self._videos = fetch_videos(as_url(given), questions, store)
        return self._standing_for(given, self._videos)

    def write(self, given: PathLike) -> Path:
        if local := _local(given):
            return local
        from crossgate.remote.copies import place_for

        self._check_distinct(as_url(given))
        self._written.append(file := place_for(as_url(given)))
        return self._standing_for(given, file)

    def _standing_for(self, url: PathLike, file: Path) -> Path:
        self._urls[file] = as_url(url)
        return file

    def _check_distinct(self, url: str) -> None:
        """From every file that was fetched, by itself or in a folder, and from other outputs."""
        for file, other in self._urls.items():
            inner = PurePosixPath(_one_spelling(url))
            outer = PurePosixPath(_one_spelling(other))
            # A folder of videos may well hold the last run's answers too.
            is_read = file != self._videos and inner.is_relative_to(outer)
            if inner == outer or (is_read and (file / inner.relative_to(outer)).exists()):
                raise CrossgateError(
                    f"{url} is also an input or another output. Name another file."
                )


def _local(given: PathLike) -> Path | None:
    if not is_url(given):
        return user_path(given)
    # As itself, a file:// URL meets the checks that keep a local input from being overwritten.
    url = as_url(given)
    return Path(url.removeprefix("file://")) if url.startswith("file://") else None


def _one_spelling(url: str) -> str:
    return re.sub("^abfs://", "az://", url)
