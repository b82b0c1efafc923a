"""The stretches of wall at which nothing stands."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from crossgate.operators import Points
from crossgate.skills.worlds.layout import Layout

USUAL_DEPTH = 0.6
"""In metres: how far furniture reaches from its wall."""

_SKIN, _BEND = 0.03, 0.2


class Stretch(NamedTuple):
    line: Any
    ends: tuple[str, str]
    """The kind of what stops it at each end."""


def free_stretches(layout: Layout, depth: float = USUAL_DEPTH, but: int = -1) -> list[Stretch]:
    """The longest first. Each has floor before it to that depth, were one object taken away."""
    import shapely

    building, rows = layout.building, layout.obstacles[layout.obstacles != but]
    rows = rows[~np.isin(layout.kinds[rows], ("wall", "window"))]
    ways = [o for o in building.openings if o.storey == layout.storey and o.kind != "window"]
    doorways = [
        shapely.LineString([one.start, one.end]).buffer(_BEND, cap_style="flat") for one in ways
    ]
    blocks = np.array([*layout.shapes[rows], *doorways], object)
    kinds = [*layout.kinds[rows].tolist(), *(one.kind for one in ways)]
    found = [
        stretch
        for shape, room in zip(building.shapes, building.rooms, strict=True)
        if room.storey == layout.storey
        for side in pairwise(
            shapely.get_coordinates(shapely.orient_polygons(shape.simplify(_BEND)))
        )
        for stretch in _along(np.array(side), depth, blocks, kinds)
    ]
    return sorted(found, key=lambda one: -one.line.length)


def _along(side: Points, depth: float, blocks: Any, kinds: list[str]) -> Iterator[Stretch]:
    """The room is on the left of its `side`."""
    import shapely

    length = float(np.linalg.norm(side[1] - side[0]))
    way = (side[1] - side[0]) / length
    inward = way[::-1] * (-1, 1)
    strip = shapely.Polygon([*side + _SKIN * inward, *side[::-1] + (depth - _SKIN) * inward])
    spans = [(length, length, "corner")]
    for part, kind in zip(shapely.intersection(blocks, strip), kinds, strict=True):
        if not part.is_empty:
            along = (shapely.get_coordinates(part) - side[0]) @ way
            spans.append((along.min(), along.max(), kind))
    reached, last = 0.0, "corner"
    for start, end, kind in sorted(spans):
        if start > reached + _SKIN:
            yield Stretch(
                shapely.LineString(side[0] + np.outer([reached, start], way)), (last, kind)
            )
        reached, last = max((reached, last), (end, kind))
