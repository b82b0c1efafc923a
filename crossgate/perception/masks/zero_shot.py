"""Detectors that take any name, through transformers. SAM 2.1 refines each box to a mask."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from crossgate._models import Checkpoint, fetch_checkpoint, inference
from crossgate.perception.interfaces import Frame, FrameMasks
from crossgate.perception.masks.detr_sam2 import SAM2, Hit, masker, refine
from crossgate.vocabulary.names import USUAL_LABELS, distinct_labels

_MOST_A_LABEL = 32
_REPEAT_IOU = 0.5


class _ZeroShot(ABC):
    default_model: str
    min_score: float

    def __init__(self, argument: str = "") -> None:
        self._name = argument or self.default_model

    @cached_property
    def _checkpoint(self) -> Checkpoint:
        return fetch_checkpoint(self._name)

    @property
    def identity(self) -> str:
        return f"{self._checkpoint} above {self.min_score}, {'@'.join(SAM2)}"

    def _detector(self) -> tuple[Any, Any]:
        model = self._checkpoint.load("AutoModelForZeroShotObjectDetection")
        return self._checkpoint.load("AutoProcessor"), model

    def load(self, labels: Sequence[str]) -> None:
        self._detector()
        masker()

    def labels_for(self, names: Sequence[str] | None) -> tuple[str, ...]:
        return distinct_labels(USUAL_LABELS if names is None else names)

    def segment(self, frames: Iterable[Frame], labels: Sequence[str]) -> Iterator[FrameMasks]:
        for frame in frames:
            if frame.is_key:
                with inference(f"{self._name} or SAM 2.1", autocast=True):
                    masks = refine(frame, list(self._detect(frame, labels)))
                yield FrameMasks(frame.index, masks)

    def _detect(self, frame: Frame, labels: Sequence[str]) -> Iterator[Hit]:
        from torchvision.ops import box_convert, clip_boxes_to_image, nms

        for label, (scores, boxes) in zip(labels, self._scored_boxes(frame, labels), strict=True):
            is_found = scores > self.min_score
            corners = box_convert(boxes[is_found].float(), "cxcywh", "xyxy")
            scores = scores[is_found].float()
            corners = clip_boxes_to_image(corners, frame.image.shape[:2])
            for best in nms(corners, scores, _REPEAT_IOU)[:_MOST_A_LABEL]:
                yield label, scores[best].item(), corners[best].tolist()

    @abstractmethod
    def _scored_boxes(self, frame: Frame, labels: Sequence[str]) -> Iterator[tuple[Any, Any]]:
        """For each label on its own: (N,) scores, and (N, 4) centres and sizes in pixels."""


class Owlv2(_ZeroShot):
    """Minderer et al. 2023. One pass scores every box against every label."""

    default_model, min_score = "google/owlv2-base-patch16-ensemble", 0.2

    def _scored_boxes(self, frame: Frame, labels: Sequence[str]) -> Iterator[tuple[Any, Any]]:
        processor, model = self._detector()
        inputs = processor(
            images=frame.image.copy(),
            text=[[f"a photo of a {label}" for label in labels]],
            truncation=True,
            input_data_format="channels_last",
            return_tensors="pt",
        )
        output = model(**inputs.to(model.device))
        # The picture was padded to a square, at its right or its bottom.
        boxes = output.pred_boxes[0].float() * max(frame.image.shape[:2])
        return ((scores, boxes) for scores in output.logits[0].sigmoid().T)


class GroundingDino(_ZeroShot):
    """Liu et al. 2023. Its text changes how it sees the picture, so each label takes a pass."""

    default_model, min_score = "IDEA-Research/grounding-dino-tiny", 0.35

    def _scored_boxes(self, frame: Frame, labels: Sequence[str]) -> Iterator[tuple[Any, Any]]:
        processor, model = self._detector()
        height, width = frame.image.shape[:2]
        for label in labels:
            inputs = processor(
                images=frame.image.copy(),
                text=f"{label}.",
                input_data_format="channels_last",
                return_tensors="pt",
            )
            output = model(**inputs.to(model.device))
            boxes = output.pred_boxes[0].float()
            # Each box has a score for each token of the text.
            scores = output.logits[0].sigmoid().amax(dim=1)
            yield scores, boxes * boxes.new_tensor([width, height] * 2)
