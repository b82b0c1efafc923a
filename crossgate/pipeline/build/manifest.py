"""A scene's `input.json`: what it was built from, by which a rerun knows it without reading."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from crossgate._errors import CrossgateError
from crossgate._files import is_url
from crossgate._validation import check_fields
from crossgate.context import Store
from crossgate.pipeline.build.request import BuildRequest, fingerprint_of
from crossgate.pipeline.build.settings import BuildSettings, parse_settings


@dataclass(frozen=True)
class BuildManifest:
    path: str
    stamp: str
    """The key of the input's `Fingerprint`."""
    digest: str
    requests: list[str]
    """The settings, as users asked for them, that the context satisfies."""
    key: str
    made_with: dict[str, str]
    """The settings of the context's provenance, which damage to the context would lose."""

    @classmethod
    def of(cls, store: Store, scene: str) -> "BuildManifest | None":
        with suppress(OSError):
            return cls.parse(store.manifest_path(scene).read_bytes())
        return None

    @classmethod
    def parse(cls, text: str | bytes) -> "BuildManifest | None":
        with suppress(CrossgateError, RecursionError, TypeError, ValueError):
            manifest = cls(**json.loads(text))
            check_fields(manifest)
            return (
                manifest if {"options", "geometry", "segmenter"} <= {*manifest.made_with} else None
            )
        return None

    @property
    def settings(self) -> BuildSettings:
        return parse_settings(self.made_with["options"])


def is_of_the_camera_alone(made_with: Mapping[str, str]) -> bool:
    """Whether the search for objects was put off until a question or a build needs them."""
    return "camera_only" in made_with


def repair_request(store: Store, scene: str) -> BuildRequest | None:
    """None if the scene was imported, or its input is gone or in a bucket."""
    manifest = BuildManifest.of(store, scene)
    if manifest is None or is_url(manifest.path) or not Path(manifest.path).exists():
        return None
    request = BuildRequest(Path(manifest.path), scene, store.root, manifest.settings, amends=True)
    # A pulled manifest could name any file of this machine, but could not know its fingerprint.
    may_be_pulled = any((remote / scene).exists() for remote in store.root.glob("remotes/*"))
    return None if may_be_pulled and fingerprint_of(request).key != manifest.stamp else request
