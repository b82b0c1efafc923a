"""Seeing and correcting what was measured."""

import os
from pathlib import Path

from crossgate import correcting
from crossgate._files import PathLike, as_url, is_url, output, user_path
from crossgate._progress import track
from crossgate._validation import Many, checked
from crossgate.answering.writing import check_suffix, check_writable
from crossgate.context import Context, Store
from crossgate.correcting import Correction, load_corrected
from crossgate.perception.readers import is_recording
from crossgate.pipeline.batch.scenes import stored_context
from crossgate.pipeline.maintenance.upkeep import stored_scenes
from crossgate.remote.user_files import UserFiles


@checked
def scenes(*, store: PathLike | None = None) -> list[str]:
    """The names of the stored scenes."""
    return Store(store).scenes()


@checked
def load(scene: str, *, store: PathLike | None = None) -> Context:
    """A stored scene's context, with its corrections."""
    return load_corrected(scene, Store(store))


@checked
def correct(
    scene: str,
    action: str = "list",
    *words: str | int,
    at: str | Many[float] | None = None,
    size: str | Many[float] | None = None,
    toward: str | int | Many[float] | None = None,
    store: PathLike | None = None,
) -> list[Correction]:
    """Put a scene right, and return all of its corrections. Objects go by number or by name.

    The actions and their words are those of `crossgate correct`, in docs/corrections.md.
    """
    options = {"at": at, "size": size, "toward": toward}
    given = {name: value for name, value in options.items() if value is not None}
    texts = [str(word) for word in words]
    return correcting.correct(Store(store), scene, action, texts, given)


@checked
def report(
    source: PathLike | Context,
    *,
    out: PathLike,
    questions: PathLike | None = None,
    store: PathLike | None = None,
) -> None:
    """Write one offline page about a context, a stored scene, or a file of answers."""
    with UserFiles() as files:
        if not isinstance(source, Context) and is_url(source):
            source = files.read(source)
        asked, target = None if questions is None else files.read(questions), files.write(out)
        check_suffix(target, (".html", ".htm"))
        check_writable(target, [])
        page = _page(source, asked, Store(store), as_url(out) if is_url(out) else str(target))
        with output(target) as draft:
            draft.write_text(page, encoding="utf-8", errors="replace")


def _page(source: PathLike | Context, questions: Path | None, store: Store, out: str) -> str:
    if isinstance(source, Context) or not (questions or _is_batch(source, store)):
        from crossgate.reporting.scene import scene_page

        return scene_page(_context(source, store), store, out)
    from crossgate.pipeline.batch.context_copies import kept_store
    from crossgate.pipeline.batch.journal import journal_folder, questions_of_run
    from crossgate.reporting.batch import batch_page

    path = user_path(source)
    asked = questions or questions_of_run(path)
    return batch_page(path, asked, kept_store(journal_folder(path)), store)


@checked
def export(
    scene: str | Context | None = None, *, out: PathLike, store: PathLike | None = None
) -> None:
    """Write a scene, with its corrections, in the format that the suffix of `out` names.

    Its objects go to .parquet or .json, the whole scene to .glb, .gltf or Rerun's .rrd, its cloud
    to .ply, and its camera's path to .tum or .txt. With no scene, all objects go to one table.
    """
    from crossgate.reporting.exports import TABLE_WRITERS, WRITERS

    with UserFiles() as files:
        target, home = files.write(out), Store(store)
        check_suffix(target, TABLE_WRITERS if scene is None else [*TABLE_WRITERS, *WRITERS])
        check_writable(target, [])
        scenes = track(stored_scenes(home), "Exporting") if scene is None else []
        contexts = (load_corrected(one, home) for one in scenes)
        with output(target) as draft:
            if write_table := TABLE_WRITERS.get(target.suffix.lower()):
                write_table(contexts if scene is None else [_context(scene, home)], draft)
            elif scene is not None:
                WRITERS[target.suffix.lower()](_context(scene, home), home, draft)


def _is_batch(source: PathLike, store: Store) -> bool:
    path = user_path(source)
    return os.fspath(source) not in store and path.is_file() and not is_recording(path)


def _context(scene: PathLike | Context, store: Store) -> Context:
    return scene if isinstance(scene, Context) else stored_context(os.fspath(scene), None, store)
