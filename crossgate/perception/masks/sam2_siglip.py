"""An open vocabulary with no GPU: outline everything, and keep how each region looks."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from crossgate._devices import device, fastest_precision
from crossgate._models import in_parallel, inference
from crossgate.perception.images import DEPTH_SIDE, fit_within
from crossgate.perception.interfaces import UNNAMED, Frame, FrameMasks, Region
from crossgate.perception.masks import detr_sam2, proposals
from crossgate.perception.siglip import embed_regions, image_encoder
from crossgate.vocabulary.matching import BACKGROUND, THINGS
from crossgate.vocabulary.name_vectors import SIGLIP
from crossgate.vocabulary.names import distinct_labels

CHECKPOINTS = (*detr_sam2.CHECKPOINTS, SIGLIP)


class Sam2Siglip:
    """DETR only says where whole objects are, since a point on a chair may give just its seat."""

    @property
    def identity(self) -> str:
        models = ", ".join(map("@".join, CHECKPOINTS))
        return f"{models}, {proposals.ROUNDS} rounds at {proposals.SIDE} pixels"

    def load(self, labels: Sequence[str]) -> None:
        detr_sam2.detector(fastest_precision())
        proposals.masker()
        image_encoder()

    def labels_for(self, names: Sequence[str] | None) -> tuple[str, ...]:
        labels = THINGS if names is None else distinct_labels(names)
        return tuple(label for label in labels if label not in BACKGROUND)

    def segment(self, frames: Iterable[Frame], labels: Sequence[str]) -> Iterator[FrameMasks]:
        self.load(labels)
        return in_parallel(_masks, (frame for frame in frames if frame.is_key))


def _masks(frame: Frame) -> FrameMasks:
    with inference("DETR, SAM 2.1 or SigLIP 2"):
        return FrameMasks(frame.index, _regions(frame))


def _regions(frame: Frame) -> list[Region]:
    import torch

    height, width = frame.image.shape[:2]
    found = detr_sam2.detect(frame, fastest_precision())
    boxes = [np.divide(box, [width, height] * 2).tolist() for *_, box in found]
    image = torch.tensor(frame.image, device=device()).permute(2, 0, 1)[None].contiguous() / 255
    masks, scores = proposals.propose(image, boxes, fit_within(width, height, DEPTH_SIDE)[::-1])
    if not len(masks):
        return []
    embeddings = embed_regions(image, masks)
    return [
        Region(UNNAMED, score, mask, embedding=embedding)
        for score, mask, embedding in zip(scores.tolist(), masks, embeddings, strict=True)
    ]
