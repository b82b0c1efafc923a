"""Questions as people type them. Each reader names the asides that its quantity allows."""

from collections.abc import Sequence

from crossgate.operators import Unit
from crossgate.skills.constraint import Constraint, Dimension, Quantity
from crossgate.skills.parser.making import candidates, make
from crossgate.skills.parser.own_frames import (
    read_camera_direction,
    read_compass,
    read_own_direction,
)
from crossgate.skills.parser.patterns import Patterns
from crossgate.skills.parser.sentence import Sentence, read_sentence
from crossgate.skills.parser.stance import read_direction
from crossgate.skills.parser.timed import make_timed
from crossgate.skills.parser.times import Interval, take_interval

_MAX_LENGTH = 600
_ANYWHERE = ("PLACE", "FILM", "CHOICES")
_HOW_MEASURED = ("SURFACES", "CENTRES", "CENTRE", "STRAIGHT")

_COUNT = Patterns(
    "(ROOM POSSESSIVE?)? (COUNT|HOW_MANY|COUNT HOW_MANY) <names> ROOM? (HOW_MANY|COUNT)?",
    "FOR? <names> (COUNT|HOW_MANY) ((FOR|OF)? ROOM)?",
)
_ASK = "(GAP|HOW_MUCH GAP?)"
_DISTANCE = Patterns(
    f"{_ASK} APART? BETWEEN <a> (AND|FROM) <b>",
    f"{_ASK} APART? (FROM|OF)? <a> (TO|FROM) <b>",
    f"{_ASK} APART? <a> AND <b> APART?",
    f"{_ASK} (FROM|TO) <a> <b>",
    f"(FROM|BETWEEN|FOR)? <a> (TO|AND) <b> {_ASK} APART?",
    f"<a> POSSESSIVE? {_ASK} (FROM|TO) <b>",
    f"FROM <a> {_ASK} TO? <b>",
)
# With a unit, or a word on how to measure, these need no "how far".
_BARE_DISTANCE = Patterns("FROM? <a> TO <b> AND?", "BETWEEN <a> AND <b> AND?")
_END = "(NEAR|FAR)"
_RANK = Patterns(
    f"{_END} (TO|FROM)? <a> OF? <list>?",
    f"(OF|BETWEEN|FACE|FROM)? <list> {_END} (TO|FROM)? <a>",
    f"<a> {_END} (TO|FROM) OF? <list>?",
    f"{_END} BETWEEN AND <a>",
    f"<a> POSSESSIVE {_END} (OF|FROM)? <list>?",
    f"(OF|FROM)? <list> <a> {_END} (TO|FROM)",
    f"FROM <a> {_END} OF? <list>?",
)
_DIMENSIONS = ("LONGEST", "SHORTEST", "HEIGHT", "HIGH", "LENGTH", "WIDTH")
_DIMENSION = f"({'|'.join(_DIMENSIONS)})"
# A dimension may be said twice, as in "how tall, from top to bottom".
_AGAIN = f"{_DIMENSION}?"
_SIZE = Patterns(
    f"{_AGAIN} HOW_MUCH? {_DIMENSION} (OF|FOR)? <a> HOW_MUCH? {_AGAIN}",
    f"(FOR|HOW_MUCH|BIG OF?)? <a> POSSESSIVE? HOW_MUCH? ON? {_DIMENSION} HOW_MUCH?",
    "(LONGEST|SHORTEST) OF <a> POSSESSIVE DIMENSIONS",
    "(LENGTH|BIG) OF? <a> POSSESSIVE? (LONGEST|SHORTEST)",
    f"{_DIMENSION} HOW_MUCH <a>",
)
_COMPATIBLE = (["HEIGHT", "HIGH"], ["LENGTH", "LONGEST"], ["LENGTH", "SHORTEST"])
_AREA_SYMBOLS = {"BIG", "FLOOR_AREA", "SQUARE_FEET", "HOW_MUCH", "ROOM", "MAIN_ROOM"}
_AREA_SYMBOLS |= {"OF", "FOR", "POSSESSIVE", "COMMA", "TRAVEL"}
_ORDER = Patterns("ORDER OF? <list> FIRST?", "ORDER FIRST? <list>")

_WHO = "(CAMERA|<a>)"
_RATES = {
    "DISPLACEMENT": Quantity.DISPLACEMENT,
    "PATH": Quantity.PATH_LENGTH,
    "SPEED": Quantity.SPEED,
    "VELOCITY": Quantity.VELOCITY,
    "ACCELERATION": Quantity.ACCELERATION,
    "HEADING": Quantity.HEADING_CHANGE,
}
_RATE = f"({'|'.join(_RATES)})"
_RATE_OF = Patterns(f"{_RATE} (OF|AT)? {_WHO} (MOVE|TRAVEL)?", f"{_WHO} POSSESSIVE? {_RATE}")
_HOW_FAR_MOVED = Patterns(f"{_ASK} {_WHO} (MOVE|TRAVEL)")
_WHICH_WAY = Patterns("WHERE CAMERA (MOVE|TRAVEL)", "WHERE <a> MOVE FROM CAMERA")
_WHICH_WAY_DID_I_GO = Patterns("WHERE (MOVE|TRAVEL)")
_RANGE = Patterns(
    f"{_ASK} (FROM|BETWEEN|OF)? CAMERA (TO|FROM|AND) <a>",
    f"{_ASK} (FROM|BETWEEN|OF)? <a> (TO|FROM|AND) CAMERA",
)


def read_everyday(text: str, options: Sequence[str]) -> Constraint | None:
    if len(text) > _MAX_LENGTH:
        return None
    text, interval = take_interval(text)
    sentence = read_sentence(text)
    if constraint := _read(sentence, options, interval):
        return constraint
    described = sentence.with_descriptions()
    constraint = _read(described, options, interval) if described else None
    # A count is of all that fit, which geometry cannot say.
    return None if constraint and constraint.objective.quantity is Quantity.COUNT else constraint


def _read(
    sentence: Sentence, options: Sequence[str], interval: Interval | None
) -> Constraint | None:
    if constraint := _distance(sentence, options, interval) or _motion(sentence, options, interval):
        return constraint
    if interval:
        return read_camera_direction(sentence, options, interval)
    # The rest are true of the whole scene. "How many chairs at 3 s" is about one frame.
    readers = (
        _count,
        _rank,
        _size,
        _area,
        read_direction,
        read_own_direction,
        read_compass,
        _order,
    )
    return next(filter(None, (reader(sentence, options) for reader in readers)), None)


def _centres(sentence: Sentence, ends: int = 2) -> bool | None:
    """True if every end is a centre, and None if none is."""
    count = sentence.asides["CENTRE"] + ends * sentence.asides["CENTRES"]
    if count and (count < ends or sentence.asides["SURFACES"]):
        raise ValueError("one end is a centre and another is a surface")
    return bool(count) or None


def _count(sentence: Sentence, options: Sequence[str]) -> Constraint | None:
    found = sentence.only(*_ANYWHERE, "HAS", "TOTAL") and _COUNT.match(sentence)
    if not found or found.symbols & {"OR", "TO", "FROM"}:
        return None
    # "Chairs, broken: how many?" is no list.
    if len(found.names["names"]) > 1 and "AND" not in found.symbols:
        return None
    return make(Quantity.COUNT, found.names["names"], unit=sentence.unit)


def _distance(sentence: Sentence, options: Sequence[str], at: Interval | None) -> Constraint | None:
    if not sentence.only(*_ANYWHERE, *_HOW_MEASURED, "UNIT", "HAS") or (at and at[0] != at[1]):
        return None
    if found := _RANGE.match(sentence):
        centres = _centres(sentence, ends=1)
        return make_timed(
            Quantity.RANGE, found.names["a"], options, at, unit=sentence.unit, centres=centres
        )
    found = _DISTANCE.match(sentence)
    if not found and (sentence.unit or not sentence.only(*_ANYWHERE, "HAS")):
        found = _BARE_DISTANCE.match(sentence)
    # "How far are the sofa and the bed?" does not say from what.
    if not found or not found.symbols & {"APART", "BETWEEN", "FROM", "TO"}:
        return None
    names, centres = (found.name("a"), found.name("b")), _centres(sentence)
    return make_timed(Quantity.DISTANCE, names, options, at, unit=sentence.unit, centres=centres)


def _rank(sentence: Sentence, options: Sequence[str]) -> Constraint | None:
    found = sentence.only(*_ANYWHERE, *_HOW_MEASURED, "IF", "HAS") and _RANK.match(sentence)
    if not found:
        return None
    names = (found.name("a"), *candidates(found.names.get("list", []), options))
    quantity = Quantity.CLOSEST if "NEAR" in found.symbols else Quantity.FARTHEST
    return make(quantity, names, centres=_centres(sentence))


def _size(sentence: Sentence, options: Sequence[str]) -> Constraint | None:
    found = sentence.only(*_ANYWHERE, "UNIT", "TOTAL") and _SIZE.match(sentence)
    if not found:
        return None
    dimension = next(Dimension[symbol] for symbol in _DIMENSIONS if symbol in found.symbols)
    said = sorted(found.symbols.intersection(_DIMENSIONS))
    if len(said) > 1 and said not in _COMPATIBLE:
        return None
    # "How long is the dog in the video?" may be about time.
    if dimension is Dimension.LENGTH and not (sentence.unit or sentence.only("CHOICES")):
        return None
    return make(Quantity.SIZE, found.names["a"], options, unit=sentence.unit, dimension=dimension)


def _area(sentence: Sentence, options: Sequence[str]) -> Constraint | None:
    symbols = set(sentence.symbols)
    if not (symbols <= _AREA_SYMBOLS and sentence.only(*_ANYWHERE, "UNIT", "HAS", "TOTAL")):
        return None
    in_squares = sentence.unit and sentence.unit.base is Unit.SQUARE_METRE
    of_the_room = symbols & {"ROOM", "MAIN_ROOM", "FLOOR_AREA"} or sentence.asides["PLACE"]
    if not (of_the_room and (in_squares or symbols & {"BIG", "FLOOR_AREA"})):
        return None
    quantity = Quantity.MAIN_ROOM_AREA if "MAIN_ROOM" in symbols else Quantity.AREA
    return make(quantity, options=options, unit=sentence.unit)


def _order(sentence: Sentence, options: Sequence[str]) -> Constraint | None:
    found = sentence.only("FILM", "CHOICES", "HAS") and _ORDER.match(sentence)
    return make(Quantity.ORDER, found.names["list"]) if found and sentence.asides["HAS"] else None


def _motion(sentence: Sentence, options: Sequence[str], when: Interval | None) -> Constraint | None:
    if not sentence.only("FILM", "CHOICES", "UNIT", "TOTAL", "STRAIGHT", "AVERAGE"):
        return None
    straight, average = sentence.asides["STRAIGHT"], sentence.asides["AVERAGE"]
    if found := _RATE_OF.match(sentence):
        quantity = next(_RATES[symbol] for symbol in found.symbols if symbol in _RATES)
        if straight and quantity is not Quantity.DISPLACEMENT:
            return None
    elif not average and (found := _HOW_FAR_MOVED.match(sentence)):
        along = "TRAVEL" in found.symbols or sentence.asides["TOTAL"]
        quantity = Quantity.PATH_LENGTH if along else Quantity.DISTANCE_MOVED
        quantity = Quantity.DISPLACEMENT if straight else quantity
    elif found := _WHICH_WAY.match(sentence) or (
        _WHICH_WAY_DID_I_GO.match(sentence) if when and sentence.persons == {"i"} else None
    ):
        quantity = Quantity.MOTION
    else:
        return None
    return make_timed(quantity, found.names.get("a", []), options, when, unit=sentence.unit)
