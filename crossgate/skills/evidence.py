"""What a skill returns: evidence, or a typed reason why there is none."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, StrEnum

import numpy as np

from crossgate.operators import Unit
from crossgate.query.constraint import Constraint
from crossgate.query.units import write
from crossgate.skills.compounds import Compound

MIN_AGREEMENT = 0.8
"""A word as an answer needs this share of the ways that the scene may be."""

TOLERANCES = np.arange(1, 11) / 20
"""A number scores the share of these relative errors that it stays within (VSI-Bench's metric)."""

_NINETY_PERCENT = 1.645
_NUMBER = (int, float)


class QualityFlag(Enum):
    """Something doubtful about a measurement, in words that may go into a prompt."""

    DOUBTFUL_OBJECT = "an object was detected only weakly"
    UNSURE_NAME = "nothing in the scene clearly fits a name"
    STAND_IN = "an object was detected under the name of a similar thing"
    MISSING_CANDIDATE = "some of the other listed objects were doubtful, or were not found"
    FRAGMENTED = "many detections may be pieces or repeats of one object"
    NOT_SEEN_TOGETHER = "no frame shows them all at once, so one may have been counted twice"
    AT_LEAST = "only those that one frame shows at once were counted, so there may be more"
    INCOMPLETE = "the reconstruction is too sparse to hold every object"
    UNCERTAIN_GEOMETRY = "the measurement's error is large"
    SCALE_NOT_MEASURED = "the scene's scale was not measured"
    TRUNCATED = "an end of the object was never in view"
    UNSTABLE_EXTENT = "the object's extent is not confirmed by enough views"
    DEGENERATE_FACING = "the objects stand too close together to give a direction"
    NEAR_BOUNDARY = "the result lies close to the boundary between two answers"
    CLOSE_OPTIONS = "the options lie closer together than the measurement can tell apart"
    AMBIGUOUS_ROLE = "several objects match and they give different answers"
    BROKEN_PATH = "parts of the video did not fit together in 3D"
    AMBIGUOUS_WORDING = "the wording could mean another measurement, which differs here"
    MOVING = "an object moved during the video, and the question gives no time"
    OPEN_FLOOR = "too little of the floor and its walls was seen"
    SEVERAL_ROOMS = "the area on record may cover several rooms"
    ROUTE_MISFIT = "a landmark is not where the route says that it is"
    SPARSE_PATH = "the path is known at too few times"
    UNSTEADY = "the motion has no one direction"
    UNKNOWN_AXES = "the given pose fits no known naming of the camera's axes"
    UNSURE_FRONT = "it is not sure which way an object faces"
    NOT_ALL_SEEN = "the scan may have missed one"
    NO_WALLS = "the room's walls were not seen, and were inferred from its objects"
    NEAREST_OF_SEVERAL = "several objects match, so the closest pair was used"


class Obstacle(StrEnum):
    """Why nothing could be measured."""

    NOT_UNDERSTOOD = "no skill covers the question"
    NOT_BUILT = "the scene has no context"
    PERCEPTION_FAILED = "perception failed"
    NO_GEOMETRY = "no geometry was recovered"
    NOT_SEARCHED = "an object was not searched for"
    NOT_FOUND = "an object was not found"
    NOT_TOLD_APART = "a description did not pick out one object"
    NOT_FORMALISED = "the VLM wrote no valid constraint"
    VLM_FAILED = "a request to the VLM failed"
    NOT_SOLVED = "the solver's code gave no result"
    SKILL_FAILED = "a plug-in skill failed"
    NO_SCALE = "the scene has no scale"
    NO_PATH = "a place at some time is not known"
    NO_TIMES = "the input records no times"
    NO_FLOOR = "no floor was seen"
    ONLY_LOCATED = "only the object could be picked out"
    NO_ASKER = "the asker's place is not known"
    NO_FRONT = "an object's front is not known"
    DEGENERATE = "the geometry gives no answer"
    NO_MATCHING_OPTION = "no option fits the measurement"


class Refusal(Exception):
    """Nothing can be measured. `why` is a clause that a sentence can be built around."""

    def __init__(self, obstacle: Obstacle, why: str, name: str | None = None) -> None:
        super().__init__(obstacle, why)
        self.name = name
        self.obstacle = Obstacle(obstacle)
        self.why = why


@dataclass(frozen=True)
class Evidence:
    """What a skill measured, and how far that can be trusted."""

    constraint: Constraint
    value: float | str | tuple[str, ...] | Compound
    """A number in the asked unit, a word, words in order, or a pose, box or trajectory."""
    error: float
    """One standard deviation: of a number, or else of what the margin is measured on."""
    bindings: dict[str, tuple[int, ...]] = field(default_factory=dict)
    """The instances that each name was taken to mean."""
    existence: float = 1.0
    """The chance that those are the objects asked about."""
    flags: tuple[QualityFlag, ...] = ()
    margin: float | None = None
    """How far the measurement is from giving another answer, in the unit of `error`."""
    agreement: float = 1.0
    """What this value would score over all the ways to bind the names, weighed by their chances."""
    hypothesis_spread: float = 0.0
    """How far a number is from its values under those other ways, as a root mean square."""
    trust: float = 1.0
    """The chance that what was not measured is right: a front, or a VLM's reading or choice."""
    sentence: str = ""
    """The skill's sentence, with this value. It is filled in after the skill has run."""
    precedence: dict[tuple[str, str], float] | None = None
    """For words in order: the chance that one comes before another, by which to weigh options."""
    repeatability: float = 1.0
    """What this value scores against those from each half of the views. It is filled in too."""
    view_spread: float = 0.0
    """How far a number is from those, as a root mean square."""
    doubts: dict[str, float] = field(default_factory=dict)
    """Features for the gate that only the skill knows, by the gate's names for them."""

    @property
    def number(self) -> float | None:
        return self.value if isinstance(self.value, _NUMBER) else None

    @property
    def text(self) -> str:
        """The value as an answer gives it. A number is bare."""
        if isinstance(self.value, tuple):
            return ", ".join(self.value)
        unit = self.constraint.objective.unit
        if self.number is None:
            return str(self.value)
        return write(self.number, unit) if unit else str(round(self.number, 3))

    @property
    def spread(self) -> float:
        """One standard deviation of a number, from its error, its hypotheses and its views."""
        return math.hypot(self.error, self.hypothesis_spread, self.view_spread)

    @property
    def is_signed(self) -> bool:
        """Whether the truth could be below zero."""
        return self.constraint.objective.unit is Unit.DEGREE or (self.number or 0) < 0

    @property
    def interval(self) -> tuple[float, float] | None:
        """A number's 90% interval, if its errors are normal. A fitted gate gives a truer one."""
        if self.number is None:
            return None
        low, high = (self.number + side * _NINETY_PERCENT * self.spread for side in (-1, 1))
        return low if self.is_signed else max(0.0, low), high


def flags_raised(conditions: Mapping[QualityFlag, object]) -> tuple[QualityFlag, ...]:
    return tuple(flag for flag, holds in conditions.items() if holds)
