"""A chunked model's depth in the world of a capture that has its own poses."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
from scipy.spatial.distance import pdist

from crossgate.perception.geometry.chunks import Chunk, voted_scale
from crossgate.perception.geometry.posed import TRACKED_SCALE
from crossgate.perception.interfaces import Frame, FrameGeometry, GeometrySummary
from crossgate.perception.readers.capture import Capture


class PosedChunks:
    """The poses stand, so each chunk needs only a scale: that of its cameras to the given ones."""

    def __init__(
        self, predict: Callable[[Sequence[Frame]], Chunk], size: int, capture: Capture
    ) -> None:
        self._predict, self._size, self._capture = predict, size, capture
        self._metres_per_unit: list[float] = []

    def estimate(self, frames: Iterable[Frame]) -> Iterator[FrameGeometry]:
        stream, last = iter(frames), list[Frame]()
        while fresh := list(islice(stream, self._size)):
            # A short last chunk is filled up from the one before.
            last = (last + fresh)[-self._size :]
            chunk = self._predict(last)
            given = {f.index: self._capture.geometry(f.index, with_depth=False) for f in last}
            own = pdist(np.reshape([v.T_world_camera[:3, 3] for v in chunk.views], (-1, 3)))
            true = pdist(
                np.reshape([given[v.index].T_world_camera[:3, 3] for v in chunk.views], (-1, 3))
            )
            scale = np.linalg.norm(true) / np.linalg.norm(own) if own.any() else 0
            if scale and chunk.metres_per_unit:
                self._metres_per_unit.append(float(chunk.metres_per_unit / scale))
            depths = {view.index: view.depth for view in chunk.views if scale}
            for frame in fresh:
                depth = depths.get(frame.index) if frame.is_key else None
                scaled = None if depth is None else depth * np.float32(scale)
                yield replace(given[frame.index], depth=scaled)

    def summary(self) -> GeometrySummary:
        if self._capture.in_metres:
            return GeometrySummary(TRACKED_SCALE, dense=True)
        if not self._metres_per_unit:
            return GeometrySummary(None, dense=True, may_be_metres=True)
        scale, factor = voted_scale(self._metres_per_unit)
        return GeometrySummary(scale, True, (), factor)
