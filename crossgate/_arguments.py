"""Checking a public function's arguments against its annotations. NumPy scalars become plain."""

import inspect
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields
from functools import partial, wraps
from numbers import Integral, Real
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin

import numpy as np

from crossgate._errors import ArgumentError

_Function = TypeVar("_Function", bound=Callable[..., Any])


def checked(function: _Function) -> _Function:
    signature = inspect.signature(function)

    @wraps(function)
    def call(*given: Any, **named: Any) -> Any:
        bound = signature.bind(*given, **named)
        for name, value in bound.arguments.items():
            check = partial(
                _checked, function.__name__, name, signature.parameters[name].annotation
            )
            is_many = signature.parameters[name].kind is inspect.Parameter.VAR_POSITIONAL
            bound.arguments[name] = tuple(map(check, value)) if is_many else check(value)
        return function(*bound.args, **bound.kwargs)

    return call  # type: ignore[return-value]


def check_fields(frozen: Any) -> None:
    """Of a frozen dataclass. None is left for the class to judge."""
    for one in fields(frozen):
        if (value := getattr(frozen, one.name)) is not None:
            value = _checked(type(frozen).__name__, one.name, one.type, value)
            object.__setattr__(frozen, one.name, value)


def _checked(owner: str, name: str, kind: Any, value: Any) -> Any:
    value = value.item() if getattr(value, "ndim", None) == 0 else value
    if _fits(value, kind):
        return value
    if isinstance(value, os.PathLike) and _fits("", kind):
        return os.fspath(value)
    wanted = re.sub(r"\b(?:\w+\.)+", "", inspect.formatannotation(kind))
    raise ArgumentError(f"{owner}(): {name} must be {wanted}, not {repr(value)[:60]}.")


def _fits(value: Any, kind: Any) -> bool:
    origin, parts = get_origin(kind) or kind, get_args(kind)
    if origin is UnionType:
        return any(_fits(value, part) for part in parts)
    # A plug-in is checked where it is registered, which can say what it lacks.
    if origin is Any or getattr(origin, "_is_protocol", False):
        return True
    if origin is int and isinstance(value, float):
        return value.is_integer()
    if origin is bool:
        return not isinstance(value, str)
    if origin in (Iterable, Sequence):
        if isinstance(value, str | bytes) or not np.iterable(value):
            return False
        return not isinstance(value, list | tuple | set) or all(_fits(v, parts[0]) for v in value)
    if origin is Mapping and isinstance(value, Mapping):
        return all(_fits(k, parts[0]) and _fits(v, parts[1]) for k, v in value.items())
    return isinstance(value, {int: Integral, float: Real}.get(origin, origin))
