"""Rules for fixed sentences. They are regular expressions, in which `<a>` to `<c>` are objects.

Any `|` in one must be inside brackets.
"""

import re
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Any

from crossgate.operators import Unit
from crossgate.query.constraint import END, START, Constraint
from crossgate.query.signature import Signature
from crossgate.query.times import MOMENT, Interval, moment_in, take_interval
from crossgate.query.units import UNIT_PATTERN, unit_spelled

# In a benchmark's fixed sentence a name may be any words. It is measured only if it is a label.
NAME = r"[^?]{1,160}?"
CLOSEST_POINTS = "measuring from the closest point of each object, "
WHAT_IS = r"what is the (?:most likely |most appropriate |approximate )?"
OPENCV_AXES = r"\(\+x right, \+y down, \+z forward"
# VSI-Bench and ReVSI name objects by plain labels.
_LABEL = r"(?: ?(?!(?:the|and|are|in)\b)[\w'/-]++){1,4}?"
_PREAMBLE = re.compile(
    rf"(?:from (?P<start>{MOMENT}) to (?P<end>{MOMENT})\. )?"
    r"(?:(?:target )?object(?P<two>s)?(?: description)?: (?P<described>[^?]{1,600}?) "
    r"(?=(?:what|which|given|taking|viewed) (?:is|of|option|the|a|from) |in a randomly |"
    r"(?:at|between) (?:t=|\d|zero|source)))?"
)
_UNIT = rf" \(unit: ({UNIT_PATTERN})\)$"
_SOURCE_FRAME = re.compile(r"zero-based source frame \d+ \(\d+ fps; video timestamp ([^)]{1,40})\)")

_PLAIN_START = re.compile(r"^(?:[a-z ,'](?![?*{]))*")

Reading = Callable[[Signature, re.Match[str], Sequence[str]], Constraint | None]


class Template:
    """A whole question. `<list>` is names between commas, which follow the other objects.

    `reading` makes the constraint where `settings` and the names do not say enough.
    """

    rank, _slot = 1, _LABEL
    """Those of a lower rank are tried first."""

    def __init__(self, text: str, reading: Reading | None = None, **settings: Any) -> None:
        self._text, self._reading, self._settings = text, reading, settings
        self._start = _PLAIN_START.findall(text)[0]

    def _match(self, text: str) -> re.Match[str] | None:
        # Compiling them all would take longer than the rest of a cached question.
        return self.pattern.fullmatch(text) if text.startswith(self._start) else None

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        who = r"(?:the camera(?P<either> or object)?|<a>(?: or the camera)?)"
        text = self._text.replace("<who>", who).replace("<list>", r"(?P<list>[\w'/, -]{1,800})")
        return re.compile(re.sub("<([abc])>", lambda slot: f"(?P<{slot[1]}>{self._slot})", text))

    def read(self, skill: Signature, question: str, options: Sequence[str]) -> Constraint | None:
        if not (match := self._match(question)):
            return None
        if self._reading:
            return self._reading(skill, match, options)
        return skill.constraint(_names(match), options, **self._settings)


class Phrase(Template):
    """A template for a plug-in. A unit and a question mark may follow it."""

    rank = 0

    def __init__(self, text: str) -> None:
        super().__init__(rf"(?i:{text})(?:\??,? \(?in (?P<unit>{UNIT_PATTERN})\)?)? ?[?.]?")

    def read(self, skill: Signature, question: str, options: Sequence[str]) -> Constraint | None:
        text, interval = take_interval(question) if skill.takes_time else (question, None)
        if not (match := self._match(text)):
            return None
        unit = unit_spelled(match["unit"]) if match["unit"] else None
        return skill.constraint(_names(match), options, interval, unit=unit)


class TimedTemplate(Template):
    """A sentence of STI-Bench, ReSTI or DSI-Bench, without its time and unit.

    `<who>` is the camera or an object. An interval and descriptions of the objects may come first:
    "From 2 s to 5 s. Object description: A red car. What is …". A `reading` gets the time too.
    """

    rank, _slot = 2, NAME

    def __init__(self, *given: Any, describable: bool = True, **settings: Any) -> None:
        super().__init__(*given, **settings)
        self._describable = describable

    def read(self, skill: Signature, question: str, options: Sequence[str]) -> Constraint | None:
        preamble, body, unit, text, interval = _timed_parts(question)
        if not (match := self._match(body if self._reading else text)):
            return None
        if self._reading:
            return self._reading(skill, match, options)
        names = _names(match)
        # A description can say more of an object than the question does, and all of it counts.
        if preamble["described"] and (names or match.groupdict().get("either")):
            described = preamble["described"].partition("; condition object")[0]
            count, names = len(names) or 1, [described]
            if preamble["two"]:
                names = described.split(". and ")
            if len(names) != count or not self._describable:
                return None
        when = interval if skill.takes_time else None
        return skill.constraint(names, options, when, unit=unit, **self._settings)


def _names(match: re.Match[str]) -> list[str]:
    found = match.groupdict()
    listed = found["list"].split(", ") if "list" in found else []
    return [name for slot in "abc" if (name := found.get(slot))] + listed


@lru_cache(maxsize=1)
def _timed_parts(question: str) -> tuple[re.Match[str], str, Unit | None, str, Interval | None]:
    """The preamble, the body, its unit, the body without its time, and that time."""
    preamble = _PREAMBLE.match(question)
    assert preamble is not None
    body, unit = question[preamble.end() :], None
    if "(unit:" in body and (spelled := re.search(_UNIT, body)):
        body, unit = body[: spelled.start()], unit_spelled(spelled[1])
    text, interval = take_interval(_SOURCE_FRAME.sub(r"\1", body))
    if preamble["start"] and interval in (None, (START, END)):
        interval = moment_in(preamble["start"]), moment_in(preamble["end"])
    return preamble, body, unit, text, interval
