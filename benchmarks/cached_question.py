"""Time a question on a cached context against importing the libraries that it cannot do without.

Usage: cached_question.py [SCENE]. With no scene of $CROSSGATE_STORE named, it builds the demo's.
"""

import statistics
import sys
import tempfile

from measure import CROSSGATE, seconds

_RUNS = 15
_BASELINE = [sys.executable, "-c", "import numpy, polars, scipy.spatial"]
_QUESTIONS = (
    "How many chairs are in this room?",
    "How long is the sofa, in centimetres?",
    "How far is the sofa from the fridge?",
    "If I am standing by the sofa and facing the TV, where is the fridge?",
    "Which chair is nearest the fridge?",
)


def compare(scene: str, *options: str) -> None:
    for question in _QUESTIONS:
        ask = [*CROSSGATE, "ask", scene, question, "--vlm", "none", *options]
        # In turn, so that a change in the machine's load falls on both alike.
        ratios = [seconds(*ask) / seconds(*_BASELINE) for _ in range(_RUNS)]
        print(f"{statistics.median(ratios):.2f} times the imports: {question}")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        compare(sys.argv[1])
    else:
        with tempfile.TemporaryDirectory() as store:
            seconds(*CROSSGATE, "demo", "--vlm", "none", "--store", store)
            compare("crossgate-demo", "--store", store)
