"""Finding up, the floor and scale. No input's own axes are trusted to give them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from crossgate.context import Basis, Estimate
from crossgate.operators import Cloud, Points, aggregate_geometry
from crossgate.perception.camera import unproject
from crossgate.perception.fusion.options import OPTIONS
from crossgate.perception.interfaces import FrameGeometry, GeometrySummary

Views = Callable[[], Iterable[FrameGeometry]]
"""Gives the views afresh at each call."""

_POINTS_PER_VIEW = 6000
_PLANE_SAMPLES = 200_000
_MAX_PLANES = 1500
_MAX_SCORED_POINTS = 6000
_TYPICAL_DEPTH = 2.0
_SAID_UP_ERROR = 7.0


@dataclass(frozen=True, eq=False)
class World:
    """The upright world: `p_world = scale * R_world_input @ (p_input - origin)`."""

    R_world_input: Points
    origin: Points
    factor: float
    up: Estimate
    scale: Estimate
    floor_found: bool

    def place(self, view: FrameGeometry) -> FrameGeometry:
        pose = np.eye(4)
        pose[:3, :3] = self.R_world_input @ view.T_world_camera[:3, :3]
        pose[:3, 3] = self.factor * self.R_world_input @ (view.T_world_camera[:3, 3] - self.origin)
        depth = None if view.depth is None else view.depth * np.float32(self.factor)
        return replace(view, T_world_camera=pose, depth=depth)


def sample_cloud(views: Iterable[FrameGeometry], voxel: float) -> Points:
    clouds = (unproject(view, view.depth > 0) for view in views if view.depth is not None)
    return aggregate_geometry(
        (Cloud(c[:: 1 + len(c) // _POINTS_PER_VIEW]) for c in clouds), voxel
    ).xyz


def find_world(
    views: Views, summary: GeometrySummary, said_up: Points | None = None
) -> World | None:
    """The upright world of these views, or None if they hold no depth."""
    depths = [
        np.median(view.depth[view.depth > 0])
        for view in views()
        if view.depth is not None and (view.depth > 0).any()
    ]
    if not depths:
        return None
    # Lengths may be relative, so tolerances are shares of the distance at which things were seen.
    typical_depth = float(np.median(depths))
    thickness = typical_depth * (0.012 if summary.dense else 0.02)
    poses = np.array([view.T_world_camera for view in views()])
    cameras = poses[:, :3, 3]
    up, up_error = _up_from_cameras(poses)
    how = "from how the camera was held; no floor found"
    # A caller's word is taken unless the cameras say otherwise.
    if said_up is not None and said_up @ up > np.cos(np.radians(3 * up_error)):
        up, up_error, how = said_up, _SAID_UP_ERROR, "as given; no floor found"
    floor = _find_floor(sample_cloud(views(), 2 * thickness), cameras, up, up_error, thickness)

    measured = summary.scale if summary.scale and summary.scale.error is not None else None
    if floor is None:
        origin = cameras[0]
        up_known = Estimate(Basis.PRIOR, up_error, how)
        factor = _TYPICAL_DEPTH / typical_depth
        guessed = Estimate(Basis.UNKNOWN, None, "not measured; lengths are not metres")
    else:
        up, level = floor
        heights = cameras @ up - level
        origin = cameras[0] - heights[0] * up
        basis = measured.basis if measured else Basis.MODEL
        up_known = Estimate(
            basis, 1.0 if summary.dense else 3.0, "from a plane fitted to the floor"
        )
        factor = OPTIONS.camera_height / float(np.median(heights))
        guessed = Estimate(
            Basis.PRIOR,
            OPTIONS.camera_height_error,
            f"not measured; assumes that the camera was {OPTIONS.camera_height} m above the floor",
        )
        if summary.may_be_metres and abs(np.log(factor)) < OPTIONS.camera_height_error:
            method = "assumes that the poses are in metres, which fits the camera's height"
            factor, guessed = 1.0, Estimate(Basis.MODEL, OPTIONS.assumed_metres_error, method)

    # +x is the first camera's right, or its forward if it was held on its side.
    axes = poses[0, :3, :3].T[[0, 2]]
    x = next(axis for axis in axes if abs(axis @ up) < 0.8)
    y = np.cross(up, x) / np.linalg.norm(np.cross(up, x))
    return World(
        R_world_input=np.array([np.cross(y, up), y, up]),
        origin=origin,
        factor=summary.metres_per_unit if measured else factor,
        up=up_known,
        scale=summary.scale or guessed,
        floor_found=floor is not None,
    )


def _up_from_cameras(poses: Points) -> tuple[Points, float]:
    """People keep a camera's x axis level, so up is square to all of them. Also gives degrees."""
    rights, tops = poses[:, :3, 0], -poses[:, :3, 1]
    top = tops.mean(axis=0)
    top /= np.linalg.norm(top) or 1
    spread = rights.T @ rights / len(rights)
    # Without turning, the x axes leave pitch open; the top of the picture then settles it.
    up = np.linalg.eigh(spread + 0.003 * (np.eye(3) - np.outer(top, top)))[1][:, 0]
    turned = np.linalg.eigvalsh(spread)[1] > 0.03
    return (up if up @ top >= 0 else -up), (7.0 if turned else 20.0)


def _find_floor(
    cloud: Points, cameras: Points, up: Points, up_error: float, thickness: float
) -> tuple[Points, float] | None:
    """The normal and offset of a wide, roughly level plane with next to nothing under it.

    RANSAC (Fischler and Bolles, 1981) finds it, and total least squares refines it.
    """
    if len(cloud) < OPTIONS.floor_points:
        return None
    random = np.random.default_rng(0)
    a, b, c = cloud[random.integers(len(cloud), size=(3, _PLANE_SAMPLES))]
    normals = np.cross(b - a, c - a)
    normals *= (np.sign(normals @ up) / np.maximum(np.linalg.norm(normals, axis=1), 1e-12))[:, None]
    levels = np.einsum("ij,ij->i", normals, a)
    plausible = (normals @ up > np.cos(np.radians(2.5 * up_error))) & (
        normals @ np.median(cameras, axis=0) - levels > 10 * thickness
    )
    normals, levels = normals[plausible][:_MAX_PLANES], levels[plausible][:_MAX_PLANES]
    if not len(normals):
        return None

    scored = random.permutation(cloud)[:_MAX_SCORED_POINTS]
    # A table top may hold more points than the floor does, but much of the room lies below it.
    support = [
        (np.abs(heights) < thickness).mean() - (heights < -3 * thickness).mean()
        for heights in (scored @ n - offset for n, offset in zip(normals, levels, strict=True))
    ]
    best = np.argmax(support)
    if support[best] < OPTIONS.floor_share:
        return None
    normal, level = normals[best], levels[best]
    for _ in range(3):
        floor = cloud[np.abs(cloud @ normal - level) < thickness]
        if len(floor) < OPTIONS.floor_points:
            return None
        variances, directions = np.linalg.eigh(np.cov(floor.T))
        normal = directions[:, 0] * np.sign(directions[:, 0] @ up)
        level = floor.mean(axis=0) @ normal
    # A slice through the foot of one wall is long but not wide.
    return (normal, float(level)) if variances[1] > (5 * thickness) ** 2 else None
