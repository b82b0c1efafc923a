"""Who may change what in a store. The system frees a lock when its holder dies."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from crossgate._errors import CrossgateError
from crossgate._files import leftovers, make_folder, new_partial, sweep
from crossgate._progress import log

if TYPE_CHECKING:
    from filelock import BaseFileLock


NO_SCENE = ""
"""For work on the store as a whole."""


class BusyError(CrossgateError):
    """Another run holds what was asked for."""


def scratch_of(root: Path, scene: str) -> Path:
    return root.joinpath("work", scene)


@contextmanager
def holding_scene(
    root: Path, scene: str, *, wait: bool = True, mark: bool = True
) -> Iterator[None]:
    """A thread may take it again while it holds it.

    Work that is done in one step needs no `mark` to show that a crash cut it short.
    """
    scratch = scratch_of(root, scene)
    make_folder(root)
    scratch.mkdir(parents=True, exist_ok=True)
    lock = _lock(scratch / "lock")
    with ExitStack() as held:
        if not _try(lock, held):
            if not wait:
                raise BusyError(f"Another run is working on {scene!r}.")
            log.info("Waiting for another run that is working on %s.", scene)
            held.enter_context(lock)
        if lock.lock_counter == 1:
            # Passing through this waits out a prune that began before the scene was locked.
            with _lock(root / "work" / ".lock"):
                sweep(scratch)
        if lock.lock_counter == 1 and mark:
            # Only a crash leaves this behind. A full disk must not keep a scene from being removed.
            with suppress(OSError):
                (sign := new_partial(scratch)).mkdir()
                held.callback(shutil.rmtree, sign, ignore_errors=True)
        yield


def last_crash(root: Path, scene: str) -> float:
    """When a run began work on the scene that it has not ended, as a timestamp, or else 0."""
    with suppress(OSError):
        return max((one.stat().st_mtime for one in leftovers(scratch_of(root, scene))), default=0)
    return 0


@contextmanager
def holding_store(root: Path) -> Iterator[None]:
    """No scene is being worked on inside this. What killed runs left is removed first."""
    (root / "work").mkdir(exist_ok=True)
    with _lock(root / "work" / ".lock"):
        for path in root.glob("work/*/lock"):
            with ExitStack() as held:
                if not _try(_lock(path), held):
                    raise BusyError(f"A run is working on {path.parent.name!r}. Wait for its end.")
                sweep(path.parent)
        sweep(scratch_of(root, NO_SCENE))
        yield


def _lock(path: Path) -> "BaseFileLock":
    from filelock import FileLock

    return FileLock(path, is_singleton=True)


def _try(lock: "BaseFileLock", held: ExitStack) -> bool:
    try:
        held.enter_context(lock.acquire(blocking=False))
    except TimeoutError:
        return False
    return True
