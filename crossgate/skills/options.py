"""Multiple-choice options, and which of them the evidence picks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from string import ascii_uppercase

from crossgate.operators import Amount, Sectors, match_candidate
from crossgate.operators import Unit as Kind
from crossgate.skills.evidence import Concern, Evidence, Obstacle, Refusal
from crossgate.skills.units import UNIT_PATTERN, Unit

MAX_OPTIONS = len(ascii_uppercase)

_LETTERED = re.compile(r"\(?([A-Za-z])[.):]\s*(.*)", re.DOTALL)
_AMOUNT = re.compile(rf"(\d+(?:\.\d+)?|\.\d+) ?({UNIT_PATTERN})?")
_DIRECTION_FILLER = re.compile(r"\b(?:to|on|in|the|my|your|me)\b")
# An option may be the nearest and still be nowhere near the measurement.
_MAX_OPTION_ERRORS = 3
_MAX_OPTION_SHARE = 0.25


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


def sector_named(text: str) -> str:
    words = _DIRECTION_FILLER.sub(" ", text.casefold())
    return "-".join(re.findall(r"\w+", re.sub(r"\b(?:behind|rear)\b", "back", words)))


def sectors_offered(texts: Sequence[str]) -> Sectors | None:
    """The division of the turn whose sectors are exactly these, if there is one."""
    names = sorted(map(sector_named, texts))
    return next((sectors for sectors in Sectors if sorted(sectors.spans) == names), None)


def choose_option(evidence: Evidence, choices: Sequence[Choice]) -> tuple[Choice, Evidence]:
    """The option that the evidence picks, and the evidence with its margin to the next one."""
    if isinstance(evidence.value, str):
        matching = [choice for choice in choices if sector_named(choice.text) == evidence.value]
        if len(matching) != 1:
            raise Refusal(Obstacle.NO_MATCHING_OPTION, "no option names the measured direction")
        return matching[0], evidence

    amounts = [_amount(choice.text, evidence.constraint.objective.unit) for choice in choices]
    value, error, *offered = (
        Amount(x, Kind.ONE) for x in (evidence.value, evidence.error, *amounts)
    )
    match = match_candidate(value, offered, error)
    index, margin = match.nearest, match.margin.value
    reach = max(_MAX_OPTION_ERRORS * evidence.error, _MAX_OPTION_SHARE * evidence.value)
    if evidence.constraint.objective.unit is None:
        reach = 0
    if abs(amounts[index] - evidence.value) > reach:
        raise Refusal(Obstacle.NO_MATCHING_OPTION, "no option is near the measured value")
    close = (Concern.NEAR_BOUNDARY,) if margin <= evidence.error else ()
    return choices[index], replace(evidence, margin=margin, concerns=evidence.concerns + close)


def _amount(text: str, asked: Unit | None) -> float:
    match = _AMOUNT.fullmatch(text.casefold().rstrip("."))
    if match is None or (match[2] and asked is None):
        raise Refusal(Obstacle.NO_MATCHING_OPTION, "the options are not all plain amounts")
    if match[2] and asked:
        return float(match[1]) * Unit.from_spelling(match[2]).metres / asked.metres
    return float(match[1])
