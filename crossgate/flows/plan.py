"""What building one input would take. Planning loads no model and leaves the store alone."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from pathlib import Path

from crossgate._errors import CrossgateError
from crossgate._files import key_of
from crossgate.context import FORMAT_VERSION, Provenance, Store
from crossgate.context.store import check_same_input
from crossgate.flows.backends import geometry_for, resolve, segmenter_for, source_for
from crossgate.flows.orders import Order, Receipt, Stamp, request_key, stamp_of
from crossgate.flows.settings import BuildSettings
from crossgate.perception.interfaces import Segmenter
from crossgate.perception.readers import Source, open_input
from crossgate.perception.versions import STAGE_VERSIONS
from crossgate.vocabulary.names import worth_searching


@lru_cache(maxsize=4)
def _digest(path: Path, stamp: Stamp) -> str:
    return open_input(path).digest()


@dataclass(frozen=True)
class Job:
    """An order whose input has been opened."""

    order: Order
    source: Source
    stamp: Stamp
    digest: str
    store: Store
    replace: bool

    @classmethod
    def open(cls, order: Order) -> "Job":
        stamp, store = stamp_of(order.path), Store(order.store)
        source, receipt = source_for(order.path, order.settings), Receipt.of(store, order.scene)
        known = receipt.digest if receipt and receipt.stamp == stamp.key else None
        # A receipt follows an input that has moved, which the context's provenance does not.
        is_own = bool(receipt and receipt.path == str(order.path))
        digest = known or _digest(order.path, stamp)
        return cls(order, source, stamp, digest, store, order.replace or is_own)

    def is_settled(self) -> bool:
        """Whether `auto` has been answered before. A laptop must not redo, worse, a GPU's work."""
        context = self.store.find(self.order.scene) if self.order.settings.is_auto else None
        return bool(
            context
            and context.provenance.input_digest == self.digest
            and context.provenance.settings.get("request") == _request(self.order.settings)
            and not self.order.wanted
            and self.has_sound_stages(context.provenance)
        )

    def has_sound_stages(self, made: Provenance) -> bool:
        return not any(self.store.damaged_stages(made.settings, thorough=self.order.amends))

    def check_unchanged(self) -> None:
        """Or what was read would be stored under the key of other content."""
        path, stamp = self.order.path, stamp_of(self.order.path)
        if stamp.key != self.stamp.key and _digest(path, stamp) != self.digest:
            raise CrossgateError(f"{path} changed while it was read. Is it still being copied?")


@dataclass(frozen=True)
class Plan:
    job: Job
    scene: str
    settings: BuildSettings
    """With nothing left to `auto`."""
    labels: tuple[str, ...]
    frames: Path
    geometry: Path
    masks: Path
    provenance: Provenance
    choices: str
    """Which backends were chosen and why."""
    warnings: tuple[str, ...]

    def is_done(self) -> bool:
        """Raises if the scene's name belongs to another input."""
        job = self.job
        # A damaged context can no longer say whose it is.
        lost = not (job.replace or job.store.find(self.scene))
        if lost and (receipt := Receipt.of(job.store, self.scene)):
            check_same_input(self.scene, receipt.path, receipt.digest, self.provenance)
        current = job.store.is_current(self.scene, self.provenance, replace=job.replace)
        return current and job.has_sound_stages(self.provenance)


def make_plan(job: Job) -> Plan:
    asked, store = job.order.settings, job.store
    settings, choices = resolve(asked, job.source)
    geometry = geometry_for(job.source, settings)
    segmenter = segmenter_for(job.source, settings)
    labels, label_warnings = _labels(segmenter, settings.labels)
    if more := new_labels(segmenter, job.order.wanted, labels):
        labels = tuple(sorted({*labels, *more}))
        settings = replace(settings, labels=labels)

    frames_key = key_of(STAGE_VERSIONS["frames"], job.digest, settings.frames, settings.decoder)
    geometry_key = key_of(STAGE_VERSIONS["geometry"], frames_key, geometry.identity)
    masks_key = key_of(STAGE_VERSIONS["masks"], frames_key, segmenter.identity)
    keys = {"frames": frames_key, "geometry": geometry_key, "masks": masks_key}
    folders = {kind: store.stage(kind, key) for kind, key in keys.items()}
    return Plan(
        job=job,
        scene=job.order.scene,
        settings=settings,
        labels=labels,
        **folders,
        provenance=Provenance(
            key=key_of(
                FORMAT_VERSION,
                STAGE_VERSIONS["fusion"],
                geometry_key,
                masks_key,
                labels,
                settings.known_length,
            ),
            input_path=str(job.source.path.resolve()),
            input_digest=job.digest,
            settings={
                "options": json.dumps(asdict(settings)),
                "request": _request(asked),
                "geometry": geometry.identity,
                "segmenter": segmenter.identity,
                "stages": " ".join(f.relative_to(store.root).as_posix() for f in folders.values()),
            },
        ),
        choices=choices,
        warnings=job.source.warnings + label_warnings,
    )


def new_labels(segmenter: Segmenter, wanted: Iterable[str], searched: Iterable[str]) -> list[str]:
    """The further labels that these names call for, of those that it can search."""
    labels = list(searched)
    known = len(labels)
    # Short names first, so that "red piano" is seen to describe "piano".
    for name in sorted(set(wanted), key=lambda name: (len(name), name)):
        if worth_searching(name, labels):
            labels.append(name)
    return [new for new in segmenter.labels_for(labels[known:]) if new not in labels[:known]]


def _request(settings: BuildSettings) -> str:
    return request_key(replace(settings, profile="auto"))


def _labels(
    segmenter: Segmenter, names: tuple[str, ...] | None
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The labels to search for, and a warning about the names that have none."""
    labels = tuple(sorted(segmenter.labels_for(names)))
    unknown = ", ".join(repr(name) for name in names or () if not segmenter.labels_for([name]))
    if not labels:
        raise CrossgateError(
            f"The segmenter cannot search for {unknown}. "
            f"Its default labels are: {', '.join(segmenter.labels_for(None))}."
        )
    return labels, (f"The segmenter cannot search for {unknown}.",) if unknown else ()
