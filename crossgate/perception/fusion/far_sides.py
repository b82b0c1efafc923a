"""Joining the pieces of one object that were seen from different sides and share no surface."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from crossgate.operators import Box, oriented_extent
from crossgate.perception.fusion.instance import surface_of
from crossgate.perception.fusion.lift import Detection
from crossgate.perception.fusion.merge import one_a_frame, vote
from crossgate.perception.fusion.options import OPTIONS, Tolerances


class _Piece(NamedTuple):
    label: str
    group: list[Detection]
    core: Box | None

    def is_one_with(self, other: "_Piece") -> bool:
        if not (self.core and other.core and self.label == other.label):
            return False
        apart = {seen.frame for seen in self.group} & {seen.frame for seen in other.group}
        return (
            len(apart) <= OPTIONS.most_apart * min(len(self.group), len(other.group))
            and self.core.overlap(other.core) >= OPTIONS.telling_overlap
        )


def join_far_sides(
    groups: Sequence[list[Detection]], tolerances: Tolerances
) -> list[list[Detection]]:
    """Groups of one kind that fill the same space are one thing, unless frames tell them apart."""
    joined: list[_Piece] = []
    for group in sorted(groups, key=len, reverse=True):
        piece = _Piece(vote(group)[0], group, _core(group, tolerances))
        while places := [n for n, other in enumerate(joined) if piece.is_one_with(other)]:
            both = one_a_frame(joined.pop(places[0]).group + piece.group)
            piece = _Piece(piece.label, both, _core(both, tolerances))
        joined.append(piece)
    return [piece.group for piece in joined]


def _core(group: Sequence[Detection], tolerances: Tolerances) -> Box | None:
    """The part of the group's box that is too deep inside for error to explain an overlap."""
    box = oriented_extent(surface_of(group, tolerances))
    size = box.size - 2 * tolerances.touch
    return replace(box, size=size) if np.all(size > 0) else None
