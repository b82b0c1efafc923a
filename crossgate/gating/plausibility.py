"""Whether a context could be true of a real place. Any stored one can be checked, and quickly."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import median

from crossgate.context import LIKELY, Basis, Context, Instance
from crossgate.gating.misread_boxes import misreading_of
from crossgate.skills.caching import once_a_context
from crossgate.vocabulary.matching import usual_length
from crossgate.vocabulary.names import plain_label
from crossgate.vocabulary.priors import has_usual_height

# How many times too large or too small is beyond belief: for one object, and for several kinds.
_ABSURD_ALONE, _ABSURD_TOGETHER, _SEVERAL = 20.0, 2.0, 3
_UNITS = {"ft": 0.3048, "in": 0.0254, "cm": 0.01, "mm": 0.001}
_UNIT_SLACK = 1.6


@once_a_context
def contradiction_in(context: Context) -> str | None:
    """A clause on why nothing in it can be trusted, or None."""
    likely = [one for one in context.instances if one.score >= LIKELY and not one.given]
    return (
        context.contract.contradiction
        or _wrong_scale(context, likely)
        or misreading_of(context)
        or _restless(likely)
    )


def warnings_of(context: Context) -> tuple[str, ...]:
    """Those of its build, after any contradiction."""
    problem = contradiction_in(context)
    return (f"Nothing will be injected, as {problem}.",) * bool(problem) + context.contract.warnings


def is_absurd(instance: Instance) -> bool:
    """Whether it is too large for any such thing, in metres. Too small may be a part of one."""
    return not instance.given and (_times_usual(instance) or 0) > _ABSURD_ALONE


def _times_usual(instance: Instance) -> float | None:
    usual = usual_length(plain_label(instance.label))[0]
    return None if math.isnan(usual) else max(instance.box.size.tolist()) / usual


def _wrong_scale(context: Context, instances: Sequence[Instance]) -> str | None:
    scale, by_label = context.contract.scale, defaultdict(list)
    is_known_length = scale.basis is Basis.USER and (context.trajectory or context.stretch != 1)
    for one in () if scale.error is None or is_known_length else instances:
        if times := _times_usual(one):
            by_label[one.label].append(math.log(times))
    if not by_label:
        return None
    logs = sorted(map(median, by_label.values()))
    # Three in four must be off, and in the same direction.
    least = max(logs[len(logs) // 4], -logs[-1 - len(logs) // 4])
    if least < math.log(_ABSURD_TOGETHER if len(logs) >= _SEVERAL else _ABSURD_ALONE):
        return None
    times = math.exp(median(logs))
    problem = f"its objects are about {float(f'{times:.2g}'):g} times their usual size"
    if context.trajectory:
        return f"{problem}, so its lengths are not in the unit that they were taken for"
    for name, metres in _UNITS.items():
        if abs(math.log(times * metres)) < math.log(_UNIT_SLACK):
            return f"{problem}, as if its lengths were in {name} (import with --unit {name})"
    return (times < 1 and misreading_of(context)) or (
        f"{problem}, so its lengths are not metres (import with --unit)"
    )


def _restless(instances: Sequence[Instance]) -> str | None:
    """A room whose views disagree has furniture that each of them finds somewhere else."""
    moves = [one.moving for one in instances if has_usual_height(one.label)]
    if sum(moves) >= max(_SEVERAL, len(moves) / 2):
        return "half of its furniture seems to move, so its poses or its depth must be wrong"
    return None
