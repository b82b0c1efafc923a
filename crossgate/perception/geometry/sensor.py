import math
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from statistics import median
from typing import Any
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter

from crossgate._errors import CrossgateError
from crossgate.context import Basis, Estimate
from crossgate.operators import Points
from crossgate.perception.agreement import spread_out, thumbnail
from crossgate.perception.geometry.diagnosis import repairs_of_depth, with_pictures_aligned
from crossgate.perception.geometry.outlines import contrast_of
from crossgate.perception.geometry.plane_sweep import Shot
from crossgate.perception.geometry.repairs import Repairs
from crossgate.perception.geometry.stereo import grey_of, with_stereo_depth
from crossgate.perception.interfaces import Frame, FrameGeometry, GeometrySummary, Source
from crossgate.perception.readers.capture import Capture

# What all of a sensor's views share, and no comparison of them can show.
_SHARED_ERROR = 0.005
# Up to this factor apart, the poses' scale might as well be the right one as the depth's.
_EITHER_SCALE, _NINETY_PERCENT = 2.0, 1.645
# Some sensors get no echo from what is black or shiny. Past this share, stereo fills the holes.
_MANY_HOLES = 0.2
# As a share of the frame: how far round a hole its background is looked for.
_AROUND = 0.12


class SensorGeometry:
    """A capture's own depth and poses, after any simple change that makes them agree."""

    identity = "sensor"

    def __init__(self, source: Source | None) -> None:
        self._repairs = Repairs()
        self._contradiction: str | None = None
        if isinstance(source, Capture) and source.has_depth:
            self._capture = source
        elif source:
            lacks = "no depth" if isinstance(source, Capture) else "none"
            raise CrossgateError(
                f"--geometry sensor needs depth and poses; {source.path} has {lacks}."
            )

    def estimate(self, frames: Iterable[Frame]) -> Iterator[FrameGeometry]:
        # Few of the pictures are needed, and which is known only at the end, so they wait on disk.
        with tempfile.TemporaryFile() as spool:
            are_key = {}
            with ZipFile(spool, "w") as archive:
                for frame in frames:
                    are_key[frame.index] = frame.is_key
                    if frame.is_key:
                        _keep(archive, f"contrast {frame.index}", contrast_of(frame.image))
                        _keep(archive, f"grey {frame.index}", grey_of(frame))
            spool.seek(0)
            yield from self._views(are_key, np.load(spool))

    def _views(
        self, are_key: Mapping[int, bool], kept: Mapping[str, NDArray[Any]]
    ) -> Iterator[FrameGeometry]:
        capture, keys = self._capture, [index for index, is_key in are_key.items() if is_key]
        views = [thumbnail(capture.geometry(one)) for one in spread_out(keys, len(keys))]
        self._repairs, self._contradiction = with_pictures_aligned(
            capture, repairs_of_depth(capture, views), keys, lambda one: kept[f"contrast {one}"]
        )
        placed = (self._repairs.view_of(capture, n, with_depth=key) for n, key in are_key.items())
        holes = [float((view.depth == 0).mean()) for view in views if view.depth is not None]
        if self._contradiction or median(holes or [0]) < _MANY_HOLES:
            yield from filter(None, placed)
            return
        known = list(filter(None, placed))
        shots = [Shot(view, kept[f"grey {view.index}"]) for view in known if view.depth is not None]
        filled = {view.index: view.depth for view in with_stereo_depth(shots, keys)}
        yield from (_with_holes_filled(view, filled.get(view.index)) for view in known)

    def summary(self) -> GeometrySummary:
        apart = abs(math.log(self._repairs.pose_scale))
        is_open = apart < math.log(_EITHER_SCALE) and not self._capture.is_depth_unit_stated
        error = math.hypot(_SHARED_ERROR, apart / _NINETY_PERCENT if is_open else 0)
        return GeometrySummary(
            Estimate(Basis.SENSOR, error, "measured by the capture's depth sensor"),
            dense=True,
            warnings=tuple(self._repairs.in_words(self._capture)),
            contradiction=self._contradiction,
            repairs=asdict(self._repairs),
        )


def _keep(archive: ZipFile, name: str, array: NDArray[Any]) -> None:
    with archive.open(f"{name}.npy", "w") as file:
        np.save(file, array)


def _with_holes_filled(view: FrameGeometry, stereo: Points | None) -> FrameGeometry:
    """What makes a hole stands before what was measured round it. Other matches are strays."""
    if view.depth is None or stereo is None:
        return view
    behind = maximum_filter(view.depth, round(_AROUND * max(view.depth.shape)))
    depth = np.where(stereo < behind, stereo, view.depth)
    return replace(view, depth=depth.astype(np.float32))
