"""What a plug-in's author needs. docs/extending.md shows how to write and to ship each kind."""

from crossgate._api.conformance import check_plugin
from crossgate.context import Basis, Estimate
from crossgate.perception.interfaces import (
    Frame,
    FrameGeometry,
    FrameMasks,
    Geometry,
    GeometrySummary,
    Mask,
    Reader,
    Segmenter,
    Source,
)
from crossgate.perception.lenses import Lens
from crossgate.perception.readers.capture import Capture, View
from crossgate.query.constraint import Constraint
from crossgate.skills.binding import Role, bind
from crossgate.skills.evidence import Evidence, Obstacle, QualityFlag, Refusal
from crossgate.skills.scale import in_asked_unit
from crossgate.skills.skill import Skill
from crossgate.vlm import Picture, VlmClient
from crossgate.vocabulary.names import labels_meant

__all__ = [
    "Basis",
    "Capture",
    "Constraint",
    "Estimate",
    "Evidence",
    "Frame",
    "FrameGeometry",
    "FrameMasks",
    "Geometry",
    "GeometrySummary",
    "Lens",
    "Mask",
    "Obstacle",
    "Picture",
    "QualityFlag",
    "Reader",
    "Refusal",
    "Role",
    "Segmenter",
    "Skill",
    "Source",
    "View",
    "VlmClient",
    "bind",
    "check_plugin",
    "in_asked_unit",
    "labels_meant",
]
