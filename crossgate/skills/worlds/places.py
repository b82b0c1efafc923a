"""Where the asker may be: near a given place, or anywhere that their words allow."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from crossgate.context import Context
from crossgate.operators import Points
from crossgate.query.constraint import AskerFrame
from crossgate.query.grammar import thing_in
from crossgate.query.selection import Cue, Stance
from crossgate.skills.binding import WORLDS, bind_among
from crossgate.skills.caching import once_a_context
from crossgate.skills.evidence import Obstacle, Refusal
from crossgate.skills.fronts import fronts_of
from crossgate.skills.scale import scale_error
from crossgate.skills.worlds.layout import SURFACES, Layout, Rows, layout_of
from crossgate.skills.worlds.relations import Limit, angles_of, off_by
from crossgate.vocabulary.names import plain_label
from crossgate.vocabulary.priors import is_lengthwise, is_seat

# One standard deviation of a given place, in metres and degrees.
_PLACE_ERROR, _HEADING_ERROR = 0.1, 5
_FAR_OUTSIDE = 3
_PLACES, _HEADINGS = 1500, np.arange(0, 360, 15)
# A cue that so many objects could satisfy says next to nothing.
_MOST_CANDIDATES = 40
_MISSTATED, _LEAST_FIT, _DOOR_IS_OPEN = 0.05, 1e-4, 0.12
_ATOP = (Stance.ON, Stance.LYING)
# In degrees: how well people face a thing, name its side, and go straight in at a door or not.
_FACING_ERROR, _SIDE_ERROR, _SQUARE_ERROR, _INWARD_ERROR = 20, 25, 12, 30
_AT_HAND, _IN_REACH, _TOUCHING, _FACED_FROM = Limit(0.5, 0.12), Limit(0.7, 0.15), 0.01, 0.7
# What cannot be stood in: its least height, and the highest that its underside is.
_LEAST_OBSTACLE, _HEAD_ROOM = 0.4, 1.2
# How far from its nearest point to its centre people aim: for a wide thing, and for another.
_AIM_AT_WIDE, _AIM = 0.15, 0.6
_SEAT_SHARE, _SITS_ANY_WAY, _ALONG_THE_WALLS = 0.6, 0.02, 3.0


class Places(NamedTuple):
    position: Points
    """(WORLDS, 2)"""
    heading: Points
    """(WORLDS,) degrees from +x"""


@once_a_context
def places_of(context: Context, asker: AskerFrame | None) -> Places:
    if not (asker and (asker.viewer or asker.cues)):
        raise Refusal(Obstacle.NO_ASKER, "it is not known where the asker is")
    scale_error(context)
    random = np.random.default_rng(0)
    position: Points
    if asker.viewer:
        _check_inside(layout_of(context, with_shell=False), asker.viewer.position)
        position = asker.viewer.position + random.normal(0, _PLACE_ERROR, (WORLDS, 2))
        heading = np.full(WORLDS, asker.viewer.heading)
    else:
        position, heading = _inferred(context, asker.cues, random)
    heading = heading + random.normal(0, _HEADING_ERROR, WORLDS)
    for move in asker.moves:
        way = np.radians(heading + move.bearing)
        position = position + move.metres * np.column_stack([np.cos(way), np.sin(way)])
        heading = heading + move.turn
    return Places(position, heading)


def _candidates(context: Context, cue: Cue) -> tuple[Rows, Points]:
    """Words that describe the thing are passed over, which only leaves more places open."""
    layout, thing = layout_of(context), thing_in(cue.name)
    if plain_label(cue.name) in SURFACES and len(rows := layout.likely(plain_label(cue.name))):
        return rows, np.ones(len(rows))
    role = bind_among(context, thing.name or cue.name, (), loosely=True)
    found = [one for one in role.candidates if one.id == thing.id] or role.candidates
    chances = [max(one.score, role.granted) if one is found[0] else one.score for one in found]
    return np.array([layout.row_of[one.id] for one in found]), np.array(chances)


def seats_of(context: Context, asker: AskerFrame) -> Rows:
    """(WORLDS,) the row of what they sit or lie on, or -1 where they stand."""
    layout = layout_of(context)
    rows = [row for row, kind in enumerate(layout.kinds) if is_seat(kind)]
    for cue in (cue for cue in asker.cues if cue.stance in _ATOP):
        with suppress(Refusal):
            rows += _candidates(context, cue)[0].tolist()
    if not rows:
        return np.full(WORLDS, -1)
    places = places_of(context, asker).position
    if asker.viewer and not any(move.metres for move in asker.moves):
        # The error of a given place must not move them off a small seat.
        places = np.tile(asker.viewer.position, (WORLDS, 1))
    is_on = np.linalg.norm(layout.nearest(places, np.array(rows)), axis=2) < _TOUCHING
    likeliest = np.take(rows, (is_on * layout.scores[rows]).argmax(axis=1))
    return np.where(is_on.any(axis=1), likeliest, -1)


def _check_inside(layout: Layout, position: tuple[float, float]) -> None:
    # Further out than the room is long, it is likelier in another frame or unit.
    gaps = np.linalg.norm(
        layout.nearest(np.array([position]), np.arange(len(layout.instances))), axis=2
    )
    span = np.ptp(layout.centre, axis=0).max() + 2 * layout.half.max()
    if gaps.min() > max(_FAR_OUTSIDE, span):
        raise Refusal(Obstacle.NO_ASKER, "the viewer's position is far outside the scene")


def _inferred(
    context: Context, cues: tuple[Cue, ...], random: np.random.Generator
) -> tuple[Points, Points]:
    """Importance sampling over places in the room and headings."""
    layout, named = layout_of(context), []
    for cue in cues:
        with suppress(Refusal):
            rows, chances = _candidates(context, cue)
            if len(rows) <= _MOST_CANDIDATES:
                named.append((cue, rows, chances))
    if not named:
        raise Refusal(Obstacle.NO_ASKER, "it is not known where the asker is")
    seats = [rows for cue, rows, _ in named if cue.stance in _ATOP]
    places = _on_objects(layout, seats[0], random) if seats else _on_the_floor(layout, random)
    run = angles_of(layout.axes[layout.likely("wall")[0], 0])
    # People mostly face along a room's walls.
    headings = run + _HEADINGS
    weights = np.where(_HEADINGS % 90, 1.0, _ALONG_THE_WALLS) * np.ones((len(places), 1))
    for cue, rows, chances in named:
        fit = (_likelihood(context, layout, cue, rows, places, headings) * chances).max(axis=2)
        # A cue that is wrong, or is about an object that was missed, fits all places alike.
        holds = (1 - _MISSTATED) * layout.scores[rows].max()
        weights *= 1 - holds + holds * fit / (fit.mean() + _LEAST_FIT)
    picks = random.choice(weights.size, WORLDS, p=weights.ravel() / weights.sum())
    return places[picks // len(headings)], headings[picks % len(headings)]


def _on_objects(layout: Layout, rows: Rows, random: np.random.Generator) -> Points:
    rows = random.choice(rows, _PLACES // 2)
    local = random.uniform(-_SEAT_SHARE, _SEAT_SHARE, (len(rows), 1, 2)) * layout.half[rows, None]
    return np.asarray(layout.centre[rows] + (local @ layout.axes[rows])[:, 0])


def _on_the_floor(layout: Layout, random: np.random.Generator) -> Points:
    import shapely

    a, b, _, d, _ = np.array(layout.outline.oriented_envelope.exterior.coords)
    places = a + random.random((_PLACES, 2)) @ [b - a, d - a]
    height = layout.top - layout.floor
    solid = (
        layout.is_solid & (height > _LEAST_OBSTACLE) & (layout.bottom - layout.floor < _HEAD_ROOM)
    )
    taken = shapely.STRtree(layout.shapes[solid]).query(shapely.points(places), "intersects")[0]
    # A box is not all solid, so some places within one are kept.
    return np.asarray(np.delete(places, taken[taken % 6 > 0], axis=0))


def _bell(angles: Points, spread: float) -> Points:
    return np.asarray(np.exp(-((angles / spread) ** 2) / 2))


def _likelihood(
    context: Context, layout: Layout, cue: Cue, rows: Rows, places: Points, headings: Points
) -> Points:
    """(places, headings, candidates)"""
    steps = layout.nearest(places, rows)
    gaps = np.linalg.norm(steps, axis=2)[:, None]
    is_wide = layout.half[rows].max(axis=1) > 1
    share = np.where(is_wide, _AIM_AT_WIDE, _AIM)[:, None]
    aim = angles_of((1 - share) * steps + share * (layout.centre[rows] - places[:, None]))
    angles = aim[:, None] - headings[:, None]
    if cue.stance is Stance.LYING and not is_lengthwise(cue.name):
        return np.asarray((gaps < _TOUCHING) * np.ones_like(angles))
    if cue.stance in _ATOP:
        own = np.column_stack([_seated(context, layout, row, headings) for row in rows])
        return np.asarray((gaps < _TOUCHING) * own)
    if cue.stance is Stance.BY:
        return np.asarray(_AT_HAND.kept_by(gaps) * np.ones_like(angles))
    if cue.stance is Stance.ENTERING:
        return np.asarray(_AT_HAND.kept_by(gaps) * _entering(layout, rows, headings))
    if cue.stance is Stance.USING:
        return np.asarray(_AT_HAND.kept_by(gaps) * _bell(off_by(angles, 0), _FACING_ERROR))
    if cue.stance is Stance.FACING:
        return np.asarray(_bell(off_by(angles, 0), _FACING_ERROR) / (1 + (gaps / _FACED_FROM) ** 2))
    near = _IN_REACH.kept_by(gaps) if cue.close else 1 / (1 + gaps)
    return np.asarray(near * _bell(off_by(angles, cue.bearing or 0), _SIDE_ERROR))


def _entering(layout: Layout, doors: Rows, headings: Points) -> Points:
    """Square to the door or, since that may stand open, toward the middle of the room."""
    across, inward = layout.into_the_room(doors)
    square, middle = (off_by(headings[:, None], angles_of(way)) for way in (across, inward))
    return np.asarray(_bell(square, _SQUARE_ERROR) + _DOOR_IS_OPEN * _bell(middle, _INWARD_ERROR))


def _seated(context: Context, layout: Layout, row: int, headings: Points) -> Points:
    """Whoever sits on a thing faces the way that it does."""
    try:
        fronts = fronts_of(context, layout.instances[row])
    except Refusal:
        return np.ones(len(headings))
    ways = [
        f.chance * _bell(off_by(headings, angles_of(f.direction)), _FACING_ERROR) for f in fronts
    ]
    return np.asarray(np.sum(ways, axis=0) + _SITS_ANY_WAY)
