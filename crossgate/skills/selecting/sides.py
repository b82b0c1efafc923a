"""Relations to an object that hold at any distance: its sides, opposite it, far from it."""

import numpy as np

from crossgate.context import Context
from crossgate.operators import Points
from crossgate.query.selection import Condition, Relation
from crossgate.skills.evidence import Obstacle, Refusal
from crossgate.skills.fronts import Front, fronts_of
from crossgate.skills.selecting.askers import Places
from crossgate.skills.selecting.layout import Layout, Rows, layout_of
from crossgate.skills.selecting.relations import angles_of, off_by, under
from crossgate.skills.selecting.sight import in_sight

_FAR, _TO_A_SIDE = (1.5, 0.3), (1.2, 0.4)


def beside_object(
    context: Context,
    rows: Rows,
    anchors: Rows,
    condition: Condition,
    asker: Places | None,
    draws: Points,
) -> Points:
    """(worlds, rows). A side is as the asker sees it or, with none, as one who faces its front."""
    layout = layout_of(context)
    if condition.relation is Relation.IN_VIEW:
        return in_sight(layout, layout.centre[anchors], rows)
    distinct, place = np.unique(anchors, return_inverse=True)
    gaps = layout.level_gaps(distinct[:, None], rows)[place]
    if condition.relation is Relation.FAR_FROM:
        return 1 - under(gaps, *_FAR)
    angles = angles_of(layout.centre[rows] - layout.centre[anchors][:, None])
    if asker and condition.bearing is not None:
        toward = angles_of(layout.centre[anchors] - asker.position)
        looking = asker.heading if condition.narrow else toward
    elif (condition.bearing or 0) % 180 == 0:
        fronts = [facings_of(context, layout, row) for row in distinct]
        looking = 180 + np.array([_drawn(fronts[n], u) for n, u in zip(place, draws, strict=True)])
    else:
        raise Refusal(Obstacle.NO_ASKER, "it is not known whose left and right are meant")
    bearing = condition.bearing or 0
    if not condition.narrow and bearing % 180 == 0:
        # What is in front of a thing is on its near side.
        bearing += 180
    fit = under(off_by(angles, looking[:, None] + bearing), 30 if condition.narrow else 45, 8)
    if condition.relation is Relation.FACED_BY:
        return fit
    if condition.relation is Relation.OPPOSITE:
        return np.asarray(fit * (1 - under(gaps, 0.7, 0.2)))
    return np.asarray(fit * under(gaps, *_TO_A_SIDE) * np.exp(-gaps / 4))


def facings_of(context: Context, layout: Layout, row: int) -> list[Front]:
    try:
        return fronts_of(context, layout.instances[row])
    except Refusal:
        # A thing with no front of its own faces the room.
        (across,), (inward,) = layout.into_the_room(np.array([row]))
        return [Front(across, 0.6), Front(inward, 0.4)]


def _drawn(fronts: list[Front], draw: float) -> float:
    totals = np.cumsum([front.chance for front in fronts])
    return float(angles_of(fronts[int((totals < draw * totals[-1]).sum())].direction))
