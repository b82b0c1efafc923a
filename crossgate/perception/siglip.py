"""SigLIP 2, for the regions of a frame and for names."""

from collections.abc import Iterable, Sequence
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crossgate._devices import fastest_precision, require
from crossgate._models import in_even_batches, inference, pretrained
from crossgate.vocabulary.colours import COLOUR_NAMES
from crossgate.vocabulary.matching import VOCABULARY
from crossgate.vocabulary.name_vectors import (
    PROMPTS,
    SHIPPED,
    SIGLIP,
    Vectors,
    keep_vector,
    vector_of,
)

_SIDE, _PATCHES = 224, 14
_TEXT_TOKENS, _REGIONS_AT_ONCE = 64, 32
# A server's threads must not load the model twice, or share its tokenizer.
_encoding = Lock()


def image_encoder() -> Any:
    return pretrained(SIGLIP, "SiglipVisionModel", dtype=fastest_precision())


def embed_regions(image: Any, masks: NDArray[np.bool_]) -> Vectors:
    """A unit vector for each of (N, h, w) masks of a (1, 3, H, W) image with values from 0 to 1.

    The model's pooling head is run on the patches of one mask at a time (TextRegion, Xiao et al.
    2025), so a frame costs the same however many masks it has. The whole frame gives the setting,
    and its two halves give the detail.
    """
    import torch
    from torch.nn import functional

    model = image_encoder()
    longer = 3 if image.shape[3] >= image.shape[2] else 2
    views = [
        functional.interpolate(view, (_SIDE, _SIDE), mode="bilinear", antialias=True)
        for view in (image, *image.tensor_split(2, dim=longer))
    ]
    tokens = model(pixel_values=(2 * torch.cat(views) - 1).to(model.dtype)).last_hidden_state
    whole, *halves = tokens.float().unflatten(1, (_PATCHES, _PATCHES))
    regions, pooled = torch.from_numpy(masks).to(image), []
    for patches in (whole, torch.cat(halves, dim=longer - 2)):
        # Squared, so that a patch on the mask's rim counts for little.
        weights = functional.adaptive_avg_pool2d(regions, patches.shape[:2]).flatten(1) ** 2
        means = (weights @ patches.flatten(0, 1) / weights.sum(dim=1, keepdim=True)).to(model.dtype)
        heads = torch.cat(in_even_batches(model.head, means[:, None], _REGIONS_AT_ONCE))
        pooled.append(functional.normalize(heads[: len(means)].float()))
    return np.asarray(functional.normalize(pooled[0] + pooled[1]).cpu())


def embed_names(names: Sequence[str]) -> Vectors:
    require("torch")
    from torch.nn.functional import normalize

    tokenizer, model = pretrained(SIGLIP, "AutoTokenizer"), pretrained(SIGLIP, "SiglipTextModel")
    vectors = []
    for name in names:
        # It was trained on text that is padded to this length, and reads the last position.
        tokens = tokenizer(
            [prompt.format(name) for prompt in PROMPTS],
            padding="max_length",
            max_length=_TEXT_TOKENS,
            truncation=True,
            split_special_tokens=True,
            return_tensors="pt",
        )
        with inference("SigLIP 2"):
            each = normalize(model(input_ids=tokens.input_ids.to(model.device)).pooler_output)
        vectors.append(normalize(each.sum(dim=0), dim=0).cpu().numpy())
    return np.array(vectors)


def learn_names(names: Iterable[str]) -> None:
    """Give a vector to each that lacks one. Only then is the model loaded."""
    for name in names:
        if vector_of(name) is None:
            with _encoding:
                keep_vector(name, embed_names([name])[0])


if __name__ == "__main__":
    shipped = [*VOCABULARY, *COLOUR_NAMES.values()]
    np.savez(SHIPPED, names=shipped, vectors=embed_names(shipped).astype(np.float16))
