"""What a skill returns: evidence, or a typed reason why there is none."""

from dataclasses import dataclass
from enum import Enum, StrEnum

from crossgate.skills.constraint import Constraint

_NINETY_PERCENT = 1.645


class Concern(Enum):
    """Something doubtful about a measurement, in words that may go into a prompt."""

    DOUBTFUL_OBJECT = "an object was detected only weakly"
    FRAGMENTED = "many detections may be pieces or repeats of one object"
    INCOMPLETE = "the reconstruction is too sparse to hold every object"
    UNCERTAIN_GEOMETRY = "the measurement's error is large"
    SCALE_NOT_MEASURED = "the scene's scale was not measured"
    TRUNCATED = "an end of the object was never in view"
    UNSTABLE_EXTENT = "the object's extent is not confirmed by enough views"
    DEGENERATE_FACING = "the objects stand too close together to give a direction"
    NEAR_BOUNDARY = "the result lies close to the boundary between two answers"
    AMBIGUOUS_ROLE = "several objects match and they give different answers"
    BROKEN_PATH = "parts of the video did not fit together in 3D"
    NEAREST_OF_SEVERAL = "several objects match, so the closest pair was used"


class Obstacle(StrEnum):
    NOT_UNDERSTOOD = "not_understood"
    NO_GEOMETRY = "no_geometry"
    NOT_SEARCHED = "not_searched"
    NOT_FOUND = "not_found"
    NO_SCALE = "no_scale"
    DEGENERATE = "degenerate"
    NO_MATCHING_OPTION = "no_matching_option"


class Refusal(Exception):
    """Nothing can be measured. `why` is a clause that a sentence can be built around."""

    def __init__(self, obstacle: Obstacle, why: str) -> None:
        super().__init__(obstacle, why)
        self.obstacle = obstacle
        self.why = why


@dataclass(frozen=True)
class Evidence:
    constraint: Constraint
    value: float | str
    """A count, a length in the asked unit, or a sector's name."""
    error: float
    """One standard deviation, in the value's unit, or in degrees for a sector."""
    bindings: dict[str, tuple[int, ...]]
    """The instances that each name was taken to mean."""
    belief: float
    """The chance that those are the objects asked about."""
    operators: tuple[str, ...]
    concerns: tuple[Concern, ...] = ()
    margin: float | None = None
    """How far the measurement is from giving another answer, in the unit of `error`."""

    @property
    def text(self) -> str:
        """The value as an answer gives it: a bare number or a sector's name."""
        unit = self.constraint.objective.unit
        return unit.write(float(self.value)) if unit else str(self.value)

    @property
    def interval(self) -> tuple[float, float] | None:
        """A number's nominal 90% interval."""
        if isinstance(self.value, str):
            return None
        spread = _NINETY_PERCENT * self.error
        return max(0.0, self.value - spread), self.value + spread


def holding(conditions: dict[Concern, object]) -> tuple[Concern, ...]:
    return tuple(concern for concern, holds in conditions.items() if holds)
