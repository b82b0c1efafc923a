"""What a reviewer is likely to want done with an object, so that one key can do it."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from crossgate.context import LIKELY, Context, Instance
from crossgate.skills.open_vocabulary import chances_by_name
from crossgate.vocabulary.matching import BACKGROUND, VOCABULARY, family_of
from crossgate.vocabulary.names import lookalikes, plain_label

_NAMES, _WHOLES, _NEIGHBOURS = 9, 3, 16


class Offer(NamedTuple):
    names: list[str]
    """Others that it may have, likeliest first."""
    wholes: list[int]
    """The objects that it may be a piece of."""


def offers_in(context: Context) -> dict[int, Offer]:
    objects = context.instances
    if not objects:
        return {}
    centers = np.array([one.box.center for one in objects])
    nearest = KDTree(centers).query(centers, range(1, 1 + min(_NEIGHBOURS, len(objects))))[1]
    common = [label for label, _ in Counter(i.label for i in objects).most_common(_NAMES + 1)]
    return {
        one.id: Offer(_names(context, one, common), _wholes(one, [objects[n] for n in near]))
        for one, near in zip(objects, nearest, strict=True)
    }


def _names(context: Context, one: Instance, common: list[str]) -> list[str]:
    if one.appearance:
        (chances,) = chances_by_name(context, [one])
        names = [VOCABULARY[n] for n in np.argsort(-chances)]
    else:
        names = [*lookalikes(one.label, context.contract.searched), *common]
    others = (name for name in dict.fromkeys(names) if name != one.label and name not in BACKGROUND)
    return list(others)[:_NAMES]


def _wholes(piece: Instance, neighbours: list[Instance]) -> list[int]:
    """Those that it touches: first of its own kind, then the likely ones, and then the nearest."""

    def gap(other: Instance) -> float:
        beyond = np.abs(other.box.to_local(piece.box.center[None])) - other.box.size / 2
        return float(np.linalg.norm(beyond.clip(0)))

    def rank(other: Instance) -> tuple[bool, bool, float]:
        kinds = {family_of(plain_label(one.label)) for one in (piece, other)}
        return len(kinds) > 1, other.score < LIKELY, gap(other)

    touching = (one for one in neighbours if one is not piece and gap(one) <= piece.box.radius)
    return [one.id for one in sorted(touching, key=rank)[:_WHOLES]]
