"""Print docs/api.md, from the signatures and docstrings of the public names. Run `make api`."""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cached_property
from itertools import pairwise
from typing import Any

import crossgate
from crossgate import context, operators, plugins

_INTRODUCTION = """\
# API reference

These are all the public names. Programs that use them keep working in later releases, and anything
that is not listed may change. `make api` generates this page from the source, so do not edit it."""
_ONLY_FIELDS = (plugins.Capture, plugins.Skill)
# The manual has a table of each one's fields.
_ONLY_NAMES = (crossgate.Answer, crossgate.SceneQuality, crossgate.VlmSettings)
_PARTS_OF_A_CONTEXT = ("Contract", "Instance", "Observation", "Viewpoint")


def definition(value: Any) -> Any:
    return ast.parse(textwrap.dedent(inspect.getsource(value))).body[0]


def signature(function: Any) -> str:
    node = definition(function)
    arguments = re.sub(r"^(self|cls)(, )?", "", ast.unparse(node.args))
    arguments = re.sub(r"Unchecked\[([^]]*)\]", r"\1", arguments).replace("Many[", "Iterable[")
    return f"{node.name}({arguments}) -> {ast.unparse(node.returns)}"


def item(code: str, text: str | None) -> str:
    return f"- `{code}`" + (f": {' '.join(text.split())}" if text else "")


def members(kind: type) -> Iterator[str]:
    if issubclass(kind, Enum) or kind in _ONLY_NAMES:
        names = kind.__members__ if issubclass(kind, Enum) else (one.name for one in fields(kind))
        yield textwrap.fill(", ".join(f"`{name}`" for name in names), 120)
        return
    for base in reversed(kind.__mro__):
        if base is not kind and not is_dataclass(base):
            continue
        for node, after in pairwise([*definition(base).body, None]):
            if isinstance(node, ast.AnnAssign) and ast.unparse(node.target) != "_":
                text = after.value.value if isinstance(after, ast.Expr) else None
                yield item(ast.unparse(node), text)
    for name, member in vars(kind).items():
        if name.startswith("_") or kind in _ONLY_FIELDS:
            continue
        if isinstance(member, property | cached_property):
            yield item(name, member.__doc__)
        elif inspect.isfunction(member) or isinstance(member, classmethod):
            yield item(signature(getattr(kind, name)), member.__doc__)


def section(name: str, value: Any) -> Iterator[str]:
    yield f"### {name}"
    if inspect.isfunction(value):
        call = textwrap.fill(
            signature(value), 100, subsequent_indent="    ", break_on_hyphens=False
        )
        yield f"```text\n{call}\n```"
    elif not inspect.isclass(value):
        yield f"`{value}`"
        return
    yield ast.get_docstring(definition(value)) or ""
    if inspect.isclass(value):
        yield "\n".join(members(value))


if __name__ == "__main__":
    parts = [_INTRODUCTION]
    for module in (crossgate, plugins, operators):
        parts.append(f"## {module.__name__}")
        for name in module.__all__:
            if module is not operators or not inspect.isfunction(getattr(module, name)):
                parts += section(name, getattr(module, name))
    functions = filter(inspect.isfunction, (getattr(operators, name) for name in operators.__all__))
    parts += [
        "### The operators",
        "[Operators](operators.md#the-operators) says what each returns.",
    ]
    parts.append("\n".join(item(signature(one), None) for one in functions))
    parts.append("## The parts of a Context")
    for name in _PARTS_OF_A_CONTEXT:
        parts += section(name, getattr(context, name))
    print("\n\n".join(filter(None, parts)))
