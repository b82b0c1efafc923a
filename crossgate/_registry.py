"""Finding a part by its name, as `module:Name`, or as an object. Built-in parts come in so too."""

import inspect
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from importlib.metadata import EntryPoint, entry_points
from typing import Any, Generic, TypeVar

from crossgate._errors import CrossgateError, PluginError, first_line
from crossgate._files import key_of
from crossgate._progress import log

T = TypeVar("T")
Item = TypeVar("Item")

_PASSED = "object:"
passed: dict[str, "Loaded[Any]"] = {}
"""The objects that this process was handed, by the names that settings hold in their place."""


@dataclass(frozen=True)
class Loaded(Generic[T]):
    part: T
    origin: str
    """Where its code is, a digest of that code, and its argument. Empty for a built-in part."""

    @cached_property
    def identity(self) -> str:
        with self.blamed():
            own = getattr(self.part, "identity", "")
            return f"{self.origin} {own() if callable(own) else own}".strip()

    @contextmanager
    def blamed(self, kind: type[CrossgateError] = CrossgateError) -> Iterator[None]:
        """Whatever a plug-in raises inside this becomes an error that names it."""
        try:
            yield
        except Exception as error:
            if isinstance(error, CrossgateError) or not self.origin:
                raise
            name, cause = self.origin.partition("@")[0], type(error).__name__
            raise kind(f"The plug-in {name} raised {cause}: {first_line(error)}") from error

    def load(self, *given: object) -> None:
        """Have it load its weights, if it has any."""
        with self.blamed(PluginError):
            if hasattr(self.part, "load"):
                self.part.load(*given)

    def stream(
        self, items: Callable[[T], Iterable[Item]], conform: Callable[[Any], Item]
    ) -> Iterator[Item]:
        """What the part yields, checked if it is a plug-in. The taker's errors are not its own."""
        with self.blamed():
            yield from map(conform, items(self.part)) if self.origin else items(self.part)


def origin_of(part: Any) -> str:
    given = ""
    if isinstance(part, partial):
        part, given = part.func, repr((part.args, part.keywords))
    code = part if hasattr(part, "__qualname__") else type(part)
    module, source = code.__module__ or "__main__", ""
    if module.partition(".")[0] == "crossgate":
        return ""
    # Most edits of a script are not to its plug-in, so there only the definition counts.
    with suppress(KeyError, OSError, TypeError):
        source = inspect.getsource(code if module == "__main__" else sys.modules[module])
    return f"{module}:{code.__qualname__}@{key_of(source, given)[:8]}"


class Registry(Generic[T]):
    """A choice is `NAME[:ARGUMENT]` or `module:Name[:ARGUMENT]`. Nothing is imported until used."""

    def __init__(
        self, kind: str, group: str, methods: str, built_in: Mapping[str, str], usage: str = ""
    ) -> None:
        self.kind, self._group, self._methods = kind, group, methods.split()
        self.built_in = {name: EntryPoint(name, at, group) for name, at in built_in.items()}
        self._usage = usage or ", ".join(["auto", *built_in] if built_in else [])
        self._made: dict[tuple[object, ...], Loaded[T]] = {}

    @cached_property
    def installed(self) -> dict[str, EntryPoint]:
        found = {point.name.lower(): point for point in entry_points(group=self._group)}
        return {name: found[name] for name in sorted(found) if name not in self.built_in}

    @cached_property
    def usable(self) -> list[Loaded[T]]:
        """The installed parts. A broken one is named in a warning, and left out."""
        parts = []
        for name in self.installed:
            try:
                parts.append(self.create(name))
            except CrossgateError as error:
                log.warning("%s It is left out.", error)
        return parts

    def name_of(self, choice: object, *, unique: bool = False) -> str:
        """The one spelling of a choice, which settings can hold. Raises if it is not usable.

        Objects with one identity share a name, and the latest is used, unless it must be `unique`.
        """
        if isinstance(choice, str):
            self._load(choice)
            if choice in passed:
                return choice
            point, argument = self._find(choice)
            return f"{point.name}:{argument}" if argument else point.name
        self._check(choice, f"The {type(choice).__name__} that was given")
        loaded = Loaded(choice, origin_of(choice))
        own = loaded.origin if inspect.isclass(choice) else loaded.identity
        passed[name := _PASSED + own + f" #{id(choice):x}" * unique] = loaded
        return name

    def create(self, choice: str, **offered: object) -> Loaded[T]:
        """A class is called with those of `offered`, and of `argument`, that it names."""
        found, argument = self._load(choice)
        if not inspect.isclass(found.part):
            return found
        wanted = inspect.signature(found.part).parameters
        offered |= {"argument": argument} if argument else {}
        given = {name: value for name, value in offered.items() if name in wanted}
        # A plug-in is made once, so that it keeps its weights. Built-in parts cache their own.
        key = (found.part, *given.items()) if found.origin and "source" not in given else ()
        if (made := self._made.get(key)) is None:
            with found.blamed(PluginError):
                made = replace(found, part=found.part(**given))
            if key:
                self._made[key] = made
        return made

    @property
    def _choices(self) -> str:
        known = filter(None, [self._usage, *self.installed, "module:Name"])
        return f"Name one of: {', '.join(known)}."

    def _find(self, choice: str) -> tuple[EntryPoint, str]:
        if choice.startswith(_PASSED):
            raise PluginError(f"The {self.kind} {choice} was passed in Python. Pass it again.")
        name, _, rest = (part.strip() for part in choice.partition(":"))
        if point := self.built_in.get(name.lower()) or self.installed.get(name.lower()):
            return point, rest
        attribute, _, argument = rest.partition(":")
        if not all(map(str.isidentifier, f"{name}.{attribute}".split("."))):
            # A VLM's is not repeated, since a mistyped URL may hold a key.
            shown = "" if self.kind == "VLM" else f" {name[:80]!r}"
            raise PluginError(f"Unknown {self.kind}{shown}. {self._choices}")
        return EntryPoint(f"{name}:{attribute}", f"{name}:{attribute}", self._group), argument

    def _load(self, choice: str) -> tuple[Loaded[Any], str]:
        if choice in passed:
            return passed[choice], ""
        point, argument = self._find(choice)
        try:
            part = point.load()
        # Importing runs other people's code.
        except (Exception, SystemExit) as error:
            raise PluginError(
                f"The {self.kind} {point.name} cannot be imported ({type(error).__name__}: "
                f"{first_line(error)}). Is its package installed, or on PYTHONPATH?"
            ) from error
        self._check(part, point.name)
        takes = inspect.isclass(part) and inspect.signature(part).parameters.get("argument")
        if argument and not takes:
            raise PluginError(f"The {self.kind} {point.name} takes no argument after its name.")
        if takes and takes.default is takes.empty and not argument:
            raise PluginError(f"The {self.kind} {point.name} needs an argument. {self._choices}")
        origin = origin_of(part)
        return Loaded(part, origin and f"{origin} {argument}".strip()), argument

    def _check(self, part: object, name: str) -> None:
        """Before any call, so that a stored choice cannot run what is no plug-in."""
        if lacks := [one for one in self._methods if not callable(getattr(part, one, None))]:
            raise PluginError(f"{name} is no {self.kind}: it has no method {' or '.join(lacks)}.")
