import itertools
import math
from typing import NamedTuple

from crossgate.context import Context, Instance
from crossgate.operators import (
    Sectors,
    build_ego_basis,
    classify_sector,
    project_local,
    relative_vector,
)
from crossgate.skills.binding import bind
from crossgate.skills.constraint import Constraint
from crossgate.skills.evidence import Concern, Evidence, Obstacle, Refusal, holding

_MAX_ARM_ERROR = math.radians(25)
_MIN_ARM = 1e-3
# A centre stands for a whole object, so even an exact box leaves "by the sofa" a little open.
_CENTER_ERROR = 0.02
_MAX_INSTANCES_A_ROLE = 20
_MIN_AGREEMENT = 0.8


class _Reading(NamedTuple):
    instances: tuple[Instance, ...]
    sector: str
    margin: float
    arm_errors: tuple[float, float]
    """The errors, in radians, of the directions to the faced object and to the target."""


def relative_direction(context: Context, constraint: Constraint) -> Evidence:
    """The target's sector, between centres on the floor plane."""
    sectors = constraint.objective.sectors
    assert sectors is not None
    names = constraint.names
    roles = [bind(context, name) for name in names]
    triples = itertools.product(*(role.instances[:_MAX_INSTANCES_A_ROLE] for role in roles))
    readings = [reading for triple in triples if (reading := _read(triple, sectors))]
    if not readings:
        raise Refusal(Obstacle.DEGENERATE, "the objects named stand on one spot, or are one object")
    # Roles list their surest instance first, so the first reading is the surest.
    best = readings[0]
    agreement = sum(reading.sector == best.sector for reading in readings) / len(readings)
    error = math.hypot(*map(math.degrees, best.arm_errors), (context.contract.up.error or 0) / 2)
    return Evidence(
        constraint,
        best.sector,
        error=error,
        margin=best.margin,
        bindings={name: (i.id,) for name, i in zip(names, best.instances, strict=True)},
        belief=agreement * math.prod(instance.score for instance in best.instances),
        operators=("relative_vector", "build_ego_basis", "project_local", "classify_sector"),
        concerns=holding(
            {
                Concern.DOUBTFUL_OBJECT: any(role.doubtful for role in roles),
                Concern.DEGENERATE_FACING: max(best.arm_errors) > _MAX_ARM_ERROR,
                Concern.NEAR_BOUNDARY: best.margin <= error,
                Concern.AMBIGUOUS_ROLE: agreement < _MIN_AGREEMENT,
            }
        ),
    )


def _read(instances: tuple[Instance, ...], sectors: Sectors) -> _Reading | None:
    origin, toward, target = instances
    facing = relative_vector(origin.box.centroid, toward.box.centroid)
    offset = relative_vector(origin.box.centroid, target.box.centroid)
    arms = math.hypot(*facing.xyz[:2]), math.hypot(*offset.xyz[:2])
    if toward is target or min(arms) < _MIN_ARM:
        return None
    sector, margin = classify_sector(
        project_local(offset, build_ego_basis(origin.box.centroid, facing)), sectors
    )
    errors = (_arm_error(origin, toward, arms[0]), _arm_error(origin, target, arms[1]))
    return _Reading(instances, sector, margin.value, errors)


def _arm_error(start: Instance, end: Instance, length: float) -> float:
    spread = math.hypot(_CENTER_ERROR, max(start.size_error) / 2, max(end.size_error) / 2)
    return math.atan2(spread, length)
