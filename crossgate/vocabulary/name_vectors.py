"""SigLIP 2's embeddings of names. Those of common things ship with the package."""

from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from crossgate._files import atomic, key_of

SIGLIP = ("google/siglip2-base-patch16-224", "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2")
PROMPTS = ("a photo of a {}.", "{}")
SHIPPED = Path(__file__).with_name("name_vectors.npz")

Vectors = NDArray[np.float32]


@cache
def _at_hand() -> dict[str, Vectors]:
    with np.load(SHIPPED) as shipped:
        return dict(
            zip(shipped["names"].tolist(), shipped["vectors"].astype(np.float32), strict=True)
        )


def _cached_file(name: str) -> Path:
    from huggingface_hub import cached_assets_path

    return cached_assets_path("crossgate", "names") / f"{key_of(SIGLIP, PROMPTS, name)}.npy"


def vector_of(name: str) -> Vectors | None:
    """None if it has yet to be encoded."""
    if name not in _at_hand():
        with suppress(OSError, EOFError, ValueError):
            _at_hand()[name] = np.load(_cached_file(name))
    return _at_hand().get(name)


def keep_vector(name: str, vector: Vectors) -> None:
    """Also for later runs, where the cache can be written to."""
    _at_hand()[name] = vector
    with suppress(OSError), atomic(_cached_file(name)) as draft, draft.open("wb") as file:
        np.save(file, vector)
