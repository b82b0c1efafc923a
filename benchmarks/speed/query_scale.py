"""The time of a question on 5,000 boxes against that on 500, at one density of boxes."""

import json
import tempfile
import time
from pathlib import Path

import numpy as np

import crossgate
from benchmarks.library.files import Setup, imported

LABELS = ("chair", "table", "lamp", "door", "plant")
QUESTIONS = (
    "Which is closest to the door: the chair, the lamp or the plant?",
    "How far is the chair from the table?",
    "How many chairs are there?",
    "How many chairs are next to a table?",
    "Which chair is nearest the door?",
    "What is on the table?",
    "How many lamps are on my left?",
    "Can I see a plant?",
    "Is there a plant in a corner?",
    "How much free floor is there?",
)


def seconds(question: str, count: int, scored: bool) -> float:
    random = np.random.default_rng(0)
    rows = [
        {
            "scene": "hall",
            "label": LABELS[n % len(LABELS)],
            "center": [*random.uniform(0, 1.5 * count**0.5, 2), 0.4],
            "size": [0.6, 0.5, 0.8],
        }
        | ({"score": random.uniform(0.3, 1)} if scored else {})
        for n in range(count)
    ]
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "boxes.jsonl")).write_text("\n".join(map(json.dumps, rows)))
        context = imported(path)["hall"]
    start = time.process_time()
    crossgate.ask(context, question, viewer="10,10,0")
    return time.process_time() - start


def run(setup: Setup) -> None:
    for question in QUESTIONS:
        seconds(question, 50, True)
        for scored in (False, True):
            few, many = (seconds(question, count, scored) for count in (500, 5000))
            kind = "detected" if scored else "annotated"
            print(f"{many / few:5.1f} times ({few:.2f} s, {many:.2f} s), {kind}: {question}")
