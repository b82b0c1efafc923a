"""Fitting a gate to questions whose answers are known."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from crossgate.context import Kind
from crossgate.gating import Facts, Gate
from crossgate.gating.decision import WEIGHABLE
from crossgate.gating.features import DOUBTS, REASONED, SUPPORTS, feature_name
from crossgate.gating.gate import UNFITTED, KindFit, TaskFit
from crossgate.operators import Points

_LEAST_FOR_A_TASK, _LEAST_FOR_A_FLAG = 10, 5
# The default video-only score counts as this many answers.
_PRIOR_ANSWERS = 3
# How hard a weight is pulled to the reasoned gate's, and a task's to that of all tasks.
_PULL_ON_SHARED, _PULL_ON_TASK, _PULL_ON_INTERCEPT = 2.0, 8.0, 0.5


@dataclass(frozen=True)
class Sample:
    scene: str
    task: str | None
    """As the question's wording gives it, or None if that was not understood."""
    facts: Facts | None
    credit: float
    """Of the skill's answer."""
    video_credit: float | None
    stored: bool = True
    """Whether its scene has a context."""


def fit_gate(samples: Sequence[Sample], source: str) -> Gate:
    """It starts from the reasoned gate, so nothing that the shipped one has seen leaks in."""
    video: dict[str, list[float]] = defaultdict(list)
    by_kind: dict[Kind, list[Sample]] = defaultdict(list)
    for sample in samples:
        if sample.task and sample.video_credit is not None:
            video[sample.task].append(sample.video_credit)
        if sample.facts:
            by_kind[sample.facts.kind].append(sample)
    kinds = {
        kind: KindFit(
            fitted_on=f"{len(own)} questions on {len({s.scene for s in own})} scenes: {source}",
            tasks=tasks,
        )
        for kind, own in sorted(by_kind.items())
        if (tasks := _fit_tasks(kind, own))
    }
    video_only = {task: _shrunk(video[task], task) for task in sorted(video)}
    return Gate(format=1, video_only=video_only, kinds=kinds)


def _shrunk(credits: list[float], task: str) -> float:
    prior = _PRIOR_ANSWERS * UNFITTED.video_only_score(task)
    return round((sum(credits) + prior) / (len(credits) + _PRIOR_ANSWERS), 3)


def _fit_tasks(kind: Kind, samples: Sequence[Sample]) -> dict[str, TaskFit]:
    """One model for all tasks, from which each departs as far as its own questions warrant."""
    facts = [sample.facts for sample in samples if sample.facts]
    sizes = Counter(one.task for one in facts)
    tasks = sorted(task for task, size in sizes.items() if size >= _LEAST_FOR_A_TASK)
    # With vouched-for objects a flag means that the question itself is open, so it stands.
    met = Counter(c for one in facts for c in one.flags if not kind.is_labelled)
    weighed = {flag for flag in WEIGHABLE if met[flag] >= _LEAST_FOR_A_FLAG}
    rows = [
        (one, sample.credit)
        for one, sample in zip(facts, samples, strict=True)
        if one.task in tasks and weighed.issuperset(one.flags)
    ]
    if not rows:
        return {}
    names = [*SUPPORTS, *DOUBTS, *sorted(map(feature_name, weighed))]
    x = np.array([[1, *(one.features.get(name, 0) for name in names)] for one, _ in rows], float)
    task = np.array([tasks.index(one.task) for one, _ in rows])
    weights = _solve(x, task, np.array([credit for _, credit in rows]), names, len(tasks))
    return {
        name: TaskFit(
            questions=sizes[name],
            intercept=own[0],
            weights={
                feature: weight
                for feature, weight, column in zip(names, own[1:], x[task == n].T[1:], strict=True)
                if (column.any() and weight) or feature not in (*SUPPORTS, *DOUBTS)
            },
        )
        for n, (name, own) in enumerate(zip(tasks, (weights.round(3) + 0).tolist(), strict=True))
    }


def _solve(
    x: Points, task: NDArray[np.int_], credit: Points, names: list[str], tasks: int
) -> Points:
    """Hierarchical ridge logistic regression on fractional credit, with the signs constrained."""
    start = np.array([0, *(name == REASONED for name in names)], float)
    shared_pull = np.r_[_PULL_ON_INTERCEPT, [_PULL_ON_SHARED] * len(names)]
    task_pull = np.r_[_PULL_ON_INTERCEPT, [_PULL_ON_TASK] * len(names)]
    of_task = np.eye(tasks)[task]

    def loss(flat: Points) -> tuple[float, Points]:
        shared, own = flat[: len(start)], flat[len(start) :].reshape(tasks, -1)
        odds = (x * own[task]).sum(axis=1)
        strays, departs = shared - start, own - shared
        value = np.sum(np.logaddexp(0, odds) - credit * odds)
        value += (shared_pull @ strays**2 + np.sum(task_pull * departs**2)) / 2
        slope = of_task.T @ (x * (expit(odds) - credit)[:, None]) + task_pull * departs
        return value, np.r_[shared_pull * strays - (task_pull * departs).sum(axis=0), slope.ravel()]

    signs = [(None, None), *((0, None) if name in SUPPORTS else (None, 0) for name in names)]
    best = minimize(loss, np.tile(start, tasks + 1), jac=True, bounds=signs * (tasks + 1)).x
    return np.asarray(best[len(start) :].reshape(tasks, -1))
