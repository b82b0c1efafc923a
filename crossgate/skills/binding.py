"""Finding the instances that a name means."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, wraps
from itertools import product
from typing import Concatenate, ParamSpec, TypeVar
from weakref import WeakKeyDictionary

from crossgate.context import Basis, Context, Instance
from crossgate.operators import deduplicate
from crossgate.skills.evidence import Concern, Obstacle, Refusal
from crossgate.skills.names import labels_meant

LIKELY = 0.5

_MIN_SCORE = 0.1
_MAX_READINGS = 2000

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def once_a_context(
    function: Callable[Concatenate[Context, _Arguments], _Result],
) -> Callable[Concatenate[Context, _Arguments], _Result]:
    """Keep the function's results for as long as their context lives."""
    results: WeakKeyDictionary[Context, dict[Hashable, _Result]] = WeakKeyDictionary()

    @wraps(function)
    def cached(context: Context, /, *given: _Arguments.args, **named: _Arguments.kwargs) -> _Result:
        known, key = results.setdefault(context, {}), (given, *named.items())
        if key not in known:
            known[key] = function(context, *given, **named)
        return known[key]

    return cached


@dataclass(frozen=True)
class Role:
    name: str
    candidates: tuple[Instance, ...]
    """Everything that may be meant, surest first, without repeats."""

    @cached_property
    def instances(self) -> tuple[Instance, ...]:
        """The candidates that are likelier real than not, or failing that the best one."""
        return tuple(c for c in self.candidates if c.score >= LIKELY) or self.candidates[:1]

    @property
    def doubtful(self) -> bool:
        return self.candidates[0].score < LIKELY


def require_geometry(context: Context) -> None:
    if context.contract.up.basis is Basis.UNKNOWN:
        raise Refusal(Obstacle.NO_GEOMETRY, "no geometry could be recovered from this input")


@once_a_context
def bind(context: Context, name: str) -> Role:
    require_geometry(context)
    labels = labels_meant([name], context.contract.searched)
    if not labels:
        raise Refusal(Obstacle.NOT_SEARCHED, f"this scene was not searched for '{name}'")
    found = [i for i in context.instances if i.label in labels and i.score >= _MIN_SCORE]
    if not found:
        raise Refusal(
            Obstacle.NOT_FOUND,
            f"the search for '{name}' found nothing, which does not prove that there is none",
        )
    found.sort(key=lambda instance: -instance.score)
    if not context.contract.kind.is_labelled:
        # Where a thing that moves once stood, another may stand.
        still = [instance for instance in found if not instance.moving]
        kept = {still[index] for index in deduplicate([instance.box for instance in still])}
        found = [instance for instance in found if instance.moving or instance in kept]
    return Role(name, tuple(found))


def role_concerns(roles: Sequence[Role]) -> dict[Concern, object]:
    """What is doubtful about measuring these objects where they stand."""
    return {
        Concern.DOUBTFUL_OBJECT: any(role.doubtful for role in roles),
        Concern.MOVING: any(instance.moving for role in roles for instance in role.instances),
    }


def readings(roles: Sequence[Role]) -> Iterator[tuple[Instance, ...]]:
    """Ways to take one instance for each role, surest first. Too many are sampled evenly."""
    choices = [role.instances for role in roles]
    while math.prod(map(len, choices)) > _MAX_READINGS:
        most = max(range(len(choices)), key=lambda place: len(choices[place]))
        choices[most] = choices[most][::2]
    return product(*choices)
