"""An object's shape as a user has corrected it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from crossgate._errors import CrossgateError
from crossgate.context import Given, Instance
from crossgate.context.refitting import refitted
from crossgate.operators import Box, Cloud, Points, oriented_extent

PLACING_ERROR = 0.1
"""In metres, of a place that was read off a plan."""

_LEAST_POINTS = 4
# As shares of the long side: how near its ends a cut may be, and where one is looked for.
_LEAST_PART, _MIDDLE = 0.05, np.linspace(-0.25, 0.25, 12)


def joined(pieces: Sequence[Instance]) -> Instance:
    has_points = all(len(piece.points) for piece in pieces)
    points = np.vstack([piece.points if has_points else piece.box.corners for piece in pieces])
    whole = _in_box(oriented_extent(Cloud(points)), pieces)
    return replace(whole, points=points if has_points else points[:0])


def moved(one: Instance, center: Points) -> Instance:
    points, box = one.points + center - one.box.center, replace(one.box, center=center)
    return replace(one, box=box, points=points, halves=())


def resized(one: Instance, lengths: Sequence[float]) -> Instance:
    """To its long side, its short side and its height. Its middle and its bottom stay."""
    x, y = _long_way(one.box)[:2]
    axes = np.array([[x, -y, 0], [y, x, 0], [0, 0, 1]])
    rise = (lengths[2] - one.box.reach(axes[:, 2])) / 2
    box = Box(one.box.center + rise * axes[:, 2], np.array(lengths), axes, one.box.frame)
    # Its points would still give gaps to the shape that was wrong.
    return replace(
        one,
        box=box,
        points=one.points[:0],
        halves=(),
        size_error=(PLACING_ERROR,) * 3,
        truncated=(False,) * 3,
        given=one.given - {Given.LENGTH} | {Given.SIZE},
    )


def split(one: Instance, place: Points | None) -> list[Instance]:
    """Across its long side: through `place`, or else near the middle where it has least."""
    way = _long_way(one.box)
    length, along = one.box.reach(way), (one.points - one.box.center) @ way
    cut = _thinnest(along, length) if place is None else float((place - one.box.center) @ way)
    if not abs(cut) < (0.5 - _LEAST_PART) * length:
        raise CrossgateError(f"That place does not part the long side of the {one.label}.")
    sides = [one.points[along < cut], one.points[along >= cut]]
    if min(map(len, sides)) >= _LEAST_POINTS:
        return [
            replace(_in_box(oriented_extent(Cloud(points)), [one]), points=points)
            for points in sides
        ]
    axis, parts = np.abs(way @ one.box.R_world_box).argmax(), []
    for start, end in ((-length / 2, cut), (cut, length / 2)):
        size = np.where(np.arange(3) == axis, (end - start) / length, 1) * one.box.size
        box = replace(one.box, center=one.box.center + (start + end) / 2 * way, size=size)
        parts.append(replace(_in_box(box, [one]), points=one.points[:0]))
    return parts


def _long_way(box: Box) -> Points:
    ways: list[Points] = [np.append(side, 0) for side in box.sides[:2]]
    return max(ways, key=box.reach)


def _thinnest(along: Points, length: float) -> float:
    counts, edges = np.histogram(along, _MIDDLE * length)
    places = (edges[1:] + edges[:-1]) / 2
    is_waist = counts <= min(counts.min(), np.median(counts) / 2)
    return float(min(places[is_waist], key=abs, default=0))


def _in_box(box: Box, sources: Sequence[Instance]) -> Instance:
    given = sources[0].given - {Given.SIZE, Given.LENGTH}
    return replace(refitted(sources, box), halves=(), given=given)
