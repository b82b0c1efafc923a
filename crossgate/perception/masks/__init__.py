"""Backends that find objects in frames."""

from crossgate._registry import Registry
from crossgate.perception.interfaces import Segmenter

OPEN_SEGMENTER = "sam2-siglip"
"""Its masks are the same for all labels, and fusion names them."""

SEGMENTERS: Registry[Segmenter] = Registry(
    "segmenter",
    "crossgate.segmenters",
    "labels_for segment",
    {
        OPEN_SEGMENTER: f"{__name__}.sam2_siglip:Sam2Siglip",
        "detr-sam2": f"{__name__}.detr_sam2:DetrSam2",
        "supplied": f"{__name__}.supplied:SuppliedMasks",
        "sam3": f"{__name__}.sam3:Sam3",
        "owlv2": f"{__name__}.zero_shot:Owlv2",
        "grounding-dino": f"{__name__}.zero_shot:GroundingDino",
    },
)
