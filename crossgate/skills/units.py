"""Units of length, as people spell them."""

import re
from enum import StrEnum


class Unit(StrEnum):
    METRE = "m"
    CENTIMETRE = "cm"
    MILLIMETRE = "mm"
    FOOT = "ft"
    INCH = "in"

    @property
    def metres(self) -> float:
        return _FACTS[self][0]

    @property
    def plural(self) -> str:
        return _FACTS[self][2]

    def write(self, value: float) -> str:
        """`value` to about a centimetre, beyond which nothing here is measured."""
        return f"{value:.{_FACTS[self][1]}f}"

    @classmethod
    def from_spelling(cls, text: str) -> "Unit":
        return next(unit for unit, facts in _FACTS.items() if re.fullmatch(facts[3], text))


# Length in metres, decimals shown, plural, spellings.
_FACTS = {
    Unit.METRE: (1.0, 2, "meters", r"met(?:er|re)s?|m"),
    Unit.CENTIMETRE: (0.01, 0, "centimeters", r"centimet(?:er|re)s?|cms?"),
    Unit.MILLIMETRE: (0.001, 0, "millimeters", r"millimet(?:er|re)s?|mm"),
    Unit.FOOT: (0.3048, 1, "feet", r"feet|foot|ft"),
    Unit.INCH: (0.0254, 0, "inches", r"inch(?:es)?|in"),
}
UNIT_PATTERN = "|".join(facts[3] for facts in _FACTS.values())
