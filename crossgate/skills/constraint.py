"""What is to be measured and in which frame, fixed before anything is computed (GCA)."""

from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from crossgate.operators import Sectors
from crossgate.skills.units import Unit


class Quantity(StrEnum):
    COUNT = "count"
    DISTANCE = "distance"
    SIZE = "size"
    DIRECTION = "direction"


class Dimension(StrEnum):
    LONGEST = "longest dimension"
    LENGTH = "length"
    HEIGHT = "height"


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class WorldFrame(_Frozen):
    """For quantities that are the same from every viewpoint."""

    kind: Literal["world"] = "world"


class FacingFrame(_Frozen):
    """Standing at one object and facing another, levelled."""

    kind: Literal["facing"] = "facing"
    origin: str
    toward: str


class Objective(_Frozen):
    quantity: Quantity
    roles: tuple[str, ...]
    """The objects measured, by the names that the question uses."""
    unit: Unit | None = None
    dimension: Dimension | None = None
    sectors: Sectors | None = None


# For each quantity: its frame, its number of roles, and the settings that it takes.
_SHAPES = {
    Quantity.COUNT: (WorldFrame, 1, set()),
    Quantity.DISTANCE: (WorldFrame, 2, {"unit"}),
    Quantity.SIZE: (WorldFrame, 1, {"unit", "dimension"}),
    Quantity.DIRECTION: (FacingFrame, 1, {"sectors"}),
}


class Constraint(_Frozen):
    frame: Annotated[WorldFrame | FacingFrame, Field(discriminator="kind")] = WorldFrame()
    objective: Objective

    @property
    def names(self) -> tuple[str, ...]:
        """Every object that the question names."""
        frame = self.frame
        anchors = (frame.origin, frame.toward) if isinstance(frame, FacingFrame) else ()
        return anchors + self.objective.roles

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        objective = self.objective
        frame, roles, settings = _SHAPES[objective.quantity]
        given = set(objective.model_dump(exclude={"quantity", "roles"}, exclude_none=True))
        if not isinstance(self.frame, frame) or len(objective.roles) != roles or given != settings:
            raise ValueError(
                f"a {objective.quantity} takes a {frame.__name__}, {roles} role(s) "
                f"and the settings {sorted(settings)}"
            )
        return self
