"""Checking a public function's arguments against its annotations. Nothing is converted."""

import inspect
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields
from functools import wraps
from numbers import Integral, Real
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin

from crossgate._errors import ArgumentError

_Function = TypeVar("_Function", bound=Callable[..., Any])


def checked(function: _Function) -> _Function:
    signature = inspect.signature(function)

    @wraps(function)
    def call(*given: Any, **named: Any) -> Any:
        for name, value in signature.bind(*given, **named).arguments.items():
            parameter = signature.parameters[name]
            for one in value if parameter.kind is parameter.VAR_POSITIONAL else [value]:
                _check(function.__name__, name, one, parameter.annotation)
        return function(*given, **named)

    return call  # type: ignore[return-value]


def check_fields(settings: Any) -> None:
    for one in fields(settings):
        _check(type(settings).__name__, one.name, getattr(settings, one.name), one.type)


def _check(owner: str, name: str, value: object, kind: Any) -> None:
    if not _fits(value, kind):
        wanted = re.sub(r"\b(?:\w+\.)+", "", inspect.formatannotation(kind))
        raise ArgumentError(f"{owner}(): {name} must be {wanted}, not {repr(value)[:60]}.")


def _fits(value: Any, kind: Any) -> bool:
    origin, parts = get_origin(kind) or kind, get_args(kind)
    if origin is UnionType:
        return any(_fits(value, part) for part in parts)
    # A plug-in is checked where it is registered, which can say what it lacks.
    if origin is Any or getattr(origin, "_is_protocol", False):
        return True
    if origin is bool:
        return not isinstance(value, str)
    if origin in (Iterable, Sequence):
        if isinstance(value, str | bytes) or not isinstance(value, Iterable):
            return False
        return not isinstance(value, list | tuple | set) or all(_fits(v, parts[0]) for v in value)
    if origin is Mapping and isinstance(value, Mapping):
        return all(_fits(k, parts[0]) and _fits(v, parts[1]) for k, v in value.items())
    return isinstance(value, {int: Integral, float: Real}.get(origin, origin))
