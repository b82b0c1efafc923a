"""A scene's corrections cannot be made again from its input, so their file has a spare copy.

The copy is named by its content. That shows which of the two is right when they differ.
"""

import hashlib
from pathlib import Path

from crossgate._errors import CrossgateError, NewerFormatError
from crossgate._progress import log
from crossgate.context import Store
from crossgate.correcting.commands import repair_command
from crossgate.correcting.records import History, read_history


def read_corrections(store: Store, scene: str) -> History:
    path = store.corrections_path(scene)
    copies = _copies(path)
    if not copies or _copy_for(path) in copies:
        return read_history(path)
    # Another process was writing between the two looks.
    if _copies(path) != copies:
        return read_corrections(store, scene)
    advice = f"Restore it from its copy with: {repair_command(scene, store)}"
    if not path.exists():
        raise CrossgateError(
            f"{path} is missing. To go on without its corrections, delete {copies[0]}. {advice}"
        )
    try:
        history = read_history(path)
    except NewerFormatError:
        raise
    except CrossgateError as error:
        raise CrossgateError(f"{path} is damaged. {advice}") from error
    log.warning("%s was edited or damaged, and is used as it is. %s", path, advice)
    return history


def write_corrections(store: Store, scene: str, history: History) -> None:
    """The steps are so ordered that a kill between any two of them looks like no damage."""
    path, content = store.corrections_path(scene), history.as_json().encode()
    old, copy = _copies(path), _named_by(path, content)
    for target in (copy, path) if old else (path, copy):
        _write(store, scene, target, content)
    with store.reporting_write_errors():
        for stale in {*old, copy} - ({copy} if history.corrections else set()):
            stale.unlink()


def damaged_corrections(store: Store, scene: str) -> list[Path]:
    path = store.corrections_path(scene)
    copies = _copies(path)
    try:
        read_history(path)
    except CrossgateError:
        return [path]
    if copies and _copy_for(path) not in copies:
        return [path]
    return [copy for copy in copies if not _is_sound(copy)]


def mend_corrections(store: Store, scene: str) -> None:
    """Restore the file from its copy, or else make the copy from the file."""
    path = store.corrections_path(scene)
    try:
        is_usable = bool(read_history(path).corrections)
    except NewerFormatError:
        return
    except CrossgateError:
        is_usable = False
    copies, own = _copies(path), _copy_for(path)
    if own not in copies and (sound := list(filter(_is_sound, copies))):
        if path.exists():
            _write(store, scene, aside := path.with_suffix(".replaced"), path.read_bytes())
            log.warning("What %s held is kept as %s.", path, aside.name)
        _write(store, scene, path, max(sound, key=lambda one: one.stat().st_mtime).read_bytes())
    elif own and is_usable and not _is_sound(own):
        _write(store, scene, own, path.read_bytes())
    if (own := _copy_for(path)) and _is_sound(own):
        for stale in set(copies) - {own}:
            stale.unlink()


def _copies(path: Path) -> list[Path]:
    return sorted(path.parent.glob(f"{path.stem}.*.copy"))


def _named_by(path: Path, content: bytes) -> Path:
    return path.with_name(f"corrections.{hashlib.sha256(content).hexdigest()[:16]}.copy")


def _copy_for(path: Path) -> Path | None:
    try:
        return _named_by(path, path.read_bytes())
    except OSError:
        return None


def _is_sound(copy: Path) -> bool:
    return _copy_for(copy) == copy


def _write(store: Store, scene: str, target: Path, content: bytes) -> None:
    with store.writing(target, scene) as draft:
        draft.write_bytes(content)
