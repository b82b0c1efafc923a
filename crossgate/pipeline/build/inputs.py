"""From what the user names to single inputs: folders are searched, and globs and manifests read."""

import glob
import os
import posixpath
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, takewhile
from pathlib import Path

from pydantic import AliasChoices, BaseModel, ConfigDict, Field

from crossgate._errors import CrossgateError, SetupError
from crossgate._files import PathLike, as_url, is_url, numbered_lines, user_path, validate
from crossgate._progress import log
from crossgate._tables import Record, read_table
from crossgate.perception.layouts import (
    holds,
    live_photos_among,
    natural_order,
    pictures_among,
    scene_name,
    visible_entries,
)
from crossgate.perception.readers import reader_of
from crossgate.perception.readers.scannet import EXPORT
from crossgate.pipeline.build.request import RemoteInput

_PATH_COLUMNS = ("path", "video", "input")
_MANIFESTS = {".csv", ".json", ".jsonl", ".parquet", ".tsv", ".txt", ".xlsx"}
_CAPTURE_FOLDERS = ("color", "depth")
_LEAST_FRAMES = 2


class _Row(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    path: str = Field(validation_alias=AliasChoices(*_PATH_COLUMNS), pattern=r"^[^\x00]+$")
    scene: str | None = Field(None, validation_alias=AliasChoices("scene", "scene_name", "name"))


@dataclass
class Inputs:
    found: list[tuple[Path | RemoteInput, str | None]] = field(default_factory=list)
    """Each with the name that a manifest or its path gives its scene."""
    problems: dict[str, str] = field(default_factory=dict)
    """Why a folder or a manifest's row gave no input."""
    reader: str = "auto"
    notes: list[str] = field(default_factory=list)
    """On what was found and left out."""


def located(named: PathLike) -> Path | str:
    """An absolute path, or a URL."""
    return as_url(named) if is_url(named) else user_path(named)


def find_inputs(
    named: Iterable[PathLike],
    reader: str = "auto",
    *,
    may_be_empty: bool = False,
    name_by_path: bool = False,
) -> Inputs:
    inputs, places = Inputs(reader=reader), list(map(located, named))
    for place in places:
        path = Path(place)
        is_table = path.suffix.lower() in _MANIFESTS and (is_url(place) or path.is_file())
        if is_table and isinstance(place, str) and glob.escape(place) == place:
            from crossgate.remote.copies import fetch

            _add_manifest(fetch(place), inputs, place)
        elif is_table and isinstance(place, Path) and not reader_of(place, reader):
            _add_manifest(place, inputs)
        elif isinstance(place, str):
            _add_url(place, inputs, may_be_empty)
        else:
            _add(place, inputs, may_be_empty)
    for note in dict.fromkeys(inputs.notes):
        log.warning("%s", note)
    if name_by_path:
        inputs.found = _named_by_path(inputs.found, places)
    return inputs


def _named_by_path(
    found: Sequence[tuple[Path | RemoteInput, str | None]], named: Sequence[Path | str]
) -> list[tuple[Path | RemoteInput, str | None]]:
    """From the folder that holds all that was named, so that a new input changes no name."""
    places = {one: Path(one.url if isinstance(one, RemoteInput) else one) for one, _ in found}
    above = {folder for place in places.values() for folder in place.parents}
    singles = set(places.values())
    roots = [_root_of(Path(place), above, singles) for place in named]
    tops = {
        is_remote: os.path.commonpath(list(alike))
        for is_remote, alike in groupby(sorted(roots, key=is_url), is_url)
    }

    def name_of(one: Path | RemoteInput) -> str:
        folder = places[one].parent
        shared = Path(os.path.commonpath([folder, tops.get(is_url(folder), folder)]))
        # The first part is a path's slash, or a URL's scheme.
        return "--".join([*folder.parts[max(1, len(shared.parts)) :], own_name(one)])

    return [(one, name or name_of(one)) for one, name in found]


def _root_of(named: Path, folders: Collection[Path], inputs: Collection[Path]) -> Path:
    """A searched folder itself, a glob's fixed part, or the folder of an input or a manifest."""
    if named in folders:
        return named
    if named in inputs or named.suffix.lower() in _MANIFESTS:
        named = named.parent
    return Path(*takewhile(lambda part: glob.escape(part) == part, named.parts))


def own_name(one: Path | RemoteInput) -> str:
    return one.name if isinstance(one, RemoteInput) else scene_name(one)


def _add_manifest(path: Path, inputs: Inputs, url: str | None = None) -> None:
    """Its paths are relative to its own folder. `url` is where it was downloaded from."""
    if path.suffix.lower() == ".txt":
        lines = ((f"{path}, line {n}", line.strip()) for n, line in numbered_lines(path))
        rows = [Record(at, {"path": line.strip('"')}) for at, line in lines if line[0] != "#"]
    else:
        rows = read_table(path, *_PATH_COLUMNS)
    for where, fields, problem in rows:
        where = where.replace(str(path), url or str(path))
        try:
            if problem:
                raise problem
            row = validate(_Row, fields, where)
            place = _place_of(row.path, url or path)
            if isinstance(place, str):
                _add_url(place, inputs, may_be_empty=False, scene=row.scene)
            elif row.scene:
                inputs.found.append((place, row.scene))
            else:
                _add(place, inputs, may_be_empty=False)
        except SetupError:
            raise
        except CrossgateError as error:
            inputs.problems[where] = str(error)


def _place_of(listed: str, manifest: Path | str) -> Path | str:
    if isinstance(manifest, Path):
        return as_url(listed) if is_url(listed) else user_path(listed, manifest.parent)
    # Whoever can write to a bucket must not get this machine's own files built and pushed.
    scheme, _, place = manifest.partition("://")
    if listed.startswith(("/", "~")) or (is_url(listed) and not listed.startswith(f"{scheme}:")):
        raise CrossgateError(f"{manifest} may list only relative paths and {scheme}:// URLs.")
    relative = f"{scheme}://{posixpath.normpath(f'{place}/../{listed}')}"
    return as_url(listed if is_url(listed) else relative)


def _add_url(url: str, inputs: Inputs, may_be_empty: bool, scene: str | None = None) -> None:
    from crossgate.remote.outline import outline_of, stamp_of

    with outline_of(url) as outline:
        own = Inputs(reader=inputs.reader)
        if scene:
            own.found.append((outline.path, scene))
        else:
            _add(outline.path, own, may_be_empty)
        for path, name in own.found:
            assert isinstance(path, Path)
            if files := outline.files_of(path):
                changed = max(entry.changed for entry in files.values())
                one = RemoteInput(outline.as_urls(path), scene_name(path), stamp_of(files), changed)
                inputs.found.append((one, name))
            # A bucket's folder does not exist while it is empty.
            elif not may_be_empty:
                inputs.problems[url] = f"{url} does not exist."
        inputs.problems |= {outline.as_urls(k): outline.as_urls(v) for k, v in own.problems.items()}
        inputs.notes += map(outline.as_urls, own.notes)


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


def check_there(named: PathLike) -> str:
    """A glob may come to match later, but a mistyped name would fail every night."""
    if isinstance(place := located(named), str):
        from crossgate.remote.bucket import Bucket
        from crossgate.remote.outline import before_glob

        Bucket(before_glob(place)).check()
    elif not os.path.lexists(place) and _as_pattern(place) is None:
        raise CrossgateError(f"{place} does not exist.")
    return str(place)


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
        reader = reader_of(path, inputs.reader)
        by_folders = (reader is None or reader.part is EXPORT) and any(
            holds(path, name) for name in _CAPTURE_FOLDERS
        )
        if reader and not by_folders:
            yield path
            return
        entries = visible_entries(path)
    except OSError as error:
        inputs.problems[str(path)] = f"Cannot read {path}: {error.strerror}."
        return
    inside = [one for entry in entries for one in _search(entry, seen, inputs)]
    if by_folders:
        yield from _capture_or_neighbours(path, inside, inputs)
        return
    # Pictures beside other inputs are thumbnails, but a Live Photo's clip is no other input.
    live = live_photos_among(entries)
    are_frames = inputs.reader == "auto" and len(pictures_among(entries)) >= _LEAST_FRAMES
    if are_frames and live.keys() >= set(inside):
        inside = [path]
        if live:
            inputs.notes.append(
                f"{path} has Live Photos. Their pictures are used, not their clips."
            )
    elif live:
        inputs.notes.append(
            f"{len(live)} picture(s) of Live Photos, such as {next(iter(live.values()))}, are left "
            "out, and their clips are built. To build the pictures, name them on their own."
        )
    yield from inside


def _capture_or_neighbours(folder: Path, inside: list[Path], inputs: Inputs) -> list[Path]:
    """For a folder that has a `color` or `depth` in it, which may be a capture or a coincidence."""
    recordings = [one for one in inside if reader_of(one, inputs.reader)]
    # A capture that lacks a file is still one input, and not several folders of frames.
    if not recordings or holds(folder, "color", "pose"):
        inputs.notes += [f"{one} is inside a capture. Name it to build it." for one in recordings]
        return [folder]
    parts = {folder / name for name in _CAPTURE_FOLDERS}.intersection(inside).difference(recordings)
    inputs.notes += [f"{one} is left out, as a part of no whole capture." for one in sorted(parts)]
    return [one for one in inside if one not in parts]


def _in_a_store(folder: Path) -> bool:
    parts = (folder, *folder.parents)
    return any(
        p.name in ("stages", "stills", "work") and (p.parent / "work/.lock").exists() for p in parts
    )
