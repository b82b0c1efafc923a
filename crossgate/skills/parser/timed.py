"""The frame and the times that each quantity takes."""

from collections.abc import Sequence
from typing import Any

from crossgate.skills.constraint import END, START, CameraFrame, Constraint, ObjectFrame, Quantity
from crossgate.skills.motion import motion_named
from crossgate.skills.options import relation_named
from crossgate.skills.parser.making import make
from crossgate.skills.parser.times import Interval
from crossgate.skills.view import RELATIONS
from crossgate.vocabulary.names import bare

_AT_AN_INSTANT = {Quantity.RANGE, Quantity.BOX, Quantity.RELATION}
_FROM_THE_CAMERA = {
    Quantity.HEADING_CHANGE,
    Quantity.TRAJECTORY,
    Quantity.MOTION,
    Quantity.MOUNTING,
}


def make_timed(
    quantity: Quantity,
    names: Sequence[str],
    options: Sequence[str],
    interval: Interval | None,
    *,
    own_axes: bool = False,
    **settings: Any,
) -> Constraint:
    """A motion with no interval is over the whole video. Raises `ValueError` like `make`."""
    if quantity in _AT_AN_INSTANT:
        if interval is None or interval[0] != interval[1]:
            raise ValueError("this needs one instant")
        settings["frame"] = CameraFrame(at=interval[0])
    elif interval or quantity not in (Quantity.SIZE, Quantity.DISTANCE):
        settings["start"], settings["end"] = interval or (START, END)
    if own_axes:
        settings["frame"] = ObjectFrame(of=bare(names[0]))
    elif quantity in _FROM_THE_CAMERA:
        settings["frame"] = CameraFrame(at=settings["start"])

    if quantity is Quantity.MOTION and options:
        settings["offered"] = _offered([motion_named(option) for option in options])
    elif quantity is Quantity.RELATION and options:
        named = map(relation_named, options)
        settings["offered"] = _offered([name if name in RELATIONS else None for name in named])
    return make(quantity, names, options, **settings)


def _offered(names: Sequence[str | None]) -> tuple[str, ...]:
    if None in names:
        raise ValueError("an option that is not understood might be the right one")
    return tuple(dict.fromkeys(filter(None, names)))
