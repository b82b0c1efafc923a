"""The fixed sentences of VSI-Bench and ReVSI."""

import re
from collections.abc import Sequence

from crossgate.operators import Unit
from crossgate.skills.constraint import Constraint, Dimension, FacingFrame, Quantity
from crossgate.skills.parser.making import candidates, make, sectors_of

# These benchmarks name objects by plain labels.
_LABEL = r"(?: ?(?!(?:the|and|are|in)\b)[\w'/-]++){1,4}?"
_CLOSEST_POINTS = "measuring from the closest point of each object, "


def _rule(pattern: str) -> re.Pattern[str]:
    pattern = re.sub(r"<(\w)>", lambda slot: f"(?P<{slot[1]}>{_LABEL})", pattern)
    return re.compile(pattern.replace("<list>", r"(?P<list>[\w'/, -]{1,800})"))


_COUNT = _rule(
    r"how many <a>\(s\)(?: and <b>\(s\))? are in (?:this room|the scene)(?: in total)?\?"
)
_DISTANCE = _rule(
    rf"{_CLOSEST_POINTS}what is the (?:direct )?distance between the <a> and the <b> "
    r"\(in meters\)\?"
)
_RANK = _rule(
    rf"{_CLOSEST_POINTS}which of these objects \(<list>\) is the "
    r"(?P<end>closest|farthest) (?:to|from) the <a>\?"
)
_SIZE = _rule(
    r"(?:based on visual evidence from the video, )?what is the length of the longest dimension "
    r"\(length, width, or height\) of the <a>, measured in centimeters\?"
)
_AREA = _rule(
    r"what is the size of (?:this room|the scene) \(in square meters\)\? if multiple rooms are "
    r"shown, estimate the size of the combined space\."
)
_MAIN_AREA = _rule(
    r"what is the size of the main room \(in square meters\)\? if multiple rooms are shown, "
    r"estimate only the size of the dominant room in which the video is primarily recorded\."
)
_DIRECTION = _rule(
    r"if i am standing by the <a> and facing (?P<away>in the opposite direction of )?the <b>, "
    r"is the <c> to (?:"
    r"(?(away)(?!)|the left or the right of the (?P=b)\?)"
    r"|my (?P<thirds>left, right, or back)\?(?: an object is to my back if i would have to turn "
    r"at least 135 degrees in order to face it\.)?"
    r"|my (?P<quarters>front-left, front-right, back-left, or back-right)\?(?: the directions "
    r"refer to the quadrants of a cartesian plane \(if i am standing at the origin and facing "
    r"along the positive y-axis\)\.)?)"
)
_ORDER = _rule(
    r"what will be the first-time appearance order of the following categories in the video: "
    r"<list>\?"
)


def read_room_benchmark(text: str, options: Sequence[str]) -> Constraint | None:
    if match := _COUNT.fullmatch(text):
        return make(Quantity.COUNT, filter(None, match.group("a", "b")))
    if match := _DISTANCE.fullmatch(text):
        return make(Quantity.DISTANCE, match.group("a", "b"), unit=Unit.METRE)
    if match := _RANK.fullmatch(text):
        return make(Quantity(match["end"]), (match["a"], *candidates(_listed(match), options)))
    if match := _SIZE.fullmatch(text):
        return make(Quantity.SIZE, [match["a"]], unit=Unit.CENTIMETRE, dimension=Dimension.LONGEST)
    if match := _DIRECTION.fullmatch(text):
        sides = re.split(", (?:or )?", match["thirds"] or match["quarters"] or "left, right")
        frame = FacingFrame(origin=match["a"], toward=match["b"], away=bool(match["away"]))
        return make(Quantity.DIRECTION, [match["c"]], frame=frame, sectors=sectors_of(sides))
    if _AREA.fullmatch(text):
        return make(Quantity.AREA)
    if _MAIN_AREA.fullmatch(text):
        return make(Quantity.MAIN_ROOM_AREA)
    if match := _ORDER.fullmatch(text):
        return make(Quantity.ORDER, _listed(match))
    return None


def _listed(match: re.Match[str]) -> list[str]:
    return match["list"].split(", ")
