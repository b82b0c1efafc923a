"""Numbers and lengths as people write them. Every length of a question is read here."""

import re
from fractions import Fraction

from crossgate.operators import Amount, Unit
from crossgate.query.units import UNIT_PATTERN, unit_spelled

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
_SMALL += "fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: number for number, word in enumerate(_SMALL.split())}
NUMBER_WORDS |= {word: 10 * tens for tens, word in enumerate(_TENS.split(), start=2)}
NUMBER = rf"(?:\d{{1,6}}|{'|'.join(NUMBER_WORDS)})"
LENGTH = r"\d+\.\d+_m"
"""As `with_plain_lengths` writes one."""

_WORD = rf"(?:{'|'.join(NUMBER_WORDS)})\b"
_IN_WORDS = rf"(?:(?:a|{_WORD}) hundred(?: and)?(?: {_WORD})?|{_WORD})(?:(?<=ty)[ -]{_WORD})?"
_THOUSANDS = r"[1-9]\d{0,2}(?:,\d{3}){1,2}(?!\d)(?:\.\d+)?"
_IN_DIGITS = rf"{_THOUSANDS}|(?:\d{{1,3}} )?\d/[1-9]\d?|\d{{1,6}}(?:[.,]\d{{1,6}})?|\.\d{{1,6}}"
_AMOUNT = rf"(?:{_IN_DIGITS}|{_IN_WORDS})(?: and a half)?"
_ENDS = r"(?=[ -](?:long|wide|tall|high|deep|across|x|by|of|from)\b| ?[,.?!;)]|$)"
# "Chair 2 in the corner" has no length.
_UNIT = rf"(?!in\b)(?:{UNIT_PATTERN})(?![a-z²])|in{_ENDS}|['\"]"
_LENGTH = (
    rf"(?<![\w.,/'\"-])(?<!\d )(?:(?P<first>{_AMOUNT}) ?(?:x|by|\u00d7) ?)?"
    rf"(?P<amount>{_AMOUNT}|(?:half )?an?(?= \w{{4}}))[ -]?(?P<unit>{_UNIT})"
    rf"(?:(?P<half> and a half)|(?: and)? ?(?P<rest>{_AMOUNT})(?: ?(?P<small>{_UNIT})|{_ENDS}))?"
)
# Few questions have one, and the whole pattern is slow to compile.
_ANY_AMOUNT = re.compile(rf"\d|\b(?:{_WORD}|an? (?:\w*met[er]|foot|yard|inch))")
_MARKS = {"'": Unit.FOOT, '"': Unit.INCH}
# What "3 m 95" and "5 ft 11" leave unsaid, and the form that their last number then has.
_UNSAID = {Unit.METRE: (Unit.CENTIMETRE, r"\d\d|\D+ty\D*"), Unit.FOOT: (Unit.INCH, r"1?\d|\D+")}


def with_plain_lengths(text: str) -> str:
    """Each length becomes one word, in metres. Raises `ValueError` for one that is unclear."""
    return re.sub(_LENGTH, _plain, text) if _ANY_AMOUNT.search(text) else text


def metres_of(text: str) -> list[float]:
    """Those of the plain lengths in it."""
    return [float(length.removesuffix("_m")) for length in re.findall(LENGTH, text)]


def number_in(text: str) -> float:
    """`text` is one amount, in digits or in words."""
    if re.fullmatch(_THOUSANDS, text):
        return float(text.replace(",", ""))
    total = 0.0
    for word in re.split("[ -]", text.replace("and a half", "1/2").replace("half a", "1/2 ")):
        if word == "hundred":
            total *= 100
        elif re.search(r"\d", word):
            total += float(Fraction(word.replace(",", ".")))
        else:
            total += NUMBER_WORDS.get(word, word in ("a", "an"))
    return total


def _unit(spelled: str) -> Unit:
    return _MARKS.get(spelled) or unit_spelled(spelled)


def _plain(found: re.Match[str]) -> str:
    unit = _unit(found["unit"])
    if unit.base is not Unit.METRE:
        return found[0]
    if unit in (Unit.MILLIMETRE, Unit.CENTIMETRE) and re.fullmatch(r"\d+\.\d{3}", found["amount"]):
        raise ValueError("that point may part the thousands")
    one = Amount(1, unit).to(Unit.METRE)
    metres = one * (number_in(found["amount"]) + (0.5 if found["half"] else 0))
    if found["rest"]:
        small, form = (
            (_unit(found["small"]), ".*") if found["small"] else _UNSAID.get(unit, (unit, ""))
        )
        rest = Amount(number_in(found["rest"]), small)
        if not re.fullmatch(form, found["rest"]) or rest.to(Unit.METRE) >= one:
            raise ValueError("these are not the parts of one length")
        metres += rest.to(Unit.METRE)
    first = f"{one * number_in(found['first']):.6f}_m x " if found["first"] else ""
    return f" {first}{metres:.6f}_m "
