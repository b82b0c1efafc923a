import itertools
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Points: TypeAlias = NDArray[np.floating[Any]]

_UNIT_GRID = np.array(list(itertools.product(np.linspace(-0.4, 0.4, 5), repeat=3)))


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

    def overlap(self, other: "Box") -> float:
        """Roughly, the larger of the shares of each box's volume that lie in the other."""
        return max(
            float(b.contains(a.center + (_UNIT_GRID * a.size) @ a.R_world_box.T).mean())
            for a, b in ((self, other), (other, self))
        )

    def reach(self, direction: Points) -> float:
        """The box's full extent along a unit `direction`."""
        return float(np.abs(direction @ self.R_world_box) @ self.size)
