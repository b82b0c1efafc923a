"""Rules that turn a question into a constraint.

A rule must match the whole question. A misread question is worse than an unread one.
"""

import re
from collections.abc import Sequence

from crossgate.operators import Sectors
from crossgate.skills.constraint import Constraint, Dimension, FacingFrame, Objective, Quantity
from crossgate.skills.evidence import Obstacle, Refusal
from crossgate.skills.options import Choice, sectors_offered
from crossgate.skills.units import UNIT_PATTERN, Unit

# An adjective stays in the name, where it matches no label. These words would start a clause.
_WORD = (
    r"(?!(?:the|an?|and|or|not|in|on|at|by|to|from|near|next|with|that|which|is|are|there)\b)"
    r"[^\W_]+(?:-[^\W_]+)*"
)
_PLACE = r"in (?:this|the) (?:room|scene|video|clip)"
_WHAT = r"(?:what is|what's)"
_LONGEST = r"(?:longest|largest) (?:dimension|side|edge)(?: length width or height)?"
_GAP = r"(?:direct |shortest |closest )?(?:distance|gap)"
_CLOSEST = r"(?:measuring from the closest point of each object )?"
_UNIT = re.compile(rf"(?:^| )(?:measured |answer |give the answer )?in ({UNIT_PATTERN})(?= |$)")


def _name(group: str) -> str:
    return rf"(?P<{group}>{_WORD}(?: {_WORD}){{0,3}})"


def _rules(*patterns: str) -> list[re.Pattern[str]]:
    return [re.compile(rf"(?:{_PLACE} )?{pattern}(?: {_PLACE})?") for pattern in patterns]


_A, _B, _C = (rf"(?:the )?{_name(group)}" for group in "abc")
_COUNT = _rules(
    rf"how many {_name('a')}(?: (?:are there|there are|are(?: visible)?|(?:do|can) you see))?"
    rf"(?: {_PLACE})?(?: in total)?",
    rf"how many {_name('a')} does (?:this|the) room have",
    rf"(?:count|count the number of|{_WHAT} the number of) {_A}",
)
_DISTANCE = _rules(
    rf"{_CLOSEST}{_WHAT} the {_GAP} between {_A} and {_B}",
    rf"{_CLOSEST}{_WHAT} the {_GAP} from {_A} to {_B}",
    rf"{_CLOSEST}how far (?:away )?is {_A} (?:away )?from {_B}",
    rf"{_CLOSEST}how far is it from {_A} to {_B}",
    rf"{_CLOSEST}how far apart are {_A} and {_B}",
)
_SIZES = {
    dimension: _rules(
        rf"(?:based on visual evidence from the video )?(?:{_WHAT}|how long is) "
        rf"(?:the length of )?the {noun} of {_A}",
        rf"(?:{_WHAT}|how long is) (?:the length of )?{_A}'s {noun}",
        question,
    )
    for dimension, noun, question in (
        (Dimension.LONGEST, _LONGEST, rf"how (?:big|long) is {_A} (?:along|in) its {_LONGEST}"),
        (Dimension.HEIGHT, "height", rf"how tall is {_A}"),
        (Dimension.LENGTH, "length", rf"how long is {_A}"),
    )
}
_SIDE = r"(?:(?:front|back)[- ])?(?:left|right)|back|behind(?: me)?"
_WHERE = r"(?:(?:to|on) )?(?:(?:my|the) )?"
_STANCE = (
    rf"(?:(?:if )?(?:i am|i'm|i) )?stand(?:ing)? (?:by|at|next to) {_A} "
    rf"(?:and )?(?:facing|face|looking at|look at) {_B} "
)
_DIRECTION = _rules(
    rf"{_STANCE}is {_C} (?P<sides>(?:{_WHERE}(?:{_SIDE}) (?:or )?){{1,3}}{_WHERE}(?:{_SIDE}))"
    r"(?: of the (?P=b))?"
    r"(?: an object is to my back if i would have to turn at least 135 degrees in order to face it"
    r"| the directions refer to the quadrants of a cartesian plane if i am standing at the origin "
    r"and facing along the positive y-axis)?",
    rf"{_STANCE}where is {_C}",
)


def parse_question(question: str, choices: Sequence[Choice] = ()) -> Constraint:
    """Raises `Refusal` unless a rule accounts for every word. Lengths default to metres."""
    text, unit = _take_unit(question)
    if unit is None and (match := _first_match(_COUNT, text)):
        return Constraint(objective=Objective(quantity=Quantity.COUNT, roles=(match["a"],)))
    if unit is None and (match := _first_match(_DIRECTION, text)):
        return _direction(match, choices)
    unit = unit or Unit.METRE
    if match := _first_match(_DISTANCE, text):
        roles = (match["a"], match["b"])
        return Constraint(objective=Objective(quantity=Quantity.DISTANCE, roles=roles, unit=unit))
    for dimension, rules in _SIZES.items():
        if match := _first_match(rules, text):
            return Constraint(
                objective=Objective(
                    quantity=Quantity.SIZE, roles=(match["a"],), unit=unit, dimension=dimension
                )
            )
    raise _not_understood()


def _not_understood() -> Refusal:
    return Refusal(Obstacle.NOT_UNDERSTOOD, "no skill covers the whole of this question")


def _take_unit(question: str) -> tuple[str, Unit | None]:
    """The question in lower case, with no punctuation and without its unit, and that unit."""
    text = question.casefold().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    text = re.sub(r"\(e?s\)", "", text)
    text = re.sub(rf"\(({UNIT_PATTERN})\)", r" in \1", text)
    text = " ".join(re.sub(r"[?!.,;:()]", " ", text).split())
    match = _UNIT.search(text)
    if match is None:
        return text, None
    return (text[: match.start()] + text[match.end() :]).strip(), Unit.from_spelling(match[1])


def _first_match(rules: Sequence[re.Pattern[str]], text: str) -> re.Match[str] | None:
    return next(filter(None, (rule.fullmatch(text) for rule in rules)), None)


def _direction(match: re.Match[str], choices: Sequence[Choice]) -> Constraint:
    sectors: Sectors | None = Sectors.QUADRANTS
    if sides := match.groupdict().get("sides"):
        # With its commas gone, "back left" in a list of three is two answers and not one.
        readings = (re.findall(pattern, sides) for pattern in (_SIDE, "left|right|back|behind"))
        sectors = next(filter(None, map(sectors_offered, readings)), None)
    elif choices:
        sectors = sectors_offered([choice.text for choice in choices])
    if sectors is None:
        raise _not_understood()
    return Constraint(
        frame=FacingFrame(origin=match["a"], toward=match["b"]),
        objective=Objective(quantity=Quantity.DIRECTION, roles=(match["c"],), sectors=sectors),
    )
