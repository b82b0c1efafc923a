from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Points: TypeAlias = NDArray[np.floating[Any]]


@dataclass(frozen=True, eq=False)
class Box:
    """An oriented box."""

    center: Points
    """(3,)"""
    size: Points
    """(3,) full lengths along the box's axes."""
    R_world_box: Points
    """(3, 3), whose columns are the box's axes."""

    def to_local(self, points: Points) -> Points:
        """(N, 3) world points along the box's axes, from its centre."""
        return (points - self.center) @ self.R_world_box

    def contains(self, points: Points) -> NDArray[np.bool_]:
        return np.asarray((np.abs(self.to_local(points)) <= self.size / 2 + 1e-9).all(axis=1))

    def reach(self, direction: Points) -> float:
        """The box's full extent along a unit `direction`."""
        return float(np.abs(direction @ self.R_world_box) @ self.size)
