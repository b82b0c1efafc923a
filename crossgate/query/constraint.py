"""What is to be measured and in which frame, fixed before anything is computed (GCA)."""

from enum import StrEnum
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import Field, computed_field, model_validator

from crossgate.operators import Axes, Sectors, Unit
from crossgate.query.selection import ME, Condition, Cue, Frozen, Move, Ranking, Thing, Viewer

MAX_ROLES = 26
COUNT, REFERENT = "count", "referent"


class Compass(StrEnum):
    NORTH = "north"
    NORTH_WEST = "north-west"
    WEST = "west"
    SOUTH_WEST = "south-west"
    SOUTH = "south"
    SOUTH_EAST = "south-east"
    EAST = "east"
    NORTH_EAST = "north-east"

    @property
    def bearing(self) -> int:
        """Degrees to the left of north."""
        return 45 * list(Compass).index(self)


class Dimension(StrEnum):
    LONGEST = "longest dimension"
    SHORTEST = "shortest dimension"
    VERTICAL = "vertical extent"
    LONGER_SIDE = "longer horizontal side"
    SHORTER_SIDE = "shorter horizontal side"
    DIAGONAL = "diagonal"
    TOP = "height of the top above the floor"
    BOTTOM = "height of the underside above the floor"
    # Everyday words, whose meaning depends on the object.
    HEIGHT = "height"
    LENGTH = "length"
    WIDTH = "width"
    DEPTH = "depth"
    HIGH = "height above the floor"
    ELEVATION = "elevation"


class Moment(Frozen):
    value: Annotated[float, Field(ge=0)]
    clock: Literal["seconds", "share", "picture"] = "seconds"
    """A share of the whole video also serves where no times were recorded. Stills count from 1."""

    def __str__(self) -> str:
        if self.clock == "seconds":
            return f"{self.value:g} s"
        if self.clock == "picture":
            return f"image {self.value:g}"
        if self.value in (0, 1):
            return "the end" if self.value else "the start"
        return f"{self.value:.0%} of the video"


START, END = Moment(value=0, clock="share"), Moment(value=1, clock="share")


class _Frame(Frozen):
    compass: Compass | None = None
    """The point of the compass that its forward is said to be."""

    @property
    def names(self) -> tuple[str, ...]:
        """The objects that fix it."""
        return ()


class WorldFrame(_Frame):
    """For quantities that are the same from every viewpoint."""

    kind: Literal["world"] = "world"


class FacingFrame(_Frame):
    """Standing at one object and facing another, or `away` from it, levelled."""

    kind: Literal["facing"] = "facing"
    origin: str
    toward: str
    away: bool = False

    @property
    def names(self) -> tuple[str, ...]:
        return self.origin, self.toward


class CameraFrame(_Frame):
    """The camera's own axes at one moment."""

    kind: Literal["camera"] = "camera"
    at: Moment
    given: Annotated[tuple[float, ...], Field(min_length=12, max_length=12)] | None = None
    """That camera's pose in the asker's world: a 3x4 matrix, row by row."""
    axes: Axes | None = None
    """How the given pose names the camera's axes, if the question says."""


class ObjectFrame(_Frame):
    """An object's own front, left and up."""

    kind: Literal["object"] = "object"
    of: str

    @property
    def names(self) -> tuple[str, ...]:
        return (self.of,)


class AskerFrame(_Frame):
    """Where a `viewer` is given to be, or else wherever the `cues` allow, after any `moves`."""

    kind: Literal["asker"] = "asker"
    viewer: Viewer | None = None
    cues: tuple[Cue, ...] = ()
    moves: tuple[Move, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(cue.name for cue in self.cues)


ReferenceFrame = WorldFrame | FacingFrame | CameraFrame | ObjectFrame | AskerFrame


def is_placed(frame: ReferenceFrame) -> bool:
    """Whether it says where "I" am."""
    return bool(frame.viewer or frame.cues) if frame.kind == "asker" else frame.kind != "world"


class Objective(Frozen):
    quantity: str
    """The name of the skill that measures it."""
    things: tuple[Thing, ...] = ()
    """What it is of. A motion with none is the camera's. What another is seen from comes first."""
    unit: Unit | None = None
    dimension: Dimension | None = None
    sectors: Sectors | None = None
    centres: Literal[True] | None = None
    """Measure between centres, and not between closest surfaces."""
    start: Moment | None = None
    end: Moment | None = None
    """An instant is an interval that ends where it starts."""
    steps: Annotated[tuple[str | None, ...], Field(max_length=2 * MAX_ROLES)] | None = None
    """A route: each landmark to walk to, and None for each turn that is asked for."""
    offered: tuple[str, ...] | None = None
    """The descriptions to choose among."""
    answers: tuple[str, ...] | None = None
    """The words for its outcomes, in the skill's own order of those, such as "yes" and "no"."""
    tested: tuple[Condition, ...] | None = None
    """What is asked of the first thing."""
    extent: Literal["all", "only"] | None = None
    """Whether it is asked of all such things together, or of them and nothing else."""
    ranking: Ranking | None = None
    """What they are compared by."""
    divisor: Annotated[int, Field(ge=2, le=1000)] | None = None
    metres: Annotated[float, Field(gt=0, le=1000)] | None = None
    """The length of something that is to fit."""
    across: Annotated[float, Field(gt=0, le=1000)] | None = None
    """Its width, if it is to stand on the floor."""
    bearing: float | None = None
    """Which way free floor is looked for, in degrees to the left of forward."""
    room_kind: str | None = None
    """The kind of room that is counted."""

    @model_validator(mode="before")
    @classmethod
    def _take_roles(cls, fields: Any) -> Any:
        """`roles` may stand for things that are only named. Beside those, they say nothing new."""
        if not isinstance(fields, dict) or "roles" not in fields:
            return fields
        named = [Thing(name=name, definite=True) for name in fields["roles"]]
        return {"things": named} | {key: one for key, one in fields.items() if key != "roles"}

    @model_validator(mode="after")
    def _check_steps(self) -> Self:
        # Of two turns in a row, only the sum could be measured.
        steps = self.steps
        if steps is not None and (None not in steps or (None, None) in pairwise(steps)):
            raise ValueError("a route needs a turn, and a landmark between any two")
        return self

    @computed_field  # type: ignore[prop-decorator]
    @property
    def roles(self) -> tuple[str, ...]:
        """Each thing's phrase."""
        return tuple(thing.phrase for thing in self.things)

    @property
    def is_amount(self) -> bool:
        return self.unit is not None or (self.quantity == COUNT and not self.answers)

    @property
    def mentioned(self) -> tuple[Thing, ...]:
        """Its things, whatever they are set against, and every thing that describes one."""
        against = [one for condition in self.tested or () for one in condition.to]
        against += [self.ranking.to] if self.ranking and self.ranking.to else []
        return tuple(one for thing in (*self.things, *against) for one in thing.mentioned())

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return (*(self.tested or ()), *(one for thing in self.mentioned for one in thing.where))

    @property
    def names(self) -> tuple[str, ...]:
        kinds = (thing.name for thing in self.mentioned if thing != ME)
        return tuple(filter(None, (*kinds, *(self.steps or ()))))

    @property
    def walk(self) -> tuple[str | None, ...]:
        """A route's steps to their end. A last turn is toward the goal."""
        assert self.steps is not None
        return self.steps if self.steps[-1] else (*self.steps, *self.roles)


class Constraint(Frozen):
    """A reference `frame` and an `objective`. A skill's `Signature` says which ones it takes."""

    frame: Annotated[ReferenceFrame, Field(discriminator="kind")] = WorldFrame()
    objective: Objective
    room: str | None = None
    """The room that the question keeps to, such as "bedroom"."""

    @property
    def names(self) -> tuple[str, ...]:
        """Every object that the question names, once."""
        return tuple(dict.fromkeys((*self.frame.names, *self.objective.names)))

    @property
    def asker(self) -> AskerFrame | None:
        """The frame, if that is the asker's own."""
        return self.frame if isinstance(self.frame, AskerFrame) else None

    @property
    def is_by_relations(self) -> bool:
        """Whether it rests on vague words, or on where the asker is."""
        return bool(self.asker or self.objective.conditions)

    def asked_by(self, asker: ReferenceFrame) -> "Constraint":
        """In that frame if it speaks of "me", or of an object's side and the frame has a place."""
        is_open = self.frame.kind == "world" or self.frame == AskerFrame()
        is_needed = self.asker or ME in self.objective.mentioned
        has_side = any(one.bearing is not None for one in self.objective.conditions)
        is_used = is_open and (is_needed or (has_side and is_placed(asker)))
        return self.model_copy(update={"frame": asker}) if is_used else self
