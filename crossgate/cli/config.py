"""`--config FILE`: defaults for any command's options, in TOML."""

import difflib
import inspect
import tomllib
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from crossgate._errors import CrossgateError
from crossgate._files import is_url, read_text, user_path
from crossgate.cli.options import taking

_PATHS = ("FILE", "DIR", "STORE", "ANSWERS")


def configurable(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(config: object = None, **given: Any) -> None:
        command(**given)

    option = typer.Option(
        metavar="FILE.toml",
        help="Take these options' defaults from a file.",
        envvar="CROSSGATE_CONFIG",
        callback=_apply,
        is_eager=True,
    )
    kind = Annotated[str | None, option]
    more = inspect.Parameter(
        "config", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind
    )
    return taking([*inspect.signature(command).parameters.values(), more], run)


def _apply(context: typer.Context, name: str | None) -> None:
    """A key at the top serves each command that has that option, and a table only its own."""
    if not name:
        return
    path = user_path(name)
    try:
        settings = tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise CrossgateError(f"{path} is not valid TOML: {error}.") from error
    program: Any = context.find_root().command
    options = {name: _options(command) for name, command in program.commands.items()}
    shared = {_flag(k): value for k, value in settings.items() if not isinstance(value, dict)}
    tables = {
        _flag(name): {_flag(key): value for key, value in table.items()}
        for name, table in settings.items()
        if isinstance(table, dict)
    }
    _check(shared, {flag for own in options.values() for flag in own}, f"{path}: no option is")
    _check(tables, options, f"{path}: no command is")
    for name, table in tables.items():
        _check(table, options[name], f"{path}: no option of {name} is")
    own, command = _options(context.command), context.find_root().invoked_subcommand
    given = shared | tables.get(command or "", {})
    context.default_map = {
        own[flag].name: _value(own[flag], flag, value, path)
        for flag, value in given.items()
        if flag in own
    }


def _flag(key: str) -> str:
    return key.strip().lower().replace("_", "-").lstrip("-")


def _options(command: Any) -> dict[str, Any]:
    return {
        flag[2:]: one
        for part in (command, *getattr(command, "commands", {}).values())
        for one in part.params
        for flag in one.opts
        if flag.startswith("--") and flag != "--config"
    }


def _check(keys: Any, known: Any, opening: str) -> None:
    if unknown := sorted(set(keys) - set(known)):
        hint = "".join(
            f" Did you mean {x}?" for x in difflib.get_close_matches(unknown[0], known, 1)
        )
        raise CrossgateError(f"{opening} called {unknown[0]!r}.{hint}")


def _value(option: Any, flag: str, value: object, file: Path) -> object:
    """As it would be typed. A path is relative to the file."""
    values = value if isinstance(value, list) else [value]
    texts = [str(one).lower() if isinstance(one, bool) else str(one) for one in values]
    if (option.metavar or "").startswith(_PATHS):
        texts = [x if is_url(x) or x.startswith("~") else str(file.parent / x) for x in texts]
    if len(texts) != 1 and not option.multiple and flag != "labels":
        raise CrossgateError(f"{file}: {flag} takes one value.")
    return texts if option.multiple else ",".join(texts)
