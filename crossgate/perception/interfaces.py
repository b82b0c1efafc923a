"""The values that stream through perception, and the protocols of its plug-ins."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from crossgate._files import digest_of
from crossgate.context import ChunkAlignment, Estimate
from crossgate.operators import Points

ByFrame = Mapping[int, Any] | Iterable[Any]
UNNAMED = "anything"
"""The label of every `Region`."""


@dataclass(frozen=True, eq=False)
class Frame:
    """One picture of an input."""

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
    """Where the camera was for one frame, and how far away each pixel is."""

    index: int
    T_world_camera: Points
    """(4, 4) with OpenCV camera axes, in a world of the backend's choosing."""
    intrinsics: tuple[float, float, float, float]
    """fx, fy, cx, cy as shares of the frame's width and height, so they fit any resolution."""
    depth: NDArray[np.float32] | None
    """(h, w) along the camera's z over the whole frame, at any resolution. 0 is unknown."""
    radial: float = 0.0
    """The k of COLMAP's SIMPLE_DIVISION model, if the frame is distorted. Below 0 for a barrel."""


@dataclass(frozen=True)
class GeometrySummary:
    """What holds for a whole reconstruction."""

    scale: Estimate | None
    """How lengths are known. With None they are relative, and fusion may guess their scale."""
    dense: bool
    warnings: tuple[str, ...] = ()
    metres_per_unit: float = 1.0
    """Where `scale` is known. A stream can settle this only after its last frame."""
    joins: tuple[ChunkAlignment, ...] = ()
    distorted: bool = False
    """Whether the reconstruction failed its checks, so that its shapes cannot be trusted."""
    may_be_metres: bool = False
    """With no `scale`: whether lengths are taken for metres if the camera's height then fits."""
    contradiction: str | None = None
    """A clause on why nothing in it can be trusted, if that is so."""
    repairs: Mapping[str, Any] = field(default_factory=dict)
    """What the `sensor` backend changed in a capture. A plug-in leaves it empty."""


@dataclass(frozen=True, eq=False)
class Mask:
    """One object in one frame."""

    label: str
    score: float
    pixels: NDArray[np.bool_]
    """(h, w) over the whole frame, at any resolution."""
    track: int | None = None
    """With its label, names one object in every frame, if the segmenter tracks."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Region(Mask):
    """A mask that has no name yet. Fusion names it, by its embedding."""

    embedding: NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class FrameMasks:
    """The masks of the frame with this `index`."""

    index: int
    masks: Sequence[Mask]
    retracted: frozenset[int] = field(default_factory=frozenset)
    """Tracks now known to be false. Their masks in earlier frames are dropped too."""


class Geometry(Protocol):
    """Gives frames their poses and depth. It may also have `load()`, to load weights early."""

    def estimate(self, frames: Iterable[Frame]) -> Iterator[FrameGeometry]:
        """Place each frame at most once, in order and in one world. It may read ahead."""

    def summary(self) -> GeometrySummary:
        """What is known of the frames that `estimate` has finished yielding."""


class Segmenter(Protocol):
    """Finds objects in frames. It may also have `load(labels)`, to load weights early."""

    def labels_for(self, names: Sequence[str] | None) -> Sequence[str]:
        """The labels that it can search for these everyday names, or with None its default list."""

    def segment(self, frames: Iterable[Frame], labels: Sequence[str]) -> Iterator[FrameMasks]:
        """Masks for every key frame, in order. A label's masks depend on no other label."""


class Source(ABC):
    """An opened input. `Capture` is the kind that also has poses, and perhaps depth."""

    warnings: tuple[str, ...] = ()

    def __init__(self, path: Path) -> None:
        self.path = path

    @abstractmethod
    def frames(self, key_count: int) -> Iterator[Frame]:
        """Frames in order, of which at most `key_count` are key frames."""

    def digest(self) -> str:
        """A key for its content. Unless overridden, that is every file under its path."""
        return digest_of(sorted(filter(Path.is_file, [self.path, *self.path.rglob("[!.]*")])))

    def check(self) -> None:  # noqa: B027
        """Raise `CrossgateError` for a fault that shows without reading every frame."""


class Reader(Protocol):
    """Opens one kind of file or folder."""

    def recognises(self, path: Path) -> bool:
        """Whether this is one input of its kind. It is asked of every file, so keep it quick."""

    def open(self, path: Path) -> Source:
        """Raises `CrossgateError` if the input is bad."""
