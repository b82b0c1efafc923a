"""From what a question calls its scene to a stored context, built first if need be."""

import glob
import os
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import NoReturn

from crossgate._errors import CrossgateError, DamagedContextError
from crossgate._files import user_path
from crossgate.context import Context, Store
from crossgate.context.locks import last_crash
from crossgate.context.store import stages_of
from crossgate.correcting import corrected, load_corrected
from crossgate.correcting.commands import repair_command
from crossgate.perception.layouts import scene_name
from crossgate.perception.readers import is_recording
from crossgate.pipeline.build.manifest import BuildManifest, is_of_the_camera_alone, repair_request
from crossgate.pipeline.build.request import BuildRequest
from crossgate.pipeline.build.settings import DEFAULT_FRAMES, BuildSettings, settings_of
from crossgate.skills.evidence import Obstacle, Refusal

_FRAMES = ("frames",)

Needs = Callable[[], Collection[str] | None]
"""Gives the names that the questions use, or None if they need no object."""


def lost_its_pointer(scene: str, store: Store) -> bool:
    """Whether the store has files of a scene that it does not know, and no killed run left them."""
    try:
        corrections = store.corrections_path(scene)
    except CrossgateError:
        return False
    if scene in store or not corrections.parent.is_dir():
        return False
    has_tables = any(corrections.parent.glob("*/contract.parquet"))
    return corrections.exists() or (has_tables and not last_crash(store.root, scene))


def load_stored(scene: str, store: Store) -> Context:
    """Without corrections. Unlike `Store.load`, it tells a lost pointer from an unknown scene."""
    if lost_its_pointer(scene, store):
        raise DamagedContextError(store.tables(scene))
    return store.load(scene)


def locate(reference: str, store: Store, videos: Path | None = None) -> str | Path:
    """A stored scene's name, or the path of an input."""
    for text in dict.fromkeys((reference, reference.strip())):
        if text in store:
            return _own_input(text, store, videos) or text
        if path := _find_input(text, videos):
            return path
    if scene := _stored_from(Path(reference.strip()), store):
        return scene
    if lost_its_pointer(reference, store):
        repair = repair_command(reference, store)
        raise CrossgateError(f"{store.tables(reference)} is missing. Mend it with: {repair}")
    if videos:
        raise CrossgateError(f"{reference!r} is neither a stored scene nor an input in {videos}.")
    if "/" in reference or is_recording(Path(reference)):
        raise CrossgateError(f"{reference} does not exist.")
    raise store.unknown(reference)


def name_for_video(video: str) -> str:
    """Benchmarks keep several versions of a video under one file name, so its folders count."""
    path = PurePosixPath(video)
    return "--".join([*path.parent.relative_to(path.anchor).parts, path.stem])


def locate_video(video: str, store: Store, videos: Path | None = None) -> str | Path:
    """Like `locate`, for a benchmark's path to a video."""
    name, stem = name_for_video(video), Path(video).stem
    path = _find_input(video, videos)
    stored = store.find(name) or store.find(stem)
    if not (stored or path) and name in store:
        return name
    # Imported boxes stand for every version of their scene.
    if stored and not stored.trajectory:
        return stored.scene
    if stored and stored.scene != name:
        return _stored_from(Path(video), store) or path or _missing(video, videos)
    return path or (stored.scene if stored else _missing(video, videos))


def film_for(reference: str, store: Store, videos: Path, frames: int | None) -> Context | None:
    """The frames of the video that a scene of imported boxes is named after, if there is one."""
    from crossgate.pipeline.build.frames_alone import frames_alone

    if not (path := _find_input(reference, videos)):
        return None
    settings = BuildSettings(frames or DEFAULT_FRAMES)
    return frames_alone(BuildRequest(path, scene_name(path), store.root, settings))


def stored_context(scene: str, video: str | None, store: Store) -> Context:
    """Nothing is built for it."""
    found = locate_video(video, store) if video else locate(scene, store)
    if isinstance(found, Path):
        name = name_for_video(video) if video else _stored_from(found, store)
        return load_corrected(name or found.name, store)
    return load_corrected(found, store)


def _missing(video: str, videos: Path | None) -> NoReturn:
    advice = f"It is not in {videos}." if videos else "Name the folder of videos with --videos."
    raise CrossgateError(f"No scene is stored for the video {video!r}. {advice}")


def context_or_request(
    found: str | Path,
    store: Store,
    profile: str = "auto",
    needs: Needs = tuple,
    name: str | None = None,
    *,
    with_frames: bool = False,
    frames: int | None = None,
) -> Context | BuildRequest:
    """Only an input can be searched for the names that the questions use."""
    if isinstance(found, str):
        result = _stored_or_repair(found, store, profile, frames, with_frames)
        lacks = isinstance(result, Context) and is_of_the_camera_alone(result.provenance.settings)
        if lacks and (wanted := needs()) is not None and (request := repair_request(store, found)):
            return replace(request, wanted=frozenset(wanted))
        return corrected(result, store) if isinstance(result, Context) else result

    from crossgate.pipeline.build.plan import OpenedInput
    from crossgate.pipeline.build.status import missing_work

    scene = scene_name(found) if name is None else name
    stored, manifest, wanted = store.find(scene), BuildManifest.of(store, scene), needs()
    request = BuildRequest(
        found,
        scene,
        store.root,
        BuildSettings(frames or DEFAULT_FRAMES, profile=profile),
        wanted=frozenset(wanted or ()),
        # A scene that has its objects must not lose them.
        camera_only=wanted is None and (not manifest or is_of_the_camera_alone(manifest.made_with)),
    )
    own = settings_of(stored) if stored else manifest and manifest.settings
    # A scene keeps the settings that the user built it with, even if its input has changed.
    if not own or profile not in ("auto", own.profile):
        return request
    if frames not in (None, own.frames):
        return replace(request, settings=replace(own, frames=request.settings.frames))
    request = replace(request, settings=own, amends=True)
    stages = _FRAMES if with_frames else ()
    if stored and not missing_work(OpenedInput(replace(request, needs=stages))):
        return corrected(stored, store)
    return request


def without_building(request: BuildRequest, failure: str | None) -> tuple[Context, Refusal | None]:
    """For a build that failed, or that is not wanted: what can be answered from, and what it lacks.

    A stored context serves if it is of this input. Otherwise there are only the frames.
    """
    from crossgate.pipeline.build.frames_alone import frames_alone

    # An input that has just crashed a worker must not be decoded here.
    has_crashed, store = failure and request.last_crash(), Store(request.store)
    if request.needs == _FRAMES and (stored := store.find(request.scene)):
        # Only its frames were to be mended, and the measurements stand whether or not they can be.
        with suppress(CrossgateError):
            if not has_crashed:
                frames_alone(request)
        return corrected(stored, store), None
    if has_crashed:
        raise CrossgateError(failure)
    context = frames_alone(request)
    if failure:
        return context, Refusal(
            Obstacle.PERCEPTION_FAILED, f"perception failed ({failure.rstrip('.')})"
        )
    stored, made = store.find(request.scene), context.provenance
    is_same = stored and made.settings["stages"] in stages_of(stored.provenance.settings)
    if stored and is_same:
        return corrected(stored, store), None
    return context, Refusal(Obstacle.NOT_BUILT, Obstacle.NOT_BUILT.value)


def _stored_or_repair(
    scene: str, store: Store, profile: str, frames: int | None, with_frames: bool
) -> Context | BuildRequest:
    try:
        context = store.load(scene)
    except DamagedContextError:
        if request := repair_request(store, scene):
            return request
        raise
    own = settings_of(context)
    for option, asked in (("profile", profile), ("frames", frames)):
        if own and asked not in ("auto", None, had := getattr(own, option)):
            raise CrossgateError(
                f"The scene {scene!r} was built with --{option} {had}, not {asked}. "
                "Build it again, or leave the option out."
            )
    made_with = context.provenance.settings
    is_damaged = with_frames and any(store.damaged_stages(made_with, _FRAMES, thorough=True))
    if is_damaged and (request := repair_request(store, scene)):
        return replace(request, needs=_FRAMES)
    return context


def _own_input(scene: str, store: Store, videos: Path | None) -> Path | None:
    """The scene's input if it is in `videos`, where it can be searched for new labels."""
    stored = store.find(scene) if videos else None
    if stored and stored.trajectory and videos:
        path = Path(stored.provenance.input_path)
        named_alike = scene in (path.name, path.stem)
        if named_alike and path.is_relative_to(videos.resolve()) and path.exists():
            return path
    return None


def _stored_from(path: Path, store: Store) -> str | None:
    """The scene that was built from an input of this path, which need not be at hand any more."""
    scene = path.stem if is_recording(path) else path.name
    stored = store.find(scene)
    if stored and Path(stored.provenance.input_path).parts[-len(path.parts) :] == path.parts:
        return scene
    return None


def _find_input(reference: str, videos: Path | None) -> Path | None:
    if not reference or not reference.isprintable():
        return None
    path = user_path(reference, videos)
    # Unlike Path.exists, this takes a name that is too long as simply not there.
    if os.path.exists(path):  # noqa: PTH110
        return path
    if videos is None or "/" in reference:
        return None
    # Benchmarks keep one folder of videos for each of their sources.
    name = f"{glob.escape(reference)}.*"
    found = [*videos.glob(name), *videos.glob(f"*/{name}")]
    found = sorted(path for path in found if path.stem == reference and is_recording(path))
    if len(found) > 1:
        raise CrossgateError(f"{reference!r} could be {found[0]} or {found[1]}. Give its path.")
    return found[0] if found else None
