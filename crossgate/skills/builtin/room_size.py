"""The room's length, width and ceiling height, and the floor that nothing stands on."""

import math
from dataclasses import replace

from crossgate.context import Context
from crossgate.operators import Footprint, Unit, polygon_area
from crossgate.query.constraint import Constraint, Dimension
from crossgate.query.grammar import FUNCTION_WORDS, Parsed, Production
from crossgate.query.selection import Thing
from crossgate.query.signature import Signature
from crossgate.skills.evidence import Evidence, Obstacle, Refusal
from crossgate.skills.extents import dimension_in
from crossgate.skills.rooms import outline_flags
from crossgate.skills.scale import in_asked_unit, scale_error
from crossgate.skills.skill import Skill
from crossgate.skills.worlds.layout import Layout, layout_of
from crossgate.structure import building_of

_CEILING_ERROR = 0.05
_FOOTPRINT_ERROR = 0.2


def room_size(context: Context, constraint: Constraint) -> Evidence:
    layout, dimension = _of_its_storey(context), constraint.objective.dimension
    scale_error(context)
    if dimension in (Dimension.HEIGHT, Dimension.HIGH):
        evidence = Evidence(constraint, ceiling_height(layout), _CEILING_ERROR)
    elif dimension in (Dimension.LENGTH, Dimension.WIDTH):
        a, b, c = layout.outline.oriented_envelope.exterior.coords[:3]
        length = sorted((math.dist(a, b), math.dist(b, c)))[dimension is Dimension.LENGTH]
        error = length * _outline_error(layout) / math.sqrt(2)
        evidence = Evidence(constraint, length, error, flags=outline_flags(*layout.building.rooms))
    else:
        raise Refusal(Obstacle.DEGENERATE, f"a room has no one {dimension}")
    return in_asked_unit(context, evidence, Unit.METRE)


def _of_its_storey(context: Context) -> Layout:
    storeys = {room.storey for room in building_of(context).rooms}
    if len(storeys) > 1:
        raise Refusal(Obstacle.NOT_TOLD_APART, "it is not known which storey is meant")
    return layout_of(context, storey=min(storeys, default=0))


def _outline_error(layout: Layout) -> float:
    """Of an area, as a share."""
    return max(room.error for room in layout.building.rooms)


def ceiling_height(layout: Layout) -> float:
    storey = layout.building.storeys[layout.storey]
    if storey.ceiling is None:
        raise Refusal(Obstacle.NOT_FOUND, "too little of the ceiling was seen")
    return storey.ceiling - storey.floor


def free_floor(context: Context, constraint: Constraint) -> Evidence:
    import shapely

    layout, known = _of_its_storey(context), context.contract.floor_area
    furniture = layout.obstacles[layout.kinds[layout.obstacles] != "wall"]
    taken = shapely.union_all(layout.shapes[furniture]).intersection(layout.outline)
    covered, whole = (polygon_area(Footprint(one)).value for one in (taken, layout.outline))
    error = 0 if known else whole * _outline_error(layout)
    is_free = constraint.objective.quantity == FREE_FLOOR.name
    evidence = Evidence(
        constraint,
        max(0.0, (known or whole) - covered) if is_free else covered,
        math.hypot(error * is_free, _FOOTPRINT_ERROR * covered),
        flags=() if known else outline_flags(*layout.building.rooms),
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
