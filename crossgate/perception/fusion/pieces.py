"""Joining the pieces of one object that were seen from different sides and share no surface."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from crossgate.operators import Box, oriented_extent
from crossgate.perception.fusion.instance import surface_of
from crossgate.perception.fusion.lift import Sighting, Tolerances
from crossgate.perception.fusion.merge import vote

_SHARED_VOLUME = 0.25


def join_pieces(groups: Sequence[list[Sighting]], tolerances: Tolerances) -> list[list[Sighting]]:
    """Two things of one kind cannot fill the same space, so groups that do are one thing."""
    joined: list[tuple[str, list[Sighting], Box | None]] = []
    for group in sorted(groups, key=len, reverse=True):
        label, core = vote(group)[0], _core(group, tolerances)
        while core and (place := _first_sharing(label, core, joined)) is not None:
            group = joined.pop(place)[1] + group
            core = _core(group, tolerances)
        joined.append((label, group, core))
    return [sorted(group, key=lambda sighting: sighting.frame) for _, group, _ in joined]


def _core(group: Sequence[Sighting], tolerances: Tolerances) -> Box | None:
    """The part of the group's box that is too deep inside for error to explain an overlap."""
    box = oriented_extent(surface_of(group, tolerances))
    size = box.size - 2 * tolerances.touch
    return replace(box, size=size) if np.all(size > 0) else None


def _first_sharing(
    label: str, core: Box, joined: Sequence[tuple[str, object, Box | None]]
) -> int | None:
    for place, (other_label, _, other) in enumerate(joined):
        if other and other_label == label and core.overlap(other) >= _SHARED_VOLUME:
            return place
    return None
