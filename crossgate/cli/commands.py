from collections import Counter
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from crossgate import _api
from crossgate._errors import CrossgateError
from crossgate._files import user_path
from crossgate._progress import log
from crossgate.answering.writing import as_json
from crossgate.cli import building, checking, display, evaluate, options
from crossgate.cli import store as store_commands
from crossgate.context import Store
from crossgate.flows.settings import BuildSettings
from crossgate.vlm import VlmSettings

app = typer.Typer(
    help="Measure a scene from video, and give a VLM the numbers only when they can be trusted.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

_DEMO_VLM = "hf:HuggingFaceTB/SmolVLM2-256M-Video-Instruct"


@app.command()
def demo(
    input: Annotated[Path | None, Argument(help="Your own video or capture.")] = None,
    vlm: options.Vlm = _DEMO_VLM,
    store: options.Store = None,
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
        display.answer(case.answer, case.question.options, truth=case.truth, indent="  ")
    if failed := [case.answer for case in cases if case.answer.route == "error"]:
        raise CrossgateError(failed[0].reason)


app.command()(building.build)
app.command()(building.schedule)


@app.command("import")
def import_boxes(
    file: Path,
    format: Annotated[str, Option(help="boxes or vsi-meta.")],
    replace: options.Replace = False,
    store: options.Store = None,
) -> None:
    """Store 3D boxes that were made elsewhere as contexts."""
    for scene in _api.import_boxes(file, format=format, store=store, replace=replace):
        display.say(scene)


@app.command()
def ask(
    command: typer.Context,
    scene: Annotated[str, Argument(metavar="INPUT_OR_SCENE")],
    question: str,
    option: Annotated[
        list[str] | None, Option(metavar="TEXT", help="One choice. Repeat it for each.")
    ] = None,
    vlm: options.Vlm = "none",
    vlm_model: options.Model = None,
    vlm_frames: options.Frames = None,
    vlm_form: options.Form = VlmSettings.form,
    vlm_decoding: options.Decoding = VlmSettings.decoding,
    vlm_max_tokens: options.MaxTokens = None,
    vlm_timeout: options.Timeout = VlmSettings.timeout,
    skip_vlm_above: options.SkipAbove = None,
    formalise: options.Formalise = True,
    solver: options.Solver = False,
    profile: options.Profile = "auto",
    mode: options.Mode = "skills",
    gate: options.Gate = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE.png", help="Draw the evidence on the floor plan.")
    ] = None,
    json: Annotated[bool, Option("--json", help="Print the answer row as JSON.")] = False,
    store: options.Store = None,
) -> None:
    """Answer one question. An input that has no context is built first."""
    row = _api.ask(
        scene,
        question,
        options=option or (),
        vlm=_vlm_settings(command),
        profile=profile,
        mode=mode,
        gate=gate,
        plot=plot,
        store=store,
    )
    if json:
        print(as_json(row))
    else:
        display.answer(row, option or ())


@app.command()
def answer(
    command: typer.Context,
    questions: Annotated[Path, Argument(help="JSON Lines, JSON, Parquet, CSV or xlsx.")],
    out: Annotated[Path, Option(metavar="FILE", help="A .jsonl, .parquet or .csv file.")],
    videos: Annotated[
        Path | None, Option(metavar="DIR", help="Where to find scenes that are not yet built.")
    ] = None,
    vlm: options.Vlm = "none",
    vlm_model: options.Model = None,
    vlm_frames: options.Frames = None,
    vlm_form: options.Form = VlmSettings.form,
    vlm_decoding: options.Decoding = VlmSettings.decoding,
    vlm_max_tokens: options.MaxTokens = None,
    vlm_timeout: options.Timeout = VlmSettings.timeout,
    skip_vlm_above: options.SkipAbove = None,
    formalise: options.Formalise = True,
    solver: options.Solver = False,
    profile: options.Profile = "auto",
    mode: options.Mode = "skills",
    gate: options.Gate = None,
    vlm_concurrency: Annotated[
        int, Option(metavar="N", help="How many requests a server is sent at once.")
    ] = VlmSettings.concurrency,
    fallback_answers: Annotated[
        Path | None, Option(metavar="FILE", help="Video-only answers, by id, to fall back on.")
    ] = None,
    workers: options.Workers = None,
    ray: options.Ray = None,
    server: options.Server = None,
    store: options.Store = None,
) -> None:
    """Answer a file of questions. A rerun does only the failed and missing rows."""
    rows = _api.answer(
        questions,
        out=out,
        videos=videos,
        vlm=_vlm_settings(command),
        profile=profile,
        mode=mode,
        gate=gate,
        fallback_answers=fallback_answers,
        workers=workers,
        ray=ray,
        server=server,
        store=store,
    )
    routes = Counter(row.route for row in rows)
    log.info("Wrote %s: %s.", out, ", ".join(f"{n} {route}" for route, n in routes.most_common()))
    outcomes = Counter(row.vlm_outcome for row in rows if row.vlm_outcome)
    saved = outcomes.pop("skipped", 0)
    if outcomes:
        log.info("VLM: %s.", ", ".join(f"{n} {name}" for name, n in outcomes.most_common()))
    if outcomes["cut_off"]:
        log.info("Allow longer replies with --vlm-max-tokens or --vlm-decoding paper.")
    if skip_vlm_above is not None:
        log.info("Saved %d of %d VLM calls.", saved, saved + outcomes.total())
    if failed := [row for row in rows if row.route == "error"]:
        raise CrossgateError(
            f"{len(failed)} of {len(rows)} questions failed. The first: {failed[0].reason}"
        )


app.command()(evaluate.calibrate)
app.command()(evaluate.simulate)
app.command()(evaluate.score)
app.command()(evaluate.diagnose)
app.add_typer(store_commands.app, name="store")
app.command()(checking.show)
app.command()(checking.report)
app.command()(checking.correct)
app.command()(checking.export)


@app.command()
def mcp(store: options.Store = None) -> None:
    """Offer the stored scenes to an agent as MCP tools, over stdio."""
    if find_spec("mcp") is None:
        raise CrossgateError("This needs the MCP SDK: pip install '.[mcp]'")
    from crossgate.agents.mcp_server import make_server

    make_server(Store(store).root).run("stdio")


@app.command()
def doctor(
    profile: options.Profile = "auto",
    geometry: options.Geometry = "auto",
    segmenter: options.Segmenter = "auto",
    decoder: options.Decoder = "pyav",
    vlm: options.Vlm = "none",
    vlm_model: options.Model = None,
    store: options.Store = None,
) -> None:
    """Check the device, packages, weights, server and disk before a long run."""
    from crossgate.flows.doctor import examine

    settings = BuildSettings(
        profile=profile, geometry=geometry, segmenter=segmenter, decoder=decoder
    )
    problems = 0
    for finding in examine(settings, VlmSettings(vlm, model=vlm_model), Store(store)):
        display.say(f"{finding.status:<9}{finding.topic:<10}{finding.text}")
        problems += finding.status == "problem"
    if problems:
        raise CrossgateError(f"{problems} problem(s) would stop a run with these options.")


def _vlm_settings(command: typer.Context) -> VlmSettings:
    """Each `--vlm-NAME` option is the setting of that name."""
    given = command.params
    named = {key.removeprefix("vlm_"): given[key] for key in given if key.startswith("vlm_")}
    named |= {key: given[key] for key in ("formalise", "solver")}
    return VlmSettings(given["vlm"], skip_above=given["skip_vlm_above"], **named)
