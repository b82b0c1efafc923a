"""Surfaces and extents."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from crossgate.operators._box import Box, Points

_FOLD_POINTS = 100_000
_TRIM = 0.002
_YAWS = np.radians(np.arange(90))
_MAX_YAW_POINTS = 4000


def clean_geometry(points: Points, gap: float) -> NDArray[np.bool_]:
    """Which of (N, 3) points are the object: the pieces at least a third as big as the biggest.

    Points further than `gap` apart lie in different pieces.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    # Linking cells and not points keeps the number of pairs linear in a dense cloud.
    cells, cell_of = np.unique(np.floor(points / (gap / 2)), axis=0, return_inverse=True)
    pairs = KDTree(cells).query_pairs(2.0, output_type="ndarray")
    graph = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(len(cells), len(cells)))
    piece = connected_components(graph, directed=False)[1][cell_of]
    sizes = np.bincount(piece)
    return np.asarray(sizes[piece] >= sizes.max() / 3)


def aggregate_geometry(clouds: Iterable[Points], voxel: float) -> Points:
    """Several (N, 3) clouds as one, with the mean point of each occupied voxel."""
    # Rows are a voxel's sum of points and their count. Folding as we go bounds the memory.
    sums, waiting = [np.empty((0, 4))], 0
    for cloud in clouds:
        sums.append(np.column_stack([cloud, np.ones(len(cloud))]))
        waiting += len(cloud)
        if waiting > max(_FOLD_POINTS, len(sums[0])):
            sums, waiting = [_fold(np.concatenate(sums), voxel)], 0
    total = _fold(np.concatenate(sums), voxel)
    return total[:, :3] / total[:, 3:]


def _fold(sums: NDArray[np.float64], voxel: float) -> NDArray[np.float64]:
    if not len(sums):
        return sums
    cells = np.floor(sums[:, :3] / sums[:, 3:] / voxel)
    order = np.lexsort(cells.T)
    starts = np.flatnonzero(np.r_[True, np.diff(cells[order], axis=0).any(axis=1)])
    return np.add.reduceat(sums[order], starts)


def _bounds(values: Points) -> Points:
    return np.quantile(values, [_TRIM, 1 - _TRIM], axis=0, method="closest_observation")


def oriented_extent(points: Points) -> Box:
    """The upright box around (N, 3) points, less their outermost 0.2% on each side.

    The footprint has the least perimeter. Least area would as gladly lie diagonally across
    an L-shaped sofa.
    """
    sample = points[:: 1 + len(points) // _MAX_YAW_POINTS, :2]
    cos, sin = np.cos(_YAWS), np.sin(_YAWS)
    along, across = sample @ np.stack([cos, sin]), sample @ np.stack([-sin, cos])
    best = np.argmin(np.ptp(_bounds(along), axis=0) + np.ptp(_bounds(across), axis=0))
    R_world_box = np.array([[cos[best], -sin[best], 0], [sin[best], cos[best], 0], [0, 0, 1]])
    low, high = _bounds(points @ R_world_box)
    return Box(R_world_box @ ((low + high) / 2), high - low, R_world_box)


def surface_distance(a: Box | Points, b: Box | Points) -> float:
    """The gap between the closest surfaces of two boxes (exact) or two (N, 3) point sets.

    Between point sets the closest 0.2% of each is passed over, so strays cannot close the gap.
    """
    if isinstance(a, Box) and isinstance(b, Box):
        from scipy.optimize import lsq_linear

        half_axes = np.hstack([a.R_world_box * a.size, -b.R_world_box * b.size]) / 2
        closest = lsq_linear(
            half_axes, b.center - a.center, bounds=(-1, 1), method="bvls", max_iter=100
        )
        return float(np.linalg.norm(closest.fun))
    if isinstance(a, Box) or isinstance(b, Box):
        raise TypeError("give two boxes or two point sets")
    return max(_trimmed_gap(a, b), _trimmed_gap(b, a))


def _trimmed_gap(points: Points, other: Points) -> float:
    rank = int(_TRIM * len(points))
    tree = KDTree(other, balanced_tree=False)
    # A search from far away is slow. The points on the near side give a bound that cuts it short.
    toward = points @ (other.mean(axis=0) - points.mean(axis=0))
    near_side = points[np.argsort(-toward)[: 8 * (rank + 1)]]
    bound = np.sort(tree.query(near_side)[0])[rank]
    return float(np.sort(tree.query(points, distance_upper_bound=bound + 1e-6)[0])[rank])
