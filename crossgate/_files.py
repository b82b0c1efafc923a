"""Reading users' text files, content keys, and writes that appear whole or not at all."""

import errno
import hashlib
import json
import os
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from crossgate._errors import CrossgateError

Row = TypeVar("Row", bound=BaseModel)

PathLike = str | os.PathLike[str]

MAX_TEXT_BYTES = 512 * 2**20
_PARTIAL = ".partial-"
# One letter is a Windows drive, and fsspec chains schemes with `::`.
_SCHEME = re.compile(r"\s*((?:\w+::)*[A-Za-z][A-Za-z0-9+.-]+):/+")


def is_url(value: object) -> bool:
    """Also after `Path` has made `s3:/bucket` of `s3://bucket`, or `s3:` of `s3://`."""
    text = f"{os.fspath(value)}/" if isinstance(value, os.PathLike) else value
    return isinstance(text, str) and bool(_SCHEME.match(text))


def as_url(path: PathLike) -> str:
    """In one spelling, with no slash at its end. A local path becomes a file:// URL."""
    text = os.fspath(path if is_url(path) else f"file://{user_path(path)}")
    _, scheme, place = _SCHEME.split(f"{text}/", maxsplit=1)
    return f"{scheme.lower()}://{'/' * (scheme.lower() == 'file')}{place.rstrip('/')}"


def as_typed(path: PathLike) -> str:
    """For messages, since `Path` drops a slash from a URL."""
    return as_url(path) if is_url(path) else os.fspath(path)


def user_path(path: PathLike, within: Path | None = None) -> Path:
    """Absolute, with links kept, since a scene is named after the link and not its target."""
    if is_url(path):
        raise CrossgateError(
            f"{as_url(path)} is a URL, and this must be a local path. A store is a local folder "
            "too: copy it to and from a bucket with `store push URL` and `store pull URL`."
        )
    return Path(os.path.abspath(Path(within or "", os.path.expanduser(path))))  # noqa: PTH100, PTH111


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise CrossgateError(f"{path} is over the limit of 512 MiB for a text file.")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise CrossgateError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise CrossgateError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    if not text.strip():
        raise CrossgateError(f"{path} is empty.")
    return text


def encodable(text: str) -> str:
    """With a question mark for each lone surrogate, which JSON can carry and UTF-8 cannot."""
    return text.encode(errors="replace").decode()


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that hold something, each with its number in the file."""
    # Not splitlines(), which also breaks at separators that JSON allows inside a string.
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        if line.strip():
            yield number, line


def parse_json(text: str, where: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise CrossgateError(
            f"{where} is not valid JSON, or is cut short: {error.msg} (character {error.pos})."
        ) from error
    except (RecursionError, ValueError) as error:
        raise CrossgateError(f"{where} holds a value too deep or too long to read.") from error


def parse_object(text: str, where: str) -> dict[str, Any]:
    if text.lstrip().startswith("["):
        raise CrossgateError(f"{where} starts a JSON list, where one object, {{…}}, should be.")
    value = parse_json(text, where)
    if not isinstance(value, dict):
        raise CrossgateError(f"{where} should be one JSON object, written {{…}}.")
    return value


def parse_row(text: str, where: str) -> dict[str, Any]:
    return field_names(parse_object(text, where), where)


def field_names(row: dict[str, Any], where: str) -> dict[str, Any]:
    """The row under its keys in lower case, since users write them in any."""
    fields = {key.strip().lower(): value for key, value in row.items()}
    if len(fields) < len(row):
        raise CrossgateError(f"{where} has two fields whose names differ only in case or spaces.")
    return fields


def validate(model: type[Row], fields: object, where: str) -> Row:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        problem = error.errors()[0]
        field = ".".join(map(str, problem["loc"]))
        message = problem["msg"].removeprefix("Value error, ")
        raise CrossgateError(f"{where}: {field + ': ' if field else ''}{message}.") from error


def read_rows(path: Path, model: type[Row]) -> Iterator[Row]:
    """The rows of a JSON Lines file. The first bad one is an error that gives its line."""
    for number, line in numbered_lines(path):
        where = f"{path}, line {number}"
        yield validate(model, parse_row(line, where), where)


def key_of(*parts: object) -> str:
    """A short stable name for JSON-serialisable settings and other keys."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest_of(paths: Iterable[Path]) -> str:
    """A key for the bytes of these files in this order, wherever they lie."""
    digests = []
    for path in paths:
        try:
            digests.append(sha256_of(path))
        except OSError as error:
            raise CrossgateError(f"Cannot read {path}: {error.strerror}.") from error
    return key_of(digests)


def partial_named(scratch: Path, name: str) -> Path:
    return scratch / f"{_PARTIAL}{name}"


def new_partial(scratch: Path) -> Path:
    return partial_named(scratch, uuid.uuid4().hex)


def leftovers(scratch: Path) -> list[Path]:
    """Unfinished work. It is a killed run's if the caller holds the folder's lock."""
    return list(scratch.glob(f"{_PARTIAL}*"))


def sweep(scratch: Path) -> None:
    for leftover in leftovers(scratch):
        shutil.rmtree(leftover, ignore_errors=True)


def force_to_disk(path: Path) -> None:
    """A file's bytes, or the names in a folder."""
    # Windows opens no folder, and flushes only a file that is open for writing.
    if os.name == "nt" and path.is_dir():
        return
    descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        # Some network file systems cannot do it for a folder.
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):
            raise
    finally:
        os.close(descriptor)


def make_folder(folder: Path) -> None:
    """With any that lead to it, each so that it outlasts a power cut."""
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        force_to_disk(folder.parent)


def put_in_place(draft: Path, target: Path) -> None:
    """A rename after which a power cut leaves the old content or the new, and never a part."""
    for path in (*draft.rglob("*"), draft):
        force_to_disk(path)
    make_folder(target.parent)
    draft.replace(target)
    force_to_disk(target.parent)


@contextmanager
def atomic(target: Path, scratch: Path | None = None) -> Iterator[Path]:
    """Yield a path at which to make a file or folder, which then becomes `target` in one rename.

    On an error nothing is left, not even a parent folder that was made for it. `scratch` is a
    folder on the same disk for the unfinished work; the default is beside `target`.
    """
    scratch = scratch or target.parent
    made = [folder for folder in (scratch, *scratch.parents) if not folder.exists()]
    holder = new_partial(scratch)
    try:
        make_folder(scratch)
        holder.mkdir(parents=True)
        draft = holder / "draft"
        yield draft
        try:
            put_in_place(draft, target)
        except OSError:
            # Folders are named by their content, so another run has finished the same work.
            if not (draft.is_dir() and target.is_dir()):
                raise
    finally:
        shutil.rmtree(holder, ignore_errors=True)
        for folder in made:
            with suppress(OSError):
                folder.rmdir()


@contextmanager
def output(target: Path, scratch: Path | None = None) -> Iterator[Path]:
    """Like `atomic`, for a file that the user asked for. A failure to write it names it."""
    try:
        with atomic(target, scratch) as draft:
            yield draft
    except OSError as error:
        raise CrossgateError(f"Cannot write {target}: {error.strerror or error}.") from error
