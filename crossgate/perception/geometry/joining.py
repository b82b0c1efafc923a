"""Fitting one chunk of frames to another by the frames that they share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from crossgate.operators import Points
from crossgate.perception.camera import unproject
from crossgate.perception.geometry.similarity import Similarity, fit_similarity
from crossgate.perception.interfaces import FrameGeometry

_FIT_POINTS = 40_000
_MIN_FIT_POINTS = 100
_WITNESSES = 24


@dataclass(frozen=True, eq=False)
class Chunk:
    """A model's view of some frames, in a world and a unit of its own."""

    views: Sequence[FrameGeometry]
    """Those that it could place, each with depth."""
    confidence: Sequence[NDArray[np.float32]]
    """For each view, a weight for each pixel of its depth."""
    metres_per_unit: float | None = None
    least_confidence: float = 0.0
    """A pixel below this helps to align chunks, but gives no point of the scene."""

    def confident_views(self) -> list[FrameGeometry]:
        return [
            replace(view, depth=view.depth * (confidence >= self.least_confidence))
            for view, confidence in zip(self.views, self.confidence, strict=True)
            if view.depth is not None
        ]


@dataclass(frozen=True, eq=False)
class Join:
    change: Similarity
    residual: float
    """The median misfit, as a share of depth."""
    witnesses: Points
    """A few of the shared points, in the world of the chunk that was fitted."""
    depth: float
    """Their usual depth, in the other chunk's unit."""


def join(chunk: Chunk, onto: Chunk) -> Join | None:
    """Fit by the pixels of the frames in both, each of which is one point seen twice."""
    earlier = {view.index: place for place, view in enumerate(onto.views)}
    pairs = [
        (n, earlier[view.index]) for n, view in enumerate(chunk.views) if view.index in earlier
    ]
    random, parts = np.random.default_rng(0), []
    for new, old in pairs:
        source, target = chunk.views[new], onto.views[old]
        assert source.depth is not None and target.depth is not None
        weight = np.sqrt(chunk.confidence[new] * onto.confidence[old])
        usable = (source.depth > 0) & (target.depth > 0) & (weight > 0)
        usable &= random.random(usable.shape) * usable.sum() < _FIT_POINTS / len(pairs)
        points = unproject(source, usable), unproject(target, usable)
        parts.append((*points, weight[usable], target.depth[usable]))
    if sum(len(part[0]) for part in parts) < _MIN_FIT_POINTS:
        return None
    own, other, weights, depths = map(np.concatenate, zip(*parts, strict=True))
    change, residual = fit_similarity(own, other, weights, depths)
    return Join(change, residual, random.choice(own, _WITNESSES), float(np.median(depths)))
