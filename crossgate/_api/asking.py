"""Answering questions."""

import os
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crossgate._arguments import checked
from crossgate._errors import BuildError, CrossgateError
from crossgate._files import PathLike, as_typed, user_path
from crossgate.answering import Answer, Answerer, Mode, Question
from crossgate.answering.rows import viewer_from
from crossgate.answering.writing import check_suffix, check_writable
from crossgate.context import Context, Store
from crossgate.correcting import load_corrected
from crossgate.flows.runtime import HERE, Runtime
from crossgate.pipeline.answering import AnswerSettings, open_answerer
from crossgate.pipeline.request import BuildRequest
from crossgate.pipeline.scenes import context_or_request, locate, without_building
from crossgate.remote.arguments import Copies, with_urls
from crossgate.skills.evidence import Refusal
from crossgate.skills.skill import Skill
from crossgate.vlm import VlmClient, VlmSettings

if TYPE_CHECKING:
    from crossgate.pipeline.repeating import Repetition


@checked
@with_urls(reads="scene gate", writes="plot")
def ask(
    scene: PathLike | Context,
    question: str,
    *,
    options: Iterable[str] = (),
    viewer: Mapping[str, Any] | str | None = None,
    vlm: str | VlmSettings | VlmClient = "none",
    profile: str = "auto",
    mode: str = "skills",
    gate: PathLike | None = None,
    prompt: PathLike | None = None,
    plot: PathLike | None = None,
    skills: Iterable[str | Skill] = (),
    store: PathLike | None = None,
) -> Answer:
    """Answer one question about a context, a stored scene, or an input, which is built first.

    `viewer` is `{"position": [x, y], "heading": degrees from +x}`, and says what "I" means.
    """
    settings, source = AnswerSettings.asked(locals()), Store(store)
    name = scene.scene if isinstance(scene, Context) else os.fspath(scene)
    asked = Question(name, question, tuple(options), viewer=viewer_from(viewer))
    found = scene if isinstance(scene, Context) else locate(name, source)
    if plot is not None:
        check_suffix(user_path(plot), [".png"])
        check_writable(user_path(plot), [])
    with open_answerer(settings, source) as answerer:
        context, lack = (
            (found, None)
            if isinstance(found, Context)
            else _context_to_ask(found, source, settings.profile, answerer, asked)
        )
        row = answerer.answer(asked, context, lack)
        if row.route == "error":
            raise CrossgateError(row.reason)
    if plot is not None:
        from crossgate.reporting.plot import plot_answer

        plot_answer(context, row, user_path(plot))
    return row


@checked
@with_urls(reads="questions videos fallback_answers gate", writes="out")
def answer(
    questions: PathLike,
    *,
    out: PathLike | None = None,
    videos: PathLike | None = None,
    vlm: str | VlmSettings | VlmClient = "none",
    profile: str = "auto",
    frames: int | None = None,
    mode: str = "skills",
    fallback_answers: PathLike | None = None,
    gate: PathLike | None = None,
    prompt: PathLike | None = None,
    workers: int | None = None,
    ray: str | None = None,
    server: str | None = None,
    skills: Iterable[str | Skill] = (),
    store: PathLike | None = None,
) -> list[Answer]:
    """Answer a file of questions, in order. One that fails gets the route `error`.

    If perception fails for a scene, its questions go to the video, and have `has_failed` set.
    Rows are kept beside `out` as they finish, and a rerun does only the failed and missing ones.
    """
    settings, runtime = AnswerSettings.asked(locals()), Runtime(workers, ray, server)
    from crossgate.flows.launch import run_batch
    from crossgate.pipeline.batch import open_batch

    path, target = user_path(questions), None if out is None else user_path(out)
    with open_batch(path, target, Store(store), settings) as batch:
        return run_batch(batch, path, target, settings, runtime)


@checked
def repeat(
    answers: PathLike, *, out: PathLike, vlm: str | None = None, store: PathLike | None = None
) -> "Repetition":
    """Run the batch that wrote `answers` again, with its own settings, gate, prompt and contexts.

    If the run asked a server, `vlm` must name it, as a record is not trusted with frames and keys.
    `store` says where that now is, if it has moved.
    """
    from crossgate.flows.launch import run_batch
    from crossgate.pipeline.batch import open_batch
    from crossgate.pipeline.repeating import PastRun, Repetition

    with Copies(run := {"answers": answers, "record": _record_of(answers)}, "answers record", ""):
        past = PastRun(user_path(run["answers"]))
    model, home = past.vlm(vlm), Store(store or past.record["store"])
    # No video is fetched for a scene of which the run has a copy.
    files = past.files | {"answers": answers, "record": _record_of(answers), "out": out}
    files["store"] = past.store.root
    copies = Copies(files, "answers record questions videos fallback_answers", "out")
    with tempfile.TemporaryDirectory(prefix="crossgate-") as scratch, copies:
        target = user_path(files["out"])
        check_writable(target, [past.answers, *past.folder.glob("*.jsonl")])
        settings, questions = (
            past.settings(model, files, Path(scratch)),
            user_path(files["questions"]),
        )
        with open_batch(questions, target, home, settings) as batch:
            for scene, (name, _) in past.kept.items():
                batch.pin(scene, name, past.store)
            changes = tuple(past.changes(batch.record, home))
            rows = run_batch(batch, questions, target, settings, HERE)
    return Repetition(tuple(rows), changes, past.differing(rows))


def _record_of(answers: PathLike) -> str:
    return f"{as_typed(answers)}.run"


def _context_to_ask(
    found: str | Path, store: Store, profile: str, answerer: Answerer, question: Question
) -> tuple[Context, Refusal | None]:
    """With a VLM to fall back on, a build that fails costs only the evidence."""
    needs, has_vlm = partial(answerer.needs_of, [question]), bool(answerer.vlm)
    result = context_or_request(found, store, profile, needs, with_frames=has_vlm)
    if isinstance(result, Context):
        return result, None
    if answerer.mode is Mode.VIDEO:
        return without_building(result, None)
    try:
        return built(result), None
    except BuildError as error:
        if has_vlm:
            with suppress(CrossgateError):
                return without_building(result, str(error))
        raise


def built(request: BuildRequest) -> Context:
    from crossgate.flows.launch import build_one

    build_one(request).raise_failures()
    return load_corrected(request.scene, Store(request.store))
