"""The operators as text for a model that writes code. It is made from their own docstrings."""

import inspect
import re
from collections.abc import Callable, Collection
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cached_property
from typing import Any

from crossgate import operators

TYPES = tuple(name for name in operators.__all__ if inspect.isclass(getattr(operators, name)))


def entry(function: Callable[..., Any]) -> str:
    signature = re.sub(r"\b(?:\w+\.)+(?=[A-Za-z_])", "", str(inspect.signature(function)))
    text = inspect.cleandoc(function.__doc__ or "").replace("\n\n", "\n").replace("\n", "\n    ")
    return f"{function.__name__}{signature}\n    {text}".rstrip()


def functions_for(types: Collection[str]) -> list[Callable[..., Any]]:
    """Those whose every argument can be one of these types, and that give no other."""

    def fits(annotation: object) -> bool:
        named = set(re.findall(r"\w+", str(annotation))) & set(TYPES)
        return not named or not named.isdisjoint(types)

    functions = (getattr(operators, name) for name in operators.__all__)
    return [
        function
        for function in functions
        if inspect.isfunction(function) and all(map(fits, function.__annotations__.values()))
    ]


def _type_entry(kind: type) -> str:
    if issubclass(kind, Enum):
        return f"{kind.__name__}: {', '.join(member.name for member in kind)}"
    parts = [field.name for field in fields(kind)] if is_dataclass(kind) else []
    parts += getattr(kind, "_fields", ())
    lines = [f"{kind.__name__}({', '.join(parts)}): {' '.join((kind.__doc__ or '').split())}"]
    for name, member in vars(kind).items():
        is_value = isinstance(member, property | cached_property)
        if not name.startswith("_") and (is_value or inspect.isfunction(member)):
            arguments = (
                "" if is_value else f"({', '.join([*inspect.signature(member).parameters][1:])})"
            )
            lines.append(
                f"    .{name}{arguments} {' '.join((member.__doc__ or '').split())}".rstrip()
            )
    return "\n".join(lines)


def manual(types: Collection[str] = TYPES) -> str:
    described = [_type_entry(getattr(operators, name)) for name in TYPES if name in types]
    return "\n".join([*described, *map(entry, functions_for(types))])
