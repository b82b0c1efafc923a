"""Seeing and correcting what was measured."""

import os
from collections.abc import Sequence

from crossgate import correcting
from crossgate._files import PathLike, output, user_path
from crossgate.answering.writing import check_suffix, check_writable
from crossgate.context import Context, Store
from crossgate.correcting import Correction, load_corrected
from crossgate.flows.scenes import stored_context
from crossgate.perception.layouts import is_recording


def scenes(*, store: PathLike | None = None) -> list[str]:
    """The names of the stored scenes."""
    return Store(store).scenes()


def load(scene: str, *, store: PathLike | None = None) -> Context:
    """A stored scene's context, with its corrections."""
    return load_corrected(scene, Store(store))


def correct(
    scene: str,
    action: str = "list",
    *words: str | int,
    at: str | Sequence[float] | None = None,
    size: str | Sequence[float] | None = None,
    toward: str | int | Sequence[float] | None = None,
    store: PathLike | None = None,
) -> list[Correction]:
    """Put a scene right, and return all of its corrections. Objects go by number or by name.

    The actions are `list`, `rename OBJECT LABEL`, `merge OBJECT OBJECT...`, `drop OBJECT...`,
    `add LABEL` (with `at`, and `size` in metres), `scale OBJECT=LENGTH`, `front OBJECT` (with
    `toward`: an object, or x and y) and `undo [NUMBER]`.
    """
    options = {"at": at, "size": size, "toward": toward}
    given = {name: value for name, value in options.items() if value is not None}
    texts = [str(word) for word in words]
    return correcting.correct(Store(store), scene, action.strip().lower(), texts, given)


def report(
    source: PathLike,
    *,
    out: PathLike,
    questions: PathLike | None = None,
    store: PathLike | None = None,
) -> None:
    """Write one offline page about a stored scene, or about a file of answers."""
    target, home, path = user_path(out), Store(store), user_path(source)
    check_suffix(target, (".html", ".htm"))
    check_writable(target, [])
    is_batch = os.fspath(source) not in home and not is_recording(path) and path.is_file()
    if questions is not None or is_batch:
        from crossgate.flows.journal import questions_of_run
        from crossgate.reporting.batch import batch_page

        asked = questions_of_run(path) if questions is None else user_path(questions)
        page = batch_page(path, asked, home)
    else:
        from crossgate.reporting.scene import scene_page

        page = scene_page(stored_context(os.fspath(source), None, home), home)
    with output(target) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")


def export(scene: str, *, out: PathLike, store: PathLike | None = None) -> None:
    """Write a scene for Rerun (.rrd), its cloud (.ply), or its camera's path (.tum or .txt)."""
    from crossgate.reporting.exports import WRITERS

    target, home = user_path(out), Store(store)
    check_suffix(target, WRITERS)
    check_writable(target, [])
    context = stored_context(scene, None, home)
    with output(target) as draft:
        WRITERS[target.suffix.lower()](context, home, draft)
