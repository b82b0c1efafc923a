"""What every rule does once it has found the parts of a question."""

from collections.abc import Iterable, Sequence
from typing import Any

from crossgate.operators import Sectors, Unit
from crossgate.skills.constraint import (
    Constraint,
    Objective,
    Quantity,
    ReferenceFrame,
    WorldFrame,
    unit_of,
)
from crossgate.skills.options import amount_in, sectors_offered
from crossgate.vocabulary.names import bare, same_thing

# In a benchmark's fixed sentence a name may be any words. It is measured only if it is a label.
NAME = r"[^?]{1,160}?"

_WORLD = WorldFrame()


def make(
    quantity: Quantity,
    roles: Iterable[str] = (),
    options: Sequence[str] = (),
    *,
    frame: ReferenceFrame = _WORLD,
    unit: Unit | None = None,
    **settings: Any,
) -> Constraint:
    """Raises `ValueError` if the parts do not fit. The unit defaults to the options', or to SI."""
    if unit is None and (unit := unit_of(quantity)) and options:
        offered = amount_in(options[0])
        if offered and offered[1] and offered[1].base is unit:
            unit = offered[1]
    objective = Objective(quantity=quantity, roles=tuple(map(bare, roles)), unit=unit, **settings)
    return Constraint(frame=frame, objective=objective)


def candidates(listed: Sequence[str], options: Sequence[str]) -> Sequence[str]:
    """The things to choose among. If the question and its options both give them, they agree."""
    if listed and options:
        offered = list(map(bare, options))
        if not all(any(same_thing(bare(name), o) for o in offered) for name in listed) or len(
            listed
        ) != len(offered):
            raise ValueError("the options are not the things that the question lists")
    return listed or options


def sectors_of(sides: Sequence[str], *, compass: bool = False) -> Sectors:
    sectors = sectors_offered(sides, compass=compass)
    if sectors is None:
        raise ValueError("these sides do not divide the turn")
    return sectors
