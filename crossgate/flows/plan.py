"""What building one input would take. Planning loads no model and leaves the store alone."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from crossgate._errors import CrossgateError
from crossgate._files import key_of
from crossgate.context import FORMAT_VERSION, Context, Provenance, Store
from crossgate.context.store import check_scene_name
from crossgate.flows.backends import Source, geometry_for, resolve, segmenter_for, source_for
from crossgate.flows.settings import BuildSettings
from crossgate.perception.fusion import FUSION_VERSION
from crossgate.perception.interfaces import Segmenter
from crossgate.skills.names import worth_searching

# Raise one when its stage would give other output for the same input. Later stages follow.
_STAGE_VERSIONS = {"frames": 2, "geometry": 2, "masks": 1, "fusion": FUSION_VERSION}


@dataclass(frozen=True)
class Job:
    """One input, and the scene that it is to become."""

    source: Source
    digest: str
    scene: str
    store: Store
    replace: bool

    @classmethod
    def open(
        cls,
        path: Path,
        store: Store,
        settings: BuildSettings,
        *,
        name: str | None = None,
        replace: bool = False,
    ) -> "Job":
        source = source_for(path, settings)
        scene = check_scene_name(source.name if name is None else name)
        return cls(source, source.digest(), scene, store, replace)

    def stored(self) -> Context | None:
        """The scene's context, if it was made from this very input."""
        context = self.store.find(self.scene)
        return context if context and context.provenance.input_digest == self.digest else None

    def is_settled(self, settings: BuildSettings) -> bool:
        """Whether `auto` has been answered before. A laptop must not redo, worse, a GPU's work."""
        context = self.stored()
        return bool(
            context
            and {settings.profile, settings.geometry, settings.segmenter} == {"auto"}
            and context.provenance.settings.get("request") == _request(settings)
            and _frames_folder(self, settings).is_dir()
        )


@dataclass(frozen=True)
class Plan:
    """Only paths and plain settings, so that any process can carry out any stage."""

    scene: str
    input: Path
    store: Path
    settings: BuildSettings
    """With nothing left to `auto`."""
    replace: bool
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
        current = Store(self.store).is_current(self.scene, self.provenance, replace=self.replace)
        return current and self.frames.is_dir()


def make_plan(job: Job, asked: BuildSettings, wanted: Iterable[str] = ()) -> Plan:
    """`wanted` are names from questions, searched for too if the segmenter takes any name."""
    settings, choices = resolve(asked, job.source)
    geometry = geometry_for(job.source, settings)
    segmenter = segmenter_for(job.source, settings)
    labels, label_warnings = _labels(segmenter, settings.labels)
    if segmenter.takes_any_name and (more := new_labels(wanted, labels)):
        labels = tuple(sorted({*labels, *segmenter.labels_for(more)}))
        settings = replace(settings, labels=labels)

    frames = _frames_folder(job, settings)
    geometry_key = key_of(_STAGE_VERSIONS["geometry"], frames.name, geometry.identity)
    masks_key = key_of(_STAGE_VERSIONS["masks"], frames.name, segmenter.identity)
    return Plan(
        scene=job.scene,
        input=job.source.path,
        store=job.store.root,
        settings=settings,
        replace=job.replace,
        labels=labels,
        frames=frames,
        geometry=job.store.stage("geometry", geometry_key),
        masks=job.store.stage("masks", masks_key),
        provenance=Provenance(
            key=key_of(
                FORMAT_VERSION,
                _STAGE_VERSIONS["fusion"],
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
            },
        ),
        choices=choices,
        warnings=job.source.warnings + label_warnings,
    )


def new_labels(wanted: Iterable[str], searched: Iterable[str]) -> list[str]:
    labels = list(searched)
    known = len(labels)
    # Short names first, so that "red piano" is seen to describe "piano".
    for name in sorted(set(wanted), key=lambda name: (len(name), name)):
        if worth_searching(name, labels):
            labels.append(name)
    return labels[known:]


def _request(settings: BuildSettings) -> str:
    return key_of(FORMAT_VERSION, _STAGE_VERSIONS, asdict(replace(settings, profile="auto")))


def _frames_folder(job: Job, settings: BuildSettings) -> Path:
    key = key_of(_STAGE_VERSIONS["frames"], job.digest, settings.frames, settings.decoder)
    return job.store.stage("frames", key)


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
