"""The real rooms, and how well questions about them are answered."""

import tempfile
from pathlib import Path
from statistics import fmean
from typing import Any

import crossgate
from benchmarks.library.files import Setup
from crossgate._sequences import evenly_spaced
from crossgate.answering.reading import read_questions
from crossgate.evaluation.cases import answers_to, read_cases
from crossgate.evaluation.marking import mark
from crossgate.perception.readers import open_input
from crossgate.perception.readers.capture import Capture

KINDS = ("rgbd", "video", "posed", "stills")
STILLS = 32


def input_of(data: Path, scene: str) -> Path:
    return next(path for path in sorted(data.glob(f"*/{scene}*")) if path.stem == scene)


def scenes_of(questions: Path) -> list[str]:
    return sorted({row.scene for row in read_questions(questions) if row.scene})


def answered(questions: Path, store: Path) -> list[tuple[bool, bool, float]]:
    """For each question: whether it was measured, whether injected, and the measurement's score."""
    cases = read_cases(questions)
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "answers.jsonl")
        rows = crossgate.answer(questions, store=store, out=out)
        recorded = answers_to(cases, out)
    return [
        (
            row.skill_answer is not None,
            row.route == "evidence",
            mark(case, as_read.model_copy(update={"prediction": row.skill_answer})).credit,
        )
        for case, row, as_read in zip(cases, rows, recorded, strict=True)
    ]


def summary(results: list[tuple[bool, bool, float]]) -> str:
    measured, injected, credits = zip(*results, strict=True)
    accepted = [credit for _, is_injected, credit in results if is_injected]
    score = f"{100 * fmean(accepted):.1f}" if accepted else "-"
    shares = f"{fmean(measured):.1%} | {100 * fmean(credits):.1f} | {fmean(injected):.1%}"
    return f"{len(results)} | {shares} | {score}"


def built(setup: Setup, *kinds: str) -> list[str]:
    """The scenes of these kinds of input. Those that the store lacks are built first."""
    files = (setup.data / f"rooms/{kind}_questions.jsonl" for kind in kinds or KINDS)
    scenes = [scene for file in files for scene in scenes_of(file)]
    crossgate.build(*(input_of(setup.data, scene) for scene in scenes), store=setup.store)
    return scenes


def derived(setup: Setup) -> dict[str, list[str]]:
    """By kind: each RGB-D capture with its depth withheld, and as stills. They are built first."""
    scenes: dict[str, list[str]] = {"posed": [], "stills": []}
    for scene in scenes_of(setup.data / "rooms/rgbd_questions.jsonl"):
        capture = capture_at(input_of(setup.data, scene))
        stills = (view.color for view in evenly_spaced(capture.views, STILLS))
        where: dict[str, Any] = {"store": setup.store}
        scenes["posed"] += crossgate.build(
            capture.path, geometry="stereo", name=f"{scene}_posed", **where
        )
        scenes["stills"] += crossgate.build(*stills, name=f"{scene}_stills", **where)
    return scenes


def capture_at(path: Path) -> Capture:
    capture = open_input(path)
    assert isinstance(capture, Capture)
    return capture
