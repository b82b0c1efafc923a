"""From text to sentences of words, each with its symbol from lexicon.toml."""

import re
import tomllib
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from crossgate.operators import Unit
from crossgate.query.lengths import LENGTH, NUMBER, number_in, with_plain_lengths
from crossgate.query.selection import DEGREES, ORDINALS, SIDES
from crossgate.query.units import UNIT_PATTERN, unit_spelled
from crossgate.vocabulary.names import is_known
from crossgate.vocabulary.tables import LOOKS, PURPOSES, ROOMS

_TABLE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_PARTS = _TABLE["parts"] | {"length": LENGTH, "number": NUMBER, "unit": UNIT_PATTERN}
_PARTS |= {"degree": "|".join(chain(*DEGREES.values())), "ordinal": "|".join(ORDINALS)}
_PARTS |= {"look": "|".join(LOOKS), "purpose": "|".join(PURPOSES.values())}
_PARTS |= {"room_kind": "|".join(ROOMS)}
_ENTRIES = [entry for group in _TABLE["words"] for entry in group.items()]
_RESPELLINGS = {
    r"\(e?s\)|\"|(?<=\btv)'(?=s are\b)": "",
    r"\b(what|where|it|that|there|how|which|wide|tall|long|big)'s\b": r"\1 is",
    r"\b(what|where|how)s\b": r"\1 is",
    r"(?<!\S)'(?=\w)|(?<=\w)'(?!\w)": " ` ",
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
    r"[,;:()]| -+ ": " , ",
    r"(?<=\w)-(?=\w)": " ",
    r"\s+": " ",
    r"\b(?:on|to|at|in) the (camera|photographer|\w+(?: \w+)?) 's (?:own )?(left|right)"
    r"(?: ,)? or (?:its own )?(left|right)": r"\2 or \3 , from the \1 's viewpoint",
    r"\bwhich side of the camera\b": "from the camera , which side",
    r"\bsquare footage\b": "floor area in square feet",
    rf"\b(?:how many|number of) (?!in\b)({UNIT_PATTERN})"
    r"(?: of(?= (?:free |open )?floor)|(?![\w/]))": r"in \1 how much",
    r"\b(?:near|clos)e(?:r|st)(?= (?:the|my|an?|me)\b"
    r"(?! \w+(?: (?!left|right)\w+)? or ))": r"\g<0> to",
}
_SENTENCE_END = re.compile(r"[?!]|\.(?!\d)")
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")


class Word(NamedTuple):
    symbol: str
    text: str


def plain_text(question: str) -> str:
    return " ".join(question.casefold().translate(_TYPOGRAPHY).split())


def _expanded(words: str) -> str:
    return re.sub(r"<(\w+)>", lambda part: _expanded(_PARTS[part[1]]), words.replace("\n", ""))


@cache
def _pattern() -> re.Pattern[str]:
    """For speed, a group is set only once its phrase has matched."""
    each = (rf"(?:{_expanded(words)})(?= |$)(?P<_{n}>)" for n, (_, words) in enumerate(_ENTRIES))
    return re.compile(rf"(?:{'|'.join(each)}|\S+)")


def sentences_of(text: str) -> list[tuple[Word, ...]]:
    """`text` is plain. Raises `ValueError` if a length in it is unclear."""
    text = with_plain_lengths(text)
    for pattern, spelling in _RESPELLINGS.items():
        text = re.sub(pattern, spelling, text)
    return [_words(one.strip()) for one in _SENTENCE_END.split(text) if one.strip()]


def words_of(text: str) -> list[Word]:
    return [word for sentence in sentences_of(plain_text(text)) for word in sentence]


@lru_cache(maxsize=4096)
def _words(sentence: str) -> tuple[Word, ...]:
    """Each run of unlisted words is one NAME, and so is a known name that holds a listed word."""
    words: list[Word] = []
    place = 0
    while found := _pattern().match(sentence, place):
        word = Word(_ENTRIES[int(found.lastgroup[1:])][0] if found.lastgroup else "NAME", found[0])
        pair = " ".join(sentence[place:].split(" ", 2)[:2])
        if len(pair) > len(word.text) and word.symbol != "NAME" and is_known(pair):
            word = Word("NAME", pair)
        place += len(word.text) + 1
        if word.symbol == "NAME" and words and words[-1].symbol == "NAME":
            word = Word("NAME", f"{words.pop().text} {word.text}")
        elif word.symbol in ("SIDE", "COMPASS"):
            word = _listed(words, word)
        words.append(word)
    return tuple(words)


def _listed(words: list[Word], side: Word) -> Word:
    """ "Left, right or behind me" is one word, whose sides are parted by bars. It is taken off."""
    symbols = "".join(f"{word.symbol} " for word in words[-3:])
    if not (found := re.search(r"\b(?:SIDES?|COMPASS) (?:(?:COMMA )?OR |COMMA )$", symbols)):
        return side
    earlier, *_ = [words.pop() for _ in found[0].split()][::-1]
    return Word("SIDES", f"{earlier.text}|{side.text}")


def unit_in(text: str) -> Unit:
    return unit_spelled(re.sub(r"^(?:\w+ed |given )?(?:in|using|use|prefer) ", "", text))


def bearing_in(text: str) -> float | None:
    """Degrees to the left of forward, of the side or the hour that the words name."""
    if hour := re.search(rf"({NUMBER}) o ?'?clock", text):
        return (180 - 30 * number_in(hour[1]) - 1) % 360 - 179
    text = re.sub(r"^right (?=in |behind|ahead|before|to |on |at |across)", "", text)
    across = re.findall("left|right", text)[:1]
    if re.search("back|behind|rear|round|beyond", text):
        return SIDES[" ".join(["back", *across])]
    if re.search("front|ahead|forward|before|fac|cross|oppos|looking at", text):
        return SIDES[" ".join(["front", *across])]
    return SIDES[across[0]] if across else None


def purpose_in(text: str) -> str | None:
    """The kind of thing that serves what the words say is to be done."""
    served = (name for name, doing in PURPOSES.items() if re.search(rf"\b(?:{doing})", text))
    return next(served, None)
