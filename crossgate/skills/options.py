"""Multiple-choice options, and which of them the evidence picks."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from string import ascii_uppercase

from crossgate.operators import Amount, Sectors, Unit, match_candidate, rank_with_margin
from crossgate.skills.compounds import Compound
from crossgate.skills.constraint import Quantity
from crossgate.skills.evidence import Evidence, Obstacle, QualityFlag, Refusal
from crossgate.skills.motion import motion_named
from crossgate.skills.units import UNIT_PATTERN, unit_spelled
from crossgate.vocabulary.names import bare, same_thing

MAX_OPTIONS = len(ascii_uppercase)

_LETTERED = re.compile(r"\(?([A-Za-z])[.):]\s*(.*)", re.DOTALL)
_AMOUNT = re.compile(
    r"(?:about |around |approximately |roughly |~ ?)?"
    rf"([-+]?(?:(?:\d{{1,3}}(?:,\d{{3}}){{1,3}}|\d{{1,12}})(?:\.\d+)?|\.\d+)) ?({UNIT_PATTERN})?"
)
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
NUMBER_WORDS = {word: str(number) for number, word in enumerate(_NUMBERS.split())}
_DIRECTION_FILLER = re.compile(
    r"\b(?:to|on|in|at|of|the|my|your|their|me|you|its?|side|and|directly|straight|due)\b"
)
_RELATION_FILLER = re.compile(
    r"\b(?:gets?|getting|remains?|stays?|directly|to|on|in|from|the|camera|away)\b"
)
_RELATION_SPELLINGS = {"further": "farther", "back": "farther", "behind": "farther", "up": "above"}
_RELATION_SPELLINGS |= {"nearer": "closer", "front": "closer", "down": "below", "same": "unchanged"}
_POINTS = {"front": "north", "left": "west", "back": "south", "right": "east"}
_SIDE = "|".join(_POINTS)
_SEQUENCE = re.compile(r"\s*(?:,? then |,|->|→|>|;)\s*")
# An option may be the nearest and still be nowhere near the measurement.
_MAX_OPTION_ERRORS = 3
_MAX_OPTION_SHARE = 0.25
_MAX_COMPOUND_ERRORS = 6


@dataclass(frozen=True)
class Choice:
    letter: str
    text: str


def label_options(options: Sequence[str]) -> tuple[Choice, ...]:
    """Options under their own letters if all have one, else lettered in order."""
    texts = [option.strip() for option in options]
    lettered = [Choice(m[1].upper(), m[2]) for text in texts if (m := _LETTERED.fullmatch(text))]
    if len({choice.letter for choice in lettered}) == len(texts):
        return tuple(lettered)
    return tuple(map(Choice, ascii_uppercase, texts))


def spelled_out(answer: str | None, options: Sequence[str], unit: str | None) -> str | None:
    """An option's letter with its text, or an amount with its unit."""
    if option := next((one for one in label_options(options) if one.letter == answer), None):
        return f"{option.letter}. {option.text}"
    return f"{answer} {unit}" if answer and unit and answer[-1].isdigit() else answer


@lru_cache(maxsize=256)
def sector_named(text: str) -> str:
    text = re.sub(r"\b(?:behind|rear)\b", "back", _DIRECTION_FILLER.sub(" ", text.casefold()))
    words = re.findall(r"\w+", re.sub(r"\b(?:ahead|forward)\b", "front", text))
    words = [part for word in words for part in re.split("(?<=th)(?=east|west)", word)]
    return "-".join(sorted(words, key=lambda word: word in ("left", "right", "east", "west")))


def on_the_compass(sector: str) -> str:
    """For someone who faces north."""
    return "-".join(_POINTS[word] for word in sector.split("-"))


def sides_named(text: str) -> str | None:
    """The two sides in "from the dog's left to its front"."""
    found = re.fullmatch(
        rf"(?:from )?(?:.*'s |its )?({_SIDE}) to (?:its |the )?({_SIDE})", bare(text)
    )
    return found and f"{found[1]} to {found[2]}"


def sectors_offered(texts: Sequence[str], *, compass: bool = False) -> Sectors | None:
    """The division of the turn whose sectors are these, or else the finest that has them."""
    names = sorted(map(sector_named, texts))
    spell = on_the_compass if compass else str
    exact = next((one for one in Sectors if sorted(map(spell, one.spans)) == names), None)
    are_ways = 1 < len(set(names) & set(map(spell, Sectors.EIGHT_WAYS.spans))) == len(names)
    return exact or (Sectors.EIGHT_WAYS if are_ways else None)


def relation_named(text: str) -> str:
    word = " ".join(_RELATION_FILLER.sub(" ", text.casefold().rstrip(".")).split())
    return _RELATION_SPELLINGS.get(word, word)


def sequence_in(text: str) -> list[str]:
    return [bare(part) for part in _SEQUENCE.split(text)]


def amount_in(text: str) -> tuple[float, Unit | None] | None:
    """The number and unit of an option that is a plain amount."""
    text = text.casefold().rstrip(".").replace("\N{MINUS SIGN}", "-")
    match = _AMOUNT.fullmatch(NUMBER_WORDS.get(text, text))
    return match and (
        float(match[1].replace(",", "")),
        unit_spelled(match[2]) if match[2] else None,
    )


_SPELLERS: dict[Quantity, Callable[[str], str | None]] = {
    Quantity.DIRECTION: sector_named,
    Quantity.MOUNTING: sector_named,
    Quantity.BEARING_CHANGE: sides_named,
    Quantity.MOTION: motion_named,
    Quantity.RELATION: relation_named,
    Quantity.RANGE_CHANGE: relation_named,
}


def choose_option(evidence: Evidence, choices: Sequence[Choice]) -> tuple[Choice, Evidence]:
    """The option that the evidence picks, and the evidence with its margin to the next one."""
    value = evidence.value
    if isinstance(value, str | tuple):
        return _naming(value, evidence.constraint.objective.quantity, choices), evidence
    if isinstance(value, Compound):
        index, margin = _nearest_compound(value, choices)
        margin *= evidence.error
    else:
        index, margin = _nearest_amount(value, evidence, choices)
    close = (QualityFlag.CLOSE_OPTIONS,) if margin <= evidence.error else ()
    return choices[index], replace(evidence, margin=margin, flags=evidence.flags + close)


def _naming(value: str | tuple[str, ...], quantity: Quantity, choices: Sequence[Choice]) -> Choice:
    def names_it(text: str) -> bool:
        if isinstance(value, tuple):
            words = sequence_in(text)
            return len(words) == len(value) and all(map(same_thing, words, value))
        return (
            _SPELLERS[quantity](text) == value
            if quantity in _SPELLERS
            else same_thing(bare(text), value)
        )

    matching = [choice for choice in choices if names_it(choice.text)]
    if len(matching) != 1:
        how_many = "several options name" if matching else "no option names"
        raise Refusal(Obstacle.NO_MATCHING_OPTION, f"{how_many} what was measured")
    return matching[0]


def _nearest_amount(
    value: float, evidence: Evidence, choices: Sequence[Choice]
) -> tuple[int, float]:
    unit = evidence.constraint.objective.unit or Unit.ONE
    amounts = []
    for choice in choices:
        given = amount_in(choice.text)
        if given is None or (given[1] or unit).base is not unit.base:
            raise Refusal(Obstacle.NO_MATCHING_OPTION, "the options are not all plain amounts")
        amounts.append(Amount(given[0], given[1] or unit))
    match = match_candidate(Amount(value, unit), amounts, Amount(evidence.error, unit))
    off = amounts[match.nearest].to(unit) - value
    reach = max(_MAX_OPTION_ERRORS * evidence.error, _MAX_OPTION_SHARE * abs(value))
    if abs(math.remainder(off, 360) if unit is Unit.DEGREE else off) > reach * (
        unit is not Unit.ONE
    ):
        raise Refusal(Obstacle.NO_MATCHING_OPTION, "no option is near the measured value")
    return match.nearest, match.margin.value


def _nearest_compound(value: Compound, choices: Sequence[Choice]) -> tuple[int, float]:
    """The margin is in the value's own errors."""
    try:
        misfits = [value.misfit(choice.text) for choice in choices]
    except ValueError as error:
        raise Refusal(Obstacle.NO_MATCHING_OPTION, "an option could not be read") from error
    if min(misfits) > _MAX_COMPOUND_ERRORS:
        raise Refusal(Obstacle.NO_MATCHING_OPTION, "no option is near the measured value")
    order, lead = rank_with_margin([Amount(misfit, Unit.ONE) for misfit in misfits])
    return order[0], min(lead.value / 2, _MAX_COMPOUND_ERRORS)
