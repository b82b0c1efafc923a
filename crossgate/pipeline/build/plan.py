"""An input once it is opened, and the choices for building it. Neither loads a model."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from threading import Event
from typing import Any

from crossgate._errors import CrossgateError
from crossgate._registry import Loaded
from crossgate.context import Store
from crossgate.context.store import check_scene_name
from crossgate.perception.conventions import PoseConvention
from crossgate.perception.interfaces import UNNAMED, Source
from crossgate.perception.masks import OPEN_SEGMENTER
from crossgate.perception.readers import open_input, reader_for
from crossgate.perception.readers.capture import Capture
from crossgate.perception.readers.decord_video import DecordVideo
from crossgate.perception.readers.video import Video
from crossgate.pipeline.build.backends import (
    geometry_for,
    labels_for,
    new_labels,
    resolve,
    segmenter_for,
)
from crossgate.pipeline.build.manifest import BuildManifest
from crossgate.pipeline.build.request import BuildRequest, Fingerprint, fingerprint_of
from crossgate.pipeline.build.settings import split_choice
from crossgate.query.units import metres_in


class OpenedInput:
    """Each part is read only when it is needed."""

    def __init__(self, request: BuildRequest) -> None:
        self.request, self.store = request, Store(request.store)
        self.fingerprint = fingerprint_of(request)
        check_scene_name(request.scene)
        self.manifest = BuildManifest.of(self.store, request.scene)
        # A manifest follows an input that has moved, which the context's provenance does not.
        is_own = self.manifest and self.manifest.path == str(request.path)
        self.may_replace = request.replace or bool(is_own)

    @cached_property
    def reader(self) -> Loaded[Any]:
        return reader_for(self.request.path, self.request.settings.reader) or Loaded(None, "")

    @cached_property
    def source(self) -> Source:
        settings = self.request.settings
        source = open_input(self.request.path, settings.reader)
        # Other inputs of the same run may be plain videos, which have neither.
        if isinstance(source, Capture):
            unit, poses = settings.depth_unit, settings.pose_convention
            source.restate(
                metres_in(unit, "--depth-unit") if unit else None,
                PoseConvention(poses) if poses else None,
            )
        as_decord = settings.decoder == "decord" and type(source) is Video
        return DecordVideo(source.path) if as_decord else source

    @cached_property
    def digest(self) -> str:
        known = self.manifest
        if known and known.stamp == self.fingerprint.key and self.has_reader_of(known.made_with):
            return known.digest
        with self.reader.blamed():
            return _digest(self.request.path, self.request.settings.reader, self.fingerprint)

    def check(self) -> None:
        with self.reader.blamed():
            self.source.check()

    def has_reader_of(self, made_with: Mapping[str, str]) -> bool:
        return self.request.amends or made_with.get("reader", "") == self.reader.identity

    def check_unchanged(self) -> None:
        """Or what was read would be stored under the key of other content."""
        path, now = self.request.path, fingerprint_of(self.request)
        if (
            now != self.fingerprint
            and _digest(path, self.request.settings.reader, now) != self.digest
        ):
            raise CrossgateError(f"{path} changed while it was read. Is it still being copied?")


@lru_cache(maxsize=4)
def _digest(path: Path, reader: str, fingerprint: Fingerprint) -> str:
    return open_input(path, reader).digest()


class FramePlan:
    """All that reading frames takes, which is no backend."""

    def __init__(self, opened: OpenedInput) -> None:
        self.input, self.scene, self.store = opened, opened.request.scene, opened.store
        self.settings = opened.request.settings


class Plan(FramePlan):
    """Its `settings` leave nothing to `auto`, and `choices` says what was chosen and why."""

    def __init__(self, opened: OpenedInput) -> None:
        super().__init__(opened)
        self.stop = Event()
        """Ends the masks, if they are being found in another thread."""
        self.settings, self.choices = resolve(opened.request.settings, opened.source)
        self.geometry = geometry_for(opened.source, self.settings)
        self.segmenter = segmenter = segmenter_for(opened.source, self.settings)

        names, self.warnings = self.settings.labels, opened.source.warnings
        self.labels = tuple(sorted(labels_for(segmenter, names)))
        unknown = ", ".join(repr(name) for name in names or () if not labels_for(segmenter, [name]))
        if not self.labels:
            raise CrossgateError(
                f"The segmenter cannot search for {unknown}. "
                f"Its default labels are: {', '.join(labels_for(segmenter, None))}."
            )
        if unknown:
            self.warnings += (f"The segmenter cannot search for {unknown}.",)
        self.has_regions = self.settings.segmenter == OPEN_SEGMENTER
        self.is_open = self.has_regions and names is None
        """Whether the context keeps every object and its embedding, and so needs no more labels."""
        wanted = () if self.is_open else opened.request.wanted
        if more := new_labels(segmenter, wanted, self.labels):
            self.labels = tuple(sorted({*self.labels, *more}))
            self.settings = replace(self.settings, labels=self.labels)
        # The other geometries take their scale from objects, and the other segmenters are cheap.
        backends = {
            split_choice(one)[0] for one in (self.settings.geometry, self.settings.segmenter)
        }
        if opened.request.camera_only and backends in ({"da3", "sam3"}, {"sensor", "sam3"}):
            self.labels = ()
        self.mask_labels = (UNNAMED,) if self.has_regions else self.labels
