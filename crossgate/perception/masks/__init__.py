"""Backends that find objects in frames."""

from crossgate._registry import Registry
from crossgate.perception.interfaces import Segmenter

SEGMENTERS: Registry[Segmenter] = Registry(
    "segmenter",
    "crossgate.segmenters",
    "labels_for segment",
    {
        "detr-sam2": f"{__name__}.detr_sam2:DetrSam2",
        "supplied": f"{__name__}.supplied:SuppliedMasks",
        "sam3": f"{__name__}.sam3:Sam3",
    },
)
