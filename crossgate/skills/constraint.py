"""What is to be measured and in which frame, fixed before anything is computed (GCA)."""

from enum import StrEnum
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from crossgate.operators import Axes, Sectors, Unit

MAX_ROLES = 26


class Quantity(StrEnum):
    COUNT = "count"
    DISTANCE = "distance"
    CLOSEST = "closest"
    FARTHEST = "farthest"
    SIZE = "size"
    DIRECTION = "direction"
    AREA = "area"
    MAIN_ROOM_AREA = "main room area"
    ROUTE = "route"
    ORDER = "order of appearance"
    DISPLACEMENT = "displacement"
    PATH_LENGTH = "path length"
    DISTANCE_MOVED = "distance moved"
    """Wording that could mean either of the two above."""
    SPEED = "speed"
    VELOCITY = "average velocity"
    ACCELERATION = "acceleration"
    HEADING_CHANGE = "heading change"
    POSE = "pose"
    TRAJECTORY = "trajectory"
    MOTION = "motion"
    MOUNTING = "mounting"
    BEARING_CHANGE = "bearing change"
    """Which side of an object the camera goes from and to."""
    RANGE = "range"
    RANGE_CHANGE = "range change"
    BOX = "box"
    RELATION = "relation"
    OTHER = "other"
    """What no skill measures. Only the solver takes it."""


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
    HEIGHT = "height"
    LONGER_SIDE = "longer horizontal side"
    SHORTER_SIDE = "shorter horizontal side"
    # Everyday words, whose meaning depends on the object.
    LENGTH = "length"
    WIDTH = "width"
    HIGH = "height above the floor"


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Moment(_Frozen):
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


class _Frame(_Frozen):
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


ReferenceFrame = WorldFrame | FacingFrame | CameraFrame | ObjectFrame


class Objective(_Frozen):
    quantity: Quantity
    roles: tuple[str, ...] = ()
    """The objects, by the question's names. A motion with none is the camera's.

    What others are ranked or placed against comes first, and so does a route's goal.
    """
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

    @property
    def walk(self) -> tuple[str | None, ...]:
        """A route's steps to their end. A last turn is toward the goal."""
        assert self.steps is not None
        return self.steps if self.steps[-1] else (*self.steps, *self.roles)


class _Shape(NamedTuple):
    frames: tuple[type[ReferenceFrame], ...]
    roles: tuple[int, int]
    unit: Unit | None = None
    needs: str = ""
    allows: str = ""


_WORLD, _FACING, _CAMERA = (WorldFrame,), (FacingFrame,), (CameraFrame,)
_TURNED = (FacingFrame, ObjectFrame, CameraFrame)
_TRAVEL = _Shape(_WORLD, (0, 1), Unit.METRE, "start end")
_SHAPES = {
    Quantity.COUNT: _Shape(_WORLD, (1, MAX_ROLES)),
    Quantity.DISTANCE: _Shape(_WORLD, (2, 2), Unit.METRE, allows="centres start end"),
    Quantity.CLOSEST: _Shape(_WORLD, (3, MAX_ROLES + 1), allows="centres"),
    Quantity.FARTHEST: _Shape(_WORLD, (3, MAX_ROLES + 1), allows="centres"),
    Quantity.SIZE: _Shape((WorldFrame, ObjectFrame), (1, 1), Unit.METRE, "dimension"),
    Quantity.DIRECTION: _Shape(_TURNED, (1, 2), needs="sectors"),
    Quantity.AREA: _Shape(_WORLD, (0, 0), Unit.SQUARE_METRE),
    Quantity.MAIN_ROOM_AREA: _Shape(_WORLD, (0, 0), Unit.SQUARE_METRE),
    Quantity.ROUTE: _Shape(_FACING, (1, 1), needs="steps"),
    Quantity.ORDER: _Shape(_WORLD, (2, MAX_ROLES)),
    Quantity.DISPLACEMENT: _TRAVEL,
    Quantity.PATH_LENGTH: _TRAVEL,
    Quantity.DISTANCE_MOVED: _TRAVEL,
    Quantity.SPEED: _TRAVEL._replace(unit=Unit.METRE_PER_SECOND),
    Quantity.VELOCITY: _TRAVEL._replace(unit=Unit.METRE_PER_SECOND),
    Quantity.ACCELERATION: _TRAVEL._replace(unit=Unit.METRE_PER_SECOND_SQUARED),
    Quantity.HEADING_CHANGE: _Shape(_CAMERA, (0, 0), Unit.DEGREE, "start end"),
    Quantity.POSE: _Shape(_CAMERA, (0, 0), needs="start end"),
    Quantity.TRAJECTORY: _Shape(_CAMERA, (0, 0), needs="start end"),
    Quantity.MOTION: _Shape((CameraFrame, ObjectFrame), (0, 1), None, "start end", "offered"),
    Quantity.MOUNTING: _Shape(_CAMERA, (0, 0), needs="start end"),
    Quantity.BEARING_CHANGE: _Shape((ObjectFrame,), (1, 1), needs="start end"),
    Quantity.RANGE: _Shape(_CAMERA, (1, 1), Unit.METRE, allows="centres"),
    Quantity.RANGE_CHANGE: _Shape(_WORLD, (1, 1), needs="start end"),
    Quantity.BOX: _Shape(_CAMERA, (1, 1)),
    Quantity.RELATION: _Shape(_CAMERA, (2, 2), allows="offered"),
    Quantity.OTHER: _Shape((WorldFrame, *_TURNED), (1, MAX_ROLES), allows="unit"),
}


def unit_of(quantity: Quantity) -> Unit | None:
    """The SI unit of a quantity that has one."""
    return _SHAPES[quantity].unit


class Constraint(_Frozen):
    frame: Annotated[ReferenceFrame, Field(discriminator="kind")] = WorldFrame()
    objective: Objective

    @property
    def names(self) -> tuple[str, ...]:
        """Every object that the question names, once."""
        landmarks = filter(None, self.objective.steps or ())
        return tuple(dict.fromkeys((*self.frame.names, *self.objective.roles, *landmarks)))

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        objective = self.objective
        frames, (least, most), unit, needs, allows = _SHAPES[objective.quantity]
        needed = {"quantity", "roles", *needs.split(), *(["unit"] if unit else [])}
        given = {name for name, value in vars(objective).items() if value is not None}
        if not (
            isinstance(self.frame, frames)
            and least <= len(objective.roles) <= most
            and needed <= given <= needed | set(allows.split())
            and ((objective.unit and objective.unit.base) is unit or "unit" in allows)
        ):
            kinds = " or ".join(frame.model_fields["kind"].default for frame in frames)
            raise ValueError(
                f"a {objective.quantity} takes the frame {kinds}, {least} to {most} object(s), "
                f"{f'a unit like {unit}' if unit else 'no unit'} and the settings {needs.split()}"
            )
        takes_compass = objective.quantity in (Quantity.DIRECTION, Quantity.OTHER)
        if self.frame.compass and not (takes_compass and self.frame.kind != "world"):
            raise ValueError("a compass goes only with a direction, in a frame that has a forward")
        return self
