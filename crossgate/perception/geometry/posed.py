from collections.abc import Iterable, Iterator

from crossgate._errors import CrossgateError
from crossgate.context import Basis, Estimate
from crossgate.perception.geometry.plane_sweep import Shot
from crossgate.perception.geometry.stereo import grey_of, with_stereo_depth
from crossgate.perception.interfaces import Frame, FrameGeometry, GeometrySummary, Source
from crossgate.perception.readers.capture import Capture

TRACKED_SCALE = Estimate(Basis.SENSOR, 0.03, "measured by the device's motion tracking")
_NO_DEPTH = (
    "No depth could be found by stereo. When filming, walk sideways past things, and do not just "
    "turn on the spot."
)


class StereoGeometry:
    """A capture's own poses, and depth by stereo between its frames."""

    identity = "stereo"

    def __init__(self, source: Source | None) -> None:
        self._has_depth = False
        if isinstance(source, Capture):
            self._capture = source
        elif source:
            raise CrossgateError(f"--geometry stereo needs poses; {source.path} has none.")

    def estimate(self, frames: Iterable[Frame]) -> Iterator[FrameGeometry]:
        shots, keys = [], set()
        for frame in frames:
            shots.append(
                Shot(self._capture.geometry(frame.index, with_depth=False), grey_of(frame))
            )
            keys |= {frame.index} if frame.is_key else set()
        for view in with_stereo_depth(shots, keys):
            self._has_depth |= view.depth is not None and bool(view.depth.any())
            yield view

    def summary(self) -> GeometrySummary:
        scale = TRACKED_SCALE if self._capture.in_metres else None
        warnings = () if self._has_depth else (_NO_DEPTH,)
        return GeometrySummary(scale, False, warnings, may_be_metres=scale is None)
