"""What a context holds. The world is right-handed, +z up, in metres and seconds."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from crossgate.context.read_only import ReadOnlyDict, freeze
from crossgate.context.structure import Structure
from crossgate.operators import Box, Cloud, Frame, Points, Unit

LIKELY = 0.5
"""An instance with this score is likelier real than not."""
_MAX_ALIGNMENT_RESIDUAL = 0.1


class Basis(StrEnum):
    """Where knowledge of up, or of scale, comes from."""

    SENSOR = "sensor"
    MODEL = "model"
    PRIOR = "prior"
    USER = "user"
    UNKNOWN = "unknown"


class Kind(StrEnum):
    """What the instances were made from, which decides how far they can be trusted."""

    ANNOTATED_BOXES = "annotated_boxes"
    DETECTED_BOXES = "detected_boxes"
    SUPPLIED_MASKS = "supplied_masks"
    DENSE_DEPTH = "dense_depth"
    SPARSE_POINTS = "sparse_points"

    @property
    def is_labelled(self) -> bool:
        """Whether someone vouches for the objects, so that none is a ghost or a repeat."""
        return self in (Kind.ANNOTATED_BOXES, Kind.SUPPLIED_MASKS)


class Given(StrEnum):
    """What a user has said of an object. It comes from corrections, and is not in the tables."""

    LABEL = "label"
    PLACE = "place"
    SIZE = "size"
    LENGTH = "length"
    """Its longest side set the scale."""


@dataclass(frozen=True)
class Estimate:
    """How up or scale is known, how well, and by what `method`, in words."""

    basis: Basis
    error: float | None
    """One standard deviation: degrees for up, a share of any length for scale."""
    method: str


@dataclass(frozen=True)
class ChunkAlignment:
    """How well one chunk of frames was fitted onto the chunks before it."""

    frame: int
    """The first frame that the chunk added."""
    residual: float
    """The median misfit of the shared points, as a share of their depth."""
    scale_change: float
    """What the chunk's lengths were multiplied by to fit the previous chunk's."""


@dataclass(frozen=True)
class Contract:
    """How to read the coordinates, and what was looked for."""

    kind: Kind
    up: Estimate
    scale: Estimate
    floor_found: bool
    """Whether z = 0 is the floor."""
    searched: tuple[str, ...]
    floor_area: float | None = None
    warnings: tuple[str, ...] = ()
    joins: tuple[ChunkAlignment, ...] = ()
    distorted: bool = False
    """Whether the reconstruction failed its checks, so that its shapes cannot be trusted."""
    contradiction: str | None = None
    """A clause on how the input's views contradict each other, if they do."""
    complete: tuple[str, ...] = ()
    """The labels of which a user has confirmed every object. It is not in the tables."""

    @property
    def is_broken(self) -> bool:
        """Whether objects may be doubled and displaced, by distortion or by misaligned chunks."""
        return self.distorted or any(join.residual > _MAX_ALIGNMENT_RESIDUAL for join in self.joins)


@dataclass(frozen=True)
class Provenance:
    key: str
    """Names the input's content and every setting that affects the context."""
    input_path: str
    input_digest: str
    settings: dict[str, str]

    def __post_init__(self) -> None:
        object.__setattr__(self, "settings", ReadOnlyDict(self.settings))


@dataclass(frozen=True, eq=False)
class Appearance:
    embedding: Points
    """A unit vector, in the space that SigLIP 2 shares between pictures and words."""
    objectness: float
    """The chance that there is an object here at all, whatever its name."""

    def __post_init__(self) -> None:
        freeze(self.embedding)


@dataclass(frozen=True)
class Verdict:
    """What a VLM said of an object. It is kept beside the tables, and not in them."""

    model: str
    said: str | None
    """None if it chose none of the names that it was offered."""
    ratios: tuple[tuple[str, float], ...]
    """What that multiplies the odds of some names by."""


@dataclass(frozen=True, eq=False)
class Half:
    """An object as half of its views show it."""

    box: Box
    seen: NDArray[np.bool_]
    """Which of the object's points they show."""
    embedding: Points | None = None

    def __post_init__(self) -> None:
        freeze(self.box.center, self.box.size, self.box.R_world_box, self.seen, self.embedding)


@dataclass(frozen=True, eq=False)
class Instance:
    """One object."""

    id: int
    label: str
    score: float
    """The chance, from 0 to 1, that this is a real object with this label."""
    box: Box
    size_error: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """One standard deviation along each box axis, apart from the error of scale."""
    truncated: tuple[bool, bool, bool] = (False, False, False)
    """For each box axis, whether the object may go on beyond the edge of every frame."""
    views: int = 0
    points: Points = field(default_factory=lambda: np.empty((0, 3)))
    moving: bool = False
    """If so, `box` and `points` are from one frame, and its observations say where it went."""
    given: frozenset[Given] = frozenset()
    front: tuple[float, float] | None = None
    """The level unit vector that a user says it faces, when first seen."""
    aliases: tuple[str, ...] = ()
    """Descriptions in the question at hand that were found to mean it."""
    appearance: Appearance | None = None
    """With it, the object can be found by other names than its label."""
    halves: tuple[Half, ...] = ()
    """Of its earlier and of its later views, if it stood still and was detected in several."""
    verdict: Verdict | None = None
    """Its label and score already take this in."""
    relabelled: bool = False
    """Whether a user changed the label of its whole kind, without vouching for it."""

    def __post_init__(self) -> None:
        freeze(self.box.center, self.box.size, self.box.R_world_box, self.points)

    @property
    def is_corrected(self) -> bool:
        """Whether a user has said anything of it."""
        return bool(self.given) or self.relabelled

    @property
    def surface(self) -> Cloud | Box:
        """Its points if it has any: they follow a concave shape, which its box would fill."""
        return Cloud(self.points, self.box.frame) if len(self.points) else self.box


@dataclass(frozen=True)
class Observation:
    """One instance as one frame saw it."""

    instance: int
    frame: int
    label: str
    score: float
    box_xyxy: tuple[float, float, float, float]
    """Shares of the frame's width and height."""
    center: tuple[float, float, float]
    """Of the points seen or, for an instance that moves, of its whole box in this frame."""
    point_count: int
    touches_edge: bool


@dataclass(frozen=True, eq=False)
class Sighting:
    """A detection in one frame, with no place in 3D."""

    frame: int
    label: str
    score: float
    box_xyxy: tuple[float, float, float, float]
    track: int | None = None
    embedding: Points | None = None

    def __post_init__(self) -> None:
        freeze(self.embedding)


@dataclass(frozen=True, eq=False)
class Viewpoint:
    """One frame of the camera's path. The camera has OpenCV axes."""

    frame: int
    time: float | None
    """None if the capture records no times."""
    image: str | None
    """For a key frame, its picture's path within the store."""
    T_world_camera: Points | None
    """(4, 4), or None if the frame could not be placed."""
    intrinsics: tuple[float, float, float, float] | None
    """fx, fy, cx, cy as shares of the frame's width and height, from its top-left corner."""

    def __post_init__(self) -> None:
        freeze(self.T_world_camera)


@dataclass(frozen=True, eq=False)
class Context:
    """Everything measured in one scene. It is read-only, and so are its arrays."""

    scene: str
    contract: Contract
    provenance: Provenance
    instances: tuple[Instance, ...]
    observations: tuple[Observation, ...] = ()
    trajectory: tuple[Viewpoint, ...] = ()
    cloud: Points = field(default_factory=lambda: np.empty((0, 3)))
    """(N, 3) points of the whole scene, without what moves."""
    stretch: float = 1.0
    """What corrections have multiplied its lengths by."""
    sightings: tuple[Sighting, ...] = ()
    """Those of all key frames, if the geometry failed or leaves many of them out."""
    structure: Structure | None = None
    """As it was built or imported. Without it, one is derived from the points or the boxes."""

    def __post_init__(self) -> None:
        freeze(self.cloud)
        frame = self.frame
        owned = (
            i if i.box.frame == frame else replace(i, box=replace(i.box, frame=frame))
            for i in self.instances
        )
        object.__setattr__(self, "instances", tuple(owned))

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> object:
        """As an argument, it is checked only for its class."""
        return {"type": "is-instance", "cls": cls}

    @cached_property
    def has_open_vocabulary(self) -> bool:
        """Whether names that were not searched for can be found in it."""
        return any(instance.appearance for instance in self.instances) or any(
            one.embedding is not None for one in self.sightings
        )

    @cached_property
    def frame(self) -> Frame:
        """This context's own world, which operators will not mix with another's."""
        return frame_of(self.scene, self.provenance.key, self.contract.scale)


def frame_of(scene: str, key: str, scale: Estimate) -> Frame:
    """Boxes that are made in it need not be copied into their context."""
    return Frame(f"{scene} {key}", Unit.RELATIVE if scale.error is None else Unit.METRE)
