from collections.abc import Iterable, Iterator

from crossgate.context import Basis, Estimate
from crossgate.perception.interfaces import Frame, FrameGeometry, GeometrySummary
from crossgate.perception.readers import Capture

_SCALE = Estimate(Basis.SENSOR, 0.01, "measured by the capture's depth sensor")


class SensorGeometry:
    """A capture's own depth and poses."""

    identity = "sensor"

    def __init__(self, capture: Capture) -> None:
        self._capture = capture

    def load(self) -> None:
        """There is no model."""

    def estimate(self, frames: Iterable[Frame]) -> Iterator[FrameGeometry]:
        for frame in frames:
            yield self._capture.geometry(frame.index, with_depth=frame.is_key)

    def summary(self) -> GeometrySummary:
        return GeometrySummary(_SCALE, dense=True)
