"""The one number that a piece of a reply gives, among the others that it mentions."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from crossgate.operators import Amount, Unit
from crossgate.query.lengths import NUMBER_WORDS
from crossgate.query.units import UNIT_PATTERN, unit_spelled, write
from crossgate.vocabulary.names import is_known, labels_mentioned

_DIGITS = r"(?:\d{1,3}(?:,\d{3})+|\d{1,15})(?:\.\d+)?|\.\d+"
AMOUNT = re.compile(
    rf"(?<![\w.,^])((?:(?<!\w)-)?(?:{_DIGITS}))(?![.,]?\d|e-?\d|(?:d|st|nd|rd|th)\b)"
    rf"(?:[ -]?((?!in\b)(?:{UNIT_PATTERN}))(?![\w/]))?"
)
_ONES = "|".join(word for word, number in NUMBER_WORDS.items() if 0 < number < 10)
_TENS = "|".join(word for word, number in NUMBER_WORDS.items() if number >= 20)
_NUMBER_WORD = re.compile(
    rf"(?<![\w-])(?:({_TENS})[ -](?={_ONES}))?({'|'.join(NUMBER_WORDS)})(?![\w-])"
)
_ONE_AS_PRONOUN = re.compile(
    r"\b(?:no|the|this|that|which|any|each|other) one\b"
    r"|\bone (?:of|can\w*|could|might|would|that|moment|side|end|another)\b"
)
_NONE = re.compile(r"(?:there are )?none\.?|there are no \w+s(?: \w+){0,4}\.?")
_VIEW = r"(?:frame|image|picture|photo|view|step|shot)s?"
_NUMBERS = r"#?\d+(?:(?:, ?(?=\d+,? and |\d+,)|,? and | to | through |-)\d+(?!\.?\d))*"
_REFERENCE = re.compile(
    rf"\b{_VIEW} {_NUMBERS}(?!\.\d)|\b\d+ (?:\w+ )?{_VIEW}\b|^[ \t]*\d+[.)] (?=\w)|\b\d+:\d\d\b",
    re.MULTILINE,
)
_SURENESS = re.compile(
    rf" ?(?:±|\+/?-|\\pm|plus or minus|give or take) ?(?:{_DIGITS})(?: ?%)?"
    rf"|\b(?:{_DIGITS}) ?% (?:(?:un)?sure|confiden\w+|certain\w*)"
    rf"|\bconfidence(?: of| is|:)? (?:{_DIGITS})(?: ?%)?"
)
_MOMENT = re.compile(r"(?:\b(?:at|from|to|between|and) |\bt ?= ?)[\d.]+ ?(?:s|secs?|seconds?)\b")
_FEET_AND_INCHES = re.compile(
    r"\b(\d{1,3}) ?(?:f[eo]+t|ft),? (?:and )?(\d{1,2}) ?in(?:ch(?:es)?)?\b"
)
# A range, a bound, or a number of which the digits are only a part.
_NO_ONE_NUMBER = re.compile(
    r"\d ?(?:-|to|or|/|x|by|point) ?\d|between [\d.]+ \w* ?and \d|\b(?:more|less|fewer) than \d"
    r"|\d ?(?:[¼-¾⅐-⅞]|(?:hundred|thousand|million|dozen)\b|(?:[a-z]{1,12} )?and a half)"
)
_COUNTED = re.compile(r"(?: (?!(?:and|a[rt]\w*|by|in|is|near|on|with)\b)[a-z-]+){1,3}")
_ADDED = re.compile(r"[^.;\n]*(?:\band|\bplus|\banother|\+) ")
# Any other word after a number may be a unit that we do not know.
_NO_UNIT = re.compile(
    r"\s*+(?:$|[.,;:!)\]}]|\"(?:[,}]|\s+}))|\s*\n|\s+(?:[-—(]|(?:a[nst]|and|apart|away|across|"
    r"approximately|based|because|between|but|deep|for|from|high|is|long|off|or|roughly|since|so|"
    r"tall|which|wide|would|in (?:all|total|length|height|width|size|the))\b)"
)
_UNIT_ALONE = re.compile(rf"(?<![\w'])(?!in\b)(?:{UNIT_PATTERN})(?![\w'])")
_FOREIGN = re.compile(r"[^\W\d_a-z²³]|(?<!dia)(?<!peri)(?<!para)m[eé]t(?:er|r[eio])(?!ic)")
# One length in two units differs by its rounding.
_SAME = 0.05


class _Found(NamedTuple):
    digits: str
    unit: Unit | None
    span: tuple[int, int]


def read_number(text: str, asked: Unit | None, counted: Sequence[str] = ()) -> str | None:
    """`text` is in lower case. `counted` are the names of what a count is of."""
    text = _without_asides(_in_digits(text), asked, counted)
    if _NO_ONE_NUMBER.search(text):
        return None
    found = [
        _Found(
            match[1].replace(",", ""), unit_spelled(match[2]) if match[2] else None, match.span()
        )
        for match in AMOUNT.finditer(text)
        if not re.search(r"(?:\bnot|n't) $", text[max(0, match.start() - 6) : match.start()])
    ]
    return _in_unit(found, text, asked) if asked else _bare(found, text, counted)


def _in_digits(text: str) -> str:
    text = _ONE_AS_PRONOUN.sub("", text)
    text = _NUMBER_WORD.sub(
        lambda word: str(NUMBER_WORDS.get(word[1], 0) + NUMBER_WORDS[word[2]]), text
    )
    return _FEET_AND_INCHES.sub(lambda both: f"{12 * int(both[1]) + int(both[2])} inches", text)


def _without_asides(text: str, asked: Unit | None, counted: Sequence[str]) -> str:
    def kept(reference: re.Match[str]) -> str:
        """Pictures may be what is counted."""
        is_counted = reference[0][0].isdigit() and labels_mentioned(reference[0], counted)
        return reference[0] if is_counted else ""

    text = _SURENESS.sub("", text)
    if not re.fullmatch(r"\d+ \w+\.?", text):
        text = _REFERENCE.sub(kept, text)
    # With no unit that we know, a time may be what was asked for.
    timeless = _MOMENT.sub("", text)
    return timeless if asked or counted or AMOUNT.search(timeless) else text


def _bare(found: list[_Found], text: str, counted: Sequence[str]) -> str | None:
    if not found and _NONE.fullmatch(text):
        return "0"
    if counted:
        phrases = {one: _COUNTED.match(text, one.span[1]) for one in found if not one.unit}
        words = {one: phrase[0] if phrase else "" for one, phrase in phrases.items()}
        # A number of something else is set aside, but one with no noun may be a further part.
        found = [
            one
            for one, phrase in words.items()
            if labels_mentioned(phrase, counted) or not any(map(is_known, phrase.split()))
        ]
    is_a_sum = any(_ADDED.fullmatch(text, a.span[1], b.span[0]) for a, b in pairwise(found))
    values = {float(one.digits) for one in found}
    return found[0].digits if len(values) == 1 and not is_a_sum else None


def _in_unit(found: list[_Found], text: str, asked: Unit) -> str | None:
    usable = [one for one in found if one.unit and one.unit.base is asked.base]
    usable = usable or _taken_as_asked(found, text, asked)
    values = [Amount(float(one.digits), one.unit or asked).to(asked) for one in usable]
    by_unit = {(one.unit, value) for one, value in zip(usable, values, strict=True)}
    if not values or len(by_unit) > len(dict(by_unit)):
        return None
    if max(values) - min(values) > _SAME * abs(values[0]):
        return None
    as_asked = (one.digits for one in usable if one.unit in (asked, None))
    return next(as_asked, None) or write(values[0], asked)


def _taken_as_asked(found: list[_Found], text: str, asked: Unit) -> list[_Found]:
    """The numbers with no unit, unless anything hints that they are in another."""
    bare = [one for one in found if not one.unit]
    rest = AMOUNT.sub(" ", text)
    units = map(unit_spelled, _UNIT_ALONE.findall(rest))
    if any(unit is not asked for unit in units) or _FOREIGN.search(_UNIT_ALONE.sub(" ", rest)):
        return []
    return bare if all(_NO_UNIT.match(text, one.span[1]) for one in bare) else []
