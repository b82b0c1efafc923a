"""A question as a row of symbols, with its names, unit and asides set apart."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from crossgate.operators import Unit
from crossgate.query.lexicon import ASIDES, PHRASES
from crossgate.query.times import Interval
from crossgate.query.units import unit_spelled

_NAMES = ("WORD", "NAME")
_PERSONS = dict.fromkeys(("i", "me", "my", "myself"), "i")
_PERSONS |= dict.fromkeys(("you", "your", "yourself"), "you")
_PERSONS |= dict.fromkeys(("their", "his", "her"), "they") | {"its": "it"}
_DESCRIBED = re.compile(r"N(\d+) (NEAR(?: TO)?|FAR FROM|AT) N(\d+)")
_RELATIONS = {"NEAR": "closest to", "FAR": "farthest from", "AT": "next to"}
_RESPELLINGS = [
    (re.compile(pattern), spelling)
    for pattern, spelling in {
        r"\(e?s\)|\"": "",
        r"\b(what|where|it|that|there|how|which)'s\b|\b(what|where|how)s\b": r"\1\2 is",
        r"[=+&#]": r" \g<0> ",
        r"\bi'?m\b": "i am",
        r"\blet'?s\b": "let us",
        r"\bu\b": "you",
        r"'re\b": " are",
        r"'d\b": " would",
        r"'ve\b": " have",
        r"'s\b": " 's",
        r"°": " degrees",
        r"\bsq\.": "sq ",
        r"[?!,;:()]|\.(?!\d)| -+ ": " , ",
        r"(?<=\w)-(?=\w)": " ",
    }.items()
]


@dataclass
class Sentence:
    symbols: list[str] = field(default_factory=list)
    """Cues in order. The name at place 0 of `names` is N0."""
    names: list[str] = field(default_factory=list)
    sides: list[str] = field(default_factory=list)
    asides: Counter[str] = field(default_factory=Counter)
    unit: Unit | None = None
    persons: set[str] = field(default_factory=set)
    """Which of "i", "you", "they" and "it" it speaks of, courtesies apart."""
    options: Sequence[str] = ()
    interval: Interval | None = None
    has_descriptions: bool = False

    def only(self, *allowed: str) -> bool:
        return self.asides.keys() <= set(allowed)

    def with_descriptions(self) -> "Sentence | None":
        """With "the chair nearest the door" as one name. None if it has no such phrase."""
        names = list(self.names)

        def join(found: re.Match[str]) -> str:
            noun, other = int(found[1]), int(found[3])
            names[noun] += f" {_RELATIONS[found[2].split()[0]]} the {names[other]}"
            return f"N{noun}"

        text, joined = _DESCRIBED.subn(join, " ".join(self.symbols))
        return (
            replace(self, symbols=text.split(), names=names, has_descriptions=True)
            if joined
            else None
        )


@cache
def _token() -> re.Pattern[str]:
    """For speed, no phrase is tried at a space, and a group is set only once it has matched."""
    each = (rf"(?:{words})(?= |$)(?P<{symbol}>)" for symbol, words in PHRASES.items())
    return re.compile(rf"(?=\S)(?:{'|'.join(each)}|\S+(?P<WORD>))")


def respelled(text: str) -> str:
    """With contractions spelled out, and a comma for any punctuation."""
    for pattern, spelling in _RESPELLINGS:
        text = pattern.sub(spelling, text)
    return " ".join(text.split())


def read_sentence(text: str) -> Sentence:
    """Raises `ValueError` if it asks for two units, or says where a thing sits."""
    sentence, symbol = Sentence(), ""
    for token in _token().finditer(respelled(text)):
        before, symbol = symbol, str(token.lastgroup)
        in_name = symbol in _NAMES
        if symbol == "POSSESSIVE" and before not in (*_NAMES, "ROOM", "MAIN_ROOM", "CAMERA"):
            continue  # It stands for "is".
        if symbol == "SEATED" and before in _NAMES:
            raise ValueError("it is not the viewer who sits there")
        if in_name and before in _NAMES:
            sentence.names[-1] += f" {token[0]}"
        elif in_name:
            sentence.symbols.append(f"N{len(sentence.names)}")
            sentence.names.append(token[0])
        elif symbol in ASIDES:
            sentence.asides[symbol] += 1
        elif symbol not in ("FILLER", "POLITE"):
            sentence.symbols.append(symbol)
        if symbol not in ("POLITE", "HAS"):
            sentence.persons.update(filter(None, map(_PERSONS.get, token[0].split())))
        if side := token["side"] or token["point"]:
            sentence.sides.append(side)
        spelled = token["counted"] or token["unit"] or token["bare"]
        if spelled or symbol == "SQUARE_FEET":
            unit = unit_spelled(spelled) if spelled else Unit.SQUARE_FOOT
            if sentence.unit not in (None, unit):
                raise ValueError("two units are asked for")
            sentence.unit = unit
    return sentence
