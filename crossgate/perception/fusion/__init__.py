"""From per-frame geometry and masks to the objects of one upright world."""

from crossgate.perception.fusion.fuse import Fused, fuse

__all__ = ["Fused", "fuse"]
