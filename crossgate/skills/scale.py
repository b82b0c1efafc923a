"""From a length in a context's own frame to evidence in the asked unit."""

import math
from dataclasses import replace

from crossgate.context import Basis, Context
from crossgate.operators import Amount, Unit
from crossgate.skills.evidence import Evidence, Obstacle, QualityFlag, Refusal


def scale_error(context: Context) -> float:
    """The relative error of every length. Refuses if lengths are not metres at all."""
    if context.contract.scale.error is None:
        raise Refusal(Obstacle.NO_SCALE, "the scene's scale was not measured")
    return context.contract.scale.error


def scale_flags(context: Context) -> tuple[QualityFlag, ...]:
    return (QualityFlag.SCALE_NOT_MEASURED,) if context.contract.scale.basis is Basis.PRIOR else ()


def in_asked_unit(
    context: Context, evidence: Evidence, unit: Unit, *, known: bool = False
) -> Evidence:
    """Convert evidence whose value and error are in `unit`, and add the error of scale.

    A length that is `known`, since the user gave it, has no such error.
    """
    asked, number = evidence.constraint.objective.unit, evidence.number
    assert asked is not None and number is not None
    share = 0 if known else scale_error(context) * (2 if asked.base is Unit.SQUARE_METRE else 1)
    return replace(
        evidence,
        value=Amount(float(number), unit).to(asked),
        error=Amount(math.hypot(evidence.error, share * number), unit).to(asked),
        hypothesis_spread=Amount(evidence.hypothesis_spread, unit).to(asked),
        flags=evidence.flags + (() if known else scale_flags(context)),
    )
