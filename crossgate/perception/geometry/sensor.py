from collections.abc import Iterable, Iterator

from crossgate._errors import CrossgateError
from crossgate.context import Basis, Estimate
from crossgate.perception.interfaces import Frame, FrameGeometry, GeometrySummary, Source
from crossgate.perception.readers.capture import Capture

_SCALE = Estimate(Basis.SENSOR, 0.01, "measured by the capture's depth sensor")


class SensorGeometry:
    """A capture's own depth and poses."""

    identity = "sensor"

    def __init__(self, source: Source | None) -> None:
        if isinstance(source, Capture) and source.has_depth:
            self._capture = source
        elif source:
            lacks = "no depth" if isinstance(source, Capture) else "none"
            raise CrossgateError(
                f"--geometry sensor needs depth and poses; {source.path} has {lacks}."
            )

    def estimate(self, frames: Iterable[Frame]) -> Iterator[FrameGeometry]:
        for frame in frames:
            yield self._capture.geometry(frame.index, with_depth=frame.is_key)

    def summary(self) -> GeometrySummary:
        return GeometrySummary(_SCALE, dense=True)
