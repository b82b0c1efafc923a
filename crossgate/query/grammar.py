"""Questions that select objects by relations, read by an Earley parser.

The noun phrases are defined here, and each skill declares the questions that it makes of them.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from crossgate.operators import Unit
from crossgate.query.constraint import Constraint
from crossgate.query.noun_phrases import BUILDERS, NOUN_PHRASES
from crossgate.query.parser import is_answered_by
from crossgate.query.selection import Asker, Condition, Ranking, Thing, Viewer
from crossgate.query.signature import Signature
from crossgate.query.situation import Situation, situations
from crossgate.query.tokens import SYMBOLS, Word, bearing_in, unit_in, words_of

if TYPE_CHECKING:
    from lark import Lark

MAX_LENGTH, _MAX_WORDS = 600, 32
_ASIDES = ("TURN", "STAY", "UNIT", "FILLER", "POLITE", "COMMA")
_ASKING = ("DIMENSION", "WHERE", "HOW_FAR", "HOW_BIG", "WHICH_SIDE")


@dataclass(frozen=True)
class Parts:
    """What a production matched, each kind in the order said."""

    things: list[Thing]
    conditions: list[Condition]
    rankings: list[Ranking]
    words: list[Word]
    options: Sequence[str] = ()
    unit: Unit | None = None
    has_asker: bool = False
    """Whether anything is known of the asker's place."""

    def said(self, symbol: str) -> list[str]:
        return [word.text for word in self.words if word.symbol == symbol]


@dataclass(frozen=True)
class Production:
    """One form of question, in Lark's notation, over `tokens` and `noun_phrases`."""

    form: str
    build: Callable[[Signature, Parts], Constraint] = field(repr=False)
    """Raises `ValueError` if the parts make no sense together."""


class _Parser:
    """Built when first needed, as most questions are read without it."""

    def __init__(self, forms: Sequence[str]) -> None:
        self._forms = forms

    @cached_property
    def _lark(self) -> "Lark":
        from lark import Lark, Token
        from lark.lexer import Lexer

        class Lexed(Lexer):
            def __init__(self, _: object) -> None:
                pass

            def lex(self, words: list[Word]) -> Iterable[Token]:  # type: ignore[override]
                return (Token(*word) for word in words)

        forms = (f"({one}) -> form_{n}" for n, one in enumerate(self._forms))
        text = f"start: {' | '.join(forms)}\n{NOUN_PHRASES}\n%declare {' '.join(SYMBOLS)}"
        return Lark(text, lexer=Lexed)

    def parse(self, words: list[Word]) -> tuple[int, list[Any]]:
        """The form that covers all the words, and its parts. Raises `ValueError` if none does."""
        from lark import LarkError

        if len(words) > _MAX_WORDS:
            raise ValueError("the phrase is too long")
        try:
            tree = self._lark.parse(words)
        except LarkError as error:
            raise ValueError("a phrase is not understood") from error
        return int(tree.data.removeprefix("form_")), list(map(_built, tree.children))


_PHRASE = _Parser(["thing"])
_DEGREE = _Parser(["degree | ranked"])


@lru_cache(maxsize=1024)
def read_thing(phrase: str) -> Thing:
    """Raises `ValueError` unless all of it is one noun phrase."""
    words = [one for one in words_of(phrase.casefold()) if one.symbol not in ("FILLER", "COMMA")]
    thing: Thing = _PHRASE.parse(words)[1][0]
    return thing


def read_degree(phrase: str) -> Ranking:
    ranking: Ranking = _DEGREE.parse(words_of(phrase.casefold()))[1][0]
    return ranking


def situated(constraint: Constraint, text: str, viewer: Viewer | None) -> Constraint:
    """With the asker's place, for a constraint that the grammar did not make."""
    said = list(situations(text, has_viewer=bool(viewer)))[-1:] if len(text) <= MAX_LENGTH else []
    cues = said[0].cues if said else ()
    is_given = viewer and not (said and said[0].is_supposed)
    return constraint.asked_by(Asker(viewer=viewer) if is_given else Asker(cues=cues))


class Grammar:
    def __init__(self, productions: Iterable[tuple[Production, Signature]]) -> None:
        self._productions = list(productions)
        self._parser = _Parser([one.form for one, _ in self._productions])

    def read(self, text: str, options: Sequence[str], viewer: Viewer | None) -> Constraint | None:
        """`text` is in lower case."""
        for situation in (
            situations(text, has_viewer=bool(viewer)) if len(text) <= MAX_LENGTH else ()
        ):
            with suppress(ValueError):
                return self._read(situation, options, viewer)
        return None

    def _read(
        self, situation: Situation, options: Sequence[str], viewer: Viewer | None
    ) -> Constraint:
        words = _with_topic(words_of(situation.question))
        turns = [bearing_in(word.text) or 0 for word in words if word.symbol == "TURN"]
        units = {unit_in(word.text) for word in words if word.symbol == "UNIT"}
        form, found = self._parser.parse(_direct([w for w in words if w.symbol not in _ASIDES]))
        production, skill = self._productions[form]
        viewer = None if situation.is_supposed else viewer
        parts = Parts(
            [one for one in found if isinstance(one, Thing)],
            [one for one in found if isinstance(one, Condition)],
            [one for one in found if isinstance(one, Ranking)],
            [one for one in found if isinstance(one, Word)],
            options,
            next(iter(units), None),
            bool(viewer or situation.cues),
        )
        constraint = production.build(skill, parts)
        if not is_answered_by(situation.question, constraint):
            raise ValueError("it asks for something else")
        if units - {constraint.objective.unit} or len(turns) > 1:
            raise ValueError("a unit or a turn is left over")
        asker = Asker(viewer=viewer, cues=() if viewer else situation.cues, turn=sum(turns))
        constraint = constraint.asked_by(asker)
        if turns and not constraint.asker:
            raise ValueError("the turn is left over")
        if any(turns) and any(bearing_in(w.text) in turns for w in words if w.symbol == "SIDE"):
            raise ValueError("that side may be meant before the turn or after it")
        return constraint


def _built(node: Any) -> Any:
    if isinstance(node, str):
        return Word(node.type, str(node))  # type: ignore[attr-defined]
    return BUILDERS[node.data]([_built(child) for child in node.children])


def _direct(words: list[Word]) -> list[Word]:
    """In the order of a direct question, from "whether the lamp is on a table" and the like."""
    verb = next((n for n, word in enumerate(words) if word.symbol in ("IS", "CAN")), 0)
    rest = words[1:verb] + words[verb + 1 :]
    if verb and words[0].symbol == "WHETHER":
        return [words[verb], *rest]
    if verb > 2 and words[0].symbol in _ASKING and words[1].symbol == "THE":
        return [words[0], words[verb], *rest]
    return words


def _with_topic(words: list[Word]) -> list[Word]:
    """ "Look at the lamp, is it on a table?" asks whether the lamp is."""
    symbols = [word.symbol for word in words]
    if symbols[:1] != ["TOPIC"] or not re.search("COMMA.* IT", " ".join(symbols)):
        return words
    end, quote = symbols.index("COMMA"), Word("QUOTE", "`")
    topic = [quote, *(word for word in words[1:end] if word != quote), quote]
    return [one for word in words[end:] for one in (topic if word.symbol == "IT" else [word])]
