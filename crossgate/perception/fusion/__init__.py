"""From per-frame geometry and masks to the objects of one upright world."""

from dataclasses import astuple

from crossgate._files import key_of
from crossgate.perception.fusion.fuse import Fused, fuse
from crossgate.perception.fusion.options import OPTIONS
from crossgate.structure import options as structure
from crossgate.vocabulary.tables import fusion_digest

__all__ = ["Fused", "fuse", "fusion_version"]

_VERSION = 7


def fusion_version() -> str:
    """Raise `_VERSION` when the code gives other output. An edit of a table or an option shows."""
    return f"{_VERSION} {key_of(fusion_digest(), astuple(OPTIONS), astuple(structure.OPTIONS))}"
