"""Local copies of the files that a command reads from a bucket, or writes to one."""

import os
from collections.abc import Callable, Collection
from pathlib import Path, PurePosixPath

from crossgate._errors import CrossgateError
from crossgate._files import PathLike, as_url, key_of, output, user_path
from crossgate.context import Store
from crossgate.remote.bucket import Bucket, each


def fetch(url: PathLike, is_wanted: Callable[[str], bool] | None = None) -> Path:
    """A file or a folder. Only what has changed since the last time is downloaded."""
    bucket = Bucket(url)
    copy, files = _cache() / "read" / bucket.local_name, bucket.list()
    if not files:
        bucket.check()
        raise CrossgateError(f"{bucket.url} does not exist.")

    def refresh(name: str) -> None:
        file, note = copy / name, _cache() / "versions" / key_of(bucket.url_of(name))
        if not (file.is_file() and note.is_file() and note.read_text() == files[name].version):
            with output(file) as draft:
                bucket.download(name, draft)
            with output(note) as draft:
                draft.write_text(files[name].version)

    if "" in files:
        refresh("")
        return copy
    copy.mkdir(parents=True, exist_ok=True)
    for file in list(copy.rglob("*")):
        name = file.relative_to(copy).as_posix()
        # What is hidden may be another run's download.
        if file.is_file() and name not in files and "/." not in f"/{name}":
            file.unlink()
    each(refresh, [x for x in files if not is_wanted or is_wanted(x) or (copy / x).exists()])
    return copy


def origin_of(path: PathLike) -> str:
    """The URL that a copy was fetched from, or else the path itself."""
    copies = _cache() / "read"
    if not Path(path).is_relative_to(copies):
        return os.fspath(path)
    return as_url(Path(path).relative_to(copies).as_posix().replace("/", "://", 1))


def fetch_videos(url: PathLike, questions: Path, store: Store) -> Path:
    """Of a folder of videos, only the inputs that the questions name and the store lacks."""
    from crossgate.answering import Question
    from crossgate.answering.reading import read_questions

    names: set[str] = set()
    for row in read_questions(questions):
        if isinstance(row, Question):
            scenes = [] if row.scene in store else [row.video or row.scene]
            paths = [path for path in (*scenes, *row.images) if isinstance(path, str)]
            names.update(PurePosixPath(path.strip()).name for path in paths)
    return fetch(url, lambda name: _is_named(PurePosixPath(name), names))


def _is_named(path: PurePosixPath, names: Collection[str]) -> bool:
    return any(part in names for part in (*path.parts, path.stem))


def place_for(url: PathLike) -> Path:
    """Where to write what `deliver` will upload. It is the same each time, so a run can resume."""
    bucket = Bucket(url)
    if bucket.url.count("/") < 3:
        raise CrossgateError(f"{bucket.url} is a bucket. Name a file in it.")
    bucket.check()
    return _cache() / "written" / key_of(bucket.url) / bucket.local_name.name


def deliver(file: Path, url: str) -> None:
    """With what was written beside it, such as the record of its run. The file goes last."""
    bucket, folder = Bucket(url.rpartition("/")[0]), file.parent
    beside = {one for one in folder.rglob("*") if one.is_file() and one.name != "lock"} - {file}
    # Stages are named by their content, and their frames are most of a run's bytes.
    for stages in folder.glob("*/store/stages"):
        there = bucket.list(stages.relative_to(folder).as_posix())
        sent = {stages / name: entry.size for name, entry in there.items()}
        beside = {one for one in beside if sent.get(one) != one.stat().st_size}
    each(lambda one: bucket.upload(one, one.relative_to(folder).as_posix()), beside)
    bucket.upload(file, file.name)
    # What an earlier run left there, such as its corrections, would pass for this one's.
    for scenes in folder.glob("*/store/scenes"):
        place = scenes.relative_to(folder).as_posix()
        stale = [name for name in bucket.list(place) if not (scenes / name).is_file()]
        each(bucket.remove, [f"{place}/{name}" for name in stale])


def _cache() -> Path:
    return user_path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "crossgate"
