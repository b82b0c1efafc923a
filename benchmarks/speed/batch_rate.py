"""How fast `answer` goes on stored box contexts, and how its time grows with the questions."""

import itertools
import os
import random
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.library.files import Row, Setup, write
from benchmarks.library.processes import CROSSGATE, seconds

_RUNS = 3
_QUESTIONS_A_SCENE, _SCENES = 30, 100
_SIZES = {
    "bed": (2, 1.4, 0.6),
    "chair": (0.5, 0.5, 0.9),
    "desk": (1.4, 0.7, 0.75),
    "door": (0.9, 0.1, 2),
    "lamp": (0.3, 0.3, 1.4),
    "sink": (0.6, 0.5, 0.85),
    "sofa": (2, 0.9, 0.8),
    "stove": (0.6, 0.6, 0.9),
    "table": (1.2, 0.8, 0.75),
    "tv": (1, 0.1, 0.6),
}
_LABELS = tuple(_SIZES)
_FORMS = (
    "How many {0}(s) are in this room?",
    "How tall is the {0}, in centimetres?",
    "How far is the {0} from the {1}?",
    "Which is closest to the {0}: the {1}, the {2} or the {3}?",
    "If I am standing by the {0} and facing the {1}, is the {2} to my left, right, or back?",
)


def boxes(scenes: int) -> Iterator[Row]:
    for scene, label in itertools.product(range(scenes), _LABELS + _LABELS[:2]):
        # Of usual sizes and on the floor, or the gate would refuse the scene without measuring.
        size = [length * random.uniform(0.9, 1.1) for length in _SIZES[label]]
        center = [random.uniform(0, 8), random.uniform(0, 8), size[2] / 2]
        yield {"scene": f"s{scene}", "label": label, "center": center, "size": size}


def questions(scenes: int) -> Iterator[Row]:
    for scene in range(scenes):
        texts: set[str] = set()
        for form in itertools.cycle(_FORMS):
            texts.add(form.format(*random.sample(_LABELS, 4)))
            if len(texts) == _QUESTIONS_A_SCENE:
                break
        yield from ({"scene": f"s{scene}", "question": text} for text in sorted(texts))


def compare(few: list[Row], many: list[Row], *options: object) -> None:
    with tempfile.TemporaryDirectory() as folder:
        # One scene's questions load every library that the rest need.
        sets = (few[:_QUESTIONS_A_SCENE], few, many)
        files = [write(Path(folder, f"{n}.jsonl"), rows) for n, rows in enumerate(sets)]
        answer = [*CROSSGATE, "answer", *options]
        # Each run has an output of its own, or it would take its rows from the one before.
        runs = [
            [seconds(*answer, file, "--out", f"{file}-{run}.jsonl") for file in files]
            for run in range(_RUNS)
        ]
    start_up, *times = map(statistics.median, zip(*runs, strict=True))
    for rows, time in zip(sets[1:], times, strict=True):
        rate = (len(rows) - len(sets[0])) / (time - start_up)
        print(f"{len(rows):,} questions: {rate:,.0f} a second, start-up apart")
    growth = (times[1] - start_up) / (times[0] - start_up)
    print(f"Ten times the questions take {growth:.1f} times as long")


def compare_cores(rows: list[Row], *options: object) -> None:
    cores, taken = sorted(os.sched_getaffinity(0)), list[float]()
    with tempfile.TemporaryDirectory() as folder:
        answer = [*CROSSGATE, "answer", write(Path(folder, "all.jsonl"), rows), *options]
        for run, count in enumerate((1, 2) * _RUNS):
            held = ["taskset", "--cpu-list", ",".join(map(str, cores[:count]))]
            taken.append(seconds(*held, *answer, "--out", Path(folder, f"{run}.jsonl")))
    ratio = statistics.median(taken[::2]) / statistics.median(taken[1::2])
    print(f"{len(rows):,} questions are {ratio:.2f} times as fast on two cores as on one")


def run(setup: Setup) -> None:
    random.seed(0)
    with tempfile.TemporaryDirectory() as store:
        file = write(Path(store, "boxes.jsonl"), boxes(10 * _SCENES))
        taken = seconds(*CROSSGATE, "import", file, "--format", "boxes", "--store", store)
        print(f"{10 * _SCENES:,} scenes are imported in {taken:.1f} s")
        few, many = list(questions(_SCENES)), list(questions(10 * _SCENES))
        compare_cores(many, "--store", store)
        compare(few, many, "--store", store)
