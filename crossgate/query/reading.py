"""From a question's words to its constraint. A misread question is worse than an unread one."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain

from crossgate.query.constraint import AskerFrame, CameraFrame, Constraint
from crossgate.query.grammar import Grammar, Parsed
from crossgate.query.lexicon import Word, bearing_in, plain_text, sentences_of, unit_in
from crossgate.query.selection import Viewer
from crossgate.query.signature import Signature
from crossgate.query.situation import Situation
from crossgate.query.templates import Template
from crossgate.query.times import Interval, take_interval
from crossgate.vocabulary.tables import ROOMS

MAX_LENGTH, _MAX_SENTENCES = 600, 8

_COMMA, _QUOTE, _WOULD = Word("COMMA", ","), Word("QUOTE", "`"), Word("CAN", "would")
_STOP = Word("COMMA", ".")
_OF_A_LIST = {"THE", "A", "LOOK", "NAME", "NUMBER", "COMMA", "AND", "OR", "POLITE", "UNIT"}
_OPENS_A_QUESTION = {"WHAT", "WHICH", "WHERE", "WHICH_WAY", "COUNT", "HOW_FAR", "IS"}
_OPENS_A_PREMISE = {"IF", "FROM", "I", "TURN", "WITH", "POSTURE"}
_PERSONS = (
    r"\b(?:i|me|my|myself)\b",
    r"\b(?:you|your)\b",
    r"\b(?:their|someone|somebody|person)\b",
)
# A word after it may be the noun, as in "the kitchen counter".
_A_ROOM = re.compile(
    rf"\b(?:the|my|this|our) ({'|'.join(ROOMS)})(?='s| (?:is|are|have|has|in)\b|[?,.!]|$)(?!.*\. )",
    re.IGNORECASE,
)
_YES_OR_NO = re.compile(
    r"(?:^|[,.:;?!] |\b(?:so|and) )(?:is|are|was|were|does|did|has|do(?! you (?:\w+ to )?know))\b"
    r"|\b(?:whether|(?:know|me|check|see|wonder(?:ing)?) if)\b"
)
_OPEN = re.compile(r"\b(?:how|hows|what|whats|which|where|or)\b")
_OF_WISH = re.compile(
    r"\bhow\b[^,.;?!]{0,200}\b(?:need(?:s|ed)?|wants?|should|buy|fits?|required)\b"
)
# As in "I found a desk that is 140 cm wide", which "it" then stands for.
_INTRODUCES = re.compile(
    r"(?:(?:I )?(?:(?:NAME|THE|IS|HAVE|POLITE|ME|SEEN) )+(?=A ))?"
    r"(?P<thing>(?:A|THE) (?:(?:LOOK )*NAME (?:FILLER |IS )?(?:TWO_)?LENGTHS? "
    r"|(?:TWO_)?LENGTHS? NAME ))"
    r"(?:I NAME )?(?:COMMA )?(?=.*IT (?:FIT|THROUGH|BETWEEN) |.*FOR IT )"
)


def read(
    question: str,
    options: Sequence[str],
    viewer: Viewer | None,
    templates: Sequence[tuple[Template, Signature]],
    grammar: Grammar,
) -> Constraint | None:
    """None unless every word is used, or is known not to matter."""
    text = plain_text(question)
    with suppress(ValueError):
        for template, skill in templates:
            if constraint := template.read(skill, text, options):
                return constraint
        if len(text) <= MAX_LENGTH:
            rest, room = take_room(text)
            if room and (one := _read(rest, options, viewer, grammar)):
                return one.model_copy(update={"room": room})
            return _read(text, options, viewer, grammar)
    return None


def take_room(text: str) -> tuple[str, str | None]:
    """The text as if it were asked of that room alone, and the kind of room, if it names one."""
    rooms = _A_ROOM.findall(text)
    return (_A_ROOM.sub("the room", text), rooms[0].lower()) if len(rooms) == 1 else (text, None)


def situated(constraint: Constraint, question: str, viewer: Viewer | None) -> Constraint:
    """With the asker's place, for a constraint that someone else has made of the question."""
    situation = Situation()
    try:
        *statements, last = sentences_of(plain_text(question)[:MAX_LENGTH]) or [(_COMMA,)]
        for statement in statements:
            situation.take(statement)
        if last[0].symbol in ("IF", "POSTURE") and _COMMA in last:
            situation.take(last[: last.index(_COMMA)], is_premise=True)
        return constraint.asked_by(situation.frame(viewer, None))
    except ValueError:
        return constraint.asked_by(AskerFrame())


def is_answered_by(question: str, constraint: Constraint) -> bool:
    """Whether its result could be the answer. An amount is no yes or no, and no need or wish."""
    text, objective = question.casefold(), constraint.objective
    is_polar = not _OPEN.search(text) and _YES_OR_NO.search(text)
    is_of_wish = _OF_WISH.search(text) and objective.quantity != "other"
    return not (objective.is_amount and (is_polar or is_of_wish))


def _read(
    text: str, options: Sequence[str], viewer: Viewer | None, grammar: Grammar
) -> Constraint | None:
    text, interval = take_interval(text)
    sentences = sentences_of(text)
    if not 0 < len(sentences) <= _MAX_SENTENCES or _mixes_persons(sentences):
        return None
    for statements, premises, asked in _splits(_with_antecedent(sentences)):
        with suppress(ValueError):
            situation = Situation()
            for words in statements[0]:
                situation.take(words)
            situation.take(premises[0], is_premise=True)
            situation.take(premises[1], is_premise=True, is_whole=True)
            for words in statements[1]:
                situation.take(words, is_premise=True)
            if constraint := _constraint(asked, situation, options, interval, viewer, grammar):
                _check_sides(asked, premises, situation)
                return constraint
    return None


def _constraint(
    words: list[Word],
    situation: Situation,
    options: Sequence[str],
    interval: Interval | None,
    viewer: Viewer | None,
    grammar: Grammar,
) -> Constraint | None:
    own = {unit_in(one.text) for one in words if one.symbol == "UNIT"}
    stated = own or {unit_in(one.text) for one in situation.settings if one.symbol == "UNIT"}
    if len(stated) > 1:
        raise ValueError("two units are asked for")
    has_camera = situation.has_camera or any(one.symbol == "CAMERA" for one in words)
    is_held = has_camera or re.search("|".join(_PERSONS[:2]), _text(words))
    at = interval[0] if interval and interval[0] == interval[1] and is_held else None
    frame = situation.frame(viewer, at)
    unit, standing_at = min(stated, default=None), situation.standing_at
    around = Parsed([], [], [], situation.settings, options, unit, interval, frame, standing_at)
    for constraint in grammar.constraints(_direct(words), around):
        constraint = constraint.asked_by(frame)
        objective, kind = constraint.objective, constraint.frame.kind
        left_over = (
            own - {objective.unit},
            interval and not (objective.start or isinstance(constraint.frame, CameraFrame)),
            situation.must_be_used and kind == "world",
            has_camera and kind == "asker",
            frame.compass and (kind == "asker" or objective.quantity != "direction"),
            situation.bears_on(objective.names),
        )
        if not any(left_over) and is_answered_by(_text(words), constraint):
            return constraint
    return None


def _check_sides(asked: list[Word], premises: Sequence[list[Word]], situation: Situation) -> None:
    sides = {bearing_in(one.text) for one in asked if one.symbol == "SIDE"}
    turns = {bearing_in(one.text) for one in chain(*premises) if one.symbol == "TURN"}
    if len(sides) == 1 and sides <= turns - {0}:
        raise ValueError("that side may be meant before the turn or after it")
    is_from = (
        any(words and words[0].symbol == "FROM" for words in premises) and len(situation.cues) == 1
    )
    if is_from and not (sides or any(one.symbol in ("SIDES", "SIDE_OF", "WHERE") for one in asked)):
        raise ValueError("that may be what something is measured from")


_Words = list[Word]


def _splits(
    sentences: list[_Words],
) -> Iterator[tuple[tuple[list[_Words], list[_Words]], tuple[_Words, _Words], _Words]]:
    """The sentences before and after a question, its premises and its words. Longest first."""
    count = len(sentences)
    is_list = list(map(_is_a_list, sentences))
    spans = [(first, last) for first in range(count) for last in range(first, count)]
    for first, last in sorted(spans, key=lambda span: (span[0] - span[1], -span[0])):
        if is_list[first : last + 1].count(False) > 1:
            continue
        statements = sentences[:first], sentences[last + 1 :]
        words = [word for one in sentences[first : last + 1] for word in (_STOP, *one)][1:]
        yield statements, ([], []), words
        starts = [0] + [
            place
            for place, word in enumerate(words[1:], start=1)
            if words[place - 1] == _COMMA or word.symbol in _OPENS_A_QUESTION
        ]
        ends = [
            n for n, word in enumerate(words) if word.symbol in _OPENS_A_PREMISE or word == _COMMA
        ]
        cuts = [(a, b) for a in starts for b in (*ends, len(words)) if 0 < b - a < len(words)]
        for start, end in sorted(cuts, key=lambda cut: cut[0] - cut[1]) if first == last else ():
            yield statements, (words[:start], words[end:]), words[start:end]


def _is_a_list(words: _Words) -> bool:
    """One run of unlisted words may as well be a whole clause."""
    symbols = [word.symbol for word in words]
    return _OF_A_LIST.issuperset(symbols) and symbols.count("NAME") != 1


def _text(words: Sequence[Word]) -> str:
    return " ".join(word.text for word in words)


def _mixes_persons(sentences: Sequence[Sequence[Word]]) -> bool:
    """ "Your left" is not the left of an "I" who stands somewhere."""
    kept = [
        one
        for one in chain(*sentences)
        if one.symbol in ("I", "SIDE", "SIDES", "STAY", "AWAY", "ME")
    ]
    mine, yours, theirs = (bool(re.search(person, _text(kept))) for person in _PERSONS)
    return mine + yours + theirs > 1 or (theirs and not any(one.symbol == "I" for one in kept))


def _with_antecedent(sentences: Sequence[Sequence[Word]]) -> list[_Words]:
    """With what "it" stands for in its place, as in "Look at the lamp. Is it on a table?"."""
    words = [word for one in sentences for word in (_COMMA, *one)][1:]
    symbols = "".join(f"{word.symbol} " for word in words)
    if topic := re.match(r"TOPIC (?P<thing>.*?)COMMA (?=.*\bIT )", symbols):
        found = topic
    elif introduced := _INTRODUCES.match(symbols):
        found = introduced
    else:
        return [list(one) for one in sentences]
    start, end, rest = (
        symbols.count(" ", 0, place) for place in (*found.span("thing"), found.end())
    )
    thing = [word for word in words[start:end] if word != _QUOTE and (topic or word.symbol != "IS")]
    if topic and not any(word.symbol == "AND" for word in thing[2:3]):
        thing = [_QUOTE, *thing, _QUOTE]
    return [[one for word in words[rest:] for one in (thing if word.symbol == "IT" else [word])]]


def _direct(words: _Words) -> _Words:
    """In the order of a direct question, from "whether the lamp is on a table" and the like."""
    symbols = [word.symbol for word in words]
    if "BE" in symbols and _WOULD in words:
        return [Word("IS", "is") if one == _WOULD else one for one in words if one.symbol != "BE"]
    if "WHETHER" not in symbols:
        return words
    start = symbols.index("WHETHER")
    verb = next((n for n in range(start, len(words)) if symbols[n] in ("IS", "CAN")), start)
    if verb == start:
        return words
    return [*words[:start], words[verb], *words[start + 1 : verb], *words[verb + 1 :]]
