"""A constraint in the flat form that a VLM, an agent or a person can fill in."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from crossgate.operators import Sectors, Unit
from crossgate.query.constraint import (
    COUNT,
    MAX_ROLES,
    AskerFrame,
    CameraFrame,
    Compass,
    Constraint,
    Dimension,
    FacingFrame,
    Moment,
    ObjectFrame,
)
from crossgate.query.grammar import ranking_in, thing_in
from crossgate.query.lengths import metres_of, with_plain_lengths
from crossgate.query.options import sectors_of
from crossgate.query.selection import ME
from crossgate.query.times import MOMENT, Interval, moment_in
from crossgate.skills.builtin.comparison import compared
from crossgate.skills.builtin.direction import SIDE_WORDS, worded
from crossgate.skills.catalog import Skills
from crossgate.vocabulary.names import bare

_FIELDS = """\
frame, which only a direction or a route needs:
- facing: standing at `anchor` and facing `toward`, or with `away` one's back to it
- object: along the own front and left of `anchor`, as for someone who sits on it
- camera: along the camera's view at `start`
compass: the point of the compass that the frame's forward is said to be, if any.
start, end: a time such as "3 s", "image 2", "the start" or "the end".
steps: a route's landmarks in order, with null for each turn that is asked for.
unit: the one asked for. centres: true if a distance is between centres.
degree: for a comparison, such as "taller" or "closer to the door". length: such as "2 m".
An object may be a phrase that selects it: "chair 3", "lamp on a table", "second chair from the \
left", "tallest plant behind me".\
"""

SHORTHANDS = {
    "closest": ("comparison", "the object to measure from, then two or more candidates"),
    "farthest": ("comparison", "likewise"),
    "tally": (COUNT, 'a phrase such as "chairs near the window"'),
    "parity": (COUNT, "a phrase. It gives whether their number is odd or even"),
    "gap": ("distance", "an object, and a wall, the ceiling or another of its kind"),
    "distance from asker": ("distance", "one object"),
    "side": ("direction", "one object. It gives the side of the asker that it is on"),
}
"""Names for a skill with a part of its form filled in: that skill, and what each takes."""

_OF_KINDS = (COUNT, "whether", "visible", "list", "face area", "footprint")
_Name = Annotated[str, Field(min_length=1, max_length=80)]
_Time = Annotated[str, Field(max_length=20)]


class ConstraintSpec(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    quantity: str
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
    steps: Annotated[list[_Name | None], Field(max_length=2 * MAX_ROLES)] | None = None
    degree: _Name | None = None
    length: _Time | None = None

    def as_constraint(self, skills: Skills, options: Sequence[str] = ()) -> Constraint:
        """Raises `ValueError`. What the options settle, such as sectors, is taken from them."""
        name = self.quantity
        if (skill := skills.get(name) or skills.get(skill_named(name))) is None:
            raise ValueError(f"the quantity must be one of: {', '.join(quantities_of(skills))}")
        shorthand = name if name != skill.name else None
        things = [thing_in(phrase) if phrase != "me" else ME for phrase in self.objects]
        things = [one if skill.name in _OF_KINDS else one.as_one() for one in things]
        settings: dict[str, Any] = {"unit": self.unit, "centres": self.centres or None}
        if "dimension" in skill.needs:
            settings["dimension"] = self.dimension or Dimension.LONGEST
        if "sectors" in skill.needs:
            offered = options and sectors_of(options, compass=self.compass is not None)
            settings["sectors"] = offered or (
                Sectors.FOUR_WAYS if shorthand else Sectors.EIGHT_WAYS
            )
            settings["offered"] = None
        if self.steps:
            settings["steps"] = tuple(step and bare(step) for step in self.steps)
        if self.degree:
            settings["ranking"] = ranking_in(self.degree)
        if self.length:
            if not (lengths := metres_of(with_plain_lengths(self.length.casefold()))):
                raise ValueError('a length is written as "2 m"')
            settings["metres"] = lengths[0]
        if "facing" in skill.frames and not shorthand:
            return skill.constraint(things, options, **self._frame(), **settings)
        if self.anchor or self.toward or self.compass:
            raise ValueError(f"a {name} takes no anchor or compass; list all in objects")
        if shorthand in ("closest", "farthest") and things:
            phrases = [] if all(one.is_bare for one in things) else map(bare, self.objects[1:])
            return compared(things[1:], name, things[0], *phrases, centres=settings["centres"])
        if shorthand == "side":
            settings |= {"frame": AskerFrame(), "answers": worded(settings["sectors"], SIDE_WORDS)}
        if shorthand == "parity":
            settings["answers"] = "even", "odd"
        if shorthand == "distance from asker":
            things.append(ME)
        if shorthand == "gap" and len({*things}) == 1:
            things[-1] = things[-1].as_another()
        return skill.constraint(things, options, self._interval(), **settings)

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


def skill_named(quantity: str) -> str:
    return SHORTHANDS[quantity][0] if quantity in SHORTHANDS else quantity


def quantities_of(skills: Skills) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*skills, *SHORTHANDS]))


@cache
def spec_for(*quantities: str) -> type[ConstraintSpec]:
    """The same form, with a schema that allows only these quantities."""
    quantity: Any = Literal.__getitem__((*quantities, "none"))
    return create_model("ConstraintSpec", __base__=ConstraintSpec, quantity=quantity)


def spec_manual(skills: Skills) -> str:
    takes = {name: skill.description for name, skill in skills.items()}
    listed = (
        f"- {name}: {takes.get(name) or SHORTHANDS[name][1]}" for name in quantities_of(skills)
    )
    return "\n".join(["quantity, and the objects that it takes:", *listed, _FIELDS])


def _moment(text: str) -> Moment:
    if not re.fullmatch(MOMENT, text := text.strip().casefold()):
        raise ValueError('a time is written as "3 s", "image 2", "the start" or "the end"')
    return moment_in(text)


def problem_in(error: ValueError) -> str:
    """One line on what is wrong with a filled-in form."""
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors()[0]
    field = ".".join(map(str, first["loc"]))[:40]
    return (f"{field}: " if field else "") + first["msg"].removeprefix("Value error, ")
