"""Surfaces and extents."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from crossgate.operators._units import Amount
from crossgate.operators._values import (
    WORLD,
    Box,
    Cloud,
    Point,
    Points,
    common_frame,
    require_same,
    require_upright,
)
from crossgate.operators.recording import recorded

_FOLD_POINTS = 100_000
_FACING_POINTS = 256
_TRIM = 0.002
_YAWS = np.radians(np.arange(90))
_MAX_YAW_POINTS = 4000


@recorded
def clean_geometry(cloud: Cloud, gap: float) -> Cloud:
    """The object without its strays: the pieces at least a third as big as the biggest.

    Euclidean clustering: points further than `gap` apart lie in different pieces.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    if not len(cloud.xyz):
        return cloud
    # Linking cells and not points keeps the number of pairs linear in a dense cloud.
    places = np.floor(cloud.xyz / (gap / 2))
    order, is_first = _runs(places)
    cells, cell_of = places[order[is_first]], np.empty_like(order)
    cell_of[order] = is_first.cumsum() - 1
    pairs = KDTree(cells).query_pairs(2.0, output_type="ndarray")
    graph = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(len(cells), len(cells)))
    piece = connected_components(graph, directed=False)[1][cell_of]
    sizes = np.bincount(piece)
    return Cloud(cloud.xyz[sizes[piece] >= sizes.max() / 3], cloud.frame)


@recorded
def aggregate_geometry(clouds: Iterable[Cloud], voxel: float) -> Cloud:
    """Several clouds as one, by voxel-grid downsampling: the mean point of each occupied voxel."""
    # Rows are a voxel's sum of points and their count. Folding as we go bounds the memory.
    sums, waiting, frame = [np.empty((0, 4))], 0, None
    for cloud in clouds:
        frame = require_same(frame or cloud.frame, cloud.frame)
        sums.append(np.column_stack([cloud.xyz, np.ones(len(cloud.xyz))]))
        waiting += len(cloud.xyz)
        if waiting > max(_FOLD_POINTS, len(sums[0])):
            sums, waiting = [_fold(np.concatenate(sums), voxel)], 0
    total = _fold(np.concatenate(sums), voxel)
    return Cloud(total[:, :3] / total[:, 3:], frame or WORLD)


def _fold(sums: NDArray[np.float64], voxel: float) -> NDArray[np.float64]:
    if not len(sums):
        return sums
    order, is_first = _runs(np.floor(sums[:, :3] / sums[:, 3:] / voxel))
    return np.add.reduceat(sums[order], np.flatnonzero(is_first))


def _runs(cells: Points) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """The order that brings equal rows together, and which in that order start a run."""
    order = np.lexsort(cells.T)
    return order, np.r_[True, np.diff(cells[order], axis=0).any(axis=1)]


def _bounds(values: Points) -> Points:
    return np.quantile(values, [_TRIM, 1 - _TRIM], axis=0, method="closest_observation")


@recorded
def oriented_extent(cloud: Cloud) -> Box:
    """The upright box around the points, less their outermost 0.2% on each side.

    The footprint has the least perimeter. Least area would as gladly lie diagonally across
    an L-shaped sofa.
    """
    points, frame = cloud.xyz, require_upright(cloud.frame)
    sample = points[:: 1 + len(points) // _MAX_YAW_POINTS, :2]
    cos, sin = np.cos(_YAWS), np.sin(_YAWS)
    along, across = sample @ np.stack([cos, sin]), sample @ np.stack([-sin, cos])
    best = np.argmin(np.ptp(_bounds(along), axis=0) + np.ptp(_bounds(across), axis=0))
    R_world_box = np.array([[cos[best], -sin[best], 0], [sin[best], cos[best], 0], [0, 0, 1]])
    low, high = _bounds(points @ R_world_box)
    return Box(R_world_box @ ((low + high) / 2), high - low, R_world_box, frame)


@recorded
def surface_distance(a: Box | Cloud | Point, b: Box | Cloud | Point) -> Amount:
    """The gap between closest surfaces, which is zero for things that touch or overlap.

    It is exact for boxes and points. The closest 0.2% of a cloud is passed over, so strays cannot
    close the gap.
    """
    unit = common_frame(a, b).unit
    if isinstance(a, Cloud) and isinstance(b, Cloud):
        return Amount(max(_trimmed_gap(a.xyz, b.xyz), _trimmed_gap(b.xyz, a.xyz)), unit)
    if isinstance(a, Cloud):
        return surface_distance(b, a)
    solid = a if isinstance(a, Box) else Box(a.xyz, np.zeros(3), np.eye(3))
    if isinstance(b, Box):
        return Amount(_box_gap(solid, b), unit)
    outside = np.abs(solid.to_local(np.atleast_2d(b.xyz))) - solid.size / 2
    gaps = np.sort(np.linalg.norm(np.maximum(outside, 0), axis=1))
    return Amount(float(gaps[int(_TRIM * len(gaps))]), unit)


def _box_gap(a: Box, b: Box) -> float:
    """The least-norm point among the differences of two hulls (Lawson and Hanson, chapter 23)."""
    from scipy.optimize import lsq_linear, nnls

    differences = (a.corners[:, None] - b.corners).reshape(-1, 3)
    span = np.abs(differences).max() or 1
    system = np.ones((4, len(differences)))
    system[:3] = differences.T / span
    weights = nnls(system, np.array([0.0, 0.0, 0.0, 1.0]))[0]
    step = weights @ differences / weights.sum()
    # With repeated columns, as parallel boxes give, nnls can stop short. This solver is slower.
    if (differences @ step).min() < step @ step - 1e-12 * span**2:
        axes = np.hstack([a.R_world_box * a.size, b.R_world_box * b.size])
        step = lsq_linear(axes, b.center - a.center, (-0.5, 0.5), "bvls", tol=1e-14).fun
    gap = math.hypot(*step)
    return gap if gap > 1e-12 * span else 0.0


def _trimmed_gap(points: Points, other: Points) -> float:
    rank = int(_TRIM * len(points))
    step = other.mean(axis=0) - points.mean(axis=0)
    way = step / (np.linalg.norm(step) or 1)
    along, other_along = points @ way, other @ way
    # A search from far away is slow. The two near sides give a bound, which rules most points out.
    near_side = points[np.argsort(-along)[: 8 * (rank + 1)]]
    facing = other[np.argsort(other_along)[:_FACING_POINTS]]
    bound = np.sort(cdist(near_side, facing).min(axis=1))[rank] + 1e-6
    tree = KDTree(other[other_along <= along.max() + bound], leafsize=128, balanced_tree=False)
    gaps = tree.query(points[along >= other_along.min() - bound], distance_upper_bound=bound)[0]
    return float(np.sort(gaps)[rank])
