"""The public interface as a flat table, so that two versions of it can be compared."""

import dataclasses
import enum
import inspect
import json

import typer

import crossgate
from crossgate import operators


def _parameters(name, function):
    for place, one in enumerate(inspect.signature(function).parameters.values()):
        by_place = one.kind is one.POSITIONAL_OR_KEYWORD
        default = "required" if one.default is one.empty else repr(one.default)
        yield f"{name}({one.name})", f"{place if by_place else one.kind.name} {default}"


def _python(name, value):
    yield name, "exists"
    if isinstance(value, enum.EnumType):
        yield from ((f"{name}.{member.name}", member.value) for member in value)
    elif inspect.isfunction(value) or (inspect.isclass(value) and dataclasses.is_dataclass(value)):
        yield from _parameters(name, value)
    if inspect.isclass(value):
        yield from ((f"{name}.{member}", "exists") for member in _members(value))


def _members(kind):
    return [name for name in vars(kind) if name[0] != "_" and not isinstance(kind, enum.EnumType)]


def _command_line(name, command):
    yield name, "exists"
    arguments = [one for one in command.params if one.param_type_name == "argument"]
    for place, one in enumerate(arguments):
        yield f"{name} argument {place}", f"nargs {one.nargs}, required {one.required}"
    for one in (one for one in command.params if one not in arguments):
        form = f"default {one.default}, required {one.required}, repeats {one.multiple}"
        for flag in (*one.opts, *one.secondary_opts):
            yield f"{name} {flag}", f"takes a value {not one.is_flag}, {form}"
    for own, inner in getattr(command, "commands", {}).items():
        yield from _command_line(f"{name} {own}", inner)


def interface():
    from crossgate.cli.commands import app

    found = dict(_command_line("crossgate", typer.main.get_command(app)))
    for module in (crossgate, operators):
        for name in module.__all__:
            found |= _python(f"{module.__name__}.{name}", getattr(module, name))
    context = crossgate.context
    for kind in (context.Contract, context.Instance, context.Observation, context.Viewpoint):
        found |= {f"{kind.__name__}.{one.name}": "exists" for one in dataclasses.fields(kind)}
    return found


if __name__ == "__main__":
    print(json.dumps(interface(), indent=0))
