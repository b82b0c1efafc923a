"""A constraint in the flat form that a VLM, an agent or a person can fill in."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from crossgate.operators import Sectors, Unit
from crossgate.skills.constraint import (
    MAX_ROLES,
    CameraFrame,
    Compass,
    Constraint,
    Dimension,
    FacingFrame,
    Moment,
    ObjectFrame,
    Quantity,
)
from crossgate.skills.parser.making import make, sectors_of
from crossgate.skills.parser.timed import make_timed
from crossgate.skills.parser.times import MOMENT, Interval, moment_in
from crossgate.vocabulary.names import bare

FIELDS = """\
quantity, and the objects that it takes:
- count: one or more kinds of object, counted together
- distance: two objects
- closest, farthest: the object to measure from, then two or more candidates
- size: one object, with a dimension
- direction: the object asked about; or the object to look from, then the one asked about
- area: the room's floor, with no objects
- order of appearance: two or more objects
- range: one object, from the camera at `start`
- displacement, path length, speed: one moving object, or none for the camera
- heading change, motion: the camera's turn, or the way that it went, with no objects
frame, which only a direction needs:
- facing: standing at `anchor` and facing `toward`, or with `away` one's back to it
- object: along the own front and left of `anchor`, as for someone who sits on it
- camera: along the camera's view at `start`
compass: the point of the compass that the frame's forward is said to be, if any.
start, end: a time such as "3 s", "image 2", "the start" or "the end".
unit: the one asked for. centres: true if a distance is between centres.\
"""

Asked = Literal[
    "count",
    "distance",
    "closest",
    "farthest",
    "size",
    "direction",
    "area",
    "order of appearance",
    "range",
    "displacement",
    "path length",
    "speed",
    "heading change",
    "motion",
    "other",
    "none",
]
_Name = Annotated[str, Field(min_length=1, max_length=80)]
_Time = Annotated[str, Field(max_length=20)]


class ConstraintSpec(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    quantity: Asked
    objects: Annotated[list[_Name], Field(max_length=MAX_ROLES)]
    frame: Literal["world", "facing", "object", "camera"] = "world"
    anchor: _Name | None = None
    toward: _Name | None = None
    away: bool = False
    compass: Compass | None = None
    dimension: Dimension | None = None
    unit: Unit | None = None
    centres: bool = False
    start: _Time | None = None
    end: _Time | None = None

    def as_constraint(self, options: Sequence[str] = ()) -> Constraint:
        """Raises `ValueError`. What the options settle, such as sectors, is taken from them."""
        quantity = Quantity(self.quantity)
        settings: dict[str, Any] = {"unit": self.unit, "centres": self.centres or None}
        if quantity is Quantity.SIZE:
            settings["dimension"] = self.dimension or Dimension.LONGEST
        if quantity is Quantity.DIRECTION:
            compass = self.compass is not None
            offered = options and sectors_of(options, compass=compass)
            settings["sectors"] = offered or Sectors.EIGHT_WAYS
        if quantity in (Quantity.DIRECTION, Quantity.OTHER):
            return make(quantity, self.objects, options, **self._frame(), **settings)
        if self.anchor or self.toward or self.compass:
            raise ValueError(f"a {quantity} takes no anchor or compass; list all in objects")
        if quantity in _TIMELESS and not self._interval():
            return make(quantity, self.objects, options, **settings)
        return make_timed(quantity, self.objects, options, self._interval(), **settings)

    def _frame(self) -> dict[str, Any]:
        interval, compass = self._interval(), self.compass
        anchor, toward = (name and bare(name) for name in (self.anchor, self.toward))
        if self.frame == "facing" and anchor and toward and not interval:
            return {
                "frame": FacingFrame(origin=anchor, toward=toward, away=self.away, compass=compass)
            }
        if self.frame == "object" and anchor and not (toward or interval or self.away):
            return {"frame": ObjectFrame(of=anchor, compass=compass)}
        if self.frame == "camera" and interval and not (anchor or toward or self.away):
            return {"frame": CameraFrame(at=interval[0], compass=compass)}
        if self.frame == "world" and not (anchor or toward or interval or compass):
            return {}
        raise ValueError(
            "the frame facing takes anchor and toward, object takes anchor, camera takes start, "
            "and world takes none of these"
        )

    def _interval(self) -> Interval | None:
        moments = [_moment(text) for text in (self.start, self.end) if text]
        return (moments[0], moments[-1]) if moments else None


_TIMELESS = {Quantity.COUNT, Quantity.CLOSEST, Quantity.FARTHEST, Quantity.AREA, Quantity.ORDER}


def _moment(text: str) -> Moment:
    if not re.fullmatch(MOMENT, text := text.strip().casefold()):
        raise ValueError('a time is written as "3 s", "image 2", "the start" or "the end"')
    return moment_in(text)


def problem_in(error: ValueError) -> str:
    """One line on what is wrong with a draft."""
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors()[0]
    field = ".".join(map(str, first["loc"]))[:40]
    return (f"{field}: " if field else "") + first["msg"].removeprefix("Value error, ")
