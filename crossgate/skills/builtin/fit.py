"""Whether a thing fits beside or between objects, through a door, along a wall or on the floor."""

import numpy as np

from crossgate.context import Context
from crossgate.operators import Points
from crossgate.query.constraint import Constraint
from crossgate.query.grammar import Parsed, Production
from crossgate.query.lengths import metres_of
from crossgate.query.noun_phrases import relation_in
from crossgate.query.selection import SIDES, Relation, Thing
from crossgate.query.signature import Signature
from crossgate.skills.builtin.clearance import clear_beyond
from crossgate.skills.builtin.room_size import ceiling_height
from crossgate.skills.evidence import Evidence
from crossgate.skills.scale import scale_error, scale_flags
from crossgate.skills.skill import Skill
from crossgate.skills.worlds.engine import Worlds, noise
from crossgate.skills.worlds.free_walls import free_stretches
from crossgate.skills.worlds.layout import SURFACES, Layout, Rows
from crossgate.skills.worlds.voting import verdict, with_flags, yes_or_no
from crossgate.vocabulary.names import plain_label

# In metres: how near a stretch lies to its wall, a door's frame, and the error of a box's side.
_AT_THE_WALL, _FRAME, _SLACK = 0.25, 0.08, 0.04
_CELL, _MOST_CELLS, _SLACKS = 0.04, 40_000, (0.4, 0.2, 0.1, 0.04, 0, -0.04, -0.1, -0.2, -0.4)


def fit(context: Context, constraint: Constraint) -> Evidence:
    """The last thing is the place, unless it is between two. A length replaces the first thing.

    With a bearing, the place is to either side of that thing.
    """
    worlds, objective = Worlds(context, constraint, with_shell=True), constraint.objective
    layout, things = worlds.layout, list(objective.things)
    moved = None if objective.metres else worlds.one_of(things.pop(0).as_one())
    kind = plain_label(things[0].name or "")
    is_opening = len(things) == 1 and kind not in SURFACES and not objective.bearing
    room: float | Points
    if objective.metres and objective.across:
        room = objective.metres + _slack_on_the_floor(layout, objective.metres, objective.across)
    elif kind == "ceiling":
        room = ceiling_height(layout)
    elif objective.bearing:
        chosen = worlds.one_of(things[0].as_one())
        along = layout.axes[chosen, layout.half[chosen].argmax(axis=1)]
        room = np.maximum(clear_beyond(layout, chosen, along), clear_beyond(layout, chosen, -along))
    elif is_opening:
        room = 2 * layout.half[worlds.one_of(things[0].as_one())].max(axis=1) - _FRAME
    else:
        room = _free_length(worlds, things, moved)
    needed = (objective.metres or 0) if moved is None else _needed(layout, moved, is_opening)
    sizes = [max(layout.instances[rows[0]].size_error) for rows in worlds.used.values()]
    error = np.hypot(np.linalg.norm([_SLACK, *sizes]), scale_error(context) * room)
    fits = room + error * noise("fit") > needed
    is_free = fits & (not is_opening and kind != "ceiling")
    evidence = verdict(worlds, yes_or_no(fits), none=is_free)
    return with_flags(
        evidence,
        *scale_flags(context),
        *(layout.flags if kind == "floor" or objective.bearing else ()),
    )


def _free_length(worlds: Worlds, ends: list[Thing], moved: Rows | None) -> Points:
    """Between two objects, along a wall that is described, or else along the best wall."""
    layout, first = worlds.layout, worlds.one_of(ends[0].as_one())
    if len(ends) == 2:
        second = ends[1].as_another() if ends[1] == ends[0] else ends[1]
        pairs = np.column_stack(np.broadcast_arrays(first, worlds.one_of(second, but=first)))
        distinct, place = np.unique(pairs, axis=0, return_inverse=True)
        return np.array([_free_gap(layout, a, b, moved) for a, b in distinct])[place]
    own = -1 if moved is None else int(np.bincount(moved).argmax())
    lines = [one.line for one in free_stretches(layout, but=own)]
    if ends[0].is_bare:
        return np.array([lines[0].length if lines else 0.0])
    walls, place = np.unique(first, return_inverse=True)
    bands = (layout.shapes[wall].buffer(_AT_THE_WALL) for wall in walls)
    return np.array([max((x.intersection(b).length for x in lines), default=0.0) for b in bands])[
        place
    ]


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


def _slack_on_the_floor(layout: Layout, length: float, width: float) -> float:
    """How much a rectangle could grow each way, square to the walls. Below zero, it must shrink."""
    import shapely
    from scipy.ndimage import minimum_filter

    a, b, _, d, _ = np.array(layout.outline.oriented_envelope.exterior.coords)
    sides = np.linalg.norm([b - a, d - a], axis=1)
    step = max(_CELL, float(np.sqrt(sides.prod() / _MOST_CELLS)))
    shares = np.meshgrid(*(np.arange(step / 2, side, step) / side for side in sides))
    places = a + np.stack(shares, axis=-1) @ [b - a, d - a]
    free = layout.outline.difference(shapely.union_all(layout.shapes[layout.obstacles]))
    is_free = shapely.contains_xy(free, places[..., 0], places[..., 1])
    for slack in _SLACKS:
        cells = [max(1, round((side + slack) / step)) for side in (length, width)]
        if any(minimum_filter(is_free, one, mode="constant").any() for one in (cells, cells[::-1])):
            return float(slack)
    return float(_SLACKS[-1])


def _asked(skill: Signature, parsed: Parsed) -> Constraint:
    moved, *place = parsed.things or [Thing(name="floor")]
    if parsed.said("WIDE_ENOUGH") or parsed.said("FOR"):
        *place, moved = parsed.things
    lengths, room_for = parsed.said("LENGTH"), "".join(parsed.said("ROOM_FOR"))
    if parsed.said("TWO_LENGTHS"):
        return _on_the_floor(skill, parsed, moved, place, room_for)
    if not place and "wall" not in room_for:
        raise ValueError("it does not say where")
    place = place or [Thing(name="wall")]
    kind = plain_label(place[0].name or "")
    is_tall = bool(lengths) and lengths[0].endswith(("tall", "high"))
    if is_tall or kind == "ceiling":
        is_under = parsed.said("RELATION") in ([], ["under"]) and not parsed.said("BETWEEN")
        if not (is_tall and kind == "ceiling" and is_under and moved.is_bare):
            raise ValueError("only a given height is fitted under the ceiling")
        return skill.constraint(place, metres=metres_of(lengths[0])[0])
    is_beside = list(map(relation_in, parsed.said("RELATION"))) == [Relation.NEXT_TO]
    if not is_beside and parsed.said("RELATION") not in ([], ["on"], ["against"]):
        raise ValueError("nothing fits there in that way")
    is_beside = is_beside and kind not in (*SURFACES, "window")
    is_wall, is_opening = kind == "wall", kind.rpartition(" ")[2] in ("door", "doorway", "window")
    is_through = parsed.said("THROUGH") or parsed.said("WIDE_ENOUGH")
    if (is_through and not is_opening) or not (
        is_through or is_wall or is_beside or parsed.said("BETWEEN")
    ):
        raise ValueError("nothing fits there in that way")
    # A sofa's length does not say whether it passes a door.
    if lengths and (not moved.is_bare or (is_through and "wide" not in lengths[0])):
        raise ValueError("the length is not the one that matters")
    if not lengths and not moved.definite:
        raise ValueError("its size is not known")
    return skill.constraint(
        [one.as_one() for one in (place if lengths else [moved, *place])],
        metres=metres_of(lengths[0])[0] if lengths else None,
        bearing=SIDES["left"] if is_beside else None,
    )


def _on_the_floor(
    skill: Signature, parsed: Parsed, moved: Thing, place: list[Thing], room_for: str
) -> Constraint:
    if not moved.is_bare or "wall" in room_for or any(one.name != "floor" for one in place):
        raise ValueError("two lengths are fitted only on the floor")
    length, width = metres_of(parsed.said("TWO_LENGTHS")[0])
    return skill.constraint([Thing(name="floor")], metres=length, across=width)


def _sentence(asked: Constraint) -> str:
    objective = asked.objective
    fitted, ends = (
        ("{lengths}", objective.things) if objective.metres else ("the {a}", objective.things[1:])
    )
    where = "between the {before} and" if ends[1:] else "beside" if objective.bearing else "at"
    return f"as to whether {fitted} fits {where} the {{b}}, the answer is {{value}}"


_MOVED = "(A? OTHER? (LENGTH | TWO_LENGTHS) noun | noun (LENGTH | TWO_LENGTHS) | thing)"
_PLACE = "((THROUGH | ALONG | RELATION) CLEAR? thing | BETWEEN thing AND thing)"
SKILL = Skill(
    name="fit",
    measure=fit,
    roles=(1, 3),
    allows=("metres", "across", "bearing"),
    sentence=_sentence,
    description="the object to move or else a length, then a door, a wall or two objects",
    cues="fit",
    grammar=[
        Production(
            f"(CAN {_MOVED} FIT | DOES {_MOVED} FIT | (CAN_I_FIT | ROOM_FOR) {_MOVED})"
            f" {_PLACE}? | ROOM_FOR {_PLACE} FOR {_MOVED} | IS thing WIDE_ENOUGH {_MOVED}"
            " | IS THERE CLEAR TWO_LENGTHS PATCH",
            _asked,
        )
    ],
)
