"""Time a question on a cached context against importing the libraries that it cannot do without."""

import statistics
import sys

from benchmarks.library.files import Setup
from benchmarks.library.processes import CROSSGATE, seconds
from benchmarks.library.rooms import built

_RUNS = 15
_BASELINE = [sys.executable, "-c", "import numpy, polars, scipy.spatial"]
QUESTIONS = (
    "How many chairs are in this room?",
    "How long is the sofa, in centimetres?",
    "How far is the sofa from the fridge?",
    "If I am standing by the sofa and facing the TV, where is the fridge?",
    "Which chair is nearest the fridge?",
    "What is next to the sofa?",
)


def compare(scene: str, *options: str) -> None:
    for question in QUESTIONS:
        ask = [*CROSSGATE, "ask", scene, question, "--vlm", "none", *options]
        # In turn, so that a change in the machine's load falls on both alike.
        ratios = [seconds(*ask) / seconds(*_BASELINE) for _ in range(_RUNS)]
        print(f"{statistics.median(ratios):.2f} times the imports, on {scene}: {question}")


def run(setup: Setup) -> None:
    demo = str(setup.work / "demo")
    seconds(*CROSSGATE, "demo", "--vlm", "none", "--store", demo)
    compare("crossgate-demo", "--store", demo)
    if setup.given_data:
        compare(built(setup, "rgbd")[0], "--store", str(setup.store))
