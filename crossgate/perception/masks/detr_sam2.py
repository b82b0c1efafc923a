from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

from crossgate._models import device, inference, loading
from crossgate.perception.interfaces import Frame, FrameMasks, Mask
from crossgate.vocabulary.names import labels_meant

# Fixed revisions let the cache be keyed without asking the hub.
_DETR = ("facebook/detr-resnet-50", "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b")
_SAM2 = ("facebook/sam2.1-hiera-tiny", "de431c4043854a71d8101e17995dfe596bf101a5")
CHECKPOINTS = (_DETR, _SAM2)
_MIN_SCORE = 0.7
_DETECTION_SIZE = {"shortest_edge": 480, "longest_edge": 864}

# The checkpoint also names door, window, desk, mirror and others that COCO never annotated.
# It cannot find those, so they are left out: a context must not claim to have searched for them.
_INDOOR = (
    "backpack, bed, bench, bicycle, book, bottle, bowl, cell phone, chair, clock, couch, cup, "
    "dining table, handbag, keyboard, laptop, microwave, mouse, oven, person, potted plant, "
    "refrigerator, remote, sink, suitcase, teddy bear, toaster, toilet, tv, umbrella, vase"
)
_OTHER = (
    "airplane, apple, banana, baseball bat, baseball glove, bear, bird, boat, broccoli, bus, "
    "cake, car, carrot, cat, cow, dog, donut, elephant, fire hydrant, fork, frisbee, giraffe, "
    "hair drier, horse, hot dog, kite, knife, motorcycle, orange, parking meter, pizza, sandwich, "
    "scissors, sheep, skateboard, skis, snowboard, spoon, sports ball, stop sign, surfboard, "
    "tennis racket, tie, toothbrush, traffic light, train, truck, wine glass, zebra"
)
INDOOR_LABELS = tuple(_INDOOR.split(", "))
COCO_LABELS = INDOOR_LABELS + tuple(_OTHER.split(", "))


@cache
def _load(checkpoint: tuple[str, str], processor_class: str, model_class: str) -> tuple[Any, Any]:
    name, revision = checkpoint
    with loading(name):
        import transformers

        processor = getattr(transformers, processor_class).from_pretrained(name, revision=revision)
        model = getattr(transformers, model_class).from_pretrained(name, revision=revision)
        return processor, model.to(device()).eval()


def _detector() -> tuple[Any, Any]:
    return _load(_DETR, "DetrImageProcessor", "DetrForObjectDetection")


def _masker() -> tuple[Any, Any]:
    return _load(_SAM2, "Sam2Processor", "Sam2Model")


class DetrSam2:
    """DETR's boxes, each refined to a mask by SAM 2.1. It does not track."""

    identity = f"{'@'.join(_DETR)} above {_MIN_SCORE}, {'@'.join(_SAM2)}"

    def load(self, labels: Sequence[str]) -> None:
        _detector()
        _masker()

    def labels_for(self, names: Sequence[str] | None) -> tuple[str, ...]:
        return INDOOR_LABELS if names is None else labels_meant(names, COCO_LABELS)

    def segment(self, frames: Iterable[Frame], labels: Sequence[str]) -> Iterator[FrameMasks]:
        for frame in frames:
            if frame.is_key:
                with inference("DETR or SAM 2.1", autocast=True):
                    found = [hit for hit in _detect(frame) if hit[0] in labels]
                    masks = _refine(frame, found) if found else []
                yield FrameMasks(frame.index, masks)


def _detect(frame: Frame) -> list[tuple[str, float, list[float]]]:
    processor, model = _detector()
    inputs = processor(
        images=frame.image.copy(),
        size=_DETECTION_SIZE,
        input_data_format="channels_last",
        return_tensors="pt",
    )
    outputs = model(**inputs.to(model.device))
    outputs.logits, outputs.pred_boxes = outputs.logits.float(), outputs.pred_boxes.float()
    (found,) = processor.post_process_object_detection(
        outputs, _MIN_SCORE, target_sizes=[frame.image.shape[:2]]
    )
    names = [model.config.id2label[number] for number in found["labels"].tolist()]
    return list(zip(names, found["scores"].tolist(), found["boxes"].tolist(), strict=True))


def _refine(frame: Frame, found: list[tuple[str, float, list[float]]]) -> list[Mask]:
    processor, model = _masker()
    boxes = [box for _, _, box in found]
    inputs = processor(images=frame.image.copy(), input_boxes=[boxes], return_tensors="pt")
    outputs = model(**inputs.to(model.device), multimask_output=False)
    (masks,) = processor.post_process_masks(
        outputs.pred_masks.float().cpu(), [frame.image.shape[:2]]
    )
    return [
        Mask(label, score, mask[0].numpy())
        for (label, score, _), mask in zip(found, masks, strict=True)
    ]
