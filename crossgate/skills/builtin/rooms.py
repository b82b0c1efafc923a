"""Which room holds a thing, and how many rooms there are."""

import math

from crossgate.context import Context, Instance
from crossgate.query.constraint import Constraint
from crossgate.query.grammar import FUNCTION_WORDS, Parsed, Production
from crossgate.query.signature import Signature
from crossgate.skills.binding import require_geometry
from crossgate.skills.evidence import Evidence, Obstacle, Refusal
from crossgate.skills.rooms import outline_flags, rooms_called
from crossgate.skills.skill import Skill
from crossgate.skills.worlds.voting import Reading, label_of, of_objects
from crossgate.structure import building_of
from crossgate.vocabulary.names import singular
from crossgate.vocabulary.tables import ROOMS

# A wall that was missed joins two rooms. This is the share that it puts a filmed count off by.
_MISS_SHARE = 0.3
_UNNAMED = "unnamed room"


def which_room(context: Context, constraint: Constraint) -> Evidence:
    building = building_of(context)

    def read(one: Instance) -> Reading:
        kinds = [building.rooms[number].kind for number in building.rooms_holding(one)]
        # A user's name for a room goes into a prompt only if it reads as a name.
        return Reading(" and ".join(label_of(kind or _UNNAMED) for kind in kinds))

    evidence = of_objects(context, constraint, read)
    if _UNNAMED in evidence.text or not evidence.text:
        raise Refusal(Obstacle.NOT_FOUND, "it is not known what kind of room that is")
    return evidence


def room_count(context: Context, constraint: Constraint) -> Evidence:
    require_geometry(context)
    rooms, kind = building_of(context).rooms, constraint.objective.room_kind
    count = len(rooms_called(context, kind) if kind else rooms)
    if constraint.room or not count or not all(room.seen for room in rooms):
        raise Refusal(Obstacle.NOT_FOUND, "the walls that were found do not show those rooms")
    unknown = sum(room.kind is None for room in rooms) if kind else 0
    error = math.hypot(unknown / 2, _MISS_SHARE * count if len(context.cloud) else 0)
    return Evidence(constraint, count, error, flags=outline_flags(*rooms))


def _which(skill: Signature, parsed: Parsed) -> Constraint:
    if parsed.said("RELATION") not in ([], ["in"], ["holds"]):
        raise ValueError("a room only holds things")
    return skill.constraint([parsed.things[0].as_one()])


def _how_many(skill: Signature, parsed: Parsed) -> Constraint:
    said = singular(parsed.said("HOW_MANY_ROOMS")[0])
    return skill.constraint(room_kind=next((kind for kind in ROOMS if said.endswith(kind)), None))


WHICH_ROOM = Skill(
    name="which room",
    measure=which_room,
    sentence="the {a} is in the {value}",
    description="one object. It gives the kind of room that holds it",
    cues="(?:which|what) room",
    grammar=[
        Production("WHICH_ROOM (IS thing RELATION? | (HAVE | RELATION) thing)", _which),
    ],
)
ROOM_COUNT = Skill(
    name="room count",
    measure=room_count,
    roles=(0, 0),
    allows=("room_kind",),
    sentence=lambda asked: f"the number of {asked.objective.room_kind or 'room'}s is {{value}}",
    description="no objects. It gives how many rooms of any kind there are",
    cues=r"(?:many|number of) (?:separate |different )?rooms",
    grammar=[Production("HOW_MANY_ROOMS", _how_many, f"{FUNCTION_WORDS} TOTAL SEEN CAN_SEE")],
)
