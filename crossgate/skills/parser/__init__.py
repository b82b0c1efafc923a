"""Rules that turn a question into a constraint.

A rule must account for the whole question. A misread question is worse than an unread one.
"""

from collections.abc import Sequence

from crossgate.skills.constraint import Constraint
from crossgate.skills.evidence import Obstacle, Refusal
from crossgate.skills.options import Choice
from crossgate.skills.parser.everyday import read_everyday
from crossgate.skills.parser.room_benchmarks import read_room_benchmark
from crossgate.skills.parser.routes import read_route
from crossgate.skills.parser.time_benchmarks import read_time_benchmark

_RULES = (read_room_benchmark, read_route, read_time_benchmark, read_everyday)
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")


def parse_question(question: str, choices: Sequence[Choice] = ()) -> Constraint:
    """Raises `Refusal` unless a rule accounts for every word."""
    text = " ".join(question.casefold().translate(_TYPOGRAPHY).split())
    options = [choice.text for choice in choices]
    for rule in _RULES:
        try:
            if constraint := rule(text, options):
                return constraint
        except ValueError:  # The words were known, but together they make no valid constraint.
            break
    raise Refusal(Obstacle.NOT_UNDERSTOOD, "no skill covers the whole of this question")
