"""Multiple-choice options, and the amounts, directions and sequences that they name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from string import ascii_uppercase

from crossgate.operators import Amount, Sectors, Unit
from crossgate.query.lengths import NUMBER_WORDS
from crossgate.query.units import UNIT_PATTERN, unit_spelled
from crossgate.vocabulary.names import bare, same_thing

MAX_OPTIONS = len(ascii_uppercase)

_LETTERED = re.compile(r"\(?([A-Za-z])[.):]\s*(.*)", re.DOTALL)
_AMOUNT = (
    r"(?:about |around |approximately |roughly |~ ?)?"
    rf"([-+]?(?:(?:\d{{1,3}}(?:,\d{{3}}){{1,3}}|\d{{1,12}})(?:\.\d+)?|\.\d+)) ?({UNIT_PATTERN})?"
)
_DIRECTION_FILLER = re.compile(
    r"\b(?:to|on|in|at|of|the|my|your|their|me|you|its?|side|hand|own|them|and|directly|straight|due)\b"
)
_RELATION_FILLER = re.compile(
    r"\b(?:gets?|getting|remains?|stays?|directly|to|on|in|from|the|camera|away)\b"
)
_RELATION_SPELLINGS = {"further": "farther", "back": "farther", "behind": "farther", "up": "above"}
_RELATION_SPELLINGS |= {"nearer": "closer", "front": "closer", "down": "below", "same": "unchanged"}
_POINTS = {"front": "north", "left": "west", "back": "south", "right": "east"}
_SIDE = "|".join(_POINTS)
_BY = re.compile(r" ?[x\N{MULTIPLICATION SIGN}*] ?| by ")
_SEQUENCE = re.compile(r"\s*(?:,? then |,|->|→|>|;)\s*")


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
    text = re.sub(
        r"\b(?:behind|rear|backwards?)\b", "back", _DIRECTION_FILLER.sub(" ", text.casefold())
    )
    words = re.findall(r"\w+", re.sub(r"\b(?:ahead|forwards?)\b", "front", text))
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


def relation_named(text: str) -> str:
    word = " ".join(_RELATION_FILLER.sub(" ", text.casefold().rstrip(".")).split())
    return _RELATION_SPELLINGS.get(word, word)


def sequence_in(text: str) -> list[str]:
    return [bare(part) for part in _SEQUENCE.split(text)]


def amount_in(text: str) -> tuple[float, Unit | None] | None:
    """The number and unit of an option that is a plain amount."""
    text = text.casefold().rstrip(".").replace("\N{MINUS SIGN}", "-")
    match = re.fullmatch(_AMOUNT, str(NUMBER_WORDS.get(text, text)))
    return match and (
        float(match[1].replace(",", "")),
        unit_spelled(match[2]) if match[2] else None,
    )


def sides_in(text: str, unit: Unit) -> list[float] | None:
    """The lengths in "2 x 0.9 m" or "2 m by 90 cm", in `unit`. A last unit serves for all."""
    parts = [amount_in(part) for part in _BY.split(text.casefold())]
    amounts = [part for part in parts if part and (part[1] or unit).base is unit.base]
    if len(amounts) < len(parts):
        return None
    return [Amount(number, own or amounts[-1][1] or unit).to(unit) for number, own in amounts]


def check_listed(listed: Sequence[str], options: Sequence[str]) -> None:
    """If a question and its options both give the things to choose among, they must agree."""
    offered = list(map(bare, options))
    is_each_offered = all(any(same_thing(bare(name), one) for one in offered) for name in listed)
    if options and not (is_each_offered and len(listed) == len(offered)):
        raise ValueError("the options are not the things that the question lists")


def sectors_of(texts: Sequence[str], *, compass: bool = False) -> Sectors:
    """The division of the turn whose sectors are these, or else the finest that has them."""
    return _sectors_named(tuple(sorted(map(sector_named, texts))), compass)


@lru_cache(maxsize=256)
def _sectors_named(names: tuple[str, ...], compass: bool) -> Sectors:
    spell = on_the_compass if compass else str
    exact = next((one for one in Sectors if sorted(map(spell, one.spans)) == [*names]), None)
    are_ways = 1 < len(set(names) & set(map(spell, Sectors.EIGHT_WAYS.spans))) == len(names)
    if not (exact or are_ways):
        raise ValueError("these sides do not divide the turn")
    return exact or Sectors.EIGHT_WAYS
