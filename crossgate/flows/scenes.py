"""From what a question calls its scene to a stored context, built first if need be."""

import glob
import os
from pathlib import Path

from crossgate._errors import CrossgateError
from crossgate._files import user_path
from crossgate.context import Context, Store

_VIDEO_SUFFIXES = {".3gp", ".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpg", ".mts", ".ts", ".webm"}


def locate(reference: str, store: Store, videos: Path | None = None) -> str | Path:
    """A stored scene's name or, failing that, the path of an input, looked for in `videos`."""
    for text in dict.fromkeys((reference, reference.strip())):
        if text in store:
            return text
        if path := _find_input(text, videos):
            return path
    if scene := _stored_from(Path(reference.strip()), store):
        return scene
    if videos:
        raise CrossgateError(f"{reference!r} is neither a stored scene nor an input in {videos}.")
    if "/" in reference or _is_video(Path(reference)):
        raise CrossgateError(f"{reference} does not exist.")
    raise store.unknown(reference)


def context_for(found: str | Path, store: Store) -> Context:
    if isinstance(found, str):
        return store.load(found)

    from crossgate.flows.build import build_all
    from crossgate.flows.plan import make_plan
    from crossgate.flows.settings import BuildSettings

    plan = make_plan(found, store, BuildSettings())
    # A context of this very input is kept, whatever settings the user built it with.
    stored = store.find(plan.scene)
    if stored and stored.provenance.input_digest == plan.provenance.input_digest:
        return stored
    build_all([plan])
    return store.load(plan.scene)


def _stored_from(path: Path, store: Store) -> str | None:
    """The scene that was built from an input of this path, which need not be at hand any more."""
    scene = path.stem if _is_video(path) else path.name
    stored = store.find(scene)
    if stored and Path(stored.provenance.input_path).parts[-len(path.parts) :] == path.parts:
        return scene
    return None


def _is_video(path: Path) -> bool:
    return path.suffix.lower() in _VIDEO_SUFFIXES


def _find_input(reference: str, videos: Path | None) -> Path | None:
    if not reference or not reference.isprintable():
        return None
    path = user_path(videos / reference if videos else reference)
    # Unlike Path.exists, this takes a name that is too long as simply not there.
    if os.path.exists(path):  # noqa: PTH110
        return path
    if videos is None or "/" in reference:
        return None
    # Benchmarks keep one folder of videos for each of their sources.
    name = f"{glob.escape(reference)}.*"
    found = [*videos.glob(name), *videos.glob(f"*/{name}")]
    found = sorted(path for path in found if path.stem == reference and _is_video(path))
    if len(found) > 1:
        raise CrossgateError(f"{reference!r} could be {found[0]} or {found[1]}. Give its path.")
    return found[0] if found else None
