"""Multi-view stereo: depth for the key frames of a posed sequence, where several views agree."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from crossgate._progress import track
from crossgate.perception.camera import depth_at, project, unproject
from crossgate.perception.geometry.plane_sweep import Shot, sweep
from crossgate.perception.images import DEPTH_SIDE, fit_within, resample
from crossgate.perception.interfaces import Frame, FrameGeometry

_PLANES, _NEIGHBOURS = 64, 4
# In multiples of a scene's usual depth.
_NEAREST, _FARTHEST = 0.3, 4.0
# In degrees at the surface. Less gives a poor depth, and more a poor match.
_BEST_ANGLE, _LEAST_ANGLE = 9.0, 1.5
_LEAST_OVERLAP = 0.25
_LEAST_CORRELATION, _SURE_CORRELATION = 0.25, 0.7
_AGREEMENT, _WITNESSES = 0.04, 8
_PROBES = 8


def grey_of(frame: Frame) -> NDArray[np.uint8]:
    image = Image.fromarray(frame.image).convert("L")
    return np.asarray(image.resize(fit_within(*image.size, DEPTH_SIDE), Image.Resampling.LANCZOS))


def with_stereo_depth(shots: Sequence[Shot], keys: Collection[int]) -> Iterator[FrameGeometry]:
    """Each shot's view, and depth for the `keys`. Any depth that a view has already is kept."""
    usual = _usual_depth(shots)
    swept: dict[int, FrameGeometry] = {}
    is_sure: dict[int, NDArray[np.bool_]] = {}
    wanted = [shot for shot in shots if usual and shot.view.index in keys]
    for shot in track(wanted, "Finding depth by stereo"):
        depths = usual / np.linspace(1 / _NEAREST, 1 / _FARTHEST, _PLANES)
        if others := _neighbours(shot, shots, usual)[:_NEIGHBOURS]:
            depth, correlation = sweep(shot, others, depths)
            swept[shot.view.index] = replace(shot.view, depth=depth)
            is_sure[shot.view.index] = correlation > _LEAST_CORRELATION
    for shot in shots:
        view = shot.view
        if view.index not in swept:
            yield view
            continue
        near = _neighbours(shot, [one for one in wanted if one.view.index in swept], usual)
        witnesses = [swept[one.view.index] for one in near[:_WITNESSES]]
        agreeing = _agreeing(swept[view.index], witnesses)
        depth = np.multiply(
            np.asarray(swept[view.index].depth), agreeing + is_sure[view.index] >= 2
        )
        depth = resample(depth, (shot.grey if view.depth is None else view.depth).shape)
        known = 0 if view.depth is None else view.depth
        yield replace(view, depth=np.where(known, known, depth).astype(np.float32))


def _usual_depth(shots: Sequence[Shot]) -> float:
    """In the poses' own unit. 0 if the camera never moves, or nothing matches."""
    known = [one.view.depth for one in shots if one.view.depth is not None]
    found = [np.median(depth[depth > 0]) for depth in known if depth.any()]
    places = np.array([one.view.T_world_camera[:3, 3] for one in shots]).reshape(-1, 3)
    if not found and (spread := np.linalg.norm(places.std(axis=0))) > 0:
        # What is filmed lies about as far away as the camera travels, give or take a lot.
        depths = spread * np.geomspace(0.1, 30, 2 * _PLANES)
        for shot in shots[:: 1 + len(shots) // _PROBES]:
            if others := _neighbours(shot, shots, 2 * spread)[:_NEIGHBOURS]:
                depth, correlation = sweep(shot, others, depths)
                found += depth[(correlation > _SURE_CORRELATION) & (depth > 0)][::16].tolist()
    return float(np.median(found)) if found else 0.0


def _neighbours(shot: Shot, shots: Sequence[Shot], depth: float) -> list[Shot]:
    """Those that show the same part of the scene from a useful angle, best first."""
    plane = replace(shot.view, depth=np.full((5, 5), depth, np.float32))
    points = unproject(plane, np.ones((5, 5), bool))
    own = _unit(points - shot.view.T_world_camera[:3, 3])
    merits = np.zeros(len(shots))
    for number, other in enumerate(shots):
        positions = project(other.view, points)[0]
        is_seen = ((positions > 0) & (positions < 1)).all(axis=1)
        cosines = (own * _unit(points - other.view.T_world_camera[:3, 3])).sum(axis=1)
        angles = np.degrees(np.arccos(cosines.clip(-1, 1)))
        if is_seen.mean() >= _LEAST_OVERLAP:
            fit = np.minimum(angles / _BEST_ANGLE, _BEST_ANGLE / np.maximum(angles, 1e-6))
            merits[number] = (is_seen * (angles > _LEAST_ANGLE) * fit).mean()
    return [shots[n] for n in np.argsort(-merits, kind="stable") if merits[n] > 0]


def _unit(vectors: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12))


def _agreeing(view: FrameGeometry, witnesses: Sequence[FrameGeometry]) -> NDArray[np.int_]:
    """For each pixel, how many of the witnesses found a surface at the same place."""
    assert view.depth is not None
    points, counts = unproject(view, view.depth > 0), np.zeros(view.depth.shape, int)
    for witness in witnesses:
        _, depths, measured = depth_at(witness, points)
        counts[view.depth > 0] += np.abs(measured - depths) < _AGREEMENT * depths
    return counts
