"""A short real run on a capture whose depth and poses are withheld, and then serve as the truth."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import av
import numpy as np

from crossgate._errors import CrossgateError
from crossgate.answering import Question
from crossgate.context import Context, Store
from crossgate.context.store import stages_of
from crossgate.evaluation.reconstruction import Errors, compare
from crossgate.gating import contradiction_in, warnings_of
from crossgate.perception.interfaces import FrameGeometry
from crossgate.perception.readers import open_input
from crossgate.perception.readers.capture import Capture
from crossgate.perception.sampling import TRACKING_RATE
from crossgate.perception.stage_files import StoredMasks, label_folder, read_geometry
from crossgate.pipeline.batch.settings import AnswerSettings, open_answerer
from crossgate.pipeline.build.building import CHECKING, build_scene
from crossgate.pipeline.build.request import BuildRequest
from crossgate.pipeline.build.settings import BuildSettings
from crossgate.pipeline.maintenance.doctor import Finding
from crossgate.pipeline.maintenance.usage import measuring_usage
from crossgate.simulation import living_room, write_capture
from crossgate.skills.inventory import counts, inventory
from crossgate.vlm import VlmSettings

_FRAMES, _KEY_FRAMES = 40, 16
_SCENE = "trial"
# A segmenter that finds one in a room is not reading its prompts.
_ABSENT = "giraffe"
# Far above what working models give, and far below what broken ones do.
_LEAST_PLACED, _MOST_DEGREES, _MOST_POSITION, _MOST_DEPTH = 0.5, 10.0, 0.2, 0.2
_MOST_SCALE_ERRORS = 3


def check_models(path: Path | None, settings: BuildSettings, vlm: VlmSettings) -> Iterator[Finding]:
    """With no `path` it is the rendered room. Nothing is kept."""
    with tempfile.TemporaryDirectory(prefix="crossgate-trial-") as name:
        folder, store = Path(name), Store(Path(name) / "store")
        if path is None:
            write_capture(living_room(), folder / "room", frames=_FRAMES, width=640)
        truth = _film(path or folder / "room", video := folder / "trial.mp4")
        what = "the capture" if path else "the rendered room, which is unlike a real one"
        yield Finding("input", "ok", f"{len(truth)} frames of {what}, as a plain video.")
        stages: list[Finding] = []

        def step(scene: str, stage: str, work: Callable[[], Any]) -> Any:
            with measuring_usage() as usage:
                result = work()
            stages.append(Finding("loading" if stage == CHECKING else stage, "ok", f"{usage}."))
            return result

        asked = replace(settings, frames=_KEY_FRAMES)
        request = BuildRequest(video, _SCENE, store.root, asked, wanted=frozenset([_ABSENT]))
        failure = build_scene(request, step).failure
        yield from stages
        if failure:
            yield Finding("build", "problem", failure)
            return
        context = store.load(_SCENE)
        _, geometry, masks = (store.root / one for one in stages_of(context.provenance.settings))
        yield from _judge_geometry(context, list(read_geometry(geometry)), truth)
        yield _judge_objects(context, masks)
        yield from (Finding("context", "warning", text) for text in warnings_of(context))
        yield from _ask(context, store, vlm)


def _film(path: Path, video: Path) -> dict[int, FrameGeometry]:
    """Writes the capture's first frames as a video, and gives their true geometry."""
    capture = open_input(path)
    if not (isinstance(capture, Capture) and capture.has_depth):
        raise CrossgateError(f"{path} is no RGB-D capture, so there is no truth to check against.")
    truth: dict[int, FrameGeometry] = {}
    with av.open(str(video), "w") as container:
        stream = container.add_stream("libx264", int(TRACKING_RATE), {"crf": "12"})
        for place, frame in enumerate(islice(capture.frames(_FRAMES), _FRAMES)):
            if not truth:
                stream.height, stream.width = frame.image.shape[:2]
                stream.pix_fmt = "yuv444p"
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame.image, "rgb24")))
            truth[place] = capture.geometry(frame.index)
        container.mux(stream.encode())
    return truth


def _finding(topic: str, is_fine: bool, text: str) -> Finding:
    return Finding(topic, "ok" if is_fine else "problem", text)


def _judge_geometry(
    context: Context, views: Sequence[FrameGeometry], truth: dict[int, FrameGeometry]
) -> Iterator[Finding]:
    placed = f"{len(views)} of {len(truth)} frames placed"
    if (errors := compare(views, truth)) is None:
        yield Finding("pose", "problem", f"{placed}, and no pixel has a depth.")
        return
    yield _finding(
        "pose",
        len(views) >= _LEAST_PLACED * len(truth)
        and errors.rotation <= _MOST_DEGREES
        and errors.position <= _MOST_POSITION * errors.usual_depth,
        f"{placed}, off by {errors.position:.3f} m and {errors.rotation:.1f} degrees.",
    )
    depth = f"Off by {errors.depth:.1%}, on {errors.coverage:.0%} of the pixels."
    yield _finding("depth", errors.depth <= _MOST_DEPTH, depth)
    yield _judge_scale(context, views, errors)


def _judge_scale(context: Context, views: Sequence[FrameGeometry], errors: Errors) -> Finding:
    scale, final = context.contract.scale, {v.frame: v.T_world_camera for v in context.trajectory}
    both = [(v.T_world_camera, pose) for v in views if (pose := final.get(v.index)) is not None]
    if not (scale.error and len(both) > 1):
        return Finding("scale", "warning", f"No length would be given, as it is {scale.method}.")
    # Fusion may have set the scale, which shows in how far apart it put the same cameras.
    before, after = np.sqrt(np.array(both)[:, :, :3, 3].var(axis=0).sum(axis=1))
    ratio = float(after / before / errors.metres_per_unit)
    return _finding(
        "scale",
        bool(abs(np.log(ratio)) <= _MOST_SCALE_ERRORS * scale.error),
        f"Off by {ratio - 1:+.1%}, where {scale.error:.0%} is stated ({scale.method}).",
    )


def _judge_objects(context: Context, masks: Path) -> Finding:
    found = inventory(context)
    if label_folder(masks, _ABSENT).is_dir():
        absent = StoredMasks.of(masks, [_ABSENT])
        if sum(bool(absent(view.frame)) for view in context.trajectory) > 1:
            return Finding("objects", "problem", f"It finds a {_ABSENT}. Are the weights right?")
    is_fine = bool(found) and not contradiction_in(context)
    return _finding("objects", is_fine, f"{found or 'None was found'}.")


def _ask(context: Context, store: Store, vlm: VlmSettings) -> Iterator[Finding]:
    label = next(iter(counts(context)), "chair")
    question = Question(_SCENE, f"How many {label}(s) are in this room?")
    try:
        settings = AnswerSettings(replace(vlm, formalise=False), mode="ungated")
        with measuring_usage() as usage, open_answerer(settings, store) as answerer:
            row = answerer.answer(question, context) if answerer.vlm else None
    except CrossgateError as error:
        yield Finding("vlm", "problem", str(error))
        return
    if row and row.vlm_outcome == "answered":
        said = f"Told of {row.skill_answer} {label}(s), it" if row.evidence else "It"
        is_heeded = not row.evidence or row.prediction == row.skill_answer
        yield Finding(
            "vlm", "ok" if is_heeded else "warning", f"{usage}. {said} answered {row.prediction}."
        )
    elif row:
        yield Finding("vlm", "problem", row.reason)
