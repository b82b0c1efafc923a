"""Zero-shot naming: how well objects fit names, by their looks, their size and their height."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crossgate.vocabulary.name_vectors import vector_of
from crossgate.vocabulary.tables import NAMES, PRIORS

VOCABULARY: tuple[str, ...] = tuple(PRIORS["things"])
BACKGROUND = frozenset(NAMES["background"])
THINGS = tuple(name for name in VOCABULARY if name not in BACKGROUND)

Table = NDArray[np.float64]
"""One row for each object, and one column for each name."""

# From a cosine to log-odds. SigLIP's own, 112, is too sure of regions.
_LOGIT_SCALE = 75
# What a thing's size and height usually cost it, which a name without priors is charged too.
_USUAL_MISFIT = 1.5
# Objects are often seen in part, so too small says less than too large.
_SHORTFALL = 0.6
_NO_PRIOR = (np.nan,) * 2


class Shapes(NamedTuple):
    """In metres, and NaN where that is not known."""

    longest: ArrayLike
    middle: ArrayLike
    """The height of each centre above the floor."""
    scale_error: float = 0.0
    are_parts: bool = False
    """Whether each is one view of what may be a small part of a thing."""

    def as_known(self, scale_error: float | None, *, floor_found: bool) -> "Shapes":
        """Without the sizes and heights that a scene's scale and floor cannot give."""
        is_metric = scale_error is not None
        return Shapes(
            np.where(is_metric, self.longest, np.nan),
            np.where(is_metric and floor_found, self.middle, np.nan),
            scale_error or 0.0,
            self.are_parts,
        )


def name_chances(embeddings: ArrayLike, shapes: Shapes, names: Sequence[str]) -> Table:
    """The chance that each object is a thing of each name. Each name must have a vector."""
    cosines = np.asarray(embeddings) @ np.array([vector_of(name) for name in names]).T
    odds = _LOGIT_SCALE * cosines - _misfits(shapes, names)
    odds = np.exp(odds - odds.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def best_name(chances: NDArray[np.float64], names: Sequence[str]) -> tuple[str, float]:
    """With its chance. It is the general name where that is likely and none of its kinds is."""
    name = names[int(chances.argmax())]
    general = family_of(name)
    together = float(chances @ [family_of(one) == general for one in names])
    if chances.max() < 0.5 <= together and general in names:
        return general, together
    return name, float(chances.max())


def usual_length(name: str) -> tuple[float, float]:
    """Metres, and one standard deviation of their logarithm. NaN if there is no prior."""
    known = PRIORS["sizes"].get(name, {}) | PRIORS["things"].get(name, {})
    metres, spread = known.get("longest", _NO_PRIOR)
    return metres, spread


def usual_middle(name: str) -> tuple[float, float]:
    """The height of its centre, and one standard deviation, in metres. NaN if there is no prior."""
    metres, spread = PRIORS["things"].get(name, {}).get("middle", _NO_PRIOR)
    return metres, spread


@lru_cache(maxsize=4096)
def family_of(name: str) -> str:
    """Kinds of one thing are too alike for single views to tell apart."""
    return next((general for general, kinds in NAMES["kinds"].items() if name in kinds), name)


def _misfits(shapes: Shapes, names: Sequence[str]) -> Table:
    """Negative log-likelihoods under Student's t, which forgives what a normal would not."""
    length, spread = np.transpose([usual_length(name) for name in names])
    height, height_spread = np.transpose([usual_middle(name) for name in names])
    longest, middle = (np.asarray(x, float)[:, None] for x in (shapes.longest, shapes.middle))
    by_size = np.log(np.maximum(longest, 1e-3) / length) / np.hypot(spread, shapes.scale_error)
    by_size *= np.where(by_size > 0, 1, 0 if shapes.are_parts else _SHORTFALL)
    slack = np.hypot(height_spread, shapes.scale_error * height) + shapes.are_parts * length / 4
    misfits = 2 * np.log1p(np.stack([by_size, (middle - height) / slack]) ** 2 / 3)
    unknown = np.isnan(np.stack([longest, middle]))
    return np.asarray(np.where(unknown, 0, np.nan_to_num(misfits, nan=_USUAL_MISFIT / 2)).sum(0))
