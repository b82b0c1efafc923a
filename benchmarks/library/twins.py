"""A plain video's geometry against the RGB-D capture that holds every third of its frames."""

from pathlib import Path

import numpy as np

from benchmarks.library.rooms import capture_at
from crossgate.context import Context
from crossgate.context.store import stages_of
from crossgate.perception.geometry.similarity import fit_similarity
from crossgate.perception.images import resample
from crossgate.perception.stage_files import read_geometry

HEADER = "| Video | Frames placed | Pose error | Depth found | Depth error | Scale error | Stated |"

_STEP = 3


def poses_from_world(context: Context, twin: Path) -> np.ndarray:
    """The (4, 4) similarity that lays the video's cameras on the capture's."""
    capture = capture_at(twin)
    placed = {v.frame: v.T_world_camera for v in context.trajectory if v.T_world_camera is not None}
    shared = [frame for frame in placed if frame % _STEP == 0]
    own = np.array([placed[frame][:3, 3] for frame in shared])
    true = np.array([capture.views[frame // _STEP].T_world_camera[:3, 3] for frame in shared])
    fit = fit_similarity(own, true, *np.ones((2, len(own))))[0]
    move = fit.apply_to_pose(np.eye(4))
    move[:3, :3] *= fit.scale
    return move


def errors(context: Context, store: Path, twin: Path) -> str:
    """Medians. Poses and depth are judged after a Sim(3) fit, and scale by that fit's own."""
    capture = capture_at(twin)

    def fitted(poses: dict[int, np.ndarray]) -> tuple[float, float]:
        shared = [frame for frame in poses if frame % _STEP == 0]
        own = np.array([poses[frame][:3, 3] for frame in shared])
        true = np.array([capture.views[frame // _STEP].T_world_camera[:3, 3] for frame in shared])
        fit = fit_similarity(own, true, *np.ones((2, len(own))))[0]
        moved = [fit.apply_to_pose(poses[frame])[:3, 3] for frame in shared]
        return fit.scale, float(np.median(np.linalg.norm(moved - true, axis=1)))

    placed = {v.frame: v.T_world_camera for v in context.trajectory if v.T_world_camera is not None}
    scale, pose_error = fitted(placed)
    views = list(read_geometry(store / stages_of(context.provenance.settings)[1]))
    unit = fitted({view.index: view.T_world_camera for view in views})[0]
    keys, found, misses = {view.frame for view in context.trajectory if view.image}, [], []
    for view in (view for view in views if view.index in keys and view.index % _STEP == 0):
        true = capture.geometry(view.index // _STEP).depth
        assert true is not None and view.depth is not None
        own = unit * resample(view.depth, true.shape)[true > 0]
        found.append(np.mean(own > 0))
        misses.append(np.abs(own / true[true > 0] - 1)[own > 0])
    return (
        f"| {context.scene} | {len(placed)} of {len(context.trajectory)} | {pose_error:.2f} m | "
        f"{np.mean(found):.0%} | {np.median(np.concatenate(misses)):.1%} | {1 / scale - 1:+.0%} | "
        f"{context.contract.scale.error:.0%} |"
    )
