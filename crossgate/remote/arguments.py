"""Letting a function that reads and writes local files take URLs for them."""

import inspect
import re
from collections.abc import Callable
from functools import wraps
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

from crossgate._errors import CrossgateError
from crossgate._files import as_url, is_url, user_path
from crossgate.context import Store

_Function = TypeVar("_Function", bound=Callable[..., Any])


def with_urls(reads: str = "", writes: str = "") -> Callable[[_Function], _Function]:
    """The function gets a local copy for each URL among these arguments, or in a list of them.

    What it wrote is uploaded when it returns. `videos` must come after `questions` in `reads`.
    """

    def extend(function: _Function) -> _Function:
        signature = inspect.signature(function)

        @wraps(function)
        def call(*given: Any, **named: Any) -> Any:
            bound = signature.bind(*given, **named)
            with Copies(bound.arguments, reads, writes):
                return function(*bound.args, **bound.kwargs)

        return call  # type: ignore[return-value]

    return extend


class Copies:
    """Inside this, `arguments` has local paths in place of its URLs."""

    def __init__(self, arguments: dict[str, Any], reads: str, writes: str) -> None:
        self._arguments, self._reads, self._writes = arguments, reads.split(), writes.split()
        self._urls: dict[Path, str] = {}
        self._written: list[Path] = []

    def __enter__(self) -> None:
        for name in (*self._reads, *self._writes):
            if isinstance(value := self._arguments.get(name), list | tuple):
                self._arguments[name] = type(value)(self._local(name, one) for one in value)
            elif value is not None:
                self._arguments[name] = self._local(name, value)

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if error is None and self._written:
            from crossgate.remote.copies import deliver

            for file in self._written:
                deliver(file, self._urls[file])
        elif isinstance(error, CrossgateError):
            for file, url in self._urls.items():
                error.args = (str(error).replace(str(file), url),)

    def _local(self, name: str, value: Any) -> Any:
        if not is_url(value):
            return value
        from crossgate.remote import copies

        url, store = as_url(value), Store(self._arguments.get("store"))
        if url.startswith("file://"):
            # As itself, it meets the checks that keep a local input from being overwritten.
            return Path(url.removeprefix("file://"))
        if name in self._writes:
            self._check_distinct(url)
            self._written.append(file := copies.place_for(url))
        elif name == "videos":
            file = copies.fetch_videos(url, user_path(self._arguments["questions"]), store)
        else:
            file = copies.fetch(url)
        self._urls[file] = url
        return file

    def _check_distinct(self, url: str) -> None:
        """From every file that was fetched, by itself or in a folder, and from other outputs."""
        for file, other in self._urls.items():
            inner = PurePosixPath(_one_spelling(url))
            outer = PurePosixPath(_one_spelling(other))
            # A folder of videos may well hold the last run's answers too.
            is_read = file != self._arguments.get("videos") and inner.is_relative_to(outer)
            if inner == outer or (is_read and (file / inner.relative_to(outer)).exists()):
                raise CrossgateError(
                    f"{url} is also an input or another output. Name another file."
                )


def _one_spelling(url: str) -> str:
    return re.sub("^abfs://", "az://", url)
