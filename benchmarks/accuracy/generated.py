"""How many generated answers are right, when they are checked against the rooms' true boxes.

Rows are generated from a detector's boxes and from the real rooms.
Each question is then put to the true boxes. docs/training.md says what counts as right.
"""

import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import crossgate
from benchmarks.library.files import Row, Setup, imported
from benchmarks.library.rooms import built
from crossgate.answering.rows import Trace
from crossgate.context import Context
from crossgate.skills.evidence import QualityFlag

TOLERANCE = 0.1
OUTCOMES = ("right", "wrong", "ambiguous", "no answer")
HALVES = ("first half", "second half")


def room_of(scene: str) -> str:
    return scene.partition("_")[0]


def outcome(row: Row, truth: Context) -> str:
    options = row["options"]
    true = crossgate.ask(truth, row["question"], options=options)
    if true.skill_answer is None:
        return "no answer"
    if options or not row["unit"]:
        is_right = true.skill_answer == row["ground_truth"]
    else:
        amount = float(true.skill_answer)
        is_right = abs(float(row["ground_truth"]) - amount) <= (TOLERANCE + 1e-9) * abs(amount)
    is_ambiguous = QualityFlag.AMBIGUOUS_ROLE.value in true.reason
    return "wrong" if not is_right else "ambiguous" if is_ambiguous else "right"


def needs_camera(row: Row) -> bool:
    constraint = Trace.model_validate_json(row["trace"]).constraint
    assert constraint is not None
    is_timed = constraint.frame.kind == "camera" or constraint.objective.start is not None
    return is_timed or row["question_type"] == "order of appearance"


def interval(rows: list[Row]) -> str:
    """Of the share that is right: 95%, by drawing rooms."""
    rooms = defaultdict(list)
    for row in rows:
        rooms[room_of(row["scene"])].append(row["outcome"] == "right")
    counts = np.array([(sum(own), len(own)) for own in rooms.values()])
    drawn = np.random.default_rng(0).choice(counts, (2000, len(counts))).sum(axis=1)
    low, high = np.quantile(drawn[:, 0] / drawn[:, 1], (0.025, 0.975))
    return f"{low:.1%} to {high:.1%}"


def line(name: str, rows: list[Row], *before: object) -> None:
    counts = Counter(row["outcome"] for row in rows)
    share = f"{counts['right'] / len(rows):.1%}" if rows else ""
    cells = name, *before, len(rows), *(counts[one] for one in OUTCOMES), share
    print("|", " | ".join(map(str, cells)), "|")


def report(
    name: str, scenes: list[str], store: Path, truths: dict[str, Context], **given: Any
) -> None:
    with tempfile.TemporaryDirectory() as folder:
        summary = crossgate.generate(*scenes, out=folder, store=store, test_share=0, **given)
        made = pl.read_parquet(Path(folder, "train.parquet")).to_dicts()
    rows = [row for row in made if not needs_camera(row)]
    for row in rows:
        row["outcome"] = outcome(row, truths[row["scene"].removesuffix("_video")])
    print(f"\n{name}: {len(made)} rows from {summary.scenes['train']} of {len(scenes)} scenes.")
    print(f"{len(made) - len(rows)} are on the camera, which boxes cannot check.")
    print(f"The share of the rest that is right is {interval(rows)}.\n")
    print(f"| skill | tried | passed | checked | {' | '.join(OUTCOMES)} | share right |")
    for skill, tried in summary.tried.items():
        own = [row for row in rows if row["question_type"] == skill]
        line(skill, own, tried, summary.passed[skill])
    line("with options", [row for row in rows if row["options"]], "", "")
    line("open numbers", [row for row in rows if not row["options"]], "", "")
    rooms = sorted(set(map(room_of, truths)))
    for place, half in enumerate(HALVES):
        line(half, [row for row in rows if room_of(row["scene"]) in rooms[place::2]], "", "")
    line("all", rows, summary.tried.total(), summary.passed.total())


def run(setup: Setup) -> None:
    truths = imported(setup.data / "people/boxes.jsonl")
    with tempfile.TemporaryDirectory() as store:
        boxes = setup.data / "people/predicted_boxes.jsonl"
        crossgate.import_boxes(boxes, format="boxes", store=store)
        report("detected boxes", list(truths), Path(store), truths)
        for given in ({"confidence": 0.9}, {"doubt": 0.1}):
            report(f"detected boxes, with {given}", list(truths), Path(store), truths, **given)
    report("real pixels", built(setup), setup.store, imported(setup.data / "rooms/boxes.jsonl"))
