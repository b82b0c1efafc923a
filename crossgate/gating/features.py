"""What the gate knows of a piece of evidence. None of it comes from a question's type or answer."""

import math
from dataclasses import dataclass
from statistics import fmean

from crossgate.context import Context, Given, Instance
from crossgate.gating.doubts import object_doubts, scene_doubts
from crossgate.gating.intervals import Reading
from crossgate.gating.plausibility import contradiction_in, is_absurd
from crossgate.gating.published import published_interval, published_score
from crossgate.gating.stacks import Stack, stack_of
from crossgate.operators import Amount, Unit
from crossgate.query.constraint import COUNT, REFERENT, Constraint, Objective
from crossgate.query.selection import ME
from crossgate.skills.binding import as_known_for
from crossgate.skills.caching import once_a_context
from crossgate.skills.evidence import TOLERANCES, Evidence, QualityFlag
from crossgate.skills.worlds.voting import label_of
from crossgate.vocabulary.names import labels_meant, plain_label

REASONED = "reasoned"
SUPPORTS = (REASONED, "precision", "belief", "agreement")
"""Log-odds. A higher one may only raise the expected score."""
DOUBTS = {
    "too_small": "an object is smaller than such things usually are",
    "too_large": "an object is larger than such things usually are",
    "cut_off": "an object was not seen whole",
    "only_one": "only one was found",
    "weak_scene": "much of what was detected in this scene is doubtful",
    "missed_views": "objects were often missed where they were in view",
    "unlike": "an object looks little like what it was taken for",
    "short": "a length this short is easily missed by a large share",
    "unrepeated": "half of the views would give another answer",
    "none_found": "finding none is weak evidence that there are none",
    "unchecked": "a word that describes an object could not be checked",
    "vague": "people differ on what such words cover",
    "guessed_place": "the asker's place was inferred from their words",
}
"""From 0 up. A higher one may only lower the expected score. So may each costly flag."""

NAMING = frozenset({QualityFlag.DOUBTFUL_OBJECT, QualityFlag.UNSURE_NAME, QualityFlag.STAND_IN})
COSTLY = frozenset(QualityFlag) - {
    *NAMING,
    QualityFlag.MISSING_CANDIDATE,
    QualityFlag.NOT_SEEN_TOGETHER,
    QualityFlag.UNCERTAIN_GEOMETRY,
    QualityFlag.SCALE_NOT_MEASURED,
    QualityFlag.UNSTABLE_EXTENT,
    QualityFlag.NEAR_BOUNDARY,
    QualityFlag.CLOSE_OPTIONS,
    QualityFlag.AMBIGUOUS_ROLE,
    QualityFlag.UNSURE_FRONT,
    QualityFlag.NEAREST_OF_SEVERAL,
}
"""The other flags only put into words what the evidence's own numbers already hold."""

COUNT_BY_RELATIONS, CLOSEST = "count by relations", "closest"
DIRECTION_FROM_ASKER, DISTANCE_FROM_ASKER = "direction from asker", "distance from asker"
CONTACT = "contact"
SPECIAL_TASKS = (CONTACT, COUNT_BY_RELATIONS, CLOSEST, DIRECTION_FROM_ASKER, DISTANCE_FROM_ASKER)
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
_SHORT, _NEARLY_EVEN = 2.0, 0.6
# In metres. No share of a gap this small can be measured, so it is right if they nearly touch.
_TOUCHING = 0.05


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
    ceiling: float = 1.0
    """The most that any fit may expect, as the question is that open."""
    chance: float = 0.0
    """What a guess scores."""
    published: float = 1.0
    """What others have scored with this stack."""
    doubted: str | None = None
    """A clause that names the least sure of its objects."""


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


def facts_of(evidence: Evidence, context: Context, options: int = 0) -> Facts:
    objective, number = evidence.constraint.objective, evidence.number
    context = as_known_for(context, evidence.constraint)
    precision, stack = _precision(evidence), stack_of(context)
    features = _features(evidence, context, precision)
    interval = published_interval(evidence) if stack is Stack.MODEL_DEPTH else None
    is_count = objective.quantity == COUNT
    has_options = number is not None and evidence.margin is not None
    task = (
        CONTACT if _is_contact(evidence) else task_of(evidence.constraint, has_options=has_options)
    )
    answers = options or len(objective.answers or objective.offered or ())
    answers = answers or (2 if evidence.value in ("yes", "no") else 0)
    return Facts(
        stack,
        task,
        evidence.existence * evidence.agreement * evidence.repeatability * precision,
        evidence.flags,
        features,
        evidence.trust,
        None if number is None else Reading(number, evidence.spread, evidence.is_signed, is_count),
        interval,
        _contradiction(evidence, context),
        _ceiling(evidence, precision, stack),
        1 / max(answers, 2) if answers else 0.0,
        published_score(without_options(task)) if stack is Stack.MODEL_DEPTH else 1.0,
        _doubted(evidence, context),
    )


def _ceiling(evidence: Evidence, precision: float, stack: Stack) -> float:
    """A fit may find that detections' doubts were overstated, but a coin flip stays one."""
    chance = evidence.agreement * (1 if evidence.margin is None else precision)
    return chance if stack.is_labelled else min(1.0, max(chance, 2 * chance - _NEARLY_EVEN))


def _is_contact(evidence: Evidence) -> bool:
    objective, number = evidence.constraint.objective, evidence.number
    if objective.quantity != "distance" or number is None or evidence.margin is not None:
        return False
    return Amount(number, objective.unit or Unit.METRE).to(Unit.METRE) < _TOUCHING


def _doubted(evidence: Evidence, context: Context) -> str | None:
    if NAMING.isdisjoint(evidence.flags) or not (bound := _bound(evidence, context)):
        return None
    name, one = min(bound, key=lambda pair: pair[1].score * _is_named(*pair))
    name, label = plain_label(name), label_of(one)
    if _is_named(name, one):
        return f"the {name} ({label} {one.id}) was detected only weakly"
    return f"{label} {one.id} stood in for the {name}"


def _is_named(name: str, instance: Instance) -> bool:
    return name == "object" or bool(labels_meant([name], [instance.label]))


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


@once_a_context
def _by_id(context: Context) -> dict[int, Instance]:
    return {instance.id: instance for instance in context.instances}


def _precision(evidence: Evidence) -> float:
    """The chance of being right, or for a number its mean over the tolerances."""
    if evidence.margin is not None:
        # Only an error towards the boundary changes a word.
        within = _within(evidence.margin, evidence.error) if evidence.margin else 0
        return (1 + within) / 2
    assert evidence.number is not None
    if _is_contact(evidence):
        unit = evidence.constraint.objective.unit or Unit.METRE
        slack = Amount(_TOUCHING, Unit.METRE).to(unit) - evidence.number
        return (1 + _within(slack, evidence.error)) / 2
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
