"""Fitting a gate to questions whose answers are known."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from crossgate.evaluation.conformal import conformal_quantile
from crossgate.gating import Facts, Gate
from crossgate.gating.decision import expected_score
from crossgate.gating.features import COSTLY, DOUBTS, REASONED, SUPPORTS, feature_name
from crossgate.gating.gate import UNFITTED, KindFit, TaskFit
from crossgate.gating.stacks import Stack
from crossgate.operators import Points

FOLDS = 10

_LEAST_FOR_A_TASK, _LEAST_FOR_A_FLAG = 10, 5
# The default video-only score counts as this many answers.
_PRIOR_ANSWERS = 3
# How hard a weight is pulled to the reasoned gate's, and a task's to that of all tasks.
_PULL_ON_SHARED, _PULL_ON_TASK, _PULL_ON_INTERCEPT = 8.0, 40.0, 2.0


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
    truth: float | None = None
    """If it is a number."""
    weight: float = 1.0
    """Less where one question is asked of several builds of its scene."""


def folds_of(samples: Sequence[Sample]) -> list[set[str]]:
    """The scenes that each fold holds out. There are none unless there are two scenes."""
    scenes = sorted({sample.scene for sample in samples if sample.stored})
    count = min(FOLDS, len(scenes))
    return [set(scenes[fold::count]) for fold in range(count)] if count > 1 else []


def fit_gate(samples: Sequence[Sample], source: str) -> Gate:
    """It starts from the reasoned gate, so nothing that the shipped one has seen leaks in."""
    video: dict[str, list[float]] = defaultdict(list)
    by_stack: dict[Stack, list[Sample]] = defaultdict(list)
    for sample in samples:
        if sample.task and sample.video_credit is not None:
            video[sample.task].append(sample.video_credit)
        if sample.facts:
            by_stack[sample.facts.stack].append(sample)
    kinds = {
        stack: KindFit(
            fitted_on=f"{len(own)} questions on {len({s.scene for s in own})} scenes: {source}",
            tasks=tasks,
        )
        for stack, own in sorted(by_stack.items())
        if (tasks := fit_tasks(own))
    }
    return Gate(
        video_only={task: _shrunk(video[task], task) for task in sorted(video)}, kinds=kinds
    )


def _shrunk(credits: list[float], task: str) -> float:
    prior = _PRIOR_ANSWERS * UNFITTED.video_only_score(task)
    return round((sum(credits) + prior) / (len(credits) + _PRIOR_ANSWERS), 3)


def fit_tasks(samples: Sequence[Sample]) -> dict[str, TaskFit]:
    """Each number's nonconformity comes from a fit that did not see its scene."""
    errors = defaultdict(list)
    # Annotated boxes are the truth, so they differ from an answer only by its rounding.
    is_exact = any(one.facts and one.facts.stack is Stack.ANNOTATED_BOXES for one in samples)
    has_numbers = any(one.truth is not None for one in samples)
    for held_out in folds_of(samples) if has_numbers and not is_exact else ():
        others = _fit_scores([one for one in samples if one.scene not in held_out])
        for one in (one for one in samples if one.scene in held_out and one.truth is not None):
            if (facts := one.facts) and facts.reading and (fit := others.get(facts.task)):
                error = facts.reading.nonconformity(one.truth or 0, expected_score(facts, fit))
                errors[facts.task].append((one.scene, one.weight, error))
    return {
        task: fit.model_copy(update={"interval": conformal_quantile(errors[task])})
        for task, fit in _fit_scores(samples).items()
    }


def _fit_scores(samples: Sequence[Sample]) -> dict[str, TaskFit]:
    """One model for all tasks, from which each departs as far as its own questions warrant."""
    facts = [sample.facts for sample in samples if sample.facts]
    sizes = Counter(one.task for one in facts)
    tasks = sorted(task for task, size in sizes.items() if size >= _LEAST_FOR_A_TASK)
    met = Counter(flag for one in facts for flag in COSTLY.intersection(one.flags))
    weighed = {flag for flag, count in met.items() if count >= _LEAST_FOR_A_FLAG}
    rows = [
        (one, sample)
        for sample in samples
        if (one := sample.facts) and one.task in tasks and weighed >= COSTLY.intersection(one.flags)
    ]
    if not rows:
        return {}
    names = [*SUPPORTS, *DOUBTS, *sorted(map(feature_name, weighed))]
    x = np.array([[1, *(one.features.get(name, 0) for name in names)] for one, _ in rows], float)
    task = np.array([tasks.index(one.task) for one, _ in rows])
    credit, weight = np.transpose([(sample.credit, sample.weight) for _, sample in rows])
    weights = _solve(x, task, credit, weight, names, len(tasks))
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
    x: Points, task: NDArray[np.int_], credit: Points, weight: Points, names: list[str], tasks: int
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
        value = weight @ (np.logaddexp(0, odds) - credit * odds)
        value += (shared_pull @ strays**2 + np.sum(task_pull * departs**2)) / 2
        slope = (of_task.T * weight * (expit(odds) - credit)) @ x + task_pull * departs
        return value, np.r_[shared_pull * strays - (task_pull * departs).sum(axis=0), slope.ravel()]

    signs = [(None, None), *((0, None) if name in SUPPORTS else (None, 0) for name in names)]
    best = minimize(loss, np.tile(start, tasks + 1), jac=True, bounds=signs * (tasks + 1)).x
    return np.asarray(best[len(start) :].reshape(tasks, -1))
