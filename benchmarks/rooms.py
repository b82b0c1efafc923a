"""Real rooms, asked about everything that is in them, from each kind of input.

Usage: rooms.py DATA STORE [KIND]... [--segmenter NAME] [--geometry NAME]

DATA holds rooms/ and captures/, as docs/results.md lists them. A KIND is rgbd, video, posed or
stills. What STORE already holds is not built again.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path
from statistics import fmean

import twins
from instances import CAUSES, judge

import crossgate
from crossgate.answering.reading import read_questions
from crossgate.evaluation.cases import answers_to, read_cases
from crossgate.evaluation.marking import mark

KINDS = ("rgbd", "video", "posed", "stills")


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


def print_instances(data: Path, store: Path, scenes: list[str]) -> None:
    print(f"\n| Room | True objects | Recall | Precision | {' | '.join(CAUSES)} |")
    for scene in scenes:
        outcomes, precision = judge(crossgate.load(scene, store=store), data)
        counts = Counter(outcome for _, outcome in outcomes)
        recall = counts["found"] / len(outcomes)
        causes = " | ".join(str(counts[cause]) for cause in CAUSES)
        print(f"| {scene} | {len(outcomes)} | {recall:.0%} | {precision:.0%} | {causes} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("store", type=Path)
    parser.add_argument("kinds", nargs="*", default=KINDS)
    parser.add_argument("--segmenter", default="auto")
    parser.add_argument("--geometry", default="auto")
    given = parser.parse_args()
    files = {kind: given.data / "rooms" / f"{kind}_questions.jsonl" for kind in given.kinds}
    scenes = {kind: scenes_of(file) for kind, file in files.items()}
    inputs = [input_of(given.data, scene) for own in scenes.values() for scene in own]
    crossgate.build(*inputs, store=given.store, segmenter=given.segmenter, geometry=given.geometry)
    print("| Input | Questions | Measured | Geometry alone | Injected | Score when injected |")
    for kind, file in files.items():
        print(f"| {kind} | {summary(answered(file, given.store))} |", flush=True)
    if "rgbd" in files:
        coco = answered(given.data / "captures" / "rgbd_questions.jsonl", given.store)
        print(f"| rgbd, COCO's classes only | {summary(coco)} |")
        print_instances(given.data, given.store, scenes["rgbd"])
    if "video" in files:
        print(f"\n{twins.HEADER}")
        for scene in (scene for scene in scenes["video"] if scene.endswith("_video")):
            twin = input_of(given.data, scene.removesuffix("_video"))
            print(twins.errors(crossgate.load(scene, store=given.store), given.store, twin))
