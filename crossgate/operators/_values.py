"""Points, vectors, clouds and boxes that know their frame."""

import itertools
import math
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any, Protocol, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from crossgate.operators._units import Amount, MismatchError, Unit

Points: TypeAlias = NDArray[np.floating[Any]]

_UNIT_GRID = np.array(list(itertools.product(np.linspace(-0.4, 0.4, 5), repeat=3)))
_UNIT_CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))


class Axes(StrEnum):
    """What x, y and z mean. All are right-handed."""

    UPRIGHT = "z up"
    LEVEL = "x forward, y left, z up, level"
    OPENCV = "x right, y down, z forward"
    VEHICLE = "x forward, y left, z up, tilting with the camera"


@dataclass(frozen=True)
class Frame:
    """A system of coordinates. Values can be combined only if their frames are equal."""

    name: str
    unit: Unit = Unit.METRE
    axes: Axes = Axes.UPRIGHT

    def __post_init__(self) -> None:
        if self.unit.base not in (Unit.METRE, Unit.RELATIVE):
            raise MismatchError(f"A frame's unit must be a length, and {self.unit} is not one.")

    def __str__(self) -> str:
        return f"{self.name!r} ({self.unit}; {self.axes})"


WORLD = Frame("world")


def _read_only(cached: Points) -> Points:
    cached.setflags(write=False)
    return cached


class _Framed(Protocol):
    @property
    def frame(self) -> Frame: ...


def require_same(frame: Frame, other: Frame) -> Frame:
    if frame is not other and frame != other:
        raise MismatchError(f"The frames {frame} and {other} differ. Move one value with a Pose.")
    return frame


def common_frame(first: _Framed, *others: _Framed) -> Frame:
    for other in others:
        require_same(first.frame, other.frame)
    return first.frame


def require_upright(frame: Frame) -> Frame:
    if frame.axes not in (Axes.UPRIGHT, Axes.LEVEL):
        raise MismatchError(f"This needs a frame whose z is up, and {frame} is not one.")
    return frame


@dataclass(frozen=True, eq=False)
class Point:
    """A place."""

    xyz: Points
    frame: Frame = WORLD


@dataclass(frozen=True, eq=False)
class Vector:
    """A step or a direction. A pose turns it and does not shift it."""

    xyz: Points
    frame: Frame = WORLD

    @property
    def length(self) -> Amount:
        return Amount(math.hypot(*self.xyz), self.frame.unit)

    @property
    def bearing(self) -> Amount:
        """The angle to the left of forward, seen from above. Needs a frame with a forward."""
        if self.frame.axes is not Axes.LEVEL:
            raise MismatchError(f"{self.frame} has no left or right. Use project_local first.")
        return Amount(math.degrees(math.atan2(self.xyz[1], self.xyz[0])), Unit.DEGREE)

    def __neg__(self) -> "Vector":
        return Vector(-self.xyz, self.frame)


@dataclass(frozen=True, eq=False)
class Cloud:
    """(N, 3) points on a surface."""

    xyz: Points
    frame: Frame = WORLD


@final
@dataclass(frozen=True, eq=False)
class Box:
    """An oriented box."""

    center: Points
    """(3,)"""
    size: Points
    """(3,) full lengths along the box's axes."""
    R_world_box: Points
    """(3, 3), whose columns are the box's axes in `frame`."""
    frame: Frame = WORLD

    @property
    def centroid(self) -> Point:
        return Point(self.center, self.frame)

    @property
    def radius(self) -> float:
        """From its centre to a corner."""
        return math.hypot(*self.size.tolist()) / 2

    @cached_property
    def corners(self) -> Points:
        """(8, 3)"""
        return _read_only(self.center + (_UNIT_CORNERS * self.size) @ self.R_world_box.T)

    @cached_property
    def sides(self) -> Points:
        """(4, 2) level unit vectors out of its upright faces. Each is opposite the one two on."""
        upright = np.abs(self.R_world_box[2]).argmax()
        axes = np.delete(self.R_world_box, upright, axis=1)[:2].T
        axes = axes / np.linalg.norm(axes, axis=1, keepdims=True)
        return _read_only(np.vstack([axes, -axes]))

    def to_local(self, points: Points) -> Points:
        """(N, 3) points of its frame along the box's axes, from its centre."""
        return (points - self.center) @ self.R_world_box

    def contains(self, points: Points) -> NDArray[np.bool_]:
        return np.asarray((np.abs(self.to_local(points)) <= self.size / 2 + 1e-9).all(axis=1))

    def overlap(self, other: "Box") -> float:
        """Roughly, the larger of the shares of each box's volume that lie in the other."""
        common_frame(self, other)
        return max(
            float(b.contains(a.center + (_UNIT_GRID * a.size) @ a.R_world_box.T).mean())
            for a, b in ((self, other), (other, self))
        )

    def reach(self, direction: Points) -> float:
        """The box's full extent along a unit `direction`."""
        return float(np.abs(direction @ self.R_world_box) @ self.size)
