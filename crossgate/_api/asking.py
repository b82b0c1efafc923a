"""Answering questions."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from crossgate._arguments import checked
from crossgate._errors import CrossgateError
from crossgate._files import PathLike, user_path
from crossgate.answering import Answer, Question
from crossgate.answering.writing import check_suffix, check_writable
from crossgate.context import Context, Store
from crossgate.correcting import load_corrected
from crossgate.flows.runtime import Runtime
from crossgate.pipeline.answering import AnswerSettings, open_answerer
from crossgate.pipeline.scenes import context_or_request, locate
from crossgate.skills.skill import Skill
from crossgate.vlm import VlmClient, VlmSettings


@checked
def ask(
    scene: PathLike | Context,
    question: str,
    *,
    options: Iterable[str] = (),
    vlm: str | VlmSettings | VlmClient = "none",
    profile: str = "auto",
    mode: str = "skills",
    gate: PathLike | None = None,
    plot: PathLike | None = None,
    skills: Iterable[str | Skill] = (),
    store: PathLike | None = None,
) -> Answer:
    """Answer one question about a context, a stored scene, or an input, which is built first."""
    settings, source = AnswerSettings.asked(locals()), Store(store)
    name = scene.scene if isinstance(scene, Context) else os.fspath(scene)
    asked = Question(name, question, tuple(options))
    found = scene if isinstance(scene, Context) else locate(name, source)
    if plot is not None:
        check_suffix(user_path(plot), [".png"])
        check_writable(user_path(plot), [])
    with open_answerer(settings, source) as answerer:
        if isinstance(found, Context):
            context = found
        else:
            wanted, has_vlm = answerer.names_in([asked]), bool(answerer.vlm)
            context = context_for(found, source, settings.profile, wanted, with_frames=has_vlm)
        row = answerer.answer(asked, context)
        if row.route == "error":
            raise CrossgateError(row.reason)
    if plot is not None:
        from crossgate.reporting.plot import plot_answer

        plot_answer(context, row, user_path(plot))
    return row


@checked
def answer(
    questions: PathLike,
    *,
    out: PathLike | None = None,
    videos: PathLike | None = None,
    vlm: str | VlmSettings | VlmClient = "none",
    profile: str = "auto",
    mode: str = "skills",
    fallback_answers: PathLike | None = None,
    gate: PathLike | None = None,
    workers: int | None = None,
    ray: str | None = None,
    server: str | None = None,
    skills: Iterable[str | Skill] = (),
    store: PathLike | None = None,
) -> list[Answer]:
    """Answer a file of questions, in order. One that fails gets the route `error`.

    Rows are kept beside `out` as they finish, and a rerun does only the failed and missing ones.
    """
    settings, runtime = AnswerSettings.asked(locals()), Runtime(workers, ray, server)
    from crossgate.flows.launch import run_batch
    from crossgate.pipeline.batch import open_batch

    path, target = user_path(questions), None if out is None else user_path(out)
    with open_batch(path, target, Store(store), settings) as batch:
        return run_batch(batch, path, target, settings, runtime)


def context_for(found: str | Path, store: Store, *given: Any, with_frames: bool = False) -> Context:
    """Like `context_or_request`, but what is missing is built."""
    result = context_or_request(found, store, *given, with_frames=with_frames)
    if isinstance(result, Context):
        return result

    from crossgate.flows.launch import build_one

    build_one(result).raise_failures()
    return load_corrected(result.scene, store)
