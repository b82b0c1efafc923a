"""Rigid motions between named frames."""

from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from crossgate.operators._units import Amount, MismatchError, Unit
from crossgate.operators._values import (
    Axes,
    Box,
    Cloud,
    Frame,
    Point,
    Points,
    Vector,
    require_same,
)
from crossgate.operators.recording import recorded

Movable = TypeVar("Movable", Point, Vector, Cloud, Box)

# Wide enough for a rotation that was printed to two decimals.
_ROUNDING = 0.03
_R_OPENCV_VEHICLE = np.array([[0.0, -1, 0], [0, 0, -1], [1, 0, 0]])


@dataclass(frozen=True, eq=False)
class Pose:
    """Where `child` lies in `parent`: `p_parent = rotation @ p_child + translation`."""

    rotation: Points
    translation: Points
    parent: Frame
    child: Frame

    def __post_init__(self) -> None:
        if self.parent.unit is not self.child.unit:
            raise MismatchError(f"A pose keeps lengths, so {self.parent} and {self.child} cannot.")

    @classmethod
    def from_matrix(cls, T_parent_child: ArrayLike, parent: Frame, child: Frame) -> "Pose":
        """From a (4, 4) or (3, 4) matrix, which may be rounded but not mirrored or scaled."""
        matrix = np.asarray(T_parent_child, float)
        turn = matrix[:3, :3]
        if not (np.allclose(turn @ turn.T, np.eye(3), atol=_ROUNDING) and np.linalg.det(turn) > 0):
            raise ValueError("the matrix is not a right-handed rigid motion")
        return cls(Rotation.from_matrix(turn).as_matrix(), matrix[:3, 3], parent, child)

    def as_matrix(self) -> Points:
        return np.vstack([np.column_stack([self.rotation, self.translation]), [0, 0, 0, 1]])

    @property
    def origin(self) -> Point:
        return Point(self.translation, self.parent)

    @property
    def forward(self) -> Vector:
        """Where the child looks, in the parent."""
        if self.child.axes is Axes.UPRIGHT:
            raise MismatchError(f"{self.child} has no forward.")
        return Vector(self.rotation[:, 2 if self.child.axes is Axes.OPENCV else 0], self.parent)

    def inverse(self) -> "Pose":
        return Pose(self.rotation.T, -self.translation @ self.rotation, self.child, self.parent)

    def apply(self, value: Movable) -> Movable:
        """A value of the child frame, in the parent."""
        require_same(self.child, value.frame)
        if isinstance(value, Box):
            center = self.rotation @ value.center + self.translation
            axes = self.rotation @ value.R_world_box
            return Box(center, value.size, axes, self.parent)
        shift = 0 if isinstance(value, Vector) else self.translation
        return type(value)(value.xyz @ self.rotation.T + shift, self.parent)

    def with_axes(self, axes: Axes) -> "Pose":
        """The same camera, with its axes named by another convention."""
        if axes is self.child.axes:
            return self
        if {axes, self.child.axes} != {Axes.OPENCV, Axes.VEHICLE}:
            raise MismatchError(f"The axes of {self.child} cannot be renamed as {axes}.")
        change = _R_OPENCV_VEHICLE if axes is Axes.VEHICLE else _R_OPENCV_VEHICLE.T
        return replace(self, rotation=self.rotation @ change, child=replace(self.child, axes=axes))


@recorded
def compose_se3(T_a_b: Pose, T_b_c: Pose) -> Pose:
    """`T_a_c`. The frame in the middle must be the same on both sides."""
    origin = T_a_b.apply(T_b_c.origin)
    return Pose(T_a_b.rotation @ T_b_c.rotation, origin.xyz, T_a_b.parent, T_b_c.child)


@recorded
def relative_se3(T_world_a: Pose, T_world_b: Pose) -> Pose:
    """`T_a_b`: the second pose as seen from the first."""
    return compose_se3(T_world_a.inverse(), T_world_b)


@recorded
def pose_distance(first: Pose, second: Pose) -> tuple[Amount, Amount]:
    """The distance and the angle between two poses that share a parent and a naming of axes."""
    if first.child.axes is not second.child.axes:
        raise MismatchError(f"{first.child} and {second.child} name their axes differently.")
    between = relative_se3(first, second)
    angle = float(np.degrees(Rotation.from_matrix(between.rotation).magnitude()))
    return Vector(between.translation, between.parent).length, Amount(angle, Unit.DEGREE)
