from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

from crossgate._models import inference, pretrained
from crossgate.perception.interfaces import Frame, FrameMasks, Mask
from crossgate.vocabulary.names import labels_meant

DETR = ("facebook/detr-resnet-50", "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b")
SAM2 = ("facebook/sam2.1-hiera-tiny", "de431c4043854a71d8101e17995dfe596bf101a5")
CHECKPOINTS = (DETR, SAM2)
_MIN_SCORE = 0.7
_NORM_EPSILON = 1e-5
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


Hit = tuple[str, float, list[float]]
"""A label, its score, and its box's corners in pixels."""


@cache
def detector(dtype: Any) -> tuple[Any, Any]:
    model = pretrained(DETR, "DetrForObjectDetection", dtype=dtype)
    _fold_batch_norms(model.model.backbone)
    return pretrained(DETR, "DetrImageProcessor"), model


def _fold_batch_norms(backbone: Any) -> None:
    """On a CPU they take as long as the convolutions before them, which can do their work."""
    import torch

    for parent in list(backbone.modules()):
        for (_, conv), (name, norm) in pairwise(list(parent.named_children())):
            if isinstance(conv, torch.nn.Conv2d) and hasattr(norm, "running_var"):
                terms = norm.running_mean, norm.running_var, _NORM_EPSILON, norm.weight, norm.bias
                conv.weight, conv.bias = torch.nn.utils.fuse_conv_bn_weights(
                    conv.weight, conv.bias, *terms
                )
                setattr(parent, name, torch.nn.Identity())
    backbone.to(memory_format=torch.channels_last)


def masker() -> tuple[Any, Any]:
    return pretrained(SAM2, "Sam2Processor"), pretrained(SAM2, "Sam2Model")


class DetrSam2:
    """DETR's boxes, each refined to a mask by SAM 2.1. It does not track."""

    identity = f"{'@'.join(DETR)} above {_MIN_SCORE}, {'@'.join(SAM2)}"

    def load(self, labels: Sequence[str]) -> None:
        detector("float32")
        masker()

    def labels_for(self, names: Sequence[str] | None) -> tuple[str, ...]:
        return INDOOR_LABELS if names is None else labels_meant(names, COCO_LABELS)

    def segment(self, frames: Iterable[Frame], labels: Sequence[str]) -> Iterator[FrameMasks]:
        for frame in frames:
            if frame.is_key:
                with inference("DETR or SAM 2.1", autocast=True):
                    found = [hit for hit in detect(frame) if hit[0] in labels]
                    masks = refine(frame, found)
                yield FrameMasks(frame.index, masks)


def detect(frame: Frame, dtype: Any = "float32") -> list[Hit]:
    processor, model = detector(dtype)
    inputs = processor(
        images=frame.image.copy(),
        size=_DETECTION_SIZE,
        input_data_format="channels_last",
        return_tensors="pt",
    )
    outputs = model(**inputs.to(model.device, model.dtype))
    outputs.logits, outputs.pred_boxes = outputs.logits.float(), outputs.pred_boxes.float()
    (found,) = processor.post_process_object_detection(
        outputs, _MIN_SCORE, target_sizes=[frame.image.shape[:2]]
    )
    names = [model.config.id2label[number] for number in found["labels"].tolist()]
    return list(zip(names, found["scores"].tolist(), found["boxes"].tolist(), strict=True))


def refine(frame: Frame, found: list[Hit]) -> list[Mask]:
    if not found:
        return []
    processor, model = masker()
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
