"""What the gate knows of a piece of evidence. None of it comes from a question's type or answer."""

import math
from dataclasses import dataclass
from statistics import fmean

from crossgate.context import Context, Given, Instance, Kind
from crossgate.gating.doubts import object_doubts, scene_doubts
from crossgate.gating.intervals import Reading
from crossgate.gating.plausibility import contradiction_in, is_absurd
from crossgate.gating.published import published_spread
from crossgate.gating.stacks import Stack, stack_of
from crossgate.operators import Amount, Unit
from crossgate.query.constraint import COUNT, REFERENT, Constraint, Objective
from crossgate.query.selection import ME
from crossgate.skills.binding import once_a_context
from crossgate.skills.evidence import TOLERANCES, Evidence, QualityFlag

REASONED = "reasoned"
SUPPORTS = (REASONED, "precision", "belief", "agreement")
"""Log-odds. A higher one may only raise the expected score."""
DOUBTS = {
    "too_small": "an object is smaller than such things usually are",
    "too_large": "an object is larger than such things usually are",
    "few_views": "an object was seen in few frames",
    "cut_off": "an object was not seen whole",
    "only_one": "only one was found",
    "many": "many like objects are hard to tell apart",
    "weak_scene": "much of what was detected in this scene is doubtful",
    "rough_scene": "the views of this scene agree poorly",
    "missed_views": "objects were often missed where they were in view",
    "scale_error": "the scene's scale is uncertain",
    "unlike": "an object looks little like what it was taken for",
    "short": "a length this short is easily missed by a large share",
    "unrepeated": "half of the views would give another answer",
    "none_found": "finding none is weak evidence that there are none",
    "unchecked": "a word that describes an object could not be checked",
    "vague": "people differ on what such words cover",
    "guessed_place": "the asker's place was inferred from their words",
}
"""From 0 up. A higher one may only lower the expected score. So may each flag."""

COUNT_BY_RELATIONS, CLOSEST = "count by relations", "closest"
DIRECTION_FROM_ASKER, DISTANCE_FROM_ASKER = "direction from asker", "distance from asker"
SPECIAL_TASKS = (COUNT_BY_RELATIONS, CLOSEST, DIRECTION_FROM_ASKER, DISTANCE_FROM_ASKER)
"""Uses of a skill that succeed at another rate than the rest, and so have a fit of their own."""

_SAME_TASK = {
    "main room area": "area",
    "dimensions": "size",
    "footprint": "face area",
    "room dimensions": "room size",
    "covered floor": "free floor",
    "same size": "comparison",
    "seats": COUNT_BY_RELATIONS,
    REFERENT: "which",
}
_WITH_OPTIONS = " with options"
_TOLERANCES: list[float] = TOLERANCES.tolist()
_LEAST_CHANCE = 0.005
_ODD_SIZES = ("too_small", "too_large")
_SIGNS_OF_FAULTS = (*_ODD_SIZES, "few_views", "cut_off", "many", "not_seen_together")
_HALF_WEAK = 0.5
_SHORT = 2.0


@dataclass(frozen=True)
class Facts:
    stack: Stack
    task: str
    reasoned: float
    """The score to expect if every error is normal and as stated."""
    flags: tuple[QualityFlag, ...]
    features: dict[str, float]
    trust: float = 1.0
    reading: Reading | None = None
    """If the value is a number."""
    uncalibrated_interval: tuple[float, float] | None = None
    """The number's, where others have published its stack's errors."""
    contradiction: str | None = None
    """A clause on why the context, or an object of the evidence, cannot be true."""


def task_of(constraint: Constraint, *, has_options: bool) -> str:
    """Picking among amounts is another task than giving one, and is scored in another way."""
    objective = constraint.objective
    task = _SAME_TASK.get(objective.quantity, objective.quantity)
    if objective.quantity == COUNT and not all(thing.is_bare for thing in objective.things):
        task = COUNT_BY_RELATIONS
    elif task == "direction" and constraint.asker:
        task = DIRECTION_FROM_ASKER
    elif task == "distance" and ME in objective.things:
        task = DISTANCE_FROM_ASKER
    elif task == "comparison" and objective.ranking and objective.ranking.to not in (None, ME):
        task = CLOSEST
    return task + _WITH_OPTIONS if has_options and objective.is_amount else task


def without_options(task: str) -> str:
    return task.removesuffix(_WITH_OPTIONS)


def feature_name(flag: QualityFlag) -> str:
    return flag.name.lower()


def facts_of(evidence: Evidence, context: Context) -> Facts:
    objective, number = evidence.constraint.objective, evidence.number
    precision, interval, stack = _precision(evidence), None, stack_of(context)
    features = _features(evidence, context, precision)
    if stack is Stack.MODEL_DEPTH and (published := published_spread(evidence)):
        precision, interval = min(precision, published.precision), published.interval
    is_count = objective.quantity == COUNT
    has_options = number is not None and evidence.margin is not None
    return Facts(
        stack,
        task_of(evidence.constraint, has_options=has_options),
        evidence.existence * evidence.agreement * evidence.repeatability * precision,
        evidence.flags,
        features,
        evidence.trust,
        None if number is None else Reading(number, evidence.spread, evidence.is_signed, is_count),
        interval,
        _contradiction(evidence, context),
    )


def _bound(evidence: Evidence, context: Context) -> list[tuple[str, Instance]]:
    by_id = _by_id(context)
    kinds = {one.phrase: one.name or "object" for one in evidence.constraint.objective.mentioned}
    bindings = evidence.bindings.items()
    return [
        (kinds.get(phrase, phrase), by_id[number]) for phrase, ids in bindings for number in ids
    ]


def _features(evidence: Evidence, context: Context, precision: float) -> dict[str, float]:
    objective, contract = evidence.constraint.objective, context.contract
    chances = (evidence.existence * evidence.agreement * precision, precision, evidence.existence)
    features = dict(zip(SUPPORTS, map(_log_odds, (*chances, evidence.agreement)), strict=True))
    features |= dict.fromkeys(map(feature_name, evidence.flags), 1.0)
    features |= {name: x for name, x in evidence.doubts.items() if name in DOUBTS}
    if not contract.kind.is_labelled:
        bound = [
            pair for pair in _bound(evidence, context) if not _is_vouched_for(pair[1], objective)
        ]
        features |= object_doubts(bound)
        if objective.unit and objective.unit.base is Unit.METRE and evidence.number is not None:
            metres = Amount(abs(evidence.number), objective.unit).to(Unit.METRE)
            features["short"] = math.log1p(_SHORT / (metres + _SHORT / 10))
        if contract.scale.error is None:
            # With no metres, no size is odd.
            features = {name: x for name, x in features.items() if name not in _ODD_SIZES}
        features |= scene_doubts(context) | {"unrepeated": 2 * (1 - evidence.repeatability)}
        if contract.kind is Kind.DENSE_DEPTH:
            features |= _by_scene_weakness(features)
    if objective.unit:
        features["scale_error"] = 10 * (contract.scale.error or 0)
    return features


def _contradiction(evidence: Evidence, context: Context) -> str | None:
    if problem := contradiction_in(context):
        return problem
    in_metres = context.contract.scale.error is not None
    bound = [one for _, one in _bound(evidence, context)]
    if in_metres and any(map(is_absurd, bound)):
        return "an object that was asked about is far larger than any such thing"
    # Mere points can still be counted, and give directions.
    if evidence.constraint.objective.unit and not all(one.box.radius for one in bound):
        return "an object that was asked about has a size of zero"
    return None


def _is_vouched_for(instance: Instance, objective: Objective) -> bool:
    """A user's word on what it is says nothing of how well its extent was measured."""
    return bool(instance.given - {Given.LABEL} if objective.unit else instance.given)


def _by_scene_weakness(features: dict[str, float]) -> dict[str, float]:
    """Where dense depth confirms every object, an odd size or count is likelier true than false."""
    weakness = features.get("weak_scene", 0)
    share = weakness * (1 + _HALF_WEAK) / (weakness + _HALF_WEAK)
    return {name: features[name] * share for name in _SIGNS_OF_FAULTS if name in features}


@once_a_context
def _by_id(context: Context) -> dict[int, Instance]:
    return {instance.id: instance for instance in context.instances}


def _precision(evidence: Evidence) -> float:
    """The chance of being right, or for a number its mean over the tolerances."""
    if evidence.margin is not None:
        return _within(evidence.margin, evidence.error)
    assert evidence.number is not None
    size = abs(evidence.number)
    slacks = [tolerance * size for tolerance in _TOLERANCES]
    if evidence.constraint.objective.quantity == COUNT:
        slacks = [math.floor(slack) + 0.5 for slack in slacks]
    return fmean([_within(slack, evidence.error) for slack in slacks])


def _within(slack: float, error: float) -> float:
    return math.erf(slack / error / math.sqrt(2)) if error else 1.0


def _log_odds(chance: float) -> float:
    chance = min(max(chance, _LEAST_CHANCE), 1 - _LEAST_CHANCE)
    return math.log(chance / (1 - chance))
