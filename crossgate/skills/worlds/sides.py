"""Relations to an object that hold at any distance: its sides, opposite it, far from it."""

from collections.abc import Sequence

import numpy as np

from crossgate.context import Context, Instance
from crossgate.operators import Points
from crossgate.query.selection import Condition, Relation
from crossgate.skills.evidence import Obstacle, Refusal
from crossgate.skills.fronts import Front, fronts_of
from crossgate.skills.worlds.layout import Layout, Rows, layout_of
from crossgate.skills.worlds.places import Places
from crossgate.skills.worlds.relations import ANGLE_BLUR, Limit, angles_of, off_by
from crossgate.skills.worlds.sight import in_sight

_FAR, _ACROSS_A_GAP = Limit(1.5, 0.3), Limit(0.7, 0.2)
_HALF_ANGLE, _NARROW_HALF_ANGLE = Limit(45, ANGLE_BLUR), Limit(30, ANGLE_BLUR)
# "What is behind the sofa?" asks for something close. Its odds also fall by e over `_FADING`.
_TO_A_SIDE, _FADING = Limit(1.2, 0.4), 4
_FACES_SQUARELY = 0.6


def beside_object(
    context: Context,
    layout: Layout,
    rows: Rows,
    anchors: Rows,
    condition: Condition,
    asker: Places | None,
    draws: Points,
    *,
    is_named: bool,
) -> Points:
    """(worlds, rows). A side is as the asker sees it or, with none, as one who faces its front."""
    if condition.relation is Relation.IN_VIEW:
        return in_sight(layout, layout.centre[anchors], rows, layout.storeys[anchors[0]])
    distinct, place = np.unique(anchors, return_inverse=True)
    gaps = layout.level_gaps(distinct[:, None], rows)[place]
    if condition.relation is Relation.FAR_FROM:
        return _FAR.passed_by(gaps)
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
    half_angle = _NARROW_HALF_ANGLE if condition.narrow else _HALF_ANGLE
    fit = half_angle.kept_by(off_by(angles, looking[:, None] + bearing))
    if condition.relation is Relation.OPPOSITE:
        return fit * _ACROSS_A_GAP.passed_by(gaps)
    if is_named or condition.relation is Relation.FACED_BY:
        return fit
    return np.asarray(fit * _TO_A_SIDE.kept_by(gaps) * np.exp(-gaps / _FADING))


def in_the_pictures(context: Context, instances: Sequence[Instance], draws: Points) -> Points:
    """(worlds, instances) how far left each is, in a frame that shows them all."""
    across: dict[int, dict[int, float]] = {}
    for seen in context.observations:
        across.setdefault(seen.frame, {})[seen.instance] = -sum(seen.box_xyxy[::2])
    ids = [one.id for one in instances]
    whole = [[own[one] for one in ids] for own in across.values() if own.keys() >= {*ids}]
    if not whole:
        raise Refusal(Obstacle.NO_ASKER, "it is not known whose left and right are meant")
    return np.take(whole, (draws * len(whole)).astype(int), axis=0)


def facings_of(context: Context, layout: Layout, row: int) -> list[Front]:
    try:
        return fronts_of(context, layout.instances[row])
    except Refusal:
        # A thing with no front of its own faces the room.
        (across,), (inward,) = layout_of(context).into_the_room(np.array([row]))
        return [Front(across, _FACES_SQUARELY), Front(inward, 1 - _FACES_SQUARELY)]


def _drawn(fronts: list[Front], draw: float) -> float:
    totals = np.cumsum([front.chance for front in fronts])
    return float(angles_of(fronts[int((totals < draw * totals[-1]).sum())].direction))
