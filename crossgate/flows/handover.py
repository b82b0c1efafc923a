"""To know that there is work, a caller has already opened it. The flow does not do so again."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_opened: ContextVar[Any] = ContextVar("opened", default=None)


@contextmanager
def handing_over(opened: object) -> Iterator[None]:
    token = _opened.set(opened)
    try:
        yield
    finally:
        _opened.reset(token)


def handed_over() -> Any:
    """The report or the batch, unless the run was started from Prefect itself."""
    return _opened.get()
