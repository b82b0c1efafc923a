"""Measure a scene from video, and give a VLM the numbers only when they can be trusted.

The public interface is the names in `__all__`, and those of `crossgate.operators` and
`crossgate.plugins`. Everything else may change.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from crossgate._api import *  # noqa: F403

__all__ = [
    "Answer",
    "BuildError",
    "Context",
    "Correction",
    "CrossgateError",
    "Found",
    "Match",
    "SceneQuality",
    "VlmSettings",
    "answer",
    "ask",
    "build",
    "calibrate",
    "correct",
    "diagnose",
    "export",
    "find",
    "from_arrays",
    "generate",
    "guide",
    "import_boxes",
    "load",
    "measure",
    "quality",
    "relabel",
    "repeat",
    "report",
    "save",
    "scenes",
    "score",
    "simulate",
]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        from crossgate._version import version

        return version()
    # Importing one subpackage should not import them all.
    if name not in __all__:
        raise AttributeError(f"module 'crossgate' has no attribute {name!r}")
    from crossgate import _api

    return getattr(_api, name)


def __dir__() -> list[str]:
    return __all__
