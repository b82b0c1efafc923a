"""SAM3's video tracker, fed one frame at a time."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from functools import cached_property, lru_cache
from typing import Any

from crossgate._devices import device, precision
from crossgate._errors import CrossgateError
from crossgate._models import Checkpoint, fetch_checkpoint, inference, loading
from crossgate.perception.images import DEPTH_SIDE, fit_within
from crossgate.perception.interfaces import Frame, FrameMasks, Mask
from crossgate.perception.masks import sam3_kernels
from crossgate.perception.masks.sam3_memory import forget_the_past, retire_lost_tracks
from crossgate.perception.masks.sam3_savings import searching_only_for_tracked, tracking_each_once
from crossgate.vocabulary.names import USUAL_LABELS, distinct_labels

DEFAULT_MODEL = "facebook/sam3"

_MAX_TRACKS = 256
_MAX_PROMPT_TOKENS = 32


@lru_cache(maxsize=1)
def _load(checkpoint: Checkpoint) -> tuple[Any, Any]:
    with loading(checkpoint.name):
        from transformers import Sam3VideoModel, Sam3VideoProcessor
        from transformers.models.sam3_video import modeling_sam3_video

        modeling_sam3_video.cv_utils_kernel = sam3_kernels
        processor = Sam3VideoProcessor.from_pretrained(checkpoint.folder)
        model, report = Sam3VideoModel.from_pretrained(
            checkpoint.folder, dtype=precision(), output_loading_info=True
        )
        # transformers fills in whatever a checkpoint lacks with random numbers.
        if missing := report["missing_keys"]:
            raise ValueError(f"these are not the weights of SAM3: {min(missing)} is missing")
        model.max_num_objects = min(model.max_num_objects, _MAX_TRACKS)
        return processor, model.to(device()).eval()


class Sam3:
    """One tracker for all labels. It searches and reports key frames, and follows all between."""

    def __init__(self, argument: str = DEFAULT_MODEL) -> None:
        self._model = argument

    @cached_property
    def _checkpoint(self) -> Checkpoint:
        return fetch_checkpoint(self._model)

    @property
    def identity(self) -> str:
        return f"sam3 {self._checkpoint} with NMS, searching key frames"

    def load(self, labels: Sequence[str]) -> None:
        processor, _ = _load(self._checkpoint)
        for label in labels:
            if len(processor.tokenizer(label).input_ids) > _MAX_PROMPT_TOKENS:
                raise CrossgateError(f"The label {label!r} is too long for SAM3. Use a few words.")

    def labels_for(self, names: Sequence[str] | None) -> tuple[str, ...]:
        return distinct_labels(USUAL_LABELS if names is None else names)

    def segment(self, frames: Iterable[Frame], labels: Sequence[str]) -> Iterator[FrameMasks]:
        processor, model = _load(self._checkpoint)
        session = processor.init_video_session(inference_device=model.device, dtype=model.dtype)
        processor.add_text_prompt(session, list(labels))
        last_seen: dict[int, int] = {}
        reported, frame = set[int](), None
        # With nothing to follow, a frame between key frames has no use.
        for step, frame in enumerate(one for one in frames if one.is_key or session.obj_ids):
            with inference("SAM3"):
                masks = _step(processor, model, session, step, frame)
                forget_the_past(session, step, model.tracker_model.config)
            last_seen |= {mask.track: step for mask in masks if mask.track is not None}
            retire_lost_tracks(session, step, last_seen, model.max_num_objects)
            if frame.is_key:
                yield FrameMasks(frame.index, masks, frozenset(session.removed_obj_ids - reported))
                reported = set(session.removed_obj_ids)
        if frame and (late := session.removed_obj_ids - reported):
            yield FrameMasks(frame.index, [], frozenset(late))


def _step(processor: Any, model: Any, session: Any, step: int, frame: Frame) -> list[Mask]:
    pixels = processor(
        images=frame.image.copy(), input_data_format="channels_last", return_tensors="pt"
    ).pixel_values
    before = list(session.obj_ids)
    # Handing the frame to the model itself would switch off the removal of false young tracks.
    session.add_new_frame(pixels, step)
    with (
        nullcontext() if frame.is_key else searching_only_for_tracked(session),
        tracking_each_once(model.tracker_model, session, step),
    ):
        output = model(inference_session=session, frame_idx=step)

    # In the frame of a removal, transformers pairs the later tracks with their neighbours' masks.
    removed = [place for place, track in enumerate(before) if track in output.removed_obj_ids]
    for track in before[removed[0] :] if removed else ():
        output.obj_id_to_mask.pop(track, None)

    width, height = fit_within(frame.image.shape[1], frame.image.shape[0], 2 * DEPTH_SIDE)
    found = processor.postprocess_outputs(session, output, original_sizes=[[height, width]])
    label_of = {
        track: label for label, tracks in found["prompt_to_obj_ids"].items() for track in tracks
    }
    return [
        # A track's own score stays as it was when first detected.
        Mask(label_of[track], min(score, output.obj_id_to_tracker_score[track]), mask, track)
        for track, score, mask in zip(
            found["object_ids"].tolist(),
            found["scores"].tolist(),
            found["masks"].cpu().numpy(),
            strict=True,
        )
        if mask.any()
    ]
