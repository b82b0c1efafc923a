"""The values that stream through perception, and the two interfaces that models implement."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from crossgate.context import ChunkAlignment, Estimate
from crossgate.operators import Points


@dataclass(frozen=True, eq=False)
class Frame:
    index: int
    """Position in the input, not in the sample."""
    time: float | None
    """Seconds since the first frame, or None if the input records no times."""
    image: NDArray[np.uint8]
    """(H, W, 3) upright RGB."""
    is_key: bool = True
    """Objects are measured in key frames. Those between them are there to track the camera."""


@dataclass(frozen=True, eq=False)
class FrameGeometry:
    index: int
    T_world_camera: Points
    """(4, 4) with OpenCV camera axes, in a world of the backend's choosing."""
    intrinsics: tuple[float, float, float, float]
    """fx, fy, cx, cy as shares of the frame's width and height, so they fit any resolution."""
    depth: NDArray[np.float32] | None
    """(h, w) along the camera's z over the whole frame, at any resolution. 0 is unknown."""


@dataclass(frozen=True)
class GeometrySummary:
    scale: Estimate | None
    """How lengths are known. With None they are relative, and fusion may guess their scale."""
    dense: bool
    warnings: tuple[str, ...] = ()
    metres_per_unit: float = 1.0
    """Where `scale` is known. A stream can settle this only after its last frame."""
    joins: tuple[ChunkAlignment, ...] = ()
    distorted: bool = False
    """Whether the reconstruction failed its checks, so that its shapes cannot be trusted."""


@dataclass(frozen=True, eq=False)
class Mask:
    label: str
    score: float
    pixels: NDArray[np.bool_]
    """(h, w) over the whole frame, at any resolution."""
    track: int | None = None
    """With its label, names one object in every frame, if the segmenter tracks."""


@dataclass(frozen=True, eq=False)
class FrameMasks:
    index: int
    masks: Sequence[Mask]
    retracted: frozenset[int] = field(default_factory=frozenset)
    """Tracks now known to be false. Their masks in earlier frames are dropped too."""


class Backend(Protocol):
    @property
    def identity(self) -> str:
        """The models, revisions and settings that decide the output. Keys the cache."""


class Geometry(Backend, Protocol):
    def load(self) -> None:
        """Load any weights now, so that a failure comes before anything is stored."""

    def estimate(self, frames: Iterable[Frame]) -> Iterator[FrameGeometry]:
        """Place each frame at most once, in order and in one world. May read ahead."""

    def summary(self) -> GeometrySummary:
        """What is known of the frames that `estimate` has finished yielding."""


class Segmenter(Backend, Protocol):
    def load(self, labels: Sequence[str]) -> None:
        """Load any weights now, and raise if a label cannot be searched for."""

    def labels_for(self, names: Sequence[str] | None) -> tuple[str, ...]:
        """The labels that it can search for these everyday names, or its default list."""

    def segment(self, frames: Iterable[Frame], labels: Sequence[str]) -> Iterator[FrameMasks]:
        """Masks for every key frame, in order. A label's masks depend on no other label."""
