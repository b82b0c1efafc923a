"""Progress bars and notes. Neither goes to stdout."""

import logging
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.console import Console

T = TypeVar("T")

log = logging.getLogger("crossgate")


def printable(text: object) -> str:
    """`text` with control characters spelled out, so that it cannot drive a terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.{seconds < 10:d}f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


@cache
def _console() -> "Console":
    """Bars inside bars stack only if they share a console."""
    from rich.console import Console

    return Console(stderr=True)


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield `items` under a progress bar, or after one log line if stderr is no terminal."""
    if not sys.stderr.isatty():
        log.info("%s", description)
        yield from items
        return

    from rich import progress

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        # One scene can take longer than the usual half minute that speed is judged over.
        speed_estimate_period=24 * 3600,
        console=_console(),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        yield from bar.track(items, total=total, description=printable(description))
