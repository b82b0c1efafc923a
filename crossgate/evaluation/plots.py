"""Score against coverage, and reliability."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from crossgate._files import output
from crossgate.evaluation.reliability import bins


def plot_gate(outcomes: Sequence[tuple[float, float]], path: Path) -> None:
    """`outcomes` holds each measurement's confidence and credit."""
    from matplotlib.figure import Figure

    confidence, credit = np.reshape(outcomes, (-1, 2)).T
    figure = Figure(figsize=(8, 3.6), layout="constrained")
    coverage, reliable = figure.subplots(1, 2)

    taken = np.arange(1, len(credit) + 1)
    # Among equal confidences no threshold can choose, so the curve has a point only between them.
    order = np.argsort(-confidence)
    ends = np.diff(confidence[order], append=-1) < 0
    scores = np.cumsum(credit[order]) / taken
    coverage.plot(100 * taken[ends] / len(credit), 100 * scores[ends], marker=".", markersize=2)
    coverage.set(title="Score against coverage", xlim=(0, 101), ylim=(0, 101))
    coverage.set(xlabel="Measurements injected, surest first (%)", ylabel="Their score")

    questions, expected, got = np.reshape(bins(confidence, credit), (-1, 3)).T
    reliable.plot((0, 100), (0, 100), color="grey", linestyle="--", linewidth=1)
    reliable.scatter(100 * expected, 100 * got, s=15 + 400 * questions / len(credit))
    reliable.set(title="Reliability (area: questions)", xlabel="Expected score", ylabel="Score")
    with output(path) as draft:
        figure.savefig(draft, format=path.suffix[1:].lower())
