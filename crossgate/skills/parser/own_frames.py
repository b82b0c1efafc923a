"""Everyday questions of direction along an object's own axes, a camera's, or a compass."""

import re
from collections.abc import Sequence

from crossgate.operators import Sectors
from crossgate.skills.constraint import (
    CameraFrame,
    Compass,
    Constraint,
    FacingFrame,
    ObjectFrame,
    Quantity,
)
from crossgate.skills.options import sector_named
from crossgate.skills.parser.making import make
from crossgate.skills.parser.patterns import Patterns
from crossgate.skills.parser.sentence import Sentence
from crossgate.skills.parser.stance import lone_target, sectors_asked
from crossgate.skills.parser.times import Interval

_ASIDES = ("IF", "HAS", "SOMEONE", "OF_ME", "RULE", "CHOICES", "PLACE", "FILM")
_OWN = re.compile(
    r"SEATED N(\d+)|FROM N(\d+) POSSESSIVE VIEW|FROM VIEW OF N(\d+)|N(\d+) POSSESSIVE(?= SIDE)"
)
_CAMERA = re.compile(r"FROM CAMERA POSSESSIVE VIEW|(?:FROM|OF|RELATIVE) CAMERA|CAMERA POSSESSIVE")

_OF = "(OF|FROM|RELATIVE)"
_PREMISES = (
    "<a> COMPASS (OF|FROM) <b>",
    "COMPASS OF <b> <a>",
    "FROM <b> <a> COMPASS",
    "<own> FACE COMPASS",
)
_POINTS = "COMPASS (OR? COMPASS)+"
_ASKS = (
    f"WHERE <t> {_OF} <r> ({_POINTS})?",
    f"WHERE {_OF} <r> <t> ({_POINTS})?",
    f"{_OF} <r> WHERE <t> ({_POINTS})?",
    f"<t> (WHERE|{_POINTS}) {_OF} <r>",
    f"{_OF} <r> <t> (WHERE|{_POINTS})",
)
_PREMISE_FIRST = Patterns(*(f"{one} AND? {ask}" for one in _PREMISES for ask in _ASKS))
_PREMISE_LAST = Patterns(*(f"{ask} {one}" for one in _PREMISES for ask in _ASKS))


def read_own_direction(sentence: Sentence, options: Sequence[str]) -> Constraint | None:
    text = " ".join(sentence.symbols)
    own = _OWN.search(text)
    if not (own and sentence.only(*_ASIDES)) or len(sentence.persons) > 1:
        return None
    target = lone_target(sentence, text.replace(own[0], "", 1))
    # Whose left is "my left" from the sofa's point of view? Only a sitter's is the sofa's.
    if target is None or (sentence.persons and own[4]):
        return None
    frame = ObjectFrame(of=sentence.names[int(next(filter(None, own.groups())))])
    sectors = sectors_asked(sentence, options, Sectors.EIGHT_WAYS)
    return make(Quantity.DIRECTION, [target], frame=frame, sectors=sectors)


def read_camera_direction(
    sentence: Sentence, options: Sequence[str], at: Interval | None
) -> Constraint | None:
    text = " ".join(sentence.symbols)
    camera = _CAMERA.search(text)
    if not (camera and at and at[0] == at[1] and sentence.only(*_ASIDES)) or sentence.persons:
        return None
    if (target := lone_target(sentence, text.replace(camera[0], "", 1))) is None:
        return None
    sectors = sectors_asked(sentence, options, Sectors.EIGHT_WAYS)
    return make(Quantity.DIRECTION, [target], frame=CameraFrame(at=at[0]), sectors=sectors)


def read_compass(sentence: Sentence, options: Sequence[str]) -> Constraint | None:
    if "COMPASS" not in sentence.symbols or not sentence.only("IF", "CHOICES", "PLACE", "FILM"):
        return None
    first = _PREMISE_FIRST.match(sentence)
    if not (found := first or _PREMISE_LAST.match(sentence)):
        return None
    compass = Compass(sector_named(sentence.sides[0 if first else -1]))
    sides = sentence.sides[1:] if first else sentence.sides[:-1]
    frame: ObjectFrame | FacingFrame
    if "own" in found.names:
        frame = ObjectFrame(of=found.name("own"), compass=compass)
    else:
        frame = FacingFrame(origin=found.name("b"), toward=found.name("a"), compass=compass)
    asked = Sentence(sentence.symbols, sides=sides)
    sectors = sectors_asked(asked, options, Sectors.EIGHT_WAYS, compass=True)
    return make(
        Quantity.DIRECTION, [found.name("r"), found.name("t")], frame=frame, sectors=sectors
    )
