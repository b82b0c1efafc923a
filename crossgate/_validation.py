"""Pydantic's checks of what users pass, with crossgate's own error."""

import inspect
import os
from collections.abc import Callable, Iterable
from dataclasses import fields
from functools import wraps
from typing import Annotated, Any, TypeVar, get_args

from pydantic import (
    ConfigDict,
    GetPydanticSchema,
    TypeAdapter,
    ValidationError,
    validate_call,
)
from pydantic_core import core_schema

from crossgate._errors import ArgumentError
from crossgate._files import as_typed

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Item = TypeVar("_Item")
_CONFIG = ConfigDict(arbitrary_types_allowed=True, defer_build=True)

# As a list, since pydantic would take one string for an iterable of its letters.
Many = Annotated[
    Iterable[_Item],
    GetPydanticSchema(lambda kind, schema_of: schema_of(list[get_args(kind)[0]])),  # type: ignore[misc]
]
Unchecked = Annotated[_Item, GetPydanticSchema(lambda *_: core_schema.any_schema())]
"""For a plug-in or an array, which is checked where more can be said of what it lacks."""


def checked(function: _Function) -> _Function:
    # Pydantic would look up the result's class, which is imported only when it is needed.
    del function.__annotations__["return"]
    validated = validate_call(config=_CONFIG)(function)

    @wraps(function)
    def call(*given: Any, **named: Any) -> Any:
        try:
            return validated(*map(_plain, given), **{key: _plain(x) for key, x in named.items()})
        except ValidationError as error:
            if error.title != function.__name__:
                raise
            name = error.errors()[0]["loc"][0]
            if isinstance(name, int):
                own = inspect.signature(function).parameters.values()
                name = [one.name for one in own if one.kind < one.KEYWORD_ONLY][: name + 1][-1]
            raise _refusal(function.__name__, name, error) from None

    return call  # type: ignore[return-value]


def _plain(value: object) -> object:
    """A path will do for a name."""
    return as_typed(value) if isinstance(value, os.PathLike) else value


def check_fields(frozen: Any) -> None:
    """Of a frozen dataclass. None is left for the class to judge."""
    for one in fields(frozen):
        if (value := getattr(frozen, one.name)) is not None:
            kind: Any = one.type
            try:
                object.__setattr__(
                    frozen, one.name, TypeAdapter(kind, config=_CONFIG).validate_python(value)
                )
            except ValidationError as error:
                raise _refusal(type(frozen).__name__, one.name, error) from None


def _refusal(owner: str, name: str, error: ValidationError) -> ArgumentError:
    first = error.errors()[0]
    rule = first["msg"].replace("Input should be", "must be")
    if rule.startswith("must be"):
        return ArgumentError(f"{owner}(): {name} {rule}, not {repr(first['input'])[:60]}.")
    return ArgumentError(f"{owner}(): {name}: {rule}.")
