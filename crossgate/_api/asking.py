"""Answering questions."""

import os
from collections.abc import Iterable

from crossgate._errors import CrossgateError
from crossgate._files import PathLike, user_path
from crossgate.answering import Answer, Answerer, Mode, Question
from crossgate.answering.writing import check_suffix, check_writable
from crossgate.context import Context, Store
from crossgate.flows.runtime import Runtime
from crossgate.flows.scenes import context_for, locate
from crossgate.flows.settings import BuildSettings
from crossgate.gating import Gate, default_gate, read_gate
from crossgate.vlm import VlmSettings, batch_file, open_vlm


def ask(
    scene: PathLike | Context,
    question: str,
    *,
    options: Iterable[str] = (),
    vlm: str | VlmSettings = "none",
    profile: str = "auto",
    mode: str = "skills",
    gate: PathLike | None = None,
    plot: PathLike | None = None,
    store: PathLike | None = None,
) -> Answer:
    """Answer one question about a context, a stored scene, or an input, which is built first."""
    if isinstance(options, str):
        raise TypeError("options must be a list of strings, not one string")
    asked = Question(
        scene.scene if isinstance(scene, Context) else os.fspath(scene), question, tuple(options)
    )
    source = Store(store)
    settings, profile = _vlm_settings(vlm), BuildSettings(profile=profile).profile
    found = scene if isinstance(scene, Context) else locate(asked.scene, source)
    arm, judge = Mode.named(mode), _gate(gate)
    if plot is not None:
        check_suffix(user_path(plot), [".png"])
        check_writable(user_path(plot), [])
    with open_vlm(settings) as model:
        answerer = Answerer.set_up(source.root, model, settings, arm, judge)
        if isinstance(found, Context):
            context = found
        else:
            wanted = answerer.names_in([asked])
            context = context_for(found, source, profile, wanted, with_frames=bool(model))
        row = answerer.answer(asked, context)
        if row.route == "error":
            raise CrossgateError(row.reason)
    if plot is not None:
        from crossgate.reporting.plot import plot_answer

        plot_answer(context, row, user_path(plot))
    return row


def answer(
    questions: PathLike,
    *,
    out: PathLike | None = None,
    videos: PathLike | None = None,
    vlm: str | VlmSettings = "none",
    profile: str = "auto",
    mode: str = "skills",
    fallback_answers: PathLike | None = None,
    gate: PathLike | None = None,
    workers: int | None = None,
    ray: str | None = None,
    server: str | None = None,
    store: PathLike | None = None,
) -> list[Answer]:
    """Answer a file of questions, in order. One that fails gets the route `error`.

    Rows are kept beside `out` as they finish, and a rerun does only the failed and missing ones.
    """
    from crossgate.answering.layouts import question_files
    from crossgate.answering.reading import read_fallback_answers, read_questions
    from crossgate.answering.writing import check_distinct, check_output, write_answers
    from crossgate.flows.batch import Batch
    from crossgate.flows.journal import journal_folder, open_journal

    arm, judge, rows = Mode.named(mode), _gate(gate), read_questions(user_path(questions))
    recorded = read_fallback_answers(user_path(fallback_answers)) if fallback_answers else {}
    settings, profile = _vlm_settings(vlm), BuildSettings(profile=profile).profile
    files = question_files(user_path(questions))
    files += [user_path(path) for path in (fallback_answers, gate) if path]
    if batch := batch_file(settings):
        check_distinct(batch, files)
        files.append(batch)
    if out is not None:
        check_output(user_path(out), files)
    folder = None if videos is None else user_path(videos)
    if folder and not folder.is_dir():
        raise CrossgateError(f"--videos must be a folder, and {folder} is not one.")
    runtime, target = Runtime(workers, ray, server), None if out is None else user_path(out)
    with open_vlm(settings) as model:
        answerer = Answerer.set_up(Store(store).root, model, settings, arm, judge, recorded)
        with open_journal(answerer, target) as journal:
            where = {
                "questions": str(user_path(questions)),
                "store": str(answerer.store_root),
                "videos": folder and str(folder),
            }
            journal.start({"files": [str(file) for file in files], "profile": profile, **where})
            answers = Batch(rows, answerer, folder, profile, journal, runtime).run()
            if target:
                write_answers(answers, target, scratch=journal_folder(target))
    return answers


def _gate(path: PathLike | None) -> Gate:
    return default_gate() if path is None else read_gate(user_path(path))


def _vlm_settings(vlm: str | VlmSettings) -> VlmSettings:
    return VlmSettings(vlm) if isinstance(vlm, str) else vlm
