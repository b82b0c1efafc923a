"""A gate as a value and as a file. docs/gate.md describes the format."""

import json
import math
from collections.abc import Collection
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from crossgate._errors import CrossgateError
from crossgate._files import parse_object, read_text, validate
from crossgate.gating.baselines import assumed_score, scores_of
from crossgate.gating.features import (
    COUNT_BY_RELATIONS,
    DIRECTION_FROM_ASKER,
    DOUBTS,
    SPECIAL_TASKS,
    SUPPORTS,
    Facts,
    feature_name,
    without_options,
)
from crossgate.gating.stacks import Stack
from crossgate.skills.evidence import QualityFlag

DEFAULTS = Path(__file__).with_name("defaults.json")
GATE_FORMAT = 3

# Features that earlier formats weigh, each with its usual value in a filmed scene.
_RETIRED = {"few_views": 0.5, "many": 0.5, "rough_scene": 1.3, "scale_error": 0.3}
_RETIRED_OF_BOXES = {"many": 0.5, "rough_scene": 0.9}
_FEATURES = {*_RETIRED, *SUPPORTS, *DOUBTS, *map(feature_name, QualityFlag)}


def _known_feature(name: str) -> str:
    if name not in _FEATURES:
        raise ValueError("no feature has this name")
    return name


# Where a gate has two that are now one task, the later here is kept.
_RENAMED = {"parity": COUNT_BY_RELATIONS, "tally": COUNT_BY_RELATIONS, "side": DIRECTION_FROM_ASKER}
_Of = TypeVar("_Of")
_Weight = Annotated[float, Field(ge=-100, le=100)]


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class TaskFit(_Frozen):
    """A logistic model of the score. A costly flag with no weight here halves it."""

    questions: int
    intercept: _Weight
    weights: dict[Annotated[str, AfterValidator(_known_feature)], _Weight]
    interval: Annotated[float, Field(ge=0)] | None = None
    """For an amount: the conformal quantile that gives its 90% interval."""

    def terms(self, facts: Facts) -> dict[str, float]:
        return {name: self.weights.get(name, 0) * x for name, x in facts.features.items()}

    def expected_score(self, facts: Facts) -> float:
        return (1 + math.tanh((self.intercept + sum(self.terms(facts).values())) / 2)) / 2


class KindFit(_Frozen):
    fitted_on: str
    tasks: dict[str, TaskFit]


class Gate(_Frozen):
    format: Literal[1, 2, 3] = 3
    video_only: dict[str, Annotated[float, Field(ge=0, le=1)]] = {}
    kinds: dict[Stack, KindFit] = {}

    def video_only_score(self, task: str) -> float:
        plain = without_options(task)
        return self.video_only.get(task, self.video_only.get(plain, assumed_score(plain)))

    def assumes_bar(self, task: str) -> bool:
        return self.video_only.keys().isdisjoint({task, without_options(task)})

    def against(self, model: str | None) -> "Gate":
        """With that VLM's known video-only scores, for the tasks that have none here."""
        return self.model_copy(update={"video_only": scores_of(model or "") | self.video_only})

    def fit_for(self, facts: Facts) -> TaskFit | None:
        kind = self.kinds.get(facts.stack)
        return kind.tasks.get(facts.task) if kind else None

    def over(self, other: "Gate") -> "Gate":
        """This gate, with the other's fit for any kind or task that it lacks."""
        kinds = dict(other.kinds)
        for kind, fit in self.kinds.items():
            tasks = kinds.get(kind, fit).tasks | fit.tasks
            kinds[kind] = KindFit(fitted_on=fit.fitted_on, tasks=tasks)
        return Gate(video_only=other.video_only | self.video_only, kinds=kinds)

    def as_json(self) -> str:
        return json.dumps(self.model_dump(mode="json", exclude_none=True), indent=2) + "\n"


UNFITTED = Gate()


@cache
def default_gate() -> Gate:
    return _read(DEFAULTS)


def read_gate(path: Path, quantities: Collection[str]) -> Gate:
    gate = _read(path)
    for task in chain(gate.video_only, *(kind.tasks for kind in gate.kinds.values())):
        if without_options(task) not in (*quantities, *SPECIAL_TASKS):
            raise CrossgateError(f"{path}: {task}: no task has this name. Is a --skill missing?")
    return gate.over(default_gate())


def _read(path: Path) -> Gate:
    fields = parse_object(read_text(path), str(path))
    version = fields.get("format")
    if version is None:
        raise CrossgateError(f"{path} is not a gate. Make one with `crossgate calibrate`.")
    if isinstance(version, int) and version > GATE_FORMAT:
        raise CrossgateError(
            f"The gate {path} has format {version}, and this crossgate reads up to format "
            f"{GATE_FORMAT}. Upgrade crossgate."
        )
    gate = validate(Gate, fields, str(path))
    if gate.format == 1:
        gate = _from_format_1(gate)
    return gate if version == GATE_FORMAT else _from_format_2(gate)


def _from_format_1(gate: Gate) -> Gate:
    """Its fit for dense depth served SAM3 and depth models too."""
    dense = gate.kinds.get(Stack.DENSE_DEPTH)
    split = dict.fromkeys((Stack.SAM3, Stack.MODEL_DEPTH), dense) if dense else {}
    return Gate(video_only=gate.video_only, kinds=split | gate.kinds)


def _from_format_2(gate: Gate) -> Gate:
    """Its tasks had the names of skills that have since become one, and more features."""
    kinds = {
        stack: fit.model_copy(
            update={"tasks": {t: _folded(one, stack) for t, one in _renamed(fit.tasks).items()}}
        )
        for stack, fit in gate.kinds.items()
    }
    return Gate(video_only=_renamed(gate.video_only), kinds=kinds)


def _folded(fit: TaskFit, stack: Stack) -> TaskFit:
    values = (
        {}
        if stack.is_labelled
        else _RETIRED_OF_BOXES
        if stack is Stack.DETECTED_BOXES
        else _RETIRED
    )
    usual = sum(weight * values.get(name, 0) for name, weight in fit.weights.items())
    kept = {name: weight for name, weight in fit.weights.items() if name not in _RETIRED}
    return fit.model_copy(update={"intercept": round(fit.intercept + usual, 3), "weights": kept})


def _renamed(by_task: dict[str, _Of]) -> dict[str, _Of]:
    kept = {task: one for task, one in by_task.items() if without_options(task) not in _RENAMED}
    for old, new in _RENAMED.items():
        kept |= {
            new + task.removeprefix(old): one
            for task, one in by_task.items()
            if without_options(task) == old
        }
    return kept
