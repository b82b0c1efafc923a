"""Checks of a VLM's constraint against the question's own words."""

import re
from collections.abc import Sequence

from crossgate.skills import Constraint, Quantity
from crossgate.skills.constraint import CameraFrame
from crossgate.skills.parser.times import take_interval
from crossgate.skills.units import UNIT_PATTERN, unit_spelled
from crossgate.vocabulary.names import COMMON_THINGS, QUALIFIER, labels_mentioned, plain_label

_POINT = r"north|south|east|west"
_FAR = r"far|distan|gap|apart|away|clos|near|between|separat|clearance"
_WAY = rf"where|direction|way\b|side|left|right|front|behind|back|ahead|position|{_POINT}"
_GOES = r"mov|travel|walk|go\b|goes|went|displace|path|cover"
_CUES = {
    quantity: re.compile(rf"\b(?:{cue})")
    for quantity, cue in {
        Quantity.COUNT: r"how many|count|number of|tally",
        Quantity.DISTANCE: _FAR,
        Quantity.RANGE: _FAR,
        Quantity.CLOSEST: r"closer|closest|nearer|nearest|shortest|least far",
        Quantity.FARTHEST: r"f[au]rth|most distant|longest",
        Quantity.SIZE: r"tall|long|wide|width|high|height|length|size|big|large|dimension|measure",
        Quantity.DIRECTION: _WAY,
        Quantity.AREA: r"area|square|floor|big|large|size|spacious",
        Quantity.ORDER: r"order|first|earlie|before|sequence",
        Quantity.DISPLACEMENT: _GOES,
        Quantity.PATH_LENGTH: _GOES,
        Quantity.MOTION: rf"{_GOES}|direction|where|position",
        Quantity.SPEED: r"fast|speed|quick|velocity|pace",
        Quantity.HEADING_CHANGE: r"turn|rotat|heading|pan",
        Quantity.OTHER: r"fit|more|fewer|less|small|short|low|volume|ratio|times|above|below|angle",
    }.items()
}
_UNIT = re.compile(rf"\b(?:in|many) (?!in\b)({UNIT_PATTERN})(?!\w)")
_COMPASS = re.compile(rf"\b(?:{_POINT})")


def is_spatial(text: str) -> bool:
    """Without any such word, no constraint could pass these checks."""
    return any(cue.search(text.casefold()) for cue in _CUES.values())


def _words(text: str) -> list[str]:
    return [
        plain_label(word) for word in re.findall(r"\w+", re.sub(r"\(e?s\)", "", text.casefold()))
    ]


def check_grounded(constraint: Constraint, question: str, options: Sequence[str]) -> None:
    """Raises `ValueError` if it adds to the question, or leaves a part of it out."""
    text, objective, frame = question.casefold(), constraint.objective, constraint.frame
    if objective.quantity is not Quantity.OTHER and not _CUES[objective.quantity].search(text):
        raise ValueError(f"the question does not ask for a {objective.quantity}")
    words = _words(" ; ".join([question, *options]))
    for name in constraint.names:
        own = _words(name)
        starts = [n for n in range(len(words)) if own and words[n : n + len(own)] == own]
        if not starts:
            raise ValueError("each object must be in the question's own words")
        if all(start and QUALIFIER.match(f"{words[start - 1]} ") for start in starts):
            raise ValueError("each object must keep the words that describe it")
    if len(set(objective.roles)) < len(objective.roles):
        raise ValueError("an object is listed twice")
    used = {thing for name in constraint.names for thing in labels_mentioned(name, COMMON_THINGS)}
    if left_out := sorted(set(labels_mentioned(text, COMMON_THINGS)) - used, key=len):
        raise ValueError(f"the question's {left_out[0]} is left out")

    if (unit := _UNIT.search(text)) and unit_spelled(unit[1]) is not objective.unit:
        raise ValueError(f"the unit asked for is {unit_spelled(unit[1])}")
    if bool(_COMPASS.search(text)) != bool(frame.compass):
        raise ValueError("compass must be given if the question names a point of it, and only then")
    times = {objective.start, objective.end, frame.at if isinstance(frame, CameraFrame) else None}
    if not set(take_interval(text)[1] or ()) <= times:
        raise ValueError("the question's time is left out")
