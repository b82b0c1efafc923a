"""The forms of question, read by an Earley parser.

The noun phrases are common to all, and each skill declares the questions that it makes of them.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from crossgate.operators import Unit
from crossgate.query.constraint import Constraint, ReferenceFrame
from crossgate.query.lexicon import Word, words_of
from crossgate.query.noun_phrases import BUILDERS, NOUN_PHRASES
from crossgate.query.selection import Condition, Ranking, Thing
from crossgate.query.signature import Signature
from crossgate.query.times import Interval
from crossgate.vocabulary.names import bare

if TYPE_CHECKING:
    from lark import Lark

FUNCTION_WORDS = "WHAT WHICH IS DOES THERE IT EXISTS HOW_MUCH CHOICES FILM"
"""Where other words say what is asked for, these may stand in any order, or be left out."""
HOW_MEASURED = "SURFACES CENTRES CENTRE STRAIGHT"

_MAX_WORDS = 40
_ASIDES = ("POLITE", "FILLER", "COMMA", "UNIT", "HERE", "STAY", "POSTURE", "HUNG")
_SYMBOL = r"\b[A-Z_]+\b"
_OF_NOUN_PHRASES = frozenset(re.findall(_SYMBOL, NOUN_PHRASES))
_HEADS = dict.fromkeys(("thing", "noun", "place"), "NAME|ANYTHING|THINGS|ME|CAMERA")
_AFTER_AN_ARTICLE = {"NAME", "LOOK", "DEGREE", "ORDINAL", "OTHER", "ANYTHING", "THINGS", "NUMBER"}
_AFTER_AN_ARTICLE |= {"LENGTH", "TWO_LENGTHS"}


@dataclass(frozen=True)
class Parsed:
    """What a form matched, each kind in the order said, and what was said around it."""

    things: list[Thing]
    conditions: list[Condition]
    rankings: list[Ranking]
    words: list[Word]
    """Those outside its noun phrases, skipped or not."""
    options: Sequence[str]
    unit: Unit | None
    interval: Interval | None
    frame: ReferenceFrame
    standing_at: Sequence[str]
    """The things that the asker says they are at."""

    def with_parts(self, parts: Sequence[object]) -> "Parsed":
        return replace(
            self,
            things=[one for one in parts if isinstance(one, Thing)],
            conditions=[one for one in parts if isinstance(one, Condition)],
            rankings=[one for one in parts if isinstance(one, Ranking)],
            words=[one for one in parts if isinstance(one, Word)],
        )

    def said(self, *symbols: str) -> list[str]:
        return [word.text for word in self.words if word.symbol in symbols]

    def amount(
        self, skill: Signature, things: Sequence[Thing | str] = (), **settings: Any
    ) -> Constraint:
        return skill.constraint(things, self.options, self.interval, unit=self.unit, **settings)

    def has_list_of(self, things: Sequence[Thing]) -> bool:
        """Whether something parts each of them from the next."""
        return len(self.said("AND", "OR")) + self.said("COMMA").count(",") >= len(things) - 1

    def centres(self, ends: int = 2) -> bool | None:
        """True if every end of a distance is a centre, and None if none is."""
        count = len(self.said("CENTRE")) + ends * len(self.said("CENTRES"))
        if count and (count < ends or self.said("SURFACES")):
            raise ValueError("one end is a centre and another is a surface")
        return bool(count) or None


@dataclass(frozen=True)
class Production:
    """One form of question, in Lark's notation, over the lexicon and the noun phrases."""

    form: str
    build: Callable[[Signature, Parsed], Constraint] = field(repr=False)
    """Raises `ValueError` if the parts make no sense together."""
    skips: str = ""
    """Symbols that may stand anywhere, since `build` uses them or they do not matter to it."""


class _Parser:
    """Of one form. It is built when first needed, as a question can match only a few."""

    def __init__(self, form: str) -> None:
        self._form = form
        # Questions differ in their words far more than in their symbols, which alone are parsed.
        self._tree_of = lru_cache(maxsize=1024)(self._tree)

    @cached_property
    def _outline(self) -> re.Pattern[str]:
        """The form without its noun phrases, which rules out most questions at little cost."""

        def kept(part: re.Match[str]) -> str:
            is_kept = part[0].isupper() and part[0] not in _OF_NOUN_PHRASES
            return f"(?:{part[0]},)" if is_kept else "(?:)"

        return re.compile(re.sub(r"\w+", kept, self._form).replace(" ", ""))

    @cached_property
    def _needs(self) -> re.Pattern[str]:
        """The form's own symbols and its nouns, in order, whatever lies between them."""

        def needed(part: re.Match[str]) -> str:
            symbols = part[0] if part[0].isupper() else _HEADS.get(part[0])
            return rf"(?>.*?\b(?:{symbols}),)" if symbols else "(?:)"

        return re.compile(re.sub(r"\w+", needed, self._form).replace(" ", ""))

    @cached_property
    def _lark(self) -> "Lark":
        from lark import Lark, Token
        from lark.lexer import Lexer

        class Lexed(Lexer):
            def __init__(self, _: object) -> None:
                pass

            def lex(self, symbols: Sequence[str]) -> Iterable[Token]:  # type: ignore[override]
                return (Token(symbol, str(place)) for place, symbol in enumerate(symbols))

        declared = " ".join(_OF_NOUN_PHRASES.union(re.findall(_SYMBOL, self._form)))
        return Lark(f"start: {self._form}\n{NOUN_PHRASES}\n%declare {declared}", lexer=Lexed)

    def parse(self, words: Sequence[Word]) -> list[Any] | None:
        """Its parts, if it covers all the words."""
        # An article belongs to a noun phrase, or else it says nothing.
        words = [
            word
            for word, after in zip(words, [*words[1:], Word("", "")], strict=False)
            if word.symbol not in ("THE", "A") or after.symbol in _AFTER_AN_ARTICLE
        ]
        tree = self._tree_of(tuple([word.symbol for word in words]))
        return None if tree is None else [_built(child, words) for child in tree.children]

    def _tree(self, symbols: tuple[str, ...]) -> Any:
        """Its leaves are the symbols' places."""
        outline = "".join(f"{one}," for one in symbols if one not in _OF_NOUN_PHRASES)
        if len(symbols) > _MAX_WORDS or not self._outline.fullmatch(outline):
            return None
        if not self._needs.match("".join(f"{one}," for one in symbols)):
            return None
        from lark import LarkError

        with suppress(LarkError):
            return self._lark.parse(symbols)
        return None

    def only(self, phrase: str) -> Any:
        if found := self.parse([one for one in words_of(phrase) if one.symbol not in _ASIDES]):
            return found[0]
        raise ValueError("a phrase is not understood")


_PHRASE = _Parser("thing")
_DEGREE = _Parser("degree | ranked")


@lru_cache(maxsize=1024)
def thing_in(phrase: str) -> Thing:
    """What is no noun phrase is taken for a name, which a context may or may not know."""
    with suppress(ValueError):
        thing: Thing = _PHRASE.only(phrase)
        if not thing.is_bare:
            return thing
    return Thing(name=bare(phrase))


def ranking_in(phrase: str) -> Ranking:
    ranking: Ranking = _DEGREE.only(phrase)
    return ranking


class Grammar:
    def __init__(self, productions: Iterable[tuple[Production, Signature]]) -> None:
        self._productions = [
            (_Parser(one.form), {*_ASIDES, *one.skips.split()}, one, skill)
            for one, skill in productions
        ]

    def constraints(self, words: Sequence[Word], around: Parsed) -> Iterable[Constraint]:
        """Those of each form that covers all the words."""
        for parser, skipped, production, skill in self._productions:
            kept: list[Word] = []
            passed = list(around.words)
            for word in words:
                is_object = word.symbol == "IT" and kept and kept[-1].symbol == "RELATION"
                (passed if word.symbol in skipped and not is_object else kept).append(word)
            if not skipped.issuperset(one.symbol for one in passed):
                continue
            with suppress(ValueError):
                if (found := parser.parse(kept)) is not None:
                    yield production.build(skill, around.with_parts([*found, *passed]))


def _built(node: Any, words: Sequence[Word]) -> Any:
    if isinstance(node, str):
        return words[int(node)]
    return BUILDERS[node.data]([_built(child, words) for child in node.children])
