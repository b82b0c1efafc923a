"""Fit the cues to an object's front on labelled boxes, and judge the fit by scene.

It prints the weights for `fronts` in crossgate/vocabulary/priors.toml. Boxes have no points or
views, so the weights of those two cues are not fitted.
"""

import math
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from benchmarks.library.files import Setup, imported, read
from crossgate.operators import Points
from crossgate.skills.fronts import SURE, cues_of
from crossgate.vocabulary.priors import front_prior

FITTED = ("wide", "wall", "table", "crowded")
FOLDS, PULL = 10, 0.2


def examples(people: Path) -> dict[object, list[tuple[str, str, Points, int]]]:
    """By prior: each box's label, room, (4, cues) evidence, and the side nearest its front."""
    contexts = imported(people / "boxes.jsonl")
    found: dict[object, list[tuple[str, str, Points, int]]] = defaultdict(list)
    for row in read(people / "fronts.jsonl"):
        context, angle = contexts[row["scene"]], math.radians(row["front"])
        one = min(context.instances, key=lambda one: math.dist(one.box.center, row["center"]))
        if prior := front_prior(one.label):
            cues = cues_of(context, one)
            side = int(np.argmax(one.box.sides @ (math.cos(angle), math.sin(angle))))
            evidence = np.column_stack([cues[name] for name in FITTED])
            found[prior].append((one.label, row["scene"].partition("_")[0], evidence, side))
    return found


def fit(cues: np.ndarray, sides: np.ndarray, start: np.ndarray) -> np.ndarray:
    """A conditional logit, with a ridge toward `start`."""

    def loss(weights: np.ndarray) -> float:
        chosen = log_softmax(cues @ weights, axis=1)[np.arange(len(sides)), sides]
        return float(PULL * np.sum((weights - start) ** 2) / 2 - chosen.sum())

    return np.asarray(minimize(loss, start).x)


def figures(chances: np.ndarray, sides: np.ndarray) -> str:
    right, sure = chances.argmax(axis=1) == sides, chances.max(axis=1) >= SURE
    when_sure = f"{right[sure].mean():.1%}" if sure.any() else "-"
    return f"{len(sides)} | {right.mean():.1%} | {sure.mean():.1%} | {when_sure}"


def run(setup: Setup) -> None:
    judged = []
    for own in examples(setup.data / "people").values():
        labels, rooms, cues, sides = map(np.array, zip(*own, strict=True))
        # The start is the same for all kinds, so that no shipped weight leaks into a fold.
        start, folds = np.array([0.0, 1.5, 0, 1]), np.unique(rooms, return_inverse=True)[1] % FOLDS
        chances = np.zeros((len(own), 4))
        for fold in set(folds):
            weights = fit(cues[folds != fold], sides[folds != fold], start)
            chances[folds == fold] = np.exp(log_softmax(cues[folds == fold] @ weights, axis=1))
        judged.append((chances, sides))
        fitted = dict(zip(FITTED, fit(cues, sides, start).round(1).tolist(), strict=True))
        print(f"| {', '.join(sorted(set(labels)))} | {figures(chances, sides)} |", fitted)
    print(f"| all | {figures(*map(np.concatenate, zip(*judged, strict=True)))} |")
