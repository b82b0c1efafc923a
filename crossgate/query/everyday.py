"""Rules for questions as people type them, and the parts that several skills' rules share."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from crossgate.query.constraint import Constraint
from crossgate.query.parser import Rule, Utterance
from crossgate.query.patterns import Patterns
from crossgate.query.sentence import Sentence, read_sentence
from crossgate.query.signature import Signature
from crossgate.query.times import take_interval

ANYWHERE = ("PLACE", "FILM", "CHOICES")
HOW_MEASURED = ("SURFACES", "CENTRES", "CENTRE", "STRAIGHT")
HOW_FAR = "(GAP|HOW_MUCH GAP?)"
WHO = "(CAMERA|<a>)"
_MAX_LENGTH = 600


@dataclass(frozen=True)
class Everyday(Rule):
    """`reading` names the asides that its quantity allows, and matches the sentence's symbols."""

    reading: Callable[[Signature, Sentence], Constraint | None]
    timed: bool = False
    """Whether the question may give a time. "How many chairs at 3 s" is about one frame."""
    rank = 3

    def read(self, skill: Signature, question: Utterance) -> Constraint | None:
        sentence = question.form(self._sentence)
        usable = sentence and (self.timed or not sentence.interval)
        return self.reading(skill, sentence) if sentence and usable else None

    @staticmethod
    def _sentence(question: Utterance) -> Sentence | None:
        if len(question.text) > _MAX_LENGTH:
            return None
        text, interval = take_interval(question.text)
        return replace(read_sentence(text), options=question.options, interval=interval)


class Described(Everyday):
    """The same rule, tried last, with "the chair nearest the door" as one name."""

    rank = 4

    @staticmethod
    def _sentence(question: Utterance) -> Sentence | None:
        plain = question.form(Everyday._sentence)
        return plain and plain.with_descriptions()


def between_centres(sentence: Sentence, ends: int = 2) -> bool | None:
    """True if every end is a centre, and None if none is."""
    count = sentence.asides["CENTRE"] + ends * sentence.asides["CENTRES"]
    if count and (count < ends or sentence.asides["SURFACES"]):
        raise ValueError("one end is a centre and another is a surface")
    return bool(count) or None


def asks_a_gap(sentence: Sentence) -> bool:
    at = sentence.interval
    return sentence.only(*ANYWHERE, *HOW_MEASURED, "UNIT", "HAS") and not (at and at[0] != at[1])


def of_motion(*patterns: str, when: Callable[[Sentence], object] = bool) -> Everyday:
    """A rule about the camera, or the object `<a>`, over an interval. `when` narrows it."""
    compiled = Patterns(*patterns)

    def reading(skill: Signature, sentence: Sentence) -> Constraint | None:
        asides = ("FILM", "CHOICES", "UNIT", "TOTAL", "STRAIGHT", "AVERAGE")
        if not (sentence.only(*asides) and when(sentence) and (found := compiled.match(sentence))):
            return None
        names = found.names.get("a", [])
        return skill.constraint(names, sentence.options, sentence.interval, unit=sentence.unit)

    return Everyday(reading, timed=True)


def named_by(symbol: str, *, straight: bool = False) -> Everyday:
    """As in "the camera's speed". `straight` allows "in a straight line"."""
    return of_motion(
        f"{symbol} (OF|AT)? {WHO} (MOVE|TRAVEL)?",
        f"{WHO} POSSESSIVE? {symbol}",
        when=lambda sentence: straight or not sentence.asides["STRAIGHT"],
    )
