"""Who may change what in a store. The system frees a lock when its holder dies."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from crossgate._errors import CrossgateError
from crossgate._files import sweep
from crossgate._progress import log

if TYPE_CHECKING:
    from filelock import BaseFileLock


NO_SCENE = ""
"""For work on the store as a whole."""


class BusyError(CrossgateError):
    """Another run holds what was asked for."""


def scratch_of(root: Path, scene: str) -> Path:
    return root / "work" / scene


@contextmanager
def holding_scene(root: Path, scene: str, *, wait: bool = True) -> Iterator[None]:
    """A thread may take it again while it holds it."""
    scratch = scratch_of(root, scene)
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
        yield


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
