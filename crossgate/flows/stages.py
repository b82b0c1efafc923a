"""The stages of a build. Each reads earlier stages from the store and skips work already there."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event

from crossgate._errors import CrossgateError, OutOfGpuMemoryError
from crossgate._progress import log, track
from crossgate.context import Viewpoint
from crossgate.context.checksums import damaged_file
from crossgate.correcting.known_length import KnownLength, with_known_length
from crossgate.flows.backends import geometry_for, segmenter_for
from crossgate.flows.plan import Plan
from crossgate.perception import stage_files
from crossgate.perception.fusion import Fused, fuse
from crossgate.perception.interfaces import Frame, FrameGeometry, Geometry, Segmenter
from crossgate.perception.readers import Capture


def drop_damaged(plan: Plan) -> None:
    masks = (stage_files.label_folder(plan.masks, label) for label in plan.labels)
    for folder in (plan.frames, plan.geometry, *masks):
        if folder.is_dir() and (file := damaged_file(folder)):
            log.warning("%s is damaged, so it is made again.", file)
            plan.job.store.discard(folder, plan.scene)


def check_input(plan: Plan) -> None:
    if not plan.frames.is_dir():
        plan.job.source.check()


def load_models(plan: Plan) -> None:
    if not plan.geometry.is_dir():
        _geometry(plan).load()
    if labels := _missing_labels(plan):
        _segmenter(plan).load(labels)


def sample_frames(plan: Plan, stop: Event | None = None) -> None:
    """With `stop` it runs in the background: quietly, and only until that is set."""
    if not plan.frames.is_dir():
        frames = plan.job.source.frames(plan.settings.frames)
        with _writing(plan, plan.frames) as draft:
            stage_files.write_frames(
                _until(stop, frames) if stop else track(frames, "Reading frames"), draft
            )


def estimate_geometry(plan: Plan) -> None:
    if not plan.geometry.is_dir():
        geometry = _geometry(plan)
        with _writing(plan, plan.geometry) as draft:
            total = len(stage_files.list_frames(plan.frames))
            frames = track(stage_files.read_frames(plan.frames), "Placing the camera", total)
            views = geometry.estimate(frames)
            stage_files.write_geometry(views, draft)
            stage_files.write_summary(geometry.summary(), draft)


def find_masks(plan: Plan) -> None:
    at_once = len(plan.labels)
    while (labels := _missing_labels(plan)[:at_once]) and _has_geometry(plan):
        try:
            _segment(plan, labels)
        except OutOfGpuMemoryError:
            # A tracker's memory grows with the objects that it follows, and so with its labels.
            if len(labels) == 1:
                raise
            at_once = len(labels) // 2
            log.warning("The GPU ran out of memory. Trying %d label(s) at a time.", at_once)


def _segment(plan: Plan, labels: list[str]) -> None:
    results = _segmenter(plan).segment(stage_files.read_frames(plan.frames), labels)
    results = track(results, "Finding objects", total=len(_key_frames(plan)))
    tables = stage_files.mask_tables(results, labels)
    plan.job.check_unchanged()
    for label, table in tables.items():
        with plan.job.store.writing(
            stage_files.label_folder(plan.masks, label), plan.scene
        ) as draft:
            stage_files.write_masks(table, draft)


def fuse_context(plan: Plan) -> None:
    log.info("Merging views into objects")
    summary = stage_files.read_summary(plan.geometry)
    searched = plan.labels if _has_geometry(plan) else ()
    fused = fuse(
        lambda: stage_files.read_geometry(plan.geometry),
        summary,
        _key_frames(plan),
        stage_files.StoredMasks(plan.masks, searched),
        trusted_masks=plan.settings.segmenter == "supplied",
    )
    context = fused.as_context(
        plan.scene,
        plan.provenance,
        searched=searched,
        warnings=plan.warnings,
        trajectory=_trajectory(plan, fused),
    )
    if plan.settings.known_length:
        context = with_known_length(context, KnownLength.parse(plan.settings.known_length))
    plan.job.store.save(context, replace=plan.job.replace)


STAGES: dict[str, Callable[[Plan], None]] = {
    "frames": sample_frames,
    "geometry": estimate_geometry,
    "masks": find_masks,
    "fusion": fuse_context,
}


@contextmanager
def _writing(plan: Plan, folder: Path) -> Iterator[Path]:
    with plan.job.store.writing(folder, plan.scene) as draft:
        yield draft
        plan.job.check_unchanged()


def _until(stop: Event, frames: Iterable[Frame]) -> Iterator[Frame]:
    for frame in frames:
        if stop.is_set():
            raise CrossgateError("The run has ended.")
        yield frame


def _geometry(plan: Plan) -> Geometry:
    return geometry_for(plan.job.source, plan.settings)


def _segmenter(plan: Plan) -> Segmenter:
    return segmenter_for(plan.job.source, plan.settings)


def _missing_labels(plan: Plan) -> list[str]:
    return [name for name in plan.labels if not stage_files.label_folder(plan.masks, name).is_dir()]


def _has_geometry(plan: Plan) -> bool:
    return next(stage_files.read_geometry(plan.geometry), None) is not None


def _key_frames(plan: Plan) -> set[int]:
    return {index for index, _, is_key in stage_files.list_frames(plan.frames) if is_key}


def _trajectory(plan: Plan, fused: Fused) -> tuple[Viewpoint, ...]:
    views = dict(fused.views)
    frames = {index: (time, is_key) for index, time, is_key in stage_files.list_frames(plan.frames)}
    source = plan.job.source
    # A capture has a pose for every frame, and a path's length needs them all.
    if fused.world and isinstance(source, Capture) and plan.settings.geometry == "sensor":
        for index in set(range(len(source.views))) - frames.keys():
            frames[index] = source.views[index].time, False
            views[index] = fused.world.place(source.geometry(index, with_depth=False))
    return tuple(_viewpoint(plan, views.get(i), i, *frames[i]) for i in sorted(frames))


def _viewpoint(
    plan: Plan, view: FrameGeometry | None, index: int, time: float | None, is_key: bool
) -> Viewpoint:
    image: Path = stage_files.frame_path(plan.frames, index).relative_to(plan.job.store.root)
    return Viewpoint(
        frame=index,
        time=time,
        image=image.as_posix() if is_key else None,
        T_world_camera=view.T_world_camera if view else None,
        intrinsics=view.intrinsics if view else None,
    )
