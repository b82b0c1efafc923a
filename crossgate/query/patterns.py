"""Patterns over the symbols of a sentence.

They are regular expressions whose letters are symbols. `<a>` is a name, `<list>` is two or more,
and `<names>` is one or more. A comma may follow anything.
"""

import re
from functools import cached_property
from typing import NamedTuple

from crossgate.query.sentence import Sentence

_COMMAS = "(?:COMMA )*+"
_MORE = r"(?:(?:(?:COMMA )++(?:AND |OR )?|AND |OR )(?:TO |FROM )?N\d+ )"
_SLOTS = {"list": rf"N\d+ {_MORE}+", "names": rf"N\d+ {_MORE}*"}


class Found(NamedTuple):
    names: dict[str, list[str]]
    """By slot. One that took no part is empty."""
    symbols: set[str]

    def name(self, slot: str) -> str:
        return self.names[slot][0]


class Patterns:
    def __init__(self, *patterns: str) -> None:
        self._texts = patterns

    @cached_property
    def _patterns(self) -> list[re.Pattern[str]]:
        """Compiled when first needed, as a single question needs few of them."""
        return [re.compile(_COMMAS + _expand(text)) for text in self._texts]

    def match(self, sentence: Sentence) -> Found | None:
        """The first pattern that covers every symbol."""
        text = "".join(f"{symbol} " for symbol in sentence.symbols)
        for pattern in self._patterns:
            if match := pattern.fullmatch(text):
                names = {
                    slot: [sentence.names[int(n)] for n in re.findall(r"\d+", symbols or "")]
                    for slot, symbols in match.groupdict().items()
                }
                return Found(names, set(sentence.symbols))
        return None


def _expand(pattern: str) -> str:
    def expand(part: re.Match[str]) -> str:
        if slot := part["slot"]:
            return f"(?:(?P<{slot}>{_SLOTS.get(slot, r'N[0-9]+ ')}){_COMMAS})"
        return f"(?:{part[0]} {_COMMAS})" if part[0].strip() else ""

    return re.sub(r"<(?P<slot>\w+)>|[A-Z_]+| ", expand, pattern)
