"""From per-frame geometry and masks to the objects of one upright world."""

from crossgate.perception.fusion.fuse import Fused, fuse
from crossgate.vocabulary.tables import fusion_digest

__all__ = ["Fused", "fuse", "fusion_version"]

_VERSION, _TABLES_THEN = 5, "3e1d1c72ef7bbe8c40372ddd"


def fusion_version() -> int | str:
    """Raise `_VERSION` when the code gives other output. An edit of the vocabulary shows unaided.

    The tables add nothing while they are as they were at that version, so its stores stay current.
    """
    return _VERSION if (tables := fusion_digest()) == _TABLES_THEN else f"{_VERSION} {tables}"
