"""One world from a model that sees only a chunk of frames at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from crossgate._errors import OutOfGpuMemoryError
from crossgate._progress import log
from crossgate.context import Basis, ChunkAlignment, Estimate
from crossgate.perception.fusion.camera import unproject
from crossgate.perception.geometry.similarity import Similarity, fit_similarity
from crossgate.perception.interfaces import Frame, FrameGeometry, GeometrySummary

_MIN_CHUNK = 4
_FIT_POINTS = 40_000
_MIN_FIT_POINTS = 100
# Assumed for a metric model indoors. Disagreement between its chunks is added to it.
METRIC_ERROR = 0.1
_RELATIVE = Estimate(Basis.UNKNOWN, None, "not measured; this model's lengths are not metres")


@dataclass(frozen=True, eq=False)
class Chunk:
    """A model's view of some frames, in a world and a unit of its own."""

    views: Sequence[FrameGeometry]
    """Those that it could place, each with depth."""
    confidence: Sequence[NDArray[np.float32]]
    """For each view, a weight for each pixel of its depth."""
    metres_per_unit: float | None = None


class ChunkAligner:
    """Runs `predict` on chunks that overlap by half, and aligns each to the last by Sim(3)."""

    def __init__(self, predict: Callable[[Sequence[Frame]], Chunk], size: int) -> None:
        self._predict, self._size = predict, size
        self._alignments: list[ChunkAlignment] = []
        self._metres_per_unit: list[float] = []
        self._warnings: list[str] = []

    def estimate(self, frames: Iterable[Frame]) -> Iterator[FrameGeometry]:
        stream = iter(frames)
        shared: list[Frame] = []
        waiting: list[Frame] = []
        previous, last_scale, given, placed = None, 1.0, 0, 0
        while waiting := waiting + list(islice(stream, max(0, self._size - len(waiting)))):
            chunk, fresh = self._run(shared, waiting)
            shared, waiting = (shared + fresh)[-(self._size // 2) :], waiting[len(fresh) :]
            given += len(fresh)
            to_world = Similarity()
            if previous:
                fitted = _fit(chunk, previous)
                if fitted is None:
                    self._warnings.append(f"The camera was lost at frame {fresh[0].index}.")
                    given += len(waiting) + sum(1 for _ in stream)
                    break
                to_world, residual = fitted
                self._alignments.append(
                    ChunkAlignment(fresh[0].index, residual, to_world.scale / last_scale)
                )
            if not chunk.views:
                continue
            previous, last_scale = _moved(chunk, to_world), to_world.scale
            if chunk.metres_per_unit:
                self._metres_per_unit.append(chunk.metres_per_unit / to_world.scale)
            is_key = {frame.index: frame.is_key for frame in fresh}
            for view in previous.views:
                if view.index in is_key:
                    placed += 1
                    yield view if is_key[view.index] else replace(view, depth=None)
        if placed < given:
            self._warnings.append(f"Only {placed} of {given} frames could be placed.")

    def summary(self) -> GeometrySummary:
        votes = self._metres_per_unit
        scale, factor = voted_scale(votes) if votes else (_RELATIVE, 1.0)
        return GeometrySummary(scale, True, tuple(self._warnings), factor, tuple(self._alignments))

    def _run(self, shared: list[Frame], waiting: list[Frame]) -> tuple[Chunk, list[Frame]]:
        """Predict the next chunk, as large as fits. Also gives the frames that are new in it."""
        while True:
            overlap = shared[-(self._size // 2) :]
            fresh = waiting[: self._size - len(overlap)]
            try:
                return self._predict(overlap + fresh), fresh
            except OutOfGpuMemoryError:
                tried = len(overlap) + len(fresh)
                if tried <= _MIN_CHUNK:
                    raise
            # Outside the handler, whose traceback would keep the failed attempt's tensors alive.
            self._size = max(_MIN_CHUNK, tried // 2)
            note = f"The GPU ran out of memory at {tried} frames, so chunks hold {self._size}."
            log.warning("%s", note)
            self._warnings.append(note)


def _moved(chunk: Chunk, change: Similarity) -> Chunk:
    views = [
        replace(
            view,
            T_world_camera=change.apply_to_pose(view.T_world_camera),
            depth=None if view.depth is None else view.depth * np.float32(change.scale),
        )
        for view in chunk.views
    ]
    return replace(chunk, views=views)


def _fit(chunk: Chunk, previous: Chunk) -> tuple[Similarity, float] | None:
    """Fit by the pixels of the frames in both, each of which is one point seen twice."""
    earlier = {view.index: place for place, view in enumerate(previous.views)}
    pairs = [
        (n, earlier[view.index]) for n, view in enumerate(chunk.views) if view.index in earlier
    ]
    random, parts = np.random.default_rng(0), []
    for new, old in pairs:
        source, target = chunk.views[new], previous.views[old]
        assert source.depth is not None and target.depth is not None
        weight = np.sqrt(chunk.confidence[new] * previous.confidence[old])
        usable = (source.depth > 0) & (target.depth > 0) & (weight > 0)
        usable &= random.random(usable.shape) * usable.sum() < _FIT_POINTS / len(pairs)
        points = unproject(source, usable), unproject(target, usable)
        parts.append((*points, weight[usable], target.depth[usable]))
    if sum(len(part[0]) for part in parts) < _MIN_FIT_POINTS:
        return None
    return fit_similarity(*map(np.concatenate, zip(*parts, strict=True)))


def voted_scale(metres_per_unit: Sequence[float]) -> tuple[Estimate, float]:
    """Each chunk guesses the scale anew, so all of them have a vote."""
    error = float(np.hypot(METRIC_ERROR, np.std(np.log(metres_per_unit))))
    scale = Estimate(Basis.MODEL, error, "estimated by a metric depth model")
    return scale, float(np.median(metres_per_unit))
