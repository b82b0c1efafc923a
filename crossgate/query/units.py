"""Units as people spell them, and amounts as answers give them."""

import re
from functools import lru_cache

from crossgate._errors import CrossgateError
from crossgate.operators import Amount, Unit

_M, _CM = r"(?:met(?:er|re)s?|m)", r"(?:centimet(?:er|re)s?|cms?)"
_KM, _FT, _YD = r"(?:kilomet(?:er|re)s?|km)", r"(?:feet|foot|ft)", r"(?:yards?|yds?)"
_SQUARED = r"(?: squared|\^?[2²])"
_A_SECOND = r"(?: ?/ ?| per | a )(?:seconds?|sec|s)"
_AN_HOUR = r"(?: ?/ ?| per | an )(?:hour|hr|h)"


def _square(length: str) -> str:
    return rf"(?:square |sq\.? ?){length}|{length}{_SQUARED}"


# Decimals shown, plural and spellings. A unit comes before any that starts its spelling.
_FACTS = {
    Unit.METRE_PER_SECOND_SQUARED: (2, "meters per second squared", _M + _A_SECOND + _SQUARED),
    Unit.FOOT_PER_SECOND_SQUARED: (1, "feet per second squared", _FT + _A_SECOND + _SQUARED),
    Unit.METRE_PER_SECOND: (2, "meters per second", _M + _A_SECOND),
    Unit.CENTIMETRE_PER_SECOND: (0, "centimeters per second", _CM + _A_SECOND),
    Unit.FOOT_PER_SECOND: (1, "feet per second", _FT + _A_SECOND),
    Unit.KILOMETRE_PER_HOUR: (1, "kilometers per hour", rf"{_KM}{_AN_HOUR}|kph|kmh"),
    Unit.MILE_PER_HOUR: (1, "miles per hour", rf"miles?{_AN_HOUR}|mph"),
    Unit.SQUARE_METRE: (1, "square meters", _square(_M)),
    Unit.SQUARE_CENTIMETRE: (0, "square centimeters", _square(_CM)),
    Unit.SQUARE_FOOT: (0, "square feet", _square(_FT)),
    Unit.SQUARE_YARD: (1, "square yards", _square(_YD)),
    Unit.MILLIMETRE: (0, "millimeters", r"millimet(?:er|re)s?|mm"),
    Unit.METRE: (2, "meters", _M),
    Unit.CENTIMETRE: (0, "centimeters", _CM),
    Unit.KILOMETRE: (5, "kilometers", _KM),
    Unit.FOOT: (1, "feet", _FT),
    Unit.INCH: (0, "inches", r"inch(?:es)?|in"),
    Unit.YARD: (2, "yards", _YD),
    Unit.DEGREE: (1, "degrees", r"degrees?|deg|°"),
}
UNIT_PATTERN = "|".join(facts[2] for facts in _FACTS.values())


@lru_cache(maxsize=256)
def unit_spelled(text: str) -> Unit:
    """`text` must match `UNIT_PATTERN`."""
    return next(unit for unit, facts in _FACTS.items() if re.fullmatch(facts[2], text))


def metres_in(text: str, option: str) -> float:
    """How long a unit is that a user has stated, as "cm" or "0.2 mm"."""
    pattern = rf"(\d{{0,9}}[.,]?\d{{1,9}})? ?({UNIT_PATTERN})"
    if found := re.fullmatch(pattern, " ".join(text.casefold().split())):
        amount = Amount(float((found[1] or "1").replace(",", ".")), unit_spelled(found[2]))
        if amount.unit.base is Unit.METRE and amount.value:
            return amount.to(Unit.METRE)
    raise CrossgateError(f"{option} must be a length such as mm, m or 0.2mm, not {text[:40]!r}.")


def is_spelled(unit: Unit) -> bool:
    return unit in _FACTS


def plural(unit: Unit) -> str:
    return _FACTS[unit][1]


def write(value: float, unit: Unit) -> str:
    """To about a centimetre, and one digit more for a value that would otherwise have only one."""
    decimals = _FACTS[unit][0]
    decimals += 0.05 <= abs(value) * 10**decimals < 9.95
    return f"{value:z.{decimals}f}"


def interval_text(
    low: float | None, high: float | None, unit: str | None, answer: str | None
) -> str | None:
    """None unless it has some width. A whole `answer` with no unit gets whole ends."""
    if low is None or high is None:
        return None
    if unit in _FACTS:
        first, last, suffix = write(low, Unit(unit)), write(high, Unit(unit)), f" {unit}"
    else:
        decimals = 2 * ("." in (answer or ""))
        first, last, suffix = f"{low:.{decimals}f}", f"{high:.{decimals}f}", ""
    return None if first == last else f"90% interval {first} to {last}{suffix}"
