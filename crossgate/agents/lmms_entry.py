"""lmms-eval loads this on every start, so it imports nothing of crossgate."""

from typing import Any


def manifest() -> Any:
    from lmms_eval.models.registry_v2 import ModelManifest

    return ModelManifest("crossgate", simple_class_path="crossgate.agents.lmms_model.Crossgate")
