"""Real rooms, asked about everything that is in them, from each kind of input."""

from collections import Counter
from pathlib import Path

import crossgate
from benchmarks.library import twins
from benchmarks.library.files import Setup
from benchmarks.library.instances import CAUSES, judge
from benchmarks.library.rooms import KINDS, answered, built, input_of, summary


def print_instances(data: Path, store: Path, scenes: list[str]) -> None:
    print(f"\n| Room | True objects | Recall | Precision | {' | '.join(CAUSES)} |")
    for scene in scenes:
        outcomes, precision = judge(crossgate.load(scene, store=store), data)
        counts = Counter(outcome for _, outcome in outcomes)
        recall = counts["found"] / len(outcomes)
        causes = " | ".join(str(counts[cause]) for cause in CAUSES)
        print(f"| {scene} | {len(outcomes)} | {recall:.0%} | {precision:.0%} | {causes} |")


def run(setup: Setup) -> None:
    data, store = setup.data, setup.store
    scenes = {kind: built(setup, kind) for kind in KINDS}
    files = {kind: f"rooms/{kind}_questions.jsonl" for kind in KINDS}
    files["rgbd, COCO's classes only"] = "captures/rgbd_questions.jsonl"
    print("| Input | Questions | Measured | Geometry alone | Injected | Score when injected |")
    for kind, file in files.items():
        print(f"| {kind} | {summary(answered(data / file, store))} |", flush=True)
    print_instances(data, store, scenes["rgbd"])
    print(f"\n{twins.HEADER}")
    for scene in (scene for scene in scenes["video"] if scene.endswith("_video")):
        twin = input_of(data, scene.removesuffix("_video"))
        print(twins.errors(crossgate.load(scene, store=store), store, twin))
