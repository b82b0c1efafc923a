"""Judging answers, and fitting the gate to them."""

import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from crossgate._api.asking import answer
from crossgate._errors import CrossgateError
from crossgate._files import PathLike, output
from crossgate._progress import log
from crossgate._validation import Many, Unchecked, checked
from crossgate.answering.writing import check_suffix, check_writable
from crossgate.context import Store
from crossgate.pipeline.batch.scenes import stored_context
from crossgate.pipeline.batch.settings import AnswerSettings, local_files
from crossgate.remote.user_files import UserFiles
from crossgate.skills.catalog import skills_with
from crossgate.skills.skill import Skill
from crossgate.vlm import VlmClient, VlmSettings
from crossgate.vlm.opening import split_spec

if TYPE_CHECKING:
    from crossgate.evaluation.calibration import Calibration
    from crossgate.evaluation.diagnosis import Finding
    from crossgate.evaluation.scoring import Scores


@checked
def score(
    questions: PathLike, answers: PathLike, *, against: PathLike | Many[PathLike] | None = None
) -> "Scores":
    """Score answers by their benchmark's rules, and compare them `against` one run or several."""
    from crossgate.evaluation.scoring import score_run

    others = [against] if isinstance(against, str | os.PathLike) else against or ()
    with UserFiles() as files:
        return score_run(files.read(questions), files.read(answers), [*map(files.read, others)])


@checked
def diagnose(
    questions: PathLike, *, true: PathLike, predicted: PathLike, store: PathLike | None = None
) -> "list[Finding]":
    """The source of each error in two files of answers. `store` holds the true contexts."""
    from crossgate.evaluation.diagnosis import diagnose_runs

    source = Store(store)
    with UserFiles() as files:
        paths = files.read(questions), files.read(true), files.read(predicted)
        return diagnose_runs(*paths, lambda q: stored_context(q.scene, q.video, source))


@checked
def calibrate(
    questions: PathLike,
    *,
    out: PathLike,
    fallback_answers: PathLike | None = None,
    plot: PathLike | None = None,
    videos: PathLike | None = None,
    profile: str = "auto",
    vlm: Unchecked[str | VlmSettings | VlmClient] = "none",
    skills: Many[Unchecked[str | Skill]] = (),
    store: PathLike | None = None,
) -> "Calibration":
    """Fit a gate and its intervals to labelled questions. Returns its cross-validated results.

    With `videos`, the scenes that are not stored are built. With a `vlm`, its answers from video
    alone are recorded beside `out`, and take the place of `fallback_answers`.
    """
    asked_with, source = locals(), Store(store)
    with UserFiles() as files:
        path = files.read(questions)
        settings = AnswerSettings.asked(asked_with | local_files(asked_with, files, path, source))
        target, picture = files.write(out), files.write(plot) if plot else None
        return _calibrate(path, target, picture, settings, source)


def _calibrate(
    path: Path, out: Path, plot: Path | None, settings: AnswerSettings, store: Store
) -> "Calibration":
    from crossgate.answering.layouts import question_files
    from crossgate.answering.reading import read_fallback_answers
    from crossgate.evaluation.calibration import cross_validate, gather
    from crossgate.evaluation.cases import read_cases
    from crossgate.evaluation.fitting import fit_gate
    from crossgate.evaluation.plots import plot_gate

    video_only = Path(settings.fallback_answers) if settings.fallback_answers else None
    inputs = question_files(path) + ([video_only] if video_only else [])
    check_writable(out, inputs)
    if plot:
        check_suffix(plot, (".png", ".svg", ".pdf"))
        check_writable(plot, [*inputs, out])
    cases, skills = read_cases(path), skills_with(settings.skills)
    has_vlm = split_spec(settings.vlm)[0] != "none"
    if has_vlm and video_only:
        raise CrossgateError("Give either --vlm or --fallback-answers, which holds its answers.")
    run = partial(
        answer,
        path,
        videos=settings.videos,
        profile=settings.profile,
        skills=settings.skills,
        store=store.root,
    )
    if settings.videos:
        run()
    if has_vlm:
        video_only = out.with_suffix(".video-only.jsonl")
        rows = run(vlm=settings.vlm, mode="video", out=video_only)
        if failed := [row for row in rows if row.has_failed]:
            log.warning("%d questions have no video-only answer. %s", len(failed), failed[0].reason)
    asked = [case.question for case in cases]
    recorded = read_fallback_answers(video_only, asked) if video_only else {}
    samples = gather(cases, recorded, lambda q: stored_context(q.scene, q.video, store), skills)
    gate, results = fit_gate(samples, path.name), cross_validate(samples)
    if not (gate.kinds or gate.video_only):
        raise CrossgateError(f"Too few questions of {path} could be measured to fit anything.")
    if not gate.kinds:
        log.warning("Too few questions were measured, so only video-only scores were fitted.")
    with output(out) as draft:
        draft.write_text(gate.as_json())
    if plot and results.outcomes:
        plot_gate(results.outcomes, plot)
    elif plot:
        log.warning("There is nothing to plot without measurements on two scenes.")
    return results
