"""An object in another box than the one that its doubts were stated for."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from crossgate.context.model import Instance
from crossgate.operators import Box


def refitted(sources: Sequence[Instance], box: Box) -> Instance:
    """The first, in `box`. Each axis takes the doubts of their axes that run nearest along it."""
    axes = [np.abs(box.R_world_box.T @ one.box.R_world_box).argmax(axis=1) for one in sources]
    pairs = list(zip(sources, axes, strict=True))
    errors = np.max([np.take(one.size_error, own) for one, own in pairs], axis=0)
    cut = np.any([np.take(one.truncated, own) for one, own in pairs], axis=0)
    return replace(
        sources[0], box=box, size_error=tuple(errors.tolist()), truncated=tuple(cut.tolist())
    )
