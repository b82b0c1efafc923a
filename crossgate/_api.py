"""The Python interface. Each command of the command line calls one of these.

`store` defaults to `$CROSSGATE_STORE`, or else `./crossgate-store`. What the user can put right
is raised as `CrossgateError`.
"""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, TypeAlias

from crossgate._errors import BuildError, CrossgateError
from crossgate._files import atomic, user_path
from crossgate._progress import log, track
from crossgate.answering import Answer, Answerer, Mode, Question, names_in
from crossgate.context import Context, Store
from crossgate.flows.runtime import Runtime
from crossgate.flows.scenes import context_for, locate, stored_context
from crossgate.flows.settings import DEFAULT_FRAMES, BuildSettings, settings_from
from crossgate.gating import Gate, default_gate, read_gate
from crossgate.vlm import VlmSettings, batch_file, open_vlm

if TYPE_CHECKING:
    from crossgate.evaluation.calibration import Calibration
    from crossgate.evaluation.diagnosis import Finding
    from crossgate.evaluation.scoring import Scores

__all__ = ["Answer", "BuildError", "Context", "CrossgateError", "VlmSettings"]

PathLike: TypeAlias = str | os.PathLike[str]


def build(
    *inputs: PathLike,
    store: PathLike | None = None,
    frames: int = DEFAULT_FRAMES,
    labels: str | Iterable[str] | None = None,
    profile: str = "auto",
    geometry: str = "auto",
    segmenter: str = "auto",
    chunk: int | None = None,
    decoder: str = "pyav",
    known_length: str | None = None,
    name: str | None = None,
    replace: bool = False,
    settle: float = 0,
    workers: int | None = None,
    ray: str | None = None,
    server: str | None = None,
) -> list[str]:
    """Measure videos, captures, or folders, globs and manifests of them. Returns scenes' names.

    `labels` is a list of things to look for, or one string of them separated by commas.
    `known_length` sets the scale, as in "sofa=2.1m" or "camera=150cm". If an input is bad, the
    others are built and then `BuildError` is raised.
    """
    from crossgate.flows.build import build_inputs
    from crossgate.flows.inputs import find_inputs

    settings = settings_from(
        frames=frames,
        labels=labels,
        profile=profile,
        geometry=geometry,
        segmenter=segmenter,
        chunk=chunk,
        decoder=decoder,
        known_length=known_length,
    )
    runtime, given = Runtime(workers, ray, server), find_inputs(inputs)
    if name is not None:
        if len(given.found) > 1 or len(inputs) != 1:
            raise CrossgateError("--name names one scene, so give exactly one input with it.")
        given.found = [(path, name) for path, _ in given.found]
    report = build_inputs(given, Store(store), settings, runtime, replace=replace, settle=settle)
    report.raise_failures()
    return report.scenes


def import_boxes(
    file: PathLike, *, format: str, store: PathLike | None = None, replace: bool = False
) -> list[str]:
    """Store 3D boxes (`boxes` or `vsi-meta`) as contexts. Returns their scenes' names."""
    from crossgate.context.importers import read_contexts

    target = Store(store)
    contexts = read_contexts(user_path(file), format.lower())
    # Every name is checked before any scene is written.
    new = [c for c in contexts if not target.is_current(c.scene, c.provenance, replace=replace)]
    for context in track(new, "Storing scenes") if new else ():
        target.save(context, replace=replace)
    return [context.scene for context in contexts]


def ask(
    scene: PathLike,
    question: str,
    *,
    options: Iterable[str] = (),
    vlm: str | VlmSettings = "none",
    profile: str = "auto",
    mode: str = "skills",
    gate: PathLike | None = None,
    store: PathLike | None = None,
) -> Answer:
    """Answer one question about a stored scene, or about an input, which is built first."""
    if isinstance(options, str):
        raise TypeError("options must be a list of strings, not one string")
    asked = Question(os.fspath(scene), question, tuple(options))
    source = Store(store)
    settings, profile = _vlm_settings(vlm), BuildSettings(profile=profile).profile
    found, arm, judge = locate(asked.scene, source), Mode.named(mode), _gate(gate)
    with open_vlm(settings) as model:
        answerer = Answerer(source.root, model, {}, settings.skip_above, arm, judge)
        context = context_for(found, source, profile, names_in([asked]), with_frames=bool(model))
        row = answerer.answer(asked, context)
        if row.route == "error":
            raise CrossgateError(row.reason)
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
        answerer = Answerer(Store(store).root, model, recorded, settings.skip_above, arm, judge)
        with open_journal(answerer, target) as journal:
            where = {"store": str(answerer.store_root), "videos": folder and str(folder)}
            journal.start({"files": [str(file) for file in files], "profile": profile, **where})
            answers = Batch(rows, answerer, folder, profile, journal, runtime).run()
            if target:
                write_answers(answers, target, scratch=journal_folder(target))
    return answers


def score(questions: PathLike, answers: PathLike, *, against: PathLike | None = None) -> "Scores":
    """Score a file of answers by its benchmark's rules, and compare it `against` another."""
    from crossgate.evaluation.scoring import score_run

    baseline = None if against is None else user_path(against)
    return score_run(user_path(questions), user_path(answers), baseline)


def diagnose(
    questions: PathLike, *, true: PathLike, predicted: PathLike, store: PathLike | None = None
) -> "list[Finding]":
    """The source of each error in two files of answers. `store` holds the true contexts."""
    from crossgate.evaluation.diagnosis import diagnose_runs

    source = Store(store)
    files = user_path(questions), user_path(true), user_path(predicted)
    return diagnose_runs(*files, lambda q: stored_context(q.scene, q.video, source))


def calibrate(
    questions: PathLike,
    *,
    out: PathLike,
    fallback_answers: PathLike | None = None,
    plot: PathLike | None = None,
    store: PathLike | None = None,
) -> "Calibration":
    """Fit a gate to labelled questions on stored scenes. Returns its cross-validated results."""
    from crossgate.answering.layouts import question_files
    from crossgate.answering.reading import read_fallback_answers
    from crossgate.answering.writing import check_writable
    from crossgate.evaluation.calibration import cross_validate, gather
    from crossgate.evaluation.cases import read_cases
    from crossgate.evaluation.fitting import fit_gate
    from crossgate.evaluation.plots import check_plot_name, plot_gate

    path, source = user_path(questions), Store(store)
    inputs = question_files(path) + ([user_path(fallback_answers)] if fallback_answers else [])
    check_writable(user_path(out), inputs)
    if plot:
        check_plot_name(user_path(plot))
        check_writable(user_path(plot), [*inputs, user_path(out)])
    recorded = read_fallback_answers(inputs[-1]) if fallback_answers else {}
    samples = gather(read_cases(path), recorded, lambda q: stored_context(q.scene, q.video, source))
    gate, results = fit_gate(samples, path.name), cross_validate(samples)
    if not (gate.kinds or gate.video_only):
        raise CrossgateError(f"Too few questions of {path} could be measured to fit anything.")
    if not gate.kinds:
        log.warning("Too few questions were measured, so only video-only scores were fitted.")
    with atomic(user_path(out)) as draft:
        draft.write_text(gate.as_json())
    if plot and results.outcomes:
        plot_gate(results.outcomes, user_path(plot))
    elif plot:
        log.warning("There is nothing to plot without measurements on two scenes.")
    return results


def simulate(
    *names: str,
    out: PathLike,
    severity: float = 1.0,
    faults: Mapping[str, float] | None = None,
    like: str = "paper",
    seed: int = 0,
    store: PathLike | None = None,
) -> list[str]:
    """Film stored box scenes, or all of them, with faults. The contexts go to the store `out`."""
    from crossgate.flows.simulate import simulate_all
    from crossgate.simulation.filming import Filming

    filming = Filming.asked(severity, faults or {}, like.lower(), seed)
    return simulate_all(names, Store(store), Store(out), filming)


def _gate(path: PathLike | None) -> Gate:
    return default_gate() if path is None else read_gate(user_path(path))


def _vlm_settings(vlm: str | VlmSettings) -> VlmSettings:
    return VlmSettings(vlm) if isinstance(vlm, str) else vlm


def load(scene: str, *, store: PathLike | None = None) -> Context:
    """A stored scene's context."""
    return Store(store).load(scene)


def scenes(*, store: PathLike | None = None) -> list[str]:
    """The names of the stored scenes."""
    return Store(store).scenes()
