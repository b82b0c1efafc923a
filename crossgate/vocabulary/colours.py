"""Zero-shot colours of objects, from their embeddings."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crossgate.vocabulary.name_vectors import vector_of

_COLOURS = "black white gray brown beige red orange yellow green blue purple pink"
# "Red object" tells colours apart better than "red chair" does, and needs no new encoding.
COLOUR_NAMES = {colour: f"{colour} object" for colour in _COLOURS.split()}
_OTHER_WORDS = {"grey": "gray", "silver": "gray", "gold": "yellow"}
_LOGIT_SCALE, _SUREST = 150, 0.95


def is_colour(word: str) -> bool:
    return _OTHER_WORDS.get(word, word) in COLOUR_NAMES


def colour_chances(embeddings: ArrayLike, word: str) -> NDArray[np.float64]:
    """The chance that people would say each has this colour. They may say several of one thing."""
    cosines = np.asarray(embeddings) @ np.array([*map(vector_of, COLOUR_NAMES.values())]).T
    own = cosines[:, list(COLOUR_NAMES).index(_OTHER_WORDS.get(word, word))]
    return np.asarray(_SUREST * np.exp(_LOGIT_SCALE * (own - cosines.max(axis=1))), float)
