"""Which objects a phrase means, and where the asker is. Both are parts of a constraint."""

from collections.abc import Iterator
from enum import StrEnum
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

SIDES = {"front": 0, "front left": 45, "left": 90, "back left": 135, "back": 180}
SIDES |= {"back right": -135, "right": -90, "front right": -45}
"""Degrees to the left of forward."""

_Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Relation(StrEnum):
    ON = "on"
    UNDER = "under"
    ABOVE = "above"
    IN = "in"
    HOLDING = "holding"
    COVERING = "covering"
    AGAINST = "against"
    NEXT_TO = "next to"
    AROUND = "around"
    NEAR = "near"
    FAR_FROM = "far from"
    WITHIN = "within"
    OPPOSITE = "opposite"
    FACED_BY = "faced by"
    BETWEEN = "between"
    SIDE = "to a side of"
    IN_A_CORNER = "in a corner"
    IN_VIEW = "in view of"
    IN_REACH = "within reach of"
    OTHER_THAN = "other than"


class Criterion(StrEnum):
    """What objects are ranked or compared by."""

    DISTANCE = "distance"
    HEIGHT = "height"
    SIZE = "size"
    LENGTH = "length"
    WIDTH = "width"
    LEVEL = "level"
    LEFTWARD = "leftward"
    NUMBER = "number"


DEGREES = {
    (Criterion.DISTANCE, False): ("closer", "closest", "nearer", "nearest"),
    (Criterion.DISTANCE, True): ("farther", "farthest", "further", "furthest"),
    (Criterion.HEIGHT, True): ("taller", "tallest"),
    (Criterion.HEIGHT, False): ("shorter", "shortest"),
    (Criterion.SIZE, True): ("larger", "largest", "bigger", "biggest"),
    (Criterion.SIZE, False): ("smaller", "smallest"),
    (Criterion.LENGTH, True): ("longer", "longest"),
    (Criterion.LENGTH, False): ("less long", "least long"),
    (Criterion.WIDTH, True): ("wider", "widest"),
    (Criterion.WIDTH, False): ("narrower", "narrowest"),
    (Criterion.LEVEL, True): ("higher", "highest", "upper", "topmost"),
    (Criterion.LEVEL, False): ("lower", "lowest"),
    (Criterion.LEFTWARD, True): ("more to the left", "leftmost"),
    (Criterion.LEFTWARD, False): ("more to the right", "rightmost"),
    (Criterion.NUMBER, True): ("more", "most"),
    (Criterion.NUMBER, False): ("fewer", "fewest", "less"),
}
"""The words for more and for less of each criterion. A comparative and a superlative come first."""
ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")


class Condition(Frozen):
    relation: Relation
    to: tuple["Thing", ...] = ()
    bearing: float | None = None
    """For a side: degrees to the left of the asker's forward."""
    narrow: bool = False
    """For a side that is said with "directly", or as an hour."""
    metres: Annotated[float, Field(gt=0, le=1000)] | None = None
    negated: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        wanted = {Relation.BETWEEN: (1, 2), Relation.IN_A_CORNER: (0,)}.get(self.relation, (1,))
        has = (self.bearing is not None, self.metres is not None)
        if len(self.to) not in wanted or has != (
            self.relation is Relation.SIDE,
            self.relation is Relation.WITHIN,
        ):
            raise ValueError(f"'{self.relation}' lacks a part, or has one too many")
        return self

    def __str__(self) -> str:
        others = " and ".join(map(str, self.to))
        words = f"within {self.metres:.3g} m of" if self.metres else self._side() or self.relation
        return " ".join(filter(None, ["not" if self.negated else "", words, others]))

    def _side(self) -> str | None:
        if self.bearing is None:
            return None
        side = next((name for name, angle in SIDES.items() if angle == self.bearing), None)
        if side is None or (self.narrow and self.to != (ME,)):
            return f"at {round(-self.bearing / 30) % 12} o'clock of"
        words = {"front": "in front of", "back": "behind"}.get(side, f"to the {side} of")
        return f"directly {words}" if self.narrow else words


class Ranking(Frozen):
    by: Criterion
    most: bool
    place: Annotated[int, Field(ge=1, le=len(ORDINALS))] = 1
    to: "Thing | None" = None
    """What a distance is from, or whose left is meant."""

    @property
    def comparative(self) -> str:
        return DEGREES[self.by, self.most][0] + self.measured_from

    @property
    def measured_from(self) -> str:
        return (
            f" {'from' if self.most else 'to'} {self.to}" if self.by is Criterion.DISTANCE else ""
        )


class Thing(Frozen):
    """A noun phrase."""

    name: Annotated[str, Field(min_length=1, max_length=640)] | None = None
    """Its kind, or None for any object."""
    furniture: bool = False
    """Whether an object of no named kind must be a piece of that."""
    id: int | None = None
    definite: bool = False
    """Whether it speaks of one object, which it takes to exist."""
    each: bool = False
    """Whether it speaks of all of several, as "the lamps" does."""
    number: int | None = None
    """How many there are said to be, as in "the two lamps"."""
    other: bool = False
    """Whether it excludes what it is set against, as "another cup" does."""
    looks: tuple[str, ...] = ()
    """Words that a box does not show, such as a colour."""
    where: tuple[Condition, ...] = ()
    ranking: Ranking | None = None

    @property
    def is_bare(self) -> bool:
        said = self.id is not None or self.other or self.looks or self.where or self.ranking
        return bool(self.name) and not said

    def also(self, *conditions: Condition) -> "Thing":
        return self.model_copy(update={"where": (*self.where, *conditions)})

    def as_one(self) -> "Thing":
        return self.model_copy(update={"definite": True, "each": False})

    def as_another(self) -> "Thing":
        return self.model_copy(update={"definite": True, "other": True})

    def as_any(self) -> "Thing":
        return self.model_copy(update={"definite": False, "each": False})

    def mentioned(self) -> Iterator["Thing"]:
        """Itself, and every thing that it is described by."""
        yield self
        ranked_by = [self.ranking.to] if self.ranking and self.ranking.to else []
        for other in (*(one for condition in self.where for one in condition.to), *ranked_by):
            yield from other.mentioned()

    @property
    def phrase(self) -> str:
        """Without an article."""
        rank = self.ranking
        words = [
            "other" if self.other else "",
            ORDINALS[rank.place - 1] if rank and rank.place > 1 else "",
            DEGREES[rank.by, rank.most][1] if rank else "",
            *self.looks,
            self.name or ("piece of furniture" if self.furniture else "object"),
            "" if self.id is None else str(self.id),
            rank.measured_from.strip() if rank else "",
            " and ".join(map(str, self.where)),
        ]
        return " ".join(filter(None, words))

    def __str__(self) -> str:
        has_article = self.definite and self.id is None and self != ME
        return f"the {self.phrase}" if has_article else self.phrase


ME = Thing(name="me", definite=True)


class Viewer(Frozen):
    """Where the asker is, in the context's world."""

    position: tuple[_Coordinate, _Coordinate]
    heading: _Coordinate
    """Degrees from +x, counter-clockwise seen from above."""

    @field_validator("position", mode="before")
    @classmethod
    def _level(cls, position: Any) -> Any:
        """A robot's position has a height too."""
        return (
            position[:2] if isinstance(position, list | tuple) and len(position) == 3 else position
        )


class Stance(StrEnum):
    ON = "on"
    LYING = "lying on"
    BY = "by"
    USING = "using"
    FACING = "facing"
    ENTERING = "entering by"
    BESIDE = "with, at a bearing,"


class Cue(Frozen):
    """One thing that the asker says of their own place."""

    stance: Stance
    name: str
    bearing: float | None = None
    close: bool = False


class Move(Frozen):
    """A step of some `metres` at a `bearing`, or a `turn`. Both are in degrees to the left."""

    turn: float = 0
    metres: Annotated[float, Field(ge=0, le=1000)] = 0
    bearing: float = 0
