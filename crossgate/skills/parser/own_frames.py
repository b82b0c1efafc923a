"""Everyday questions of direction along an object's own axes, a camera's, or a compass."""

import re
from collections.abc import Sequence

from crossgate.operators import Sectors
from crossgate.skills.constraint import (
    CameraFrame,
    Compass,
    Constraint,
    FacingFrame,
    Moment,
    ObjectFrame,
    Quantity,
    ReferenceFrame,
)
from crossgate.skills.options import sector_named
from crossgate.skills.parser.making import make
from crossgate.skills.parser.patterns import Patterns
from crossgate.skills.parser.sentence import Sentence
from crossgate.skills.parser.stance import lone_target, sectors_asked
from crossgate.skills.parser.times import Interval

_ASIDES = ("IF", "HAS", "SOMEONE", "OF_ME", "RULE", "CHOICES", "PLACE", "FILM")
_OWN = re.compile(
    r"(?:FROM VIEW OF )?SEATED N(\d+)|(?:FROM|ON|RELATIVE) N(\d+) POSSESSIVE VIEW"
    r"|(?:FROM|ON|RELATIVE) VIEW OF N(\d+)|N(\d+) POSSESSIVE(?= SIDE)"
)
_CAMERA = re.compile(
    r"FROM CAMERA POSSESSIVE VIEW|(?:FROM VIEW OF|FROM|OF|RELATIVE) CAMERA|CAMERA POSSESSIVE"
)

_OF = "(OF|FROM|RELATIVE)"
_PREMISES = (
    "<a> COMPASS (OF|FROM) <b>",
    "COMPASS OF <b> <a>",
    "FROM <b> <a> COMPASS",
    "<own> FACE COMPASS",
    "BEARING FROM <b> TO <a> COMPASS",
    "COMPASS BEARING FROM <b> TO <a>",
    "AT <b> AND? FACE <a> COMPASS",
)
_POINTS = "COMPASS (OR? COMPASS)+"
_ASKS = (
    f"WHERE <t> {_OF} <r> ({_POINTS})?",
    f"WHERE {_OF} <r> <t> ({_POINTS})?",
    f"({_OF}|AT) <r> WHERE <t> ({_POINTS})?",
    f"(WHERE (MOVE|TRAVEL)?|BEARING) FROM <r> TO <t> ({_POINTS})?",
    f"WHICH_SIDE OF <r> <t> ON? ({_POINTS})?",
    "<t> WHICH_SIDE OF <r>",
    f"<t> (WHERE|{_POINTS}) {_OF} <r>",
    f"({_OF}|AT) <r> <t> (WHERE|{_POINTS})",
)
_PREMISE_FIRST = Patterns(
    *(f"{one} AND? {ask}" for one in _PREMISES for ask in _ASKS),
    f"AT <b> AND? FACE <a> COMPASS WHERE <t> ({_POINTS})?",
)
_CAMERA_FIRST = Patterns(*(f"(FROM? CAMERA)? FACE COMPASS AND? {ask}" for ask in _ASKS))
_PREMISE_LAST = Patterns(*(f"{ask} {one}" for one in _PREMISES for ask in _ASKS))


def read_own_direction(sentence: Sentence, options: Sequence[str]) -> Constraint | None:
    text = " ".join(sentence.symbols)
    if not (own := _OWN.search(text)) or len(sentence.persons) > 1:
        return None
    # Only a sitter can be said to look ahead.
    allowed = (*_ASIDES, "FORWARD") if own[1] else _ASIDES
    if not sentence.only(*allowed):
        return None
    target = lone_target(sentence, text.replace(own[0], "", 1))
    # Whose left is "my left" from the sofa's point of view? Only a sitter's is the sofa's.
    if target is None or (sentence.persons - {"it"} and own[4]):
        return None
    frame = ObjectFrame(of=sentence.names[int(next(filter(None, own.groups())))])
    sectors = sectors_asked(sentence, options, Sectors.EIGHT_WAYS)
    return make(Quantity.DIRECTION, [target], frame=frame, sectors=sectors)


def read_camera_direction(
    sentence: Sentence, options: Sequence[str], at: Interval | None
) -> Constraint | None:
    """Whoever speaks, or is spoken to, holds the camera."""
    if not (at and at[0] == at[1]) or len(sentence.persons) > 1:
        return None
    if "COMPASS" in sentence.symbols:
        return read_compass(sentence, options, at[0])
    text, cameras = _CAMERA.subn("", " ".join(sentence.symbols))
    holds_it = sentence.persons <= {"i", "you"} and (cameras or sentence.persons)
    target = lone_target(sentence, text)
    if not (target and holds_it and sentence.only(*_ASIDES)):
        return None
    sectors = sectors_asked(sentence, options, Sectors.EIGHT_WAYS)
    return make(Quantity.DIRECTION, [target], frame=CameraFrame(at=at[0]), sectors=sectors)


def read_compass(
    sentence: Sentence, options: Sequence[str], at: Moment | None = None
) -> Constraint | None:
    """With `at`, the premise is the way that the camera then faced."""
    if "COMPASS" not in sentence.symbols or not sentence.only("IF", "CHOICES", "PLACE", "FILM"):
        return None
    first = (_CAMERA_FIRST if at else _PREMISE_FIRST).match(sentence)
    if not (found := first or (not at and _PREMISE_LAST.match(sentence))):
        return None
    compass = Compass(sector_named(sentence.sides[0 if first else -1]))
    sides = sentence.sides[1:] if first else sentence.sides[:-1]
    frame: ReferenceFrame
    if at:
        frame = CameraFrame(at=at, compass=compass)
    elif "own" in found.names:
        frame = ObjectFrame(of=found.name("own"), compass=compass)
    else:
        frame = FacingFrame(origin=found.name("b"), toward=found.name("a"), compass=compass)
    asked = Sentence(sentence.symbols, sides=sides)
    sectors = sectors_asked(asked, options, Sectors.EIGHT_WAYS, compass=True)
    roles = [found.name("r" if "r" in found.names else "b"), found.name("t")]
    return make(Quantity.DIRECTION, roles, frame=frame, sectors=sectors)
