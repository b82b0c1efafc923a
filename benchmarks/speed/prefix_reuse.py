"""Ten questions on one video against one, with the local VLM, as whole commands."""

import json
import tempfile
from pathlib import Path

from benchmarks.library.files import Setup
from benchmarks.library.processes import CROSSGATE, seconds

_QUESTIONS = [
    *(f"How many {things} are in this room?" for things in ("chairs", "tables", "lamps", "doors")),
    *(f"How tall is the {thing}, in centimetres?" for thing in ("sofa", "fridge", "window")),
    "How far is the sofa from the TV?",
    "What colour is the sofa?",
    "What kind of room is this?",
]


def run(setup: Setup) -> None:
    with tempfile.TemporaryDirectory() as folder:
        store, path = Path(folder, "store"), Path(folder, "q.jsonl")
        seconds(*CROSSGATE, "demo", "--vlm", "none", "--store", store)
        options = ["--vlm", setup.vlm, "--store", store]
        ask = [*CROSSGATE, "ask", "crossgate-demo", _QUESTIONS[0], *options]
        seconds(*ask)  # Downloads the weights and warms the disk cache.
        times = []
        for questions in (_QUESTIONS[:1], _QUESTIONS):
            rows = ({"scene": "crossgate-demo", "question": text} for text in questions)
            path.write_text("\n".join(map(json.dumps, rows)))
            out = Path(folder, f"{len(questions)}.jsonl")
            times.append(seconds(*CROSSGATE, "answer", path, "--out", out, *options))
        one, ten = times
        print(f"`answer` with ten questions takes {ten / one:.2f} times `answer` with one")
        print(f"and {ten / seconds(*ask):.2f} times `ask`, which starts no Prefect")
