"""The commands that answer questions."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from crossgate import _api
from crossgate._errors import CrossgateError
from crossgate._files import as_typed, user_path
from crossgate._progress import log
from crossgate.answering import Answer, Mode
from crossgate.answering.rows import nothing_answered, route_counts
from crossgate.answering.writing import as_json
from crossgate.cli import display
from crossgate.cli.options import Json, StoreOption, options_of
from crossgate.context import Store

_DEMO_VLM = "hf:HuggingFaceTB/SmolVLM2-256M-Video-Instruct"


def demo(
    input: Annotated[Path | None, Argument(help="Your own video or capture.")] = None,
    vlm: Annotated[str, Option(metavar="V", help="The VLM, as for `ask`.")] = _DEMO_VLM,
    store: StoreOption = None,
) -> None:
    """Run the whole job on a rendered room, or on your own input."""
    from crossgate._api.demo import run_demo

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


@options_of(_api.ask, without="options")
def ask(
    scene: Annotated[str, Argument(metavar="INPUT_OR_SCENE")],
    question: str,
    option: Annotated[
        list[str] | None, Option(metavar="TEXT", help="One choice. Repeat it for each.")
    ] = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE.png", help="Draw the evidence on the floor plan.")
    ] = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Answer one question. An input that has no context is built first."""
    row = _api.ask(scene, question, options=option or (), plot=plot, **options)
    if json:
        print(as_json(row))
    else:
        display.answer(row, option or ())
    if row.has_failed:
        raise CrossgateError(row.reason)


@options_of(_api.answer)
def answer(
    questions: Annotated[Path, Argument(help="JSON Lines, JSON, Parquet, CSV or xlsx.")],
    out: Annotated[Path, Option(metavar="FILE", help="A .jsonl, .parquet or .csv file.")],
    **options: Any,
) -> None:
    """Answer a file of questions. A rerun does only the failed and missing rows."""
    rows = _api.answer(questions, out=out, **options)
    log.info("Wrote %s: %s.", as_typed(out), route_counts(rows))
    outcomes = Counter(row.vlm_outcome for row in rows if row.vlm_outcome)
    saved = outcomes.pop("skipped", 0)
    if outcomes:
        log.info("VLM: %s.", ", ".join(f"{n} {name}" for name, n in outcomes.most_common()))
    if asked := [row for row in rows if row.seconds is not None or row.prompt_tokens]:
        log.info(
            "Its replies took %s prompt tokens, %s completion tokens and %.1f s in all.",
            f"{sum(row.prompt_tokens or 0 for row in asked):,}",
            f"{sum(row.completion_tokens or 0 for row in asked):,}",
            sum(row.seconds or 0 for row in asked),
        )
    if outcomes["cut_off"]:
        log.info("Allow longer replies with --vlm-max-tokens or --vlm-decoding paper.")
    if options["vlm"].skip_above is not None:
        log.info("Saved %d of %d VLM calls.", saved, saved + outcomes.total())
    _raise_failures(rows)
    # Where the gate refuses every measurement, that is a result. Here the run was for nothing.
    if not Mode.named(options["mode"]).gives_evidence and nothing_answered(rows):
        raise CrossgateError(f"--mode {options['mode']} needs a VLM and scenes with frames.")


def repeat(
    answers: Annotated[Path, Argument(help="The file that an earlier `answer` wrote.")],
    out: Annotated[Path, Option(metavar="FILE", help="Another file, for the new answers.")],
    vlm: Annotated[str | None, Option(metavar="V", help="The VLM. A server must be named.")] = None,
    store: Annotated[Path | None, Option(metavar="DIR", help="The store, if it has moved.")] = None,
) -> None:
    """Run a batch again from its record, and say what has changed."""
    result = _api.repeat(answers, out=out, vlm=vlm, store=store)
    for change in result.changes or ["Nothing that the run depends on has changed."]:
        display.say(change)
    first = "".join(f" The first is row {place + 1}." for place in result.differing[:1])
    display.say(f"{len(result.differing)} of {len(result.answers)} answers differ.{first}")
    _raise_failures(result.answers)


def _raise_failures(rows: Sequence[Answer]) -> None:
    if failed := [row for row in rows if row.has_failed]:
        raise CrossgateError(
            f"{len(failed)} of {len(rows)} questions failed. The first: {failed[0].reason}"
        )
