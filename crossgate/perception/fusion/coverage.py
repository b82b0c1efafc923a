"""Which points of the fused cloud each key frame sees, and each of its regions covers."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, sparse

from crossgate.operators import Cloud, Points, aggregate_geometry
from crossgate.perception.camera import depth_at, unproject
from crossgate.perception.fusion.naming import Namer, weighted_embedding
from crossgate.perception.fusion.options import OPTIONS, Tolerances
from crossgate.perception.interfaces import FrameGeometry, Mask, Region

Indices = NDArray[np.integer[Any]]

# Fewer make no box.
LEAST_POINTS = 4


class Outline(NamedTuple):
    """A region, without its pixels."""

    frame: int
    place: int
    """Among its frame's masks."""
    score: float
    looks: NDArray[np.float16]


@dataclass(frozen=True, eq=False)
class Coverage:
    points: Points
    outlines: Sequence[Outline]
    view_of: Indices
    """For each outline, its frame's row in `sees`."""
    sees: sparse.csr_array
    """(views, points)."""
    covers: sparse.csr_array
    """(outlines, points)."""


def coverage_of(
    key_views: Callable[[], Iterable[FrameGeometry]],
    masks_of: Callable[[int], Sequence[Mask]],
    tolerances: Tolerances,
    namer: Namer,
) -> Coverage:
    """Points are projected into the masks, which forgives a depth's error along its own ray."""
    clouds = (Cloud(unproject(v, v.depth > 0)) for v in key_views() if v.depth is not None)
    points = aggregate_geometry(clouds, OPTIONS.vote_voxel).xyz
    outlines, view_of, sees, covers = [], [], list[Indices](), []
    for view in key_views():
        if view.depth is None or not view.depth.any():
            continue
        is_sensor = tolerances is OPTIONS.dense
        positions, depths, measured = depth_at(view if is_sensor else _filled(view), points)
        reach = tolerances.surface_error + tolerances.depth_error * depths
        seen = np.flatnonzero(np.abs(measured - depths) < reach).astype(np.int32)
        for place, mask in enumerate(masks_of(view.index)):
            assert isinstance(mask, Region)
            columns, rows = (positions[seen] * mask.pixels.shape[::-1]).astype(int).T
            covered = seen[mask.pixels[rows, columns]]
            # A mask takes in the floor between legs, and a black seat may have no depth of its own.
            if namer.stands_up(mask):
                covered = covered[points[covered, 2] > OPTIONS.floor_clearance]
            if len(covered) >= LEAST_POINTS:
                outlines.append(Outline(view.index, place, mask.score, weighted_embedding(mask)))
                view_of.append(len(sees))
                covers.append(covered)
        sees.append(seen)
    matrices = incidence(sees, len(points)), incidence(covers, len(points))
    return Coverage(points, outlines, np.array(view_of, int), *matrices)


def incidence(rows: Sequence[Indices], width: int) -> sparse.csr_array:
    """True in the columns that each row lists."""
    columns = np.concatenate([np.empty(0, np.int32), *rows])
    starts = np.cumsum([0, *map(len, rows)]).astype(np.int32)
    return sparse.csr_array((np.ones(len(columns), bool), columns, starts), (len(rows), width))


def _filled(view: FrameGeometry) -> FrameGeometry:
    """Stereo's holes are no sign that something is hidden, so each gets the nearest depth."""
    assert view.depth is not None
    nearest = ndimage.distance_transform_edt(view.depth == 0, None, False, True)
    return replace(view, depth=view.depth[tuple(nearest)])
