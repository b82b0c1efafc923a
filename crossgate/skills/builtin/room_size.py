"""The room's length, width and ceiling height, and the floor that nothing stands on."""

import math
from dataclasses import replace

import numpy as np

from crossgate.context import Context
from crossgate.operators import Footprint, Unit, polygon_area
from crossgate.query.constraint import Constraint, Dimension
from crossgate.query.grammar import FUNCTION_WORDS, Parsed, Production
from crossgate.query.selection import Thing
from crossgate.query.signature import Signature
from crossgate.skills.evidence import Evidence, Obstacle, QualityFlag, Refusal, flags_raised
from crossgate.skills.extents import dimension_in
from crossgate.skills.floor import measure_floor
from crossgate.skills.scale import in_asked_unit, scale_error
from crossgate.skills.skill import Skill
from crossgate.skills.worlds.layout import Layout, layout_of

# One standard deviation, as a share: of an outline that was seen, and of one that was inferred.
_OUTLINE_ERROR = {True: 0.05, False: 0.15}
# In metres. A ceiling is a level slab of points, at least this high and with this much area.
_SLAB, _LOWEST_CEILING, _CELL, _LEAST_CEILING_AREA = 0.1, 2.0, 0.2, 1.5
_FOOTPRINT_ERROR = 0.2


def room_size(context: Context, constraint: Constraint) -> Evidence:
    layout, dimension = layout_of(context), constraint.objective.dimension
    scale_error(context)
    if dimension in (Dimension.HEIGHT, Dimension.HIGH):
        evidence = Evidence(constraint, ceiling_height(context, layout), _SLAB / 2)
    elif dimension in (Dimension.LENGTH, Dimension.WIDTH):
        a, b, c = layout.outline.oriented_envelope.exterior.coords[:3]
        length = sorted((math.dist(a, b), math.dist(b, c)))[dimension is Dimension.LENGTH]
        error = length * _OUTLINE_ERROR[layout.outline_is_seen]
        evidence = Evidence(constraint, length, error, flags=_outline_flags(context, layout))
    else:
        raise Refusal(Obstacle.DEGENERATE, f"a room has no one {dimension}")
    return in_asked_unit(context, evidence, Unit.METRE)


def _outline_flags(context: Context, layout: Layout) -> tuple[QualityFlag, ...]:
    is_open = (
        len(context.cloud) and layout.outline_is_seen and measure_floor(context, False).is_open
    )
    return layout.flags + flags_raised({QualityFlag.OPEN_FLOOR: is_open})


def ceiling_height(context: Context, layout: Layout) -> float:
    import shapely

    heights = (layout.top + layout.bottom)[layout.likely("ceiling")] / 2 - layout.floor
    if len(heights) and np.median(heights) > _LOWEST_CEILING:
        return float(np.median(heights))
    high = context.cloud[context.cloud[:, 2] * context.contract.floor_found > _LOWEST_CEILING]
    # Walls pass through every level, so only what is away from them counts.
    high = high[shapely.contains_xy(layout.outline.buffer(-2 * _CELL), *high[:, :2].T)]
    cells = np.unique(np.floor(high / (_CELL, _CELL, _SLAB)), axis=0)
    levels, counts = np.unique(cells[:, 2], return_counts=True)
    if not len(levels) or counts.max() * _CELL**2 < _LEAST_CEILING_AREA:
        raise Refusal(Obstacle.NOT_FOUND, "too little of the ceiling was seen")
    return float(np.median(high[np.abs(high[:, 2] / _SLAB - 0.5 - levels[counts.argmax()]) < 1, 2]))


def free_floor(context: Context, constraint: Constraint) -> Evidence:
    import shapely

    layout, known = layout_of(context), context.contract.floor_area
    furniture = layout.obstacles[layout.kinds[layout.obstacles] != "wall"]
    taken = shapely.union_all(layout.shapes[furniture]).intersection(layout.outline)
    covered, whole = (polygon_area(Footprint(one)).value for one in (taken, layout.outline))
    error = 0 if known else 2 * whole * _OUTLINE_ERROR[layout.outline_is_seen]
    is_free = constraint.objective.quantity == FREE_FLOOR.name
    evidence = Evidence(
        constraint,
        max(0.0, (known or whole) - covered) if is_free else covered,
        math.hypot(error * is_free, _FOOTPRINT_ERROR * covered),
        flags=() if known else _outline_flags(context, layout),
    )
    return in_asked_unit(context, evidence, Unit.SQUARE_METRE)


def room_surface(thing: Thing, dimension: Dimension, parsed: Parsed) -> Constraint:
    """The ceiling's height is the room's."""
    is_height = dimension in (Dimension.HEIGHT, Dimension.HIGH)
    if not (thing.name == "ceiling" and thing.is_bare and is_height) or parsed.said("END"):
        raise ValueError("only the ceiling's height is measured")
    return parsed.amount(ROOM_SIZE, dimension=Dimension.HEIGHT)


def _of_the_room(skill: Signature, parsed: Parsed) -> Constraint:
    is_ceiling = parsed.said("FLOOR_TO_CEILING")
    dimension = Dimension.HEIGHT if is_ceiling else dimension_in(parsed.said("DIMENSION")[0])
    return parsed.amount(skill, dimension=dimension)


def _of_the_floor(skill: Signature, parsed: Parsed) -> Constraint:
    return parsed.amount(skill)


ROOM_SIZE = Skill(
    name="room size",
    measure=room_size,
    roles=(0, 0),
    unit=Unit.METRE,
    needs=("dimension",),
    sentence="the {dimension} of the room is {value}",
    description="no objects, with the dimension length, width or height",
    cues="ceiling|(?:long|wide|high|tall|length|width|height).* room",
    grammar=[
        Production(
            "DIMENSION OF? ROOM | ROOM POSSESSIVE? DIMENSION"
            " | (HOW_FAR | DIMENSION) FLOOR_TO_CEILING | FLOOR_TO_CEILING DIMENSION",
            _of_the_room,
            f"{FUNCTION_WORDS} TOTAL",
        )
    ],
)
FREE_FLOOR = Skill(
    name="free floor",
    measure=free_floor,
    roles=(0, 0),
    unit=Unit.SQUARE_METRE,
    sentence="the floor that no known object stands on is {value}",
    description="no objects",
    cues="floor",
    grammar=[Production("FREE_FLOOR (OF ROOM)?", _of_the_floor, f"{FUNCTION_WORDS} TOTAL")],
)
COVERED_FLOOR = replace(
    FREE_FLOOR,
    name="covered floor",
    sentence="the floor that known objects stand on is {value}",
    grammar=[Production("TAKEN_FLOOR", _of_the_floor, "TOTAL")],
)
