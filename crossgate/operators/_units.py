"""Numbers that know their unit."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from crossgate._errors import CrossgateError


class MismatchError(CrossgateError):
    """Values in two frames were mixed, or an amount was asked for in a unit of another kind."""


class Unit(StrEnum):
    ONE = "1"
    DEGREE = "deg"
    METRE = "m"
    CENTIMETRE = "cm"
    MILLIMETRE = "mm"
    KILOMETRE = "km"
    INCH = "in"
    FOOT = "ft"
    YARD = "yd"
    SQUARE_METRE = "m2"
    SQUARE_CENTIMETRE = "cm2"
    SQUARE_FOOT = "ft2"
    SQUARE_YARD = "yd2"
    METRE_PER_SECOND = "m/s"
    CENTIMETRE_PER_SECOND = "cm/s"
    FOOT_PER_SECOND = "ft/s"
    KILOMETRE_PER_HOUR = "km/h"
    MILE_PER_HOUR = "mph"
    METRE_PER_SECOND_SQUARED = "m/s2"
    FOOT_PER_SECOND_SQUARED = "ft/s2"
    RELATIVE = "u"
    """The length unit of a reconstruction whose scale is unknown. It converts to no other."""
    SQUARE_RELATIVE = "u2"
    RELATIVE_PER_SECOND = "u/s"
    RELATIVE_PER_SECOND_SQUARED = "u/s2"

    @property
    def base(self) -> "Unit":
        """The SI unit of this one's kind. Two units convert if they have the same."""
        return _SIZES.get(self, (self, 1))[0]


_FOOT = 0.3048
_SIZES = {
    Unit.CENTIMETRE: (Unit.METRE, 0.01),
    Unit.MILLIMETRE: (Unit.METRE, 0.001),
    Unit.KILOMETRE: (Unit.METRE, 1000),
    Unit.INCH: (Unit.METRE, _FOOT / 12),
    Unit.FOOT: (Unit.METRE, _FOOT),
    Unit.YARD: (Unit.METRE, 3 * _FOOT),
    Unit.SQUARE_CENTIMETRE: (Unit.SQUARE_METRE, 0.01**2),
    Unit.SQUARE_FOOT: (Unit.SQUARE_METRE, _FOOT**2),
    Unit.SQUARE_YARD: (Unit.SQUARE_METRE, (3 * _FOOT) ** 2),
    Unit.CENTIMETRE_PER_SECOND: (Unit.METRE_PER_SECOND, 0.01),
    Unit.FOOT_PER_SECOND: (Unit.METRE_PER_SECOND, _FOOT),
    Unit.KILOMETRE_PER_HOUR: (Unit.METRE_PER_SECOND, 1000 / 3600),
    Unit.MILE_PER_HOUR: (Unit.METRE_PER_SECOND, 5280 * _FOOT / 3600),
    Unit.FOOT_PER_SECOND_SQUARED: (Unit.METRE_PER_SECOND_SQUARED, _FOOT),
}


@dataclass(frozen=True)
class Amount:
    """A number and its unit."""

    value: float
    unit: Unit

    def to(self, unit: Unit) -> float:
        """The number in another unit of the same kind."""
        if unit is self.unit:
            return self.value
        (base, size), (other, other_size) = (_SIZES.get(u, (u, 1)) for u in (self.unit, unit))
        if base is not other:
            raise MismatchError(f"An amount in {self.unit} cannot be given in {unit}.")
        return self.value * size / other_size


def in_one_unit(amounts: Sequence[Amount]) -> tuple[list[float], Unit]:
    if not amounts:
        raise ValueError("there must be at least one amount")
    unit = amounts[0].unit
    return [amount.to(unit) for amount in amounts], unit
