"""Masks of everything in a frame, without names, from SAM 2.1 at half its usual resolution."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from crossgate._devices import device, fastest_precision
from crossgate._models import in_even_batches, loading
from crossgate.perception.masks.detr_sam2 import SAM2

SIDE, ROUNDS = 512, 4

_GRID, _POINTS_A_ROUND, _BOXES_AT_ONCE = 3, 8, 2
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_LEAST_IOU, _LEAST_STABILITY, _SURE_IOU = 0.5, 0.6, 0.7
# Shares of the frame. A larger mask may be a wall with things on it, which must still be sought.
_LEAST_AREA, _COVERING_AREA, _LEAST_RADIUS = 0.0004, 0.25, 1 / 64
_REPEAT_IOU = 0.7


class _Decoded(NamedTuple):
    logits: Any
    """(prompts, masks of each, h, w)."""
    iou: NDArray[np.float32]
    """SAM's own guess at each mask's overlap with the truth."""
    stability: NDArray[np.float32]


@cache
def masker() -> Any:
    name, revision = SAM2
    with loading(name):
        from transformers import Sam2Config, Sam2Model

        config: Any = Sam2Config.from_pretrained(name, revision=revision)
        config.prompt_encoder_config.image_size = SIDE
        config.vision_config.backbone_feature_sizes = [[SIDE // k] * 2 for k in (4, 8, 16)]
        model: Any = Sam2Model.from_pretrained(
            name, revision=revision, config=config, dtype=fastest_precision()
        )
        model.mask_decoder.transformer.register_forward_pre_hook(_channels_last, with_kwargs=True)
        return model.to(device()).eval()


def _channels_last(_: Any, given: Any, named: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The decoder reads its maps as rows of tokens, and a CPU adds strided rows slowly."""
    import torch

    maps = "image_embeddings", "image_positional_embeddings"
    return given, named | {k: named[k].contiguous(memory_format=torch.channels_last) for k in maps}


def propose(
    image: Any, boxes: Sequence[Sequence[float]], shape: tuple[int, int]
) -> tuple[NDArray[np.bool_], NDArray[np.float32]]:
    """(N, *shape) masks of a (1, 3, H, W) image, and their scores. A part may lie within a whole.

    SAM is prompted with `boxes`, as shares of the image, then with a coarse grid of points, and
    then again and again in the middle of what no mask covers yet.
    """
    import torch
    from torch.nn import functional
    from torchvision.transforms.functional import normalize

    model = masker()
    small = functional.interpolate(image, (SIDE, SIDE), mode="bilinear", antialias=True)
    features = model.get_image_embeddings(normalize(small, _MEAN, _DEVIATION).to(model.dtype))

    def decode(kind: str, prompts: Any, at_once: int) -> _Decoded:
        def run(batch: Any) -> Any:
            several = kind == "input_points"
            return model(image_embeddings=features, multimask_output=several, **{kind: batch[None]})

        outputs = in_even_batches(run, prompts, at_once)
        logits = torch.cat([one.pred_masks[0] for one in outputs])[: len(prompts)].float().cpu()
        iou = torch.cat([one.iou_scores[0] for one in outputs])[: len(prompts)].float().cpu()
        stability = (logits > 1).sum((2, 3)) / (logits > -1).sum((2, 3)).clamp(min=1)
        return _Decoded(logits, iou.numpy(), stability.numpy())

    # A box is of a whole object, so its mask goes first and has the highest score.
    logits, scores = [], []
    if boxes:
        corners = SIDE * torch.tensor(boxes, device=model.device)
        logits.append(decode("input_boxes", corners, _BOXES_AT_ONCE).logits[:, 0])
        scores.append(np.ones(len(boxes), np.float32))
    free = np.ones((SIDE // 4,) * 2, bool)
    steps = ((np.arange(_GRID) + 0.5) * len(free) / _GRID).astype(int).tolist()
    points = [(x, y) for x in steps for y in steps]
    for _ in range(ROUNDS):
        places = 4 * torch.tensor(points, device=model.device)[:, None] + 2.0
        found = decode("input_points", places, max(len(points), _POINTS_A_ROUND))
        is_good = (found.iou > _LEAST_IOU) & (found.stability > _LEAST_STABILITY)
        logits.append(found.logits[is_good])
        scores.append((found.iou * found.stability)[is_good])
        _cover(free, points, found)
        if not (points := _widest_gaps(free)):
            break
    all_logits, all_scores = torch.cat(logits), np.concatenate(scores)
    kept = _without_repeats((all_logits > 0).numpy(), all_scores)
    enlarged = functional.interpolate(all_logits[kept, None], shape, mode="bilinear")
    masks = (enlarged[:, 0] > 0).numpy()
    is_visible = masks.mean(axis=(1, 2)) > _LEAST_AREA
    return masks[is_visible], all_scores[kept][is_visible]


def _cover(free: NDArray[np.bool_], points: Sequence[tuple[int, int]], found: _Decoded) -> None:
    for (x, y), masks, iou in zip(points, (found.logits > 0).numpy(), found.iou, strict=True):
        is_object = (iou > _SURE_IOU) & (masks.mean(axis=(1, 2)) < _COVERING_AREA)
        free &= ~masks[np.argmax(iou + is_object)]
        free[max(0, y - 2) : y + 3, max(0, x - 2) : x + 3] = False


def _widest_gaps(free: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """The peaks of the distance transform, spread apart."""
    room = ndimage.distance_transform_edt(np.pad(free, 1))[1:-1, 1:-1]
    rows, columns = np.indices(room.shape)
    points: list[tuple[int, int]] = []
    while len(points) < _POINTS_A_ROUND and room.max() >= _LEAST_RADIUS * len(room):
        y, x = divmod(int(room.argmax()), len(room))
        points.append((x, y))
        room = np.minimum(room, np.hypot(rows - y, columns - x) / 2)
    return points


def _without_repeats(masks: NDArray[np.bool_], scores: NDArray[np.float32]) -> list[int]:
    """Non-maximum suppression."""
    bits, kept = np.packbits(masks, axis=2), list[int]()
    for one in np.argsort(-scores, kind="stable").tolist():
        both, either = (
            np.bitwise_count(joined).sum(axis=(1, 2))
            for joined in (bits[kept] & bits[one], bits[kept] | bits[one])
        )
        if np.all(both < _REPEAT_IOU * either):
            kept.append(one)
    return kept
