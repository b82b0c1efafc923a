"""Progress bars and notes. Neither goes to stdout."""

import logging
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from operator import length_hint
from threading import Lock
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

T = TypeVar("T")

log = logging.getLogger("crossgate")

_SECONDS_BETWEEN_LINES = 15
_changing_bars = Lock()


def printable(text: object) -> str:
    """`text` with control characters spelled out, so that it cannot drive a terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.{seconds < 10:d}f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield `items` under a progress bar, or with a line now and then if stderr is no terminal."""
    shown = _as_a_bar if sys.stderr.isatty() else _as_lines
    with shown(description, total or length_hint(items) or None) as report:
        for done, item in enumerate(items, start=1):
            yield item
            report(done)


@contextmanager
def _as_lines(description: str, total: int | None) -> Iterator[Callable[[int], None]]:
    start = last = time.monotonic()

    def report(done: int) -> None:
        nonlocal last
        if time.monotonic() - last < _SECONDS_BETWEEN_LINES or done == total:
            return
        last = time.monotonic()
        if total:
            left = duration((last - start) / done * max(0, total - done))
            log.info("%s: %d of %d, with about %s left", description, done, total, left)
        else:
            log.info("%s: %d so far", description, done)

    log.info("%s", description)
    yield report


@contextmanager
def _as_a_bar(description: str, total: int | None) -> Iterator[Callable[[int], None]]:
    with _changing_bars:
        bars = _bars()
        bar = bars.add_task(printable(description), total=total)
        bars.start()
    try:
        yield lambda done: bars.update(bar, completed=done)
    finally:
        with _changing_bars:
            if len(bars.tasks) == 1:
                bars.stop()
            bars.remove_task(bar)


@cache
def _bars() -> "Progress":
    """One display, for bars within bars and for those of other threads."""
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        # One scene can take longer than the usual half minute that speed is judged over.
        speed_estimate_period=24 * 3600,
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
