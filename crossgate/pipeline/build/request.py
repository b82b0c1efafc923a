"""One input to be built, and a fingerprint by which to know it without reading it."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from crossgate._errors import CrossgateError
from crossgate._files import key_of, partial_named
from crossgate.context.locks import last_crash, scratch_of
from crossgate.perception.readers import reader_of
from crossgate.pipeline.build.settings import BuildSettings

# Deep enough for any capture, and a stop to links that lead back up.
_CAPTURE_DEPTH = 6


@dataclass(frozen=True)
class RemoteInput:
    """An input in a bucket, as its listing shows it."""

    url: str
    name: str
    stamp: str
    changed: float


@dataclass(frozen=True)
class BuildRequest:
    """Only paths and plain settings, so that any process can carry it out."""

    path: Path
    scene: str
    store: Path
    settings: BuildSettings
    replace: bool = False
    wanted: frozenset[str] = frozenset()
    """Names from questions, searched for too where the segmenter can."""
    amends: bool = False
    """Whether it mends or adds to a stored scene, with that scene's own settings."""
    needs: tuple[str, ...] | None = None
    """The stages that must be sound, if not all. A question needs at most the frames."""
    camera_only: bool = False
    """Whether its questions need no object."""
    remote: RemoteInput | None = None
    """What is downloaded to `path`, for as long as it is built."""
    push: str | None = None
    """The URL that the scene is pushed to."""

    @property
    def origin(self) -> str:
        return self.remote.url if self.remote else str(self.path)

    def last_crash(self) -> float:
        return last_crash(self.store, self.scene)


def download_folder(store: Path, scene: str) -> Path:
    """It counts as unfinished work, so what a killed run left there is swept up."""
    return partial_named(scratch_of(store, scene), "input")


class Fingerprint(NamedTuple):
    key: str
    changed: float
    """When the input last changed, in seconds since the epoch."""


def fingerprint_of(request: BuildRequest) -> Fingerprint:
    """A copy can set a file's time of writing back, but not the time of its last change."""
    if remote := request.remote:
        return Fingerprint(key_of(remote.url, remote.stamp), remote.changed)
    try:
        is_capture = request.settings.reader != "auto" or reader_of(request.path)
        stats = sorted(_stats(str(request.path), _CAPTURE_DEPTH if is_capture else 1))
    except FileNotFoundError as error:
        raise CrossgateError(f"{error.filename} does not exist.") from error
    except OSError as error:
        raise CrossgateError(f"Cannot read {error.filename}: {error.strerror}.") from error
    return Fingerprint(key_of(stats), max(changed for *_, changed in stats) / 1e9)


def _stats(path: str, depth: int) -> Iterator[tuple[str, int, int, int]]:
    stat = os.stat(path)  # noqa: PTH116
    yield path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
    if depth and os.path.isdir(path):  # noqa: PTH112
        with os.scandir(path) as entries:
            for entry in entries:
                if entry.name.startswith("."):
                    continue
                # What vanishes meanwhile has changed its folder's times.
                with suppress(FileNotFoundError):
                    yield from _stats(entry.path, depth - 1 if entry.is_dir() else 0)


def is_arriving(fingerprint: Fingerprint, settle: float) -> bool:
    return settle > 0 and time.time() - fingerprint.changed < settle
