"""The floor area of the whole scene, or of its main room."""

from dataclasses import replace

from crossgate.context import Context, Kind
from crossgate.operators import Footprint, Unit, polygon_area
from crossgate.query.constraint import Constraint
from crossgate.query.grammar import FUNCTION_WORDS, Parsed, Production
from crossgate.query.signature import Signature
from crossgate.query.templates import Template
from crossgate.skills.binding import require_geometry
from crossgate.skills.evidence import Evidence, Obstacle, QualityFlag, Refusal, flags_raised
from crossgate.skills.rooms import main_room, outline_flags
from crossgate.skills.scale import in_asked_unit, scale_error
from crossgate.skills.skill import Skill
from crossgate.structure import building_of


def room_area(context: Context, constraint: Constraint) -> Evidence:
    require_geometry(context)
    scale_error(context)
    main = constraint.objective.quantity == MAIN_ROOM.name
    building, known = (
        building_of(main_room(context) if main else context),
        context.contract.floor_area,
    )
    if known and not (main and building_of(context).rooms[1:]):
        flags = flags_raised({QualityFlag.SEVERAL_ROOMS: main})
        evidence = Evidence(constraint, known, 0, flags=flags)
    elif not (building.rooms and all(room.seen for room in building.rooms)):
        why = "no floor was seen, and the span of the objects is not its area"
        raise Refusal(Obstacle.NO_FLOOR, why)
    else:
        areas = [polygon_area(Footprint(shape)).value for shape in building.shapes]
        error = sum(area * room.error for area, room in zip(areas, building.rooms, strict=True))
        is_sparse = {QualityFlag.INCOMPLETE: context.contract.kind is Kind.SPARSE_POINTS}
        flags = outline_flags(*building.rooms) + flags_raised(is_sparse)
        evidence = Evidence(constraint, sum(areas), error, flags=flags)
    return in_asked_unit(context, evidence, Unit.SQUARE_METRE)


def _asked(skill: Signature, parsed: Parsed) -> Constraint:
    room, what = (
        " ".join(parsed.said("ROOM", "HERE", "EXISTS")),
        " ".join(parsed.said("AREA", "HOW_BIG")),
    )
    in_squares = parsed.unit and parsed.unit.base is Unit.SQUARE_METRE
    is_of_walls_too = "surface" in what and "floor" not in what
    if is_of_walls_too or not ((room or "floor" in what) and (what or in_squares)):
        raise ValueError("it does not ask for the room's area")
    return parsed.amount(MAIN_ROOM if "main" in room else skill)


AREA = Skill(
    name="area",
    measure=room_area,
    roles=(0, 0),
    unit=Unit.SQUARE_METRE,
    sentence="the floor area of the whole scene is {value}",
    description="the room's floor, with no objects",
    cues="area|square|floor|big|large|size|spacious",
    wording=[
        Template(
            r"what is the size of (?:this room|the scene) \(in square meters\)\? if multiple "
            r"rooms are shown, estimate the size of the combined space\.",
            unit=Unit.SQUARE_METRE,
        ),
    ],
    grammar=[
        Production(
            "(AREA | HOW_BIG | ROOM | TAKE_UP | OF | FOR | POSSESSIVE)*",
            _asked,
            f"{FUNCTION_WORDS} TOTAL HAVE",
        )
    ],
)
MAIN_ROOM = replace(
    AREA,
    name="main room area",
    sentence="the floor area of the main room is {value}",
    description="the floor of the room that most of the video is in, with no objects",
    cues="main room|dominant room",
    wording=[
        Template(
            r"what is the size of the main room \(in square meters\)\? if multiple rooms are "
            r"shown, estimate only the size of the dominant room in which the video is primarily "
            r"recorded\.",
            unit=Unit.SQUARE_METRE,
        ),
    ],
    grammar=(),
)
