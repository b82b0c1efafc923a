"""Answering questions."""

import os
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crossgate._errors import BuildError, CrossgateError
from crossgate._files import PathLike, as_typed, is_url
from crossgate._validation import Many, Unchecked, checked
from crossgate.answering import Answer, Answerer, Mode, Question
from crossgate.answering.rows import viewer_from
from crossgate.answering.writing import check_suffix, check_writable
from crossgate.context import Context, Store
from crossgate.correcting import load_corrected
from crossgate.flows.runtime import HERE, Runtime
from crossgate.pipeline.batch.scenes import context_or_request, locate, without_building
from crossgate.pipeline.batch.settings import AnswerSettings, local_files, open_answerer
from crossgate.pipeline.build.request import BuildRequest
from crossgate.remote.user_files import UserFiles
from crossgate.skills.evidence import Refusal
from crossgate.skills.skill import Skill
from crossgate.vlm import VlmClient, VlmSettings

if TYPE_CHECKING:
    from crossgate.pipeline.batch.repeating import Repetition


@checked
def ask(
    scene: PathLike | Context,
    question: str,
    *,
    options: Many[str] = (),
    viewer: Mapping[str, Any] | str | None = None,
    vlm: Unchecked[str | VlmSettings | VlmClient] = "none",
    profile: str = "auto",
    mode: str = "skills",
    gate: PathLike | None = None,
    prompt: PathLike | None = None,
    plot: PathLike | None = None,
    skills: Many[Unchecked[str | Skill]] = (),
    store: PathLike | None = None,
) -> Answer:
    """Answer one question about a context, a stored scene, or an input, which is built first.

    `viewer` is `{"position": [x, y], "heading": degrees from +x}`, and says what "I" means.
    """
    asked_with, source = locals(), Store(store)
    with UserFiles() as files:
        settings = AnswerSettings.asked(asked_with | {"gate": gate and files.read(gate)})
        if not isinstance(scene, Context) and is_url(scene):
            scene = files.read(scene)
        name = scene.scene if isinstance(scene, Context) else os.fspath(scene)
        asked = Question(name, question, tuple(options), viewer=viewer_from(viewer))
        found = scene if isinstance(scene, Context) else locate(name, source)
        picture = None if plot is None else files.write(plot)
        if picture:
            check_suffix(picture, [".png"])
            check_writable(picture, [])
        with open_answerer(settings, source) as answerer:
            context, lack = (
                (found, None)
                if isinstance(found, Context)
                else _context_to_ask(found, source, settings.profile, answerer, asked)
            )
            if not (lack or context is found):
                context = answerer.checked([asked], context)
            row = answerer.answer(asked, context, lack)
        if row.route == "error":
            raise CrossgateError(row.reason)
        if picture:
            from crossgate.reporting.plot import plot_answer

            plot_answer(context, row, picture)
        return row


@checked
def answer(
    questions: PathLike,
    *,
    out: PathLike | None = None,
    videos: PathLike | None = None,
    vlm: Unchecked[str | VlmSettings | VlmClient] = "none",
    profile: str = "auto",
    frames: int | None = None,
    mode: str = "skills",
    fallback_answers: PathLike | None = None,
    gate: PathLike | None = None,
    prompt: PathLike | None = None,
    workers: int | None = None,
    ray: str | None = None,
    server: str | None = None,
    skills: Many[Unchecked[str | Skill]] = (),
    store: PathLike | None = None,
) -> list[Answer]:
    """Answer a file of questions, in order. One that fails gets the route `error`.

    If perception fails for a scene, its questions go to the video, and have `has_failed` set.
    Rows are kept beside `out` as they finish, and a rerun does only the failed and missing ones.
    """
    asked_with, runtime, home = locals(), Runtime(workers, ray, server), Store(store)
    from crossgate.flows.launch import run_batch
    from crossgate.pipeline.batch.run import open_batch

    with UserFiles() as files:
        path = files.read(questions)
        settings = AnswerSettings.asked(asked_with | local_files(asked_with, files, path, home))
        target = None if out is None else files.write(out)
        with open_batch(path, target, home, settings) as batch:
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
    from crossgate.pipeline.batch.repeating import PastRun, Repetition
    from crossgate.pipeline.batch.run import open_batch

    with tempfile.TemporaryDirectory(prefix="crossgate-") as scratch, UserFiles() as files:
        recorded = files.read(answers)
        files.read(f"{as_typed(answers)}.run")
        past = PastRun(recorded)
        model, home = past.vlm(vlm), Store(store or past.record["store"])
        questions = files.read(past.files["questions"])
        # No video is fetched for a scene of which the run has a copy.
        local = local_files(past.files, files, questions, past.store)
        target = files.write(out)
        check_writable(target, [past.answers, *past.folder.glob("*.jsonl")])
        settings = past.settings(model, past.files | local, Path(scratch))
        with open_batch(questions, target, home, settings) as batch:
            for scene, (name, _) in past.kept.items():
                batch.pin(scene, name, past.store)
            changes = tuple(past.changes(batch.record, home))
            rows = run_batch(batch, questions, target, settings, HERE)
    return Repetition(tuple(rows), changes, past.differing(rows))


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
