"""The stages of a build. Each is declared once, below, and reads earlier ones from the store."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any, Generic, TypeVar

from crossgate._errors import CrossgateError, OutOfGpuMemoryError
from crossgate._files import key_of
from crossgate._progress import log, track
from crossgate.context import FORMAT_VERSION, Provenance, Viewpoint
from crossgate.context.checksums import damaged_file
from crossgate.correcting.known_length import KnownLength, with_known_length
from crossgate.perception import stage_files
from crossgate.perception.conforming import (
    conform_frame,
    conform_masks,
    conform_summary,
    conform_view,
)
from crossgate.perception.conventions import Conventions
from crossgate.perception.fusion import Fused, fuse, fusion_version
from crossgate.perception.geometry.repairs import Repairs
from crossgate.perception.interfaces import Frame
from crossgate.perception.readers.capture import Capture
from crossgate.perception.siglip import learn_names
from crossgate.pipeline.build.plan import FramePlan, Plan
from crossgate.pipeline.build.settings import BuildSettings
from crossgate.vocabulary.matching import VOCABULARY
from crossgate.vocabulary.names import labels_meant

_Plan = TypeVar("_Plan", bound=FramePlan)


@dataclass(frozen=True)
class Stage(Generic[_Plan]):
    name: str
    version: Callable[[], int | str]
    """Raise it when the stage would give other output for the same input."""
    inputs: tuple["Stage[Any]", ...]
    keyed_by: Callable[[_Plan], Iterable[object]]
    """All that changes its output, besides its version and its inputs."""
    run: Callable[[_Plan], None]
    prepare: Callable[[_Plan], None] = lambda plan: None
    """Finds what would make it fail, before anything is stored."""
    outputs: Callable[[_Plan, Path], list[Path]] = lambda plan, folder: [folder]
    """The folders that it writes. With none it is not cached."""

    def key_parts(self, plan: _Plan) -> tuple[object, ...]:
        inputs = (key_of(*stage.key_parts(plan)) for stage in self.inputs)
        return self.version(), *inputs, *self.keyed_by(plan)

    def folder(self, plan: _Plan) -> Path:
        return plan.store.stage(self.name, key_of(*self.key_parts(plan)))

    def is_stored(self, plan: _Plan) -> bool:
        folders = self.outputs(plan, self.folder(plan))
        return bool(folders) and all(folder.is_dir() for folder in folders)

    def drop_damaged(self, plan: _Plan) -> None:
        for folder in self.outputs(plan, self.folder(plan)):
            if folder.is_dir() and (file := damaged_file(folder)):
                log.warning("%s is damaged, so it is made again.", file)
                plan.store.discard(folder, plan.scene)


def sample_frames(plan: FramePlan, stop: Event | None = None) -> None:
    """With `stop` it runs in the background: quietly, and only until that is set."""
    frames = plan.input.reader.stream(
        lambda _: plan.input.source.frames(plan.settings.frames), conform_frame
    )
    with _writing(plan, FRAMES.folder(plan)) as draft:
        shown = _until(stop, frames) if stop else track(frames, "Reading frames")
        stage_files.write_frames(shown, draft)


def estimate_geometry(plan: Plan) -> None:
    source = FRAMES.folder(plan)
    total = len(stage_files.list_frames(source))
    with _writing(plan, POSES_AND_DEPTH.folder(plan)) as draft:
        frames = track(stage_files.read_frames(source), "Placing the camera", total)
        views = plan.geometry.stream(lambda part: part.estimate(frames), conform_view)
        stage_files.write_geometry(views, draft)
        (summary,) = plan.geometry.stream(lambda part: [part.summary()], conform_summary)
        stage_files.write_summary(summary, draft)


def find_masks(plan: Plan) -> None:
    at_once = len(plan.mask_labels)
    while labels := _missing_labels(plan)[:at_once]:
        try:
            _segment(plan, labels)
        except OutOfGpuMemoryError:
            # A tracker's memory grows with the objects that it follows, and so with its labels.
            if len(labels) == 1:
                raise
            at_once = len(labels) // 2
            log.warning("The GPU ran out of memory. Trying %d label(s) at a time.", at_once)


def _segment(plan: Plan, labels: list[str]) -> None:
    frames = _until(plan.stop, stage_files.read_frames(FRAMES.folder(plan)))
    conform = partial(
        conform_masks, {row[0] for row in stage_files.list_frames(FRAMES.folder(plan))}
    )
    results = plan.segmenter.stream(lambda part: part.segment(frames, labels), conform)
    results = track(results, "Finding objects", total=len(_key_frames(plan)))
    tables = stage_files.mask_tables(results, labels)
    plan.input.check_unchanged()
    for label, table in tables.items():
        folder = stage_files.label_folder(MASKS.folder(plan), label)
        with plan.store.writing(folder, plan.scene) as draft:
            stage_files.write_masks(table, draft)


def fuse_context(plan: Plan) -> None:
    log.info("Merging views into objects")
    geometry = POSES_AND_DEPTH.folder(plan)
    searched = plan.labels
    names = _names_for_regions(plan) if plan.has_regions else []
    fused = fuse(
        lambda: stage_files.read_geometry(geometry),
        stage_files.read_summary(geometry),
        _key_frames(plan),
        stage_files.StoredMasks.of(MASKS.folder(plan), plan.mask_labels),
        trusted_masks=plan.settings.segmenter == "supplied",
        names=names,
        conventions=_conventions(plan),
    )
    if plan.has_regions and not plan.is_open:
        searched = labels_meant(searched, names)
        fused = fused.only(searched)
    context = fused.as_context(
        plan.scene,
        provenance_of(plan),
        searched=searched,
        warnings=plan.warnings,
        trajectory=_trajectory(plan, fused),
    )
    if plan.settings.known_length:
        context = with_known_length(context, KnownLength.parse(plan.settings.known_length))
    plan.store.save(context, replace=plan.input.may_replace)


FRAMES = Stage[FramePlan](
    "frames",
    version=lambda: 4,
    inputs=(),
    keyed_by=lambda plan: (
        plan.input.digest,
        plan.settings.frames,
        plan.settings.decoder,
        *filter(None, [plan.input.reader.identity, plan.settings.pose_convention]),
        *filter(None, [getattr(plan.input.source, "is_undistorted", False)]),
    ),
    prepare=lambda plan: plan.input.check(),
    run=sample_frames,
)
POSES_AND_DEPTH = Stage[Plan](
    "geometry",
    version=lambda: 4,
    inputs=(FRAMES,),
    keyed_by=lambda plan: [plan.geometry.identity, *filter(None, [plan.settings.depth_unit])],
    prepare=lambda plan: plan.geometry.load(),
    run=estimate_geometry,
)
MASKS = Stage[Plan](
    "masks",
    version=lambda: 2,
    inputs=(FRAMES,),
    keyed_by=lambda plan: [plan.segmenter.identity],
    outputs=lambda plan, folder: [
        stage_files.label_folder(folder, one) for one in plan.mask_labels
    ],
    prepare=lambda plan: plan.segmenter.load(_missing_labels(plan)) if plan.labels else None,
    run=find_masks,
)
FUSION = Stage[Plan](
    "fusion",
    version=fusion_version,
    inputs=(POSES_AND_DEPTH, MASKS),
    keyed_by=lambda plan: (plan.labels, plan.settings.known_length, *plan.warnings),
    outputs=lambda plan, folder: [],
    run=fuse_context,
)
STAGES: list[Stage[Any]] = [FRAMES, POSES_AND_DEPTH, MASKS, FUSION]


def request_key(settings: BuildSettings) -> str:
    """Names what a user asked for, of this version of the stages."""
    versions = {stage.name: stage.version() for stage in STAGES}
    return key_of(FORMAT_VERSION, versions, settings.as_stored())


def provenance_of(plan: Plan) -> Provenance:
    opened, root = plan.input, plan.store.root
    folders = (stage.folder(plan).relative_to(root).as_posix() for stage in STAGES[:-1])
    made_with = {
        "options": json.dumps(plan.settings.as_stored()),
        "request": request_key(replace(opened.request.settings, profile="auto")),
        "geometry": plan.geometry.identity,
        "segmenter": plan.segmenter.identity,
        "stages": " ".join(folders),
        **({"reader": opened.reader.identity} if opened.reader.origin else {}),
        **({} if plan.labels else {"camera_only": "yes"}),
    }
    key = key_of(FORMAT_VERSION, *FUSION.key_parts(plan))
    path = opened.request.origin if opened.request.remote else str(opened.request.path.resolve())
    return Provenance(key, path, opened.digest, made_with)


@contextmanager
def _writing(plan: FramePlan, folder: Path) -> Iterator[Path]:
    with plan.store.writing(folder, plan.scene) as draft:
        yield draft
        plan.input.check_unchanged()


def _until(stop: Event, frames: Iterable[Frame]) -> Iterator[Frame]:
    for frame in frames:
        if stop.is_set():
            raise CrossgateError("The run has ended.")
        yield frame


def _missing_labels(plan: Plan) -> list[str]:
    folder = MASKS.folder(plan)
    return [
        name for name in plan.mask_labels if not stage_files.label_folder(folder, name).is_dir()
    ]


def _names_for_regions(plan: Plan) -> list[str]:
    names = list(dict.fromkeys([*VOCABULARY, *plan.labels]))
    learn_names(names)
    return names


def _conventions(plan: Plan) -> Conventions | None:
    source = plan.input.source
    if isinstance(source, Capture) and plan.settings.geometry == "sensor":
        return Conventions(1 / source.depth_units_per_metre, source.pose_convention)
    return None


def _key_frames(plan: Plan) -> set[int]:
    return {index for index, _, is_key in stage_files.list_frames(FRAMES.folder(plan)) if is_key}


def _trajectory(plan: Plan, fused: Fused) -> tuple[Viewpoint, ...]:
    views, folder = dict(fused.views), FRAMES.folder(plan)
    frames = {index: (time, is_key) for index, time, is_key in stage_files.list_frames(folder)}
    source = plan.input.source
    # A capture has a pose for every frame, and a path's length needs them all.
    if (
        fused.world
        and isinstance(source, Capture)
        and plan.settings.geometry in ("sensor", "stereo")
    ):
        repairs = Repairs(**fused.summary.repairs)
        for index in set(range(len(source.views))) - frames.keys():
            if view := repairs.view_of(source, index, with_depth=False):
                frames[index] = source.views[index].time, False
                views[index] = fused.world.place(view)
    path = []
    for index, (time, is_key) in sorted(frames.items()):
        image = stage_files.frame_path(folder, index).relative_to(plan.store.root).as_posix()
        camera = (
            (view.T_world_camera, view.intrinsics) if (view := views.get(index)) else (None, None)
        )
        path.append(Viewpoint(index, time, image if is_key else None, *camera))
    return tuple(path)
