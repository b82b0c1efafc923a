"""How a context is to be built, and the backends that this means for one input."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from crossgate._errors import CrossgateError

if TYPE_CHECKING:
    from crossgate.perception.interfaces import Geometry, Segmenter
    from crossgate.perception.readers import Capture, Video

DEFAULT_FRAMES = 48
MAX_FRAMES = 2000

_CHOICES = {
    "profile": ("auto", "cpu"),
    "geometry": ("auto", "sensor", "colmap"),
    "segmenter": ("auto", "detr-sam2", "supplied"),
}
_PAPER_STACK = {"profile": "paper", "geometry": "da3", "segmenter": "sam3"}


@dataclass(frozen=True)
class BuildSettings:
    frames: int = DEFAULT_FRAMES
    labels: tuple[str, ...] | None = None
    profile: str = "auto"
    geometry: str = "auto"
    segmenter: str = "auto"

    def __post_init__(self) -> None:
        if not 1 <= self.frames <= MAX_FRAMES:
            raise CrossgateError(f"--frames must be from 1 to {MAX_FRAMES}, not {self.frames}.")
        if self.labels is not None and not self.labels:
            raise CrossgateError("--labels names no label.")
        for option, choices in _CHOICES.items():
            value = getattr(self, option)
            if value == _PAPER_STACK[option]:
                raise CrossgateError(
                    f"--{option} {value} needs SAM3 or Depth Anything 3, which this release does "
                    f"not run. Use {' or '.join(choices)}."
                )
            if value not in choices:
                raise CrossgateError(f"Unknown {option} {value!r}. Use {' or '.join(choices)}.")


def geometry_for(source: "Video | Capture", choice: str) -> tuple["Geometry", str]:
    """The geometry backend, and what it is in words, with the reason if it was not chosen."""
    from crossgate.perception.geometry.colmap import ColmapGeometry
    from crossgate.perception.geometry.sensor import SensorGeometry
    from crossgate.perception.readers import Capture

    if choice == "colmap":
        return ColmapGeometry(), "COLMAP"
    if isinstance(source, Capture):
        return SensorGeometry(source), "the capture's own depth and poses"
    if choice == "sensor":
        raise CrossgateError(f"--geometry sensor needs depth and poses; {source.path} has none.")
    return ColmapGeometry(), "COLMAP, as a plain video has no depth or poses"


def segmenter_for(source: "Video | Capture", choice: str) -> tuple["Segmenter", str]:
    """The segmenter, and what it is in words, with the reason if it was not chosen."""
    from crossgate.perception.masks.detr_sam2 import DetrSam2
    from crossgate.perception.masks.supplied import SuppliedMasks
    from crossgate.perception.readers import Capture

    if choice == "detr-sam2":
        return DetrSam2(), "DETR and SAM 2.1"
    if isinstance(source, Capture) and source.mask_labels:
        return SuppliedMasks(source), "those supplied with the capture"
    if choice == "supplied":
        raise CrossgateError(f"--segmenter supplied needs a masks/ folder; {source.path} has none.")
    return DetrSam2(), "DETR and SAM 2.1, as the input supplies none"
