"""Whether a thing can be seen from a place, past the boxes in between."""

import numpy as np

from crossgate.operators import Points
from crossgate.skills.worlds.layout import Layout, Rows

# In metres. Places within one cell share their lines of sight.
_EYE, _CELL, _SKIN, _TOUCHING = 1.4, 0.4, 0.25, 0.05
# The chance of seeing past a box, as boxes are larger than what they hold.
_PAST_A_WALL, _PAST_A_THING = 0.25, 0.6


def in_sight(layout: Layout, places: Points, rows: Rows, storey: int) -> Points:
    """(places, rows) chances, by the line to each object's centre."""
    import shapely

    cells, cell_of = np.unique((places / _CELL).round(), axis=0, return_inverse=True)
    eyes = np.array([places[cell_of == n].mean(axis=0) for n in range(len(cells))])
    starts, targets = np.repeat(eyes, len(rows), axis=0), np.tile(rows, len(eyes))
    steps = layout.centre[targets] - starts
    lengths = np.linalg.norm(steps, axis=1, keepdims=True) + 1e-6
    # What the viewer leans on, or the thing hangs on, hides nothing.
    skin = steps / lengths * np.minimum(_SKIN, lengths / 2)
    lines = shapely.linestrings(np.stack([starts + skin, starts + steps - skin], axis=1))
    eye = layout.building.storeys[storey].floor + _EYE
    tall = np.flatnonzero(layout.is_solid & (layout.top > eye) & (layout.bottom < eye))
    line, blocker = shapely.STRtree(layout.shapes[tall]).query(lines, "intersects")
    blocker = tall[blocker]
    hides = layout.level_gaps(blocker, targets[line]) > _TOUCHING
    past = np.where(layout.kinds[blocker] == "wall", _PAST_A_WALL, _PAST_A_THING)
    chances = np.ones(len(lines))
    np.multiply.at(chances, line[hides], past[hides])
    chances = chances.reshape(len(eyes), len(rows)) * ~layout.hidden_from(eyes, rows, storey)
    return np.asarray(chances[cell_of])
