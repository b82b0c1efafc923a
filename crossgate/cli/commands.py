from collections import Counter
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from crossgate import _api
from crossgate._errors import CrossgateError
from crossgate._files import user_path
from crossgate._progress import log
from crossgate.answering.writing import as_json
from crossgate.cli import display
from crossgate.context import Store
from crossgate.flows.settings import DEFAULT_FRAMES

app = typer.Typer(
    help="Measure a scene from video, and give a VLM the numbers only when they can be trusted.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

_DEMO_VLM = "hf:HuggingFaceTB/SmolVLM2-256M-Video-Instruct"

_Store = Annotated[
    Path | None,
    Option(metavar="DIR", help="Where contexts are kept: $CROSSGATE_STORE or ./crossgate-store."),
]
_Vlm = Annotated[str, Option(metavar="V", help="hf:MODEL for a local model, or none.")]
_Replace = Annotated[
    bool, Option("--replace", help="Overwrite a scene of this name made from another input.")
]


@app.command()
def demo(
    input: Annotated[Path | None, Argument(help="Your own video or capture.")] = None,
    vlm: _Vlm = _DEMO_VLM,
    store: _Store = None,
) -> None:
    """Run the whole job on a rendered room, or on your own input."""
    from crossgate.flows.demo import run_demo

    context, cases = run_demo(user_path(input) if input else None, Store(store), vlm)
    if input is None:
        display.say("This room is simulated: its depth, poses and masks are exact. The masks are")
        display.say("supplied with the capture, so no detector ran.")
    display.summary(context)
    for case in cases:
        display.say()
        display.say("  ".join([case.question.text, *case.question.options]))
        display.answer(case.answer, truth=case.truth, indent="  ")
    if failed := [case.answer for case in cases if case.answer.route == "error"]:
        raise CrossgateError(failed[0].reason)


@app.command()
def build(
    inputs: Annotated[list[Path], Argument(metavar="INPUT...", help="Videos or capture folders.")],
    frames: Annotated[
        int, Option(metavar="N", help="How many frames to find objects in.")
    ] = DEFAULT_FRAMES,
    labels: Annotated[
        str | None, Option(metavar="A,B", help="What to look for, instead of the indoor list.")
    ] = None,
    profile: Annotated[str, Option(help="auto or cpu.")] = "auto",
    geometry: Annotated[str, Option(help="auto, sensor or colmap.")] = "auto",
    segmenter: Annotated[str, Option(help="auto, detr-sam2 or supplied.")] = "auto",
    name: Annotated[str | None, Option(help="The scene's name, instead of the input's.")] = None,
    replace: _Replace = False,
    store: _Store = None,
) -> None:
    """Measure videos or RGB-D captures into contexts."""
    scenes = _api.build(
        *inputs,
        store=store,
        frames=frames,
        labels=labels,
        profile=profile,
        geometry=geometry,
        segmenter=segmenter,
        name=name,
        replace=replace,
    )
    for scene in dict.fromkeys(scenes):
        display.summary(_api.load(scene, store=store))


@app.command("import")
def import_boxes(
    file: Path,
    format: Annotated[str, Option(help="boxes or vsi-meta.")],
    replace: _Replace = False,
    store: _Store = None,
) -> None:
    """Store 3D boxes that were made elsewhere as contexts."""
    for scene in _api.import_boxes(file, format=format, store=store, replace=replace):
        display.say(scene)


@app.command()
def ask(
    scene: Annotated[str, Argument(metavar="INPUT_OR_SCENE")],
    question: str,
    option: Annotated[
        list[str] | None, Option(metavar="TEXT", help="One choice. Repeat it for each.")
    ] = None,
    vlm: _Vlm = "none",
    json: Annotated[bool, Option("--json", help="Print the answer row as JSON.")] = False,
    store: _Store = None,
) -> None:
    """Answer one question. An input that has no context is built first."""
    row = _api.ask(scene, question, options=option or (), vlm=vlm, store=store)
    if json:
        print(as_json(row))
    else:
        display.answer(row)


@app.command()
def answer(
    questions: Annotated[Path, Argument(help="JSON Lines with question and scene.")],
    out: Annotated[Path, Option(metavar="FILE", help="A .jsonl, .parquet or .csv file.")],
    videos: Annotated[
        Path | None, Option(metavar="DIR", help="Where to find scenes that are not yet built.")
    ] = None,
    vlm: _Vlm = "none",
    fallback_answers: Annotated[
        Path | None, Option(metavar="FILE", help="Video-only answers, by id, to fall back on.")
    ] = None,
    store: _Store = None,
) -> None:
    """Answer a file of questions."""
    rows = _api.answer(
        questions, out=out, videos=videos, vlm=vlm, fallback_answers=fallback_answers, store=store
    )
    routes = Counter(row.route for row in rows)
    log.info("Wrote %s: %s.", out, ", ".join(f"{n} {route}" for route, n in routes.most_common()))
    if failed := [row for row in rows if row.route == "error"]:
        raise CrossgateError(
            f"{len(failed)} of {len(rows)} questions failed. The first: {failed[0].reason}"
        )


@app.command()
def show(
    scene: Annotated[str | None, Argument(help="Leave it out to list the scenes.")] = None,
    store: _Store = None,
) -> None:
    """List the stored scenes, or what was measured in one."""
    if scene is not None:
        display.details(_api.load(scene, store=store))
        return
    names = _api.scenes(store=store)
    if not names:
        log.info("The store %s holds no scene yet.", Store(store).root)
    for name in names:
        display.say(name)
