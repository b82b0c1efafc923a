"""Whether something fits between two objects, through a door, or along a wall."""

import numpy as np

from crossgate.context import Context
from crossgate.operators import Points
from crossgate.query.constraint import Constraint
from crossgate.query.grammar import Parts, Production
from crossgate.query.signature import Signature
from crossgate.query.tokens import metres_given
from crossgate.skills.evidence import Evidence
from crossgate.skills.scale import scale_error, scale_flags
from crossgate.skills.selecting.layout import Layout, Rows
from crossgate.skills.selecting.verdicts import verdict, with_flags, yes_or_no
from crossgate.skills.selecting.worlds import Worlds
from crossgate.skills.skill import Skill
from crossgate.vocabulary.names import plain_label

# In metres: how far furniture reaches from its wall, a door's frame, and the error of a box's side.
_STRIP, _FRAME, _SLACK = 0.6, 0.08, 0.04


def fit(context: Context, constraint: Constraint) -> Evidence:
    """The last role is the place, unless it is between two. A length replaces the first role."""
    worlds, objective = Worlds(context, constraint), constraint.objective
    layout, things = worlds.layout, list(objective.things or ())
    moved = None if objective.metres else worlds.one_of(things.pop(0).as_one())
    first = worlds.one_of(things[0].as_one())
    is_opening = len(things) == 1 and plain_label(things[0].name or "") != "wall"
    if len(things) == 2:
        ends = np.column_stack([first, worlds.one_of(things[1].as_one(), but=first)])
        distinct, place = np.unique(ends, axis=0, return_inverse=True)
        room = np.array([_free_gap(layout, a, b, moved) for a, b in distinct])[place]
    elif is_opening:
        room = 2 * layout.half[first].max(axis=1) - _FRAME
    else:
        pairs = np.column_stack([first, first if moved is None else moved])
        distinct, place = np.unique(pairs, axis=0, return_inverse=True)
        room = np.array([_free_stretch(layout, *pair) for pair in distinct])[place]
    needed = objective.metres if moved is None else _needed(layout, moved, is_opening)
    sizes = [max(layout.instances[rows[0]].size_error) for rows in worlds.used.values()]
    error = np.hypot(np.linalg.norm([_SLACK, *sizes]), scale_error(context) * room)
    fits = room + error * worlds.noise("fit") > needed
    evidence = verdict(worlds, constraint, yes_or_no(fits), none=fits & (not is_opening))
    return with_flags(evidence, *scale_flags(context))


def _needed(layout: Layout, rows: Rows, is_opening: bool) -> Points:
    """A thing is carried through an opening by its shortest side, and stood along its longest."""
    if is_opening:
        return np.asarray(
            np.minimum(2 * layout.half[rows].min(axis=1), (layout.top - layout.bottom)[rows])
        )
    return np.asarray(2 * layout.half[rows].max(axis=1))


def _free_gap(layout: Layout, first: int, second: int, moved: Rows | None) -> float:
    """The longest part of the line between two objects that no other stands on."""
    import shapely

    line = shapely.shortest_line(layout.shapes[first], layout.shapes[second])
    others = np.setdiff1d(layout.obstacles, [first, second, *(() if moved is None else moved)])
    crossed = layout.shapes[others][shapely.intersects(layout.shapes[others], line)]
    free = line.difference(shapely.union_all(crossed)) if len(crossed) else line
    return float(shapely.length(shapely.get_parts(free)).max(initial=0))


def _free_stretch(layout: Layout, wall: int, moved: int) -> float:
    """The longest part of a wall that no furniture or door is at."""
    import shapely

    axis = layout.half[wall].argmax()
    along, reach = layout.axes[wall, axis], layout.half[wall, axis]
    rows = layout.obstacles[~np.isin(layout.kinds[layout.obstacles], ("wall", "window"))]
    rows = rows[(layout.level_gaps(rows, np.array(wall)) < _STRIP) & (rows != moved)]
    corners = shapely.get_coordinates(layout.shapes[rows]).reshape(len(rows), 5, 2)
    spans = np.clip((corners - layout.centre[wall]) @ along, -reach, reach)
    longest, reached = 0.0, -reach
    for start, end in sorted(zip(spans.min(axis=1), spans.max(axis=1), strict=True)):
        longest, reached = max(longest, start - reached), max(reached, end)
    return float(max(longest, reach - reached))


def _asked(skill: Signature, parts: Parts) -> Constraint:
    moved, *place = parts.things
    lengths, kind = parts.said("LENGTH_GIVEN"), plain_label(place[0].name or "")
    is_wall, is_opening = kind == "wall", kind.rpartition(" ")[2] in ("door", "doorway", "window")
    if (parts.said("THROUGH") and not is_opening) or (parts.said("ALONG") and not is_wall):
        raise ValueError("nothing fits there in that way")
    # A sofa's length does not say whether it passes a door.
    if lengths and (not moved.is_bare or (is_opening and "wide" not in lengths[0])):
        raise ValueError("the length is not the one that matters")
    if not lengths and not moved.definite:
        raise ValueError("its size is not known")
    return skill.about(
        [one.as_one() for one in (place if lengths else parts.things)],
        metres=metres_given(lengths[0]) if lengths else None,
    )


SKILL = Skill(
    name="fit",
    measure=fit,
    selects=True,
    roles=(1, 3),
    allows=("metres",),
    sentence="as to whether {fitted} fits {space}, the answer is {value}",
    description="the object to move or else a length, then a door, a wall or two objects",
    cues="fit",
    grammar=[
        Production(
            "CAN (A LENGTH_GIVEN noun | thing) FIT"
            " (THROUGH thing | ALONG thing | BETWEEN thing AND thing)",
            _asked,
        )
    ],
)
