"""From a question to a constraint, by the rules that each skill declares.

A rule must account for the whole question. A misread question is worse than an unread one.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar

from crossgate.query.constraint import Constraint
from crossgate.query.signature import Signature

_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")
T = TypeVar("T")


@dataclass
class Utterance:
    """A question in lower case. Rules keep in `forms` what they make of it, to share that work."""

    text: str
    options: Sequence[str]
    forms: dict[object, Any] = field(default_factory=dict)

    def form(self, read: Callable[["Utterance"], T]) -> T:
        if read not in self.forms:
            self.forms[read] = read(self)
        found: T = self.forms[read]
        return found


class Rule(ABC):
    rank: ClassVar[int]
    """Stricter kinds of rule have a lower rank, and are tried first."""

    @abstractmethod
    def read(self, skill: Signature, question: Utterance) -> Constraint | None:
        """Raises `ValueError` if the words are known, but together make no valid constraint."""


def parse(
    question: str, options: Sequence[str], rules: Iterable[tuple[Rule, Signature]]
) -> Constraint | None:
    """`rules` are in order of rank."""
    asked = Utterance(" ".join(question.casefold().translate(_TYPOGRAPHY).split()), options)
    with suppress(ValueError):
        return next(filter(None, (rule.read(skill, asked) for rule, skill in rules)), None)
    return None
