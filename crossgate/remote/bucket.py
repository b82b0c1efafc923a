"""The files under one URL. Whatever goes wrong there becomes one clear error."""

import errno
import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple, TypeVar

from crossgate._errors import CrossgateError, SetupError, first_line
from crossgate._files import PathLike, as_url, atomic, key_of, sha256_of
from crossgate._progress import log

T = TypeVar("T")

# In each of these but `file`, an object appears whole or not at all.
_PACKAGES = {"s3": "s3fs", "gs": "gcsfs", "az": "adlfs", "abfs": "adlfs", "file": "fsspec"}
_TRANSFERS_AT_ONCE, _MOST_NAME_BYTES = 8, 255
# These clients cut a name off here.
_VERSION_MARKS = {"s3": "?versionId=", "az": "?versionid=", "abfs": "?versionid="}


class RemoteError(CrossgateError):
    """A transfer failed, through no fault of an input's content."""


class UnreachableError(RemoteError, SetupError):
    """Every transfer would fail."""


class Entry(NamedTuple):
    size: int
    version: str
    """Changes with the content."""
    changed: float
    """In seconds since the epoch."""


def is_contained(name: str) -> bool:
    """Whether it names a file inside any folder. An object's name can be anything."""
    parts = name.encode(errors="replace").split(b"/")
    return not re.search(r"[\\\x00]", name) and all(
        0 < len(part) <= _MOST_NAME_BYTES and part not in (b".", b"..") for part in parts
    )


def each(work: Callable[[T], object], items: Iterable[T]) -> None:
    """Several at a time, since a small file's transfer is mostly waiting."""
    with ThreadPoolExecutor(_TRANSFERS_AT_ONCE) as pool:
        list(pool.map(work, items))


class Bucket:
    """Names are relative to `url`, and the empty name is `url` itself."""

    def __init__(self, url: PathLike) -> None:
        self.url = as_url(url)
        self.scheme, _, place = self.url.partition("://")
        if self.scheme not in _PACKAGES:
            known = ", ".join(f"{scheme}://" for scheme in _PACKAGES)
            raise CrossgateError(f"{self.url} is not in object storage. Use one of {known}.")
        if "::" in place or not is_contained(place.removeprefix("/")):
            raise CrossgateError(f"{self.url} must name a bucket, and have no '..' or '::' in it.")
        self.version_mark = _VERSION_MARKS.get(self.scheme)
        self.local_name = Path(self.scheme, place.removeprefix("/"))
        """A relative path that no other URL has."""
        with self._reporting("open"):
            try:
                from fsspec import url_to_fs

                self._fs, self._root = url_to_fs(self.url, use_listings_cache=False)
            except ImportError as error:
                package = _PACKAGES[self.scheme]
                raise SetupError(f"{self.url} needs {package}: pip install {package}") from error

    def url_of(self, name: str) -> str:
        return f"{self.url}/{name}" if name else self.url

    def check(self) -> None:
        """Raise now for what would otherwise go wrong only after the work."""
        with self._reporting("reach"):
            try:
                self._of_path(self._fs.info, "")
            except FileNotFoundError:
                if self.scheme != "file" and self._is_absent():
                    raise UnreachableError(f"The bucket of {self.url} does not exist.") from None

    def _is_absent(self) -> bool:
        try:
            self._fs.info(self._root.split("/")[0])
        except (FileNotFoundError, PermissionError) as error:
            # Credentials that are limited to a prefix may not ask.
            return isinstance(error, FileNotFoundError)
        return False

    def list(self, name: str = "") -> dict[str, Entry]:
        """The files at or under `name`, by their names relative to it."""
        root, found = self._path(name), {}
        with self._reporting("list", name), suppress(FileNotFoundError):
            found = self._of_path(self._fs.find, name, detail=True)
            # For a single file, adlfs gives only its name.
            if not isinstance(found, dict):
                found = {path: self._fs.info(path) for path in found}
        files, folders = {}, {str(one) for path in found for one in PurePosixPath(path).parents}
        for path, facts in found.items():
            inner = path.removeprefix(root).removeprefix("/")
            # A name can be both an object and a folder there.
            if facts["type"] == "directory" or path.endswith("/") or path in folders:
                continue
            if path == root or is_contained(inner):
                files[inner] = _entry(facts)
            else:
                log.warning("%s/%s cannot name a file, so it is skipped.", self.url_of(name), inner)
        return files

    def read(self, name: str, most_bytes: int) -> bytes | None:
        """None if it is not there."""
        with self._reporting("read", name), suppress(FileNotFoundError):
            content: bytes = self._of_path(self._fs.cat_file, name, start=0, end=most_bytes + 1)
            if len(content) > most_bytes:
                raise RemoteError(f"{self.url_of(name)} is over the limit of {most_bytes:,} bytes.")
            return content
        return None

    def download(self, name: str, file: Path) -> None:
        with self._reporting("download", name):
            file.parent.mkdir(parents=True, exist_ok=True)
            self._fs.get_file(self._path(name), str(file))

    def upload(self, file: Path, name: str) -> None:
        with self._reporting("write", name):
            if self.scheme == "file":
                with atomic(Path(self._path(name))) as draft:
                    self._fs.put_file(str(file), str(draft))
            else:
                self._fs.put_file(str(file), self._path(name))

    def remove(self, name: str) -> None:
        with self._reporting("remove", name):
            self._fs.rm_file(self._path(name))

    def version_of(self, name: str) -> str | None:
        """What `write_if_unchanged` takes. None if it is not there."""
        with self._reporting("read", name), suppress(FileNotFoundError):
            if self.scheme == "file":
                return sha256_of(Path(self._path(name)))
            facts = self._of_path(self._fs.info, name)
            return str(facts.get("generation") or facts.get("ETag") or facts["etag"])
        return None

    def write_if_unchanged(self, name: str, content: bytes, version: str | None) -> bool:
        """Compare and swap. Gives False if another writer came first."""
        try:
            with self._reporting("write", name):
                if self.scheme == "file":
                    return self._swap_file(name, content, version)
                self._swap_object(self._path(name), content, version)
        except RemoteError:
            # Each client reports a failed condition in its own way.
            if self.version_of(name) == version:
                raise
            return False
        return True

    def _swap_file(self, name: str, content: bytes, version: str | None) -> bool:
        from filelock import FileLock

        with FileLock(Path(self._root, ".lock")):
            if self.version_of(name) != version:
                return False
            with atomic(Path(self._path(name)), Path(self._root)) as draft:
                draft.write_bytes(content)
        return True

    def _swap_object(self, path: str, content: bytes, version: str | None) -> None:
        try:
            self._fs.pipe_file(path, content, **_condition(self.scheme, version))
        except OSError as error:
            # Some servers that speak S3 have no conditional writes.
            if error.errno != errno.ENOSYS:
                raise
            self._fs.pipe_file(path, content)

    def _path(self, name: str) -> str:
        if self.version_mark and self.version_mark in self.url_of(name):
            raise RemoteError(f"{self.url_of(name)} would be taken for a version. Rename it.")
        return f"{self._root}/{name}" if name else str(self._root)

    def _of_path(self, read: Callable[..., Any], name: str, **options: object) -> Any:
        """To credentials that are limited to a prefix, S3 calls what is absent forbidden."""
        path = self._path(name)
        try:
            return read(path, **options)
        except PermissionError as error:
            if self.scheme == "s3" and "/" in path and self._lists_no_object(path):
                raise FileNotFoundError(path) from error
            raise

    def _lists_no_object(self, path: str) -> bool:
        folder, _, last = path.rpartition("/")
        try:
            return path not in self._fs.find(folder, prefix=last)
        except PermissionError:
            # Then it is the prefix itself, or this is forbidden too.
            self._fs.find(path, prefix=".")
            return True

    @contextmanager
    def _reporting(self, verb: str, name: str = "") -> Iterator[None]:
        try:
            yield
        except CrossgateError:
            raise
        # Each storage's client has errors of its own.
        except Exception as error:
            of_one_file = verb in ("download", "read") and isinstance(
                error, FileNotFoundError | PermissionError | FileExistsError | NotADirectoryError
            )
            why = "it does not exist" if isinstance(error, FileNotFoundError) else first_line(error)
            kind = RemoteError if of_one_file else UnreachableError
            raise kind(f"Cannot {verb} {self.url_of(name)}: {why.rstrip('.')}.") from error


def _condition(scheme: str, version: str | None) -> dict[str, object]:
    if version is None:
        return {"mode": "create"}
    if scheme == "s3":
        return {"IfMatch": version}
    if scheme == "gs":
        return {"if_generation_match": int(version)}
    from azure.core import MatchConditions

    return {"etag": version, "match_condition": MatchConditions.IfNotModified}


def _entry(facts: dict[str, Any]) -> Entry:
    time = next(filter(None, map(facts.get, ("LastModified", "last_modified", "mtime"))), 0)
    changed = time.timestamp() if isinstance(time, datetime) else float(time)
    tag = facts.get("ETag") or facts.get("etag") or changed
    return Entry(facts["size"], key_of(facts["size"], tag), changed)
