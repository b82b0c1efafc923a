"""What single frames show, for the questions that need no geometry."""

from collections.abc import Callable, Collection, Sequence

import numpy as np

from crossgate.context import Sighting
from crossgate.perception.fusion.lift import box_of, distinct
from crossgate.perception.fusion.naming import Namer
from crossgate.perception.interfaces import Mask, Region


def find_sightings(
    key_frames: Collection[int], masks_of: Callable[[int], Sequence[Mask]], names: Sequence[str]
) -> tuple[Sighting, ...]:
    namer, found = Namer(names, None, floor_found=False), []
    for frame in sorted(key_frames):
        masks = [mask for mask in masks_of(frame) if mask.pixels.any()]
        if not masks:
            continue
        if names:
            unknown = np.full(len(masks), np.nan)
            named = [
                (masks[n], label) for n, label in namer.labels(masks, unknown, unknown).items()
            ]
        else:
            named = [(mask, mask.label) for mask, _ in distinct(masks, masks[0].pixels.shape)]
        for mask, label in named:
            looks = mask.embedding.astype(float) if isinstance(mask, Region) else None
            found.append(Sighting(frame, label, mask.score, box_of(mask.pixels), mask.track, looks))
    return tuple(found)
