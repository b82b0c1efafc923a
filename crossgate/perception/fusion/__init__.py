"""From per-frame geometry and masks to the objects of one upright world."""

from crossgate.perception.fusion.fuse import FUSION_VERSION, Fused, fuse

__all__ = ["FUSION_VERSION", "Fused", "fuse"]
