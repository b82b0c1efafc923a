"""From what the user names to single inputs: folders are searched, and globs and manifests read."""

import glob
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import AliasChoices, BaseModel, ConfigDict, Field

from crossgate._errors import CrossgateError
from crossgate._files import numbered_lines, user_path, validate
from crossgate._tables import Record, read_table
from crossgate.perception.layouts import natural_order, pictures_among, visible_entries
from crossgate.perception.readers import reader_of

_PATH_COLUMNS = ("path", "video", "input")
_TABLES = {".csv", ".json", ".jsonl", ".parquet", ".tsv", ".xlsx"}
_LEAST_FRAMES = 2


class _Row(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    path: str = Field(validation_alias=AliasChoices(*_PATH_COLUMNS), pattern=r"^[^\x00]+$")
    scene: str | None = Field(None, validation_alias=AliasChoices("scene", "scene_name", "name"))


@dataclass
class Inputs:
    found: list[tuple[Path, str | None]] = field(default_factory=list)
    """Each with the name that a manifest gives its scene."""
    problems: dict[str, str] = field(default_factory=dict)
    """Why a folder or a manifest's row gave no input."""
    reader: str = "auto"


def find_inputs(
    named: Iterable[str | os.PathLike[str]], reader: str = "auto", *, may_be_empty: bool = False
) -> Inputs:
    inputs = Inputs(reader=reader)
    for path in map(user_path, named):
        is_table = path.suffix.lower() in {*_TABLES, ".txt"} and path.is_file()
        if is_table and not reader_of(path, reader):
            _add_manifest(path, inputs)
        else:
            _add(path, inputs, may_be_empty)
    return inputs


def _add_manifest(path: Path, inputs: Inputs) -> None:
    """Its paths are relative to its own folder."""
    if path.suffix.lower() == ".txt":
        lines = ((f"{path}, line {n}", line.strip()) for n, line in numbered_lines(path))
        rows = [Record(at, {"path": line.strip('"')}) for at, line in lines if line[0] != "#"]
    else:
        rows = read_table(path, *_PATH_COLUMNS)
    for where, fields, problem in rows:
        try:
            if problem:
                raise problem
            row = validate(_Row, fields, where)
        except CrossgateError as error:
            inputs.problems[where] = str(error)
            continue
        target = user_path(path.parent / os.path.expanduser(row.path))  # noqa: PTH111
        if row.scene:
            inputs.found.append((target, row.scene))
        else:
            _add(target, inputs, may_be_empty=False)


def _add(path: Path, inputs: Inputs, may_be_empty: bool) -> None:
    # Unlike Path's own tests, these take a name that is too long as simply not there.
    if os.path.isdir(path):  # noqa: PTH112
        starts, nothing = [path], f"{path} is not a known capture, and holds no video or frames."
    elif (pattern := _as_pattern(path)) is not None:
        matches = map(Path, glob.glob(pattern, recursive=True))  # noqa: PTH207
        starts, nothing = natural_order(matches), f"{path} does not exist, and matches no input."
    else:
        inputs.found.append((path, None))
        return
    seen: set[Path] = set()
    found = dict.fromkeys(one for start in starts for one in _search(start, seen, inputs))
    # `**` also matches what lies inside a capture.
    inputs.found += [(one, None) for one in found if found.keys().isdisjoint(one.parents)]
    if not (found or may_be_empty):
        inputs.problems[str(path)] = nothing


def check_there(path: Path) -> Path:
    """A glob may come to match later, but a mistyped name would fail every night."""
    if not os.path.lexists(path) and _as_pattern(path) is None:
        raise CrossgateError(f"{path} does not exist.")
    return path


def _as_pattern(path: Path) -> str | None:
    """The part of it that exists is taken as it is, whatever characters it holds."""
    there = next(part for part in (path, *path.parents) if os.path.lexists(part))
    rest = str(path.relative_to(there))
    return f"{glob.escape(str(there))}/{rest}" if glob.escape(rest) != rest else None


def _search(path: Path, seen: set[Path], inputs: Inputs) -> Iterator[Path]:
    if not path.is_dir():
        if reader_of(path, inputs.reader):
            yield path
        return
    try:
        # A link may lead back up, and a store holds folders of frames.
        if (real := path.resolve()) in seen or _in_a_store(real):
            return
        seen.add(real)
        # A capture that lacks a file is still one input, and not several folders of frames.
        if reader_of(path, inputs.reader) or (path / "depth").is_dir():
            yield path
            return
        entries = visible_entries(path)
    except OSError as error:
        inputs.problems[str(path)] = f"Cannot read {path}: {error.strerror}."
        return
    inside = [one for entry in entries for one in _search(entry, seen, inputs)]
    # Pictures beside other inputs are thumbnails.
    are_frames = inputs.reader == "auto" and len(pictures_among(entries)) >= _LEAST_FRAMES
    yield from inside or [path] * are_frames


def _in_a_store(folder: Path) -> bool:
    parts = (folder, *folder.parents)
    return any(
        p.name in ("stages", "stills", "work") and (p.parent / "work/.lock").exists() for p in parts
    )
