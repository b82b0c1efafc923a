"""How people say where they stand: by two objects, an object's own axes, a camera or a compass."""

import re

from crossgate.operators import Sectors
from crossgate.query.constraint import (
    CameraFrame,
    Compass,
    Constraint,
    FacingFrame,
    Moment,
    ObjectFrame,
    ReferenceFrame,
)
from crossgate.query.options import sector_named, sectors_of
from crossgate.query.patterns import Patterns
from crossgate.query.sentence import Sentence
from crossgate.query.signature import Signature
from crossgate.vocabulary.names import same_thing

# The clauses may come in any order.
_STANDING = re.compile(r"(?:FROM AT|FROM WHERE|AT|FROM|SEATED) N(\d+)")
_FACING = re.compile(r"(FACE|AWAY) N(\d+)|N(\d+) (AHEAD|ASTERN)")
_BESIDE = re.compile(r"(?<=SIDE )OF N(\d+)")
_GLUE = {"COMMA", "AND", "OR", "ON", "TO", "SIDE", "WHERE", "WHICH_SIDE", "QUADRANT"}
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


def read_own_axes(skill: Signature, sentence: Sentence) -> Constraint | None:
    text = " ".join(sentence.symbols)
    if not (own := _OWN.search(text)) or len(sentence.persons) > 1:
        return None
    # Only a sitter can be said to look ahead.
    allowed = (*_ASIDES, "FORWARD") if own[1] else _ASIDES
    if not sentence.only(*allowed):
        return None
    target = _lone_target(sentence, text.replace(own[0], "", 1))
    # Whose left is "my left" from the sofa's point of view? Only a sitter's is the sofa's.
    if target is None or (sentence.persons - {"it"} and own[4]):
        return None
    frame = ObjectFrame(of=sentence.names[int(next(filter(None, own.groups())))])
    sectors = _sectors_asked(sentence, Sectors.EIGHT_WAYS)
    return skill.constraint([target], frame=frame, sectors=sectors)


def read_camera_axes(skill: Signature, sentence: Sentence) -> Constraint | None:
    """Whoever speaks, or is spoken to, holds the camera."""
    at = sentence.interval
    if not (at and at[0] == at[1]) or len(sentence.persons) > 1:
        return None
    if "COMPASS" in sentence.symbols:
        return read_compass(skill, sentence, at[0])
    text, cameras = _CAMERA.subn("", " ".join(sentence.symbols))
    holds_it = sentence.persons <= {"i", "you"} and (cameras or sentence.persons)
    target = _lone_target(sentence, text)
    if not (target and holds_it and sentence.only(*_ASIDES)):
        return None
    sectors = _sectors_asked(sentence, Sectors.EIGHT_WAYS)
    return skill.constraint([target], frame=CameraFrame(at=at[0]), sectors=sectors)


def read_compass(
    skill: Signature, sentence: Sentence, at: Moment | None = None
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
    asked = Sentence(sentence.symbols, sides=sides, options=sentence.options)
    sectors = _sectors_asked(asked, Sectors.EIGHT_WAYS, compass=True)
    roles = [found.name("r" if "r" in found.names else "b"), found.name("t")]
    return skill.constraint(roles, frame=frame, sectors=sectors)


def read_facing(skill: Signature, sentence: Sentence) -> Constraint | None:
    if not sentence.only(*_ASIDES):
        return None
    text, names = " ".join(sentence.symbols), sentence.names
    standing, facing, beside = (p.search(text) for p in (_STANDING, _FACING, _BESIDE))
    if not (standing and facing):
        return None
    # Neither "your left" nor "its left" is the left of an "I" who stands somewhere.
    if "TO N" in text or len(sentence.persons) > 1 or "it" in sentence.persons:
        return None
    rest = text
    for clause in filter(None, (standing, facing, beside)):
        rest = re.sub(rf"\b{clause[0]}\b", "", rest)
    if (target := _lone_target(sentence, rest)) is None:
        return None
    frame = FacingFrame(
        origin=names[int(standing[1])],
        toward=names[int(facing[2] or facing[3])],
        away=(facing[1] or facing[4]) in ("AWAY", "ASTERN"),
    )
    sectors = _sectors_asked(sentence, Sectors.QUADRANTS)
    # Left of what one faces is one's own left. Left of anything else is another question.
    if beside and not (
        same_thing(names[int(beside[1])], frame.toward)
        and sectors is Sectors.SIDES
        and not frame.away
    ):
        return None
    if sentence.asides["RULE"] and sectors is not Sectors.SIDES_AND_BACK:
        return None
    return skill.constraint([target], frame=frame, sectors=sectors)


def _lone_target(sentence: Sentence, rest: str) -> str | None:
    """The one name in these symbols, if all the others only ask where it is."""
    left = [symbol for symbol in rest.split() if symbol not in _GLUE]
    is_name = len(left) == 1 and left[0][1:].isdecimal()
    return sentence.names[int(left[0][1:])] if is_name else None


def _sectors_asked(sentence: Sentence, usual: Sectors, *, compass: bool = False) -> Sectors:
    given = {
        sectors_of(sides, compass=compass) for sides in (sentence.sides, sentence.options) if sides
    }
    if len(given) > 1:
        raise ValueError("the options are not the sides that the question lists")
    if given:
        return given.pop()
    if "WHICH_SIDE" in sentence.symbols:
        return Sectors.FOUR_WAYS if compass else Sectors.SIDES
    cues = {"WHERE", "QUADRANT", "BEARING"} if compass else {"WHERE", "QUADRANT"}
    if cues.isdisjoint(sentence.symbols):
        raise ValueError("no direction is asked for")
    if "QUADRANT" in sentence.symbols:
        return Sectors.QUADRANTS
    return Sectors.SIDES_AND_BACK if sentence.asides["RULE"] else usual
