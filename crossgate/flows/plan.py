"""What building one input would take. Planning writes nothing and loads no model."""

from dataclasses import dataclass
from pathlib import Path

from crossgate._errors import CrossgateError
from crossgate._files import key_of
from crossgate.context import FORMAT_VERSION, Provenance, Store
from crossgate.context.store import check_scene_name
from crossgate.flows.settings import BuildSettings, geometry_for, segmenter_for
from crossgate.perception.interfaces import Segmenter
from crossgate.perception.readers import open_input

# Raise one when its stage would give other output for the same input. Later stages follow.
_STAGE_VERSIONS = {"frames": 1, "geometry": 1, "masks": 1, "fusion": 1}


@dataclass(frozen=True)
class Plan:
    """Only paths and plain settings, so that any process can carry out any stage."""

    scene: str
    input: Path
    store: Path
    settings: BuildSettings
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


def make_plan(
    path: Path,
    store: Store,
    settings: BuildSettings,
    *,
    name: str | None = None,
    replace: bool = False,
) -> Plan:
    source = open_input(path)
    scene = check_scene_name(source.name if name is None else name)
    geometry, geometry_words = geometry_for(source, settings.geometry)
    segmenter, segmenter_words = segmenter_for(source, settings.segmenter)
    labels, label_warnings = _labels(segmenter, settings.labels)

    digest = source.digest()
    frames_key = key_of(_STAGE_VERSIONS["frames"], digest, settings.frames)
    geometry_key = key_of(_STAGE_VERSIONS["geometry"], frames_key, geometry.identity)
    masks_key = key_of(_STAGE_VERSIONS["masks"], frames_key, segmenter.identity)
    profile = "cpu, the only one in this release" if settings.profile == "auto" else "cpu"
    return Plan(
        scene=scene,
        input=source.path,
        store=store.root,
        settings=settings,
        replace=replace,
        labels=labels,
        frames=store.stage("frames", frames_key),
        geometry=store.stage("geometry", geometry_key),
        masks=store.stage("masks", masks_key),
        provenance=Provenance(
            key=key_of(FORMAT_VERSION, _STAGE_VERSIONS["fusion"], geometry_key, masks_key, labels),
            input_path=str(source.path.resolve()),
            input_digest=digest,
            settings={
                "frames": str(settings.frames),
                "geometry": geometry.identity,
                "segmenter": segmenter.identity,
            },
        ),
        choices=f"Profile: {profile}. Geometry: {geometry_words}. Masks: {segmenter_words}.",
        warnings=source.warnings + label_warnings,
    )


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
