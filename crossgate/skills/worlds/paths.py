"""Ways over the free floor of one storey."""

import math
from functools import cache
from typing import Any

import numpy as np

from crossgate.operators import Points
from crossgate.skills.evidence import Obstacle, Refusal
from crossgate.skills.worlds.layout import Layout

BODY, STEP = 0.15, 0.08
"""In metres: half of a walker's width, and the grid's least step."""

# How near counts as being there, and how far the last stretch may go over furniture.
_ARRIVED, _OVER_FURNITURE = 0.3, 2.5
_HALF_WALL, _WIDEST_GAP, _GAP_PRECISION = 0.05, 4.0, 0.01
_MOST_CELLS = 40_000
_STEPS = ((0, 1), (1, 0), (1, 1), (1, -1), (1, 2), (2, 1), (1, -2), (2, -1))


class Floor:
    """Dijkstra's shortest paths, on a grid of the places where a walker has room."""

    def __init__(self, layout: Layout) -> None:
        import shapely

        self._layout, kinds = layout, layout.kinds[layout.obstacles]
        rows = layout.obstacles[~np.char.endswith(kinds, "door") & (kinds != "wall")]
        walls = layout.building.barriers[layout.storey].difference(
            layout.outline.boundary.buffer(BODY)
        )
        solid = shapely.union_all(
            [*layout.shapes[rows], walls.buffer(_HALF_WALL, cap_style="flat")]
        )
        self._free = layout.outline.difference(solid)
        x, y, right, top = layout.outline.bounds
        self.step = max(STEP, math.sqrt((right - x) * (top - y) / _MOST_CELLS))
        grid = np.stack(
            np.meshgrid(*(np.arange(*ends, self.step) for ends in ((x, right), (y, top)))), -1
        )
        is_free = self._without_pockets(
            grid, shapely.contains_xy(self._free.buffer(-BODY), *grid.T).T
        )
        self.cells, self._graph = grid[is_free], _graph_of(is_free, self.step)
        self.gaps_to, self._walked = cache(self._gaps_to), cache(self._walked_to)

    def _without_pockets(self, grid: Points, is_free: Any) -> Any:
        """Only each room's largest stretch of floor is a place to start or end."""
        import shapely
        from scipy.ndimage import label

        regions, building = label(is_free)[0], self._layout.building
        shapes = (
            s
            for s, r in zip(building.shapes, building.rooms, strict=True)
            if r.storey == self._layout.storey
        )
        each = (regions[is_free & shapely.contains_xy(shape, *grid.T).T] for shape in shapes)
        if not (largest := [np.bincount(own).argmax() for own in each if len(own)]):
            raise Refusal(Obstacle.NO_FLOOR, "no free floor was found")
        return np.isin(regions, largest)

    def _gaps_to(self, row: int) -> Points:
        """From each cell. To a window behind furniture, the last stretch is straight."""
        import shapely

        layout = self._layout
        gaps = np.asarray(shapely.distance(shapely.points(self.cells), layout.shapes[row]))
        near = np.flatnonzero(gaps <= _OVER_FURNITURE)
        is_parted = layout.building.are_parted(
            self.cells[near], layout.storey, [layout.instances[row]]
        )
        if not len(near := near[~is_parted[:, 0]]):
            raise Refusal(Obstacle.DEGENERATE, "no way round the furniture was found")
        return np.where(np.isin(np.arange(len(gaps)), near), gaps, np.inf)

    def gaps_from(self, place: Points) -> Points:
        return np.asarray(np.linalg.norm(self.cells - place, axis=1))

    def _walked_to(self, row: int) -> tuple[Points, Any]:
        from scipy.sparse.csgraph import dijkstra

        gaps = self.gaps_to(row)
        ends = np.flatnonzero(gaps <= gaps.min() + BODY)
        lengths, after, end = dijkstra(
            self._graph, False, ends, min_only=True, return_predecessors=True
        )
        return lengths + gaps[end.clip(0)], after

    def _best_start(self, gaps: Points, goal: int) -> tuple[float, int]:
        totals = np.where(gaps <= gaps.min() + _ARRIVED, self._walked(goal)[0] + gaps, np.inf)
        return float(totals.min()), int(totals.argmin())

    def length(self, gaps: Points, goal: int) -> float:
        """From what is `gaps` from each cell. It is infinite if there is no way."""
        return self._best_start(gaps, goal)[0]

    def path(self, start: int, goal: int) -> Points:
        """Its cells, from one object to another."""
        cells, after = [self._best_start(self.gaps_to(start), goal)[1]], self._walked(goal)[1]
        while after[cells[-1]] >= 0:
            cells.append(after[cells[-1]])
        return np.asarray(self.cells[cells])

    def narrowest(self, start: int, goal: int) -> float:
        """The widest thing that gets from one object to the other by any way, by bisection."""
        import shapely

        rows, low, high = [start, goal], 0.0, _WIDEST_GAP
        reaches = np.array([[self.gaps_to(row).min() + _ARRIVED] for row in rows])
        ends = [
            shapely.multipoints(self.cells[self.gaps_to(row) <= reach])
            for row, reach in zip(rows, reaches, strict=True)
        ]
        while high - low > _GAP_PRECISION:
            width = (low + high) / 2
            parts = shapely.get_parts(self._free.buffer(-width / 2))
            arrives = shapely.dwithin(
                np.array(ends)[:, None], parts, max(width / 2 - BODY, self.step)
            )
            low, high = (width, high) if arrives.all(axis=0).any() else (low, width)
        return low


def _graph_of(is_free: Any, step: float) -> Any:
    from scipy.sparse import coo_array

    numbers = np.where(is_free, is_free.cumsum().reshape(is_free.shape) - 1, -1)
    numbers, edges = np.pad(numbers, 2, constant_values=-1), []
    for move in _STEPS:
        other = np.roll(numbers, move, axis=(0, 1))
        both = (numbers >= 0) & (other >= 0)
        edges.append((np.full(both.sum(), step * math.hypot(*move)), numbers[both], other[both]))
    lengths, first, second = map(np.concatenate, zip(*edges, strict=True))
    return coo_array((lengths, (first, second)), (is_free.sum(),) * 2).tocsr()
