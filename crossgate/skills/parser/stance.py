"""Everyday questions of direction: where one stands, what one faces, and what is asked about."""

import re
from collections.abc import Sequence

from crossgate.operators import Sectors
from crossgate.skills.constraint import Constraint, FacingFrame, Quantity
from crossgate.skills.parser.making import make, sectors_of
from crossgate.skills.parser.sentence import Sentence
from crossgate.vocabulary.names import same_thing

# The clauses may come in any order.
_STANDING = re.compile(r"(?:FROM AT|FROM WHERE|AT|FROM|SEATED) N(\d+)")
_FACING = re.compile(r"(FACE|AWAY) N(\d+)|N(\d+) (AHEAD|ASTERN)")
_BESIDE = re.compile(r"(?<=SIDE )OF N(\d+)")
_GLUE = {"COMMA", "AND", "OR", "ON", "TO", "SIDE", "WHERE", "WHICH_SIDE", "QUADRANT"}


def read_direction(sentence: Sentence, options: Sequence[str]) -> Constraint | None:
    if not sentence.only("IF", "HAS", "SOMEONE", "OF_ME", "RULE", "CHOICES", "PLACE", "FILM"):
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
    if (target := lone_target(sentence, rest)) is None:
        return None
    frame = FacingFrame(
        origin=names[int(standing[1])],
        toward=names[int(facing[2] or facing[3])],
        away=(facing[1] or facing[4]) in ("AWAY", "ASTERN"),
    )
    sectors = sectors_asked(sentence, options, Sectors.QUADRANTS)
    # Left of what one faces is one's own left. Left of anything else is another question.
    if beside and not (
        same_thing(names[int(beside[1])], frame.toward)
        and sectors is Sectors.SIDES
        and not frame.away
    ):
        return None
    if sentence.asides["RULE"] and sectors is not Sectors.SIDES_AND_BACK:
        return None
    return make(Quantity.DIRECTION, [target], frame=frame, sectors=sectors)


def lone_target(sentence: Sentence, rest: str) -> str | None:
    """The one name in these symbols, if all the others only ask where it is."""
    left = [symbol for symbol in rest.split() if symbol not in _GLUE]
    is_name = len(left) == 1 and left[0][1:].isdecimal()
    return sentence.names[int(left[0][1:])] if is_name else None


def sectors_asked(
    sentence: Sentence, options: Sequence[str], usual: Sectors, *, compass: bool = False
) -> Sectors:
    given = {sectors_of(sides, compass=compass) for sides in (sentence.sides, options) if sides}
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
