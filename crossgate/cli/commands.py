"""The program, and its commands in the order of its help."""

from collections.abc import Callable
from typing import Annotated

import typer

from crossgate._version import version
from crossgate.cli import asking, building, checking, evaluate, generating, remote, serving, store
from crossgate.cli.config import configurable

app = typer.Typer(
    help="Measure a scene from video, and give a VLM the numbers only when they can be trusted.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"crossgate {version()}")
        raise typer.Exit


@app.callback()
def _main(
    _: Annotated[
        bool,
        typer.Option("--version", help="Print the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None: ...


_COMMANDS: list[Callable[..., None]] = [
    *(asking.demo, building.build, building.schedule, building.import_boxes, asking.ask),
    *(
        asking.answer,
        asking.repeat,
        evaluate.calibrate,
        evaluate.simulate,
        evaluate.score,
        evaluate.diagnose,
    ),
    *(checking.show, checking.find, checking.report, checking.correct, checking.relabel),
    *(checking.export, serving.serve, serving.mcp),
    generating.generate,
    building.doctor,
]
for command in _COMMANDS:
    app.command(command.__name__.removesuffix("_boxes"))(configurable(command))
for command in (remote.push, remote.pull):
    store.app.command()(command)
for declared in store.app.registered_commands:
    declared.callback = declared.callback and configurable(declared.callback)
app.add_typer(store.app, name="store")
