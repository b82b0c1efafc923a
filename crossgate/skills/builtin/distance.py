"""The distance between two objects, or from the asker to one."""

from crossgate.context import Context, Instance
from crossgate.operators import Unit
from crossgate.query.constraint import Constraint
from crossgate.query.grammar import FUNCTION_WORDS, HOW_MEASURED, Parsed, Production
from crossgate.query.selection import ME, Criterion, Relation
from crossgate.query.signature import Signature
from crossgate.query.templates import CLOSEST_POINTS, WHAT_IS, Template, TimedTemplate
from crossgate.skills.builtin.camera_range import RANGE
from crossgate.skills.evidence import Evidence, Obstacle, QualityFlag, Refusal
from crossgate.skills.gaps import MAX_RELATIVE_ERROR, Meant, gap_between, gap_error, nearest_pairs
from crossgate.skills.scale import in_asked_unit
from crossgate.skills.skill import CUES_OF_DISTANCE, Skill
from crossgate.skills.worlds.engine import Worlds
from crossgate.skills.worlds.voting import Reading, amount, vote
from crossgate.vocabulary.names import is_plural

Pair = tuple[Instance, Instance]


def distance(context: Context, constraint: Constraint) -> Evidence:
    """Where a name means several objects, it is between the nearest two."""
    worlds, (first, second) = Worlds(context, constraint), constraint.objective.things
    if second == ME:
        return amount(worlds, worlds.of_each(worlds.reaches, worlds.one_of(first)))
    if second.other:
        chosen = worlds.one_of(first)
        ends = worlds.only(chosen), worlds.only(worlds.one_of(second, but=chosen))
    else:
        ends = worlds.any_of(first), worlds.any_of(second)
    centres = bool(constraint.objective.centres)

    def read(pair: Pair | None) -> Reading | None:
        if pair is None:
            return None
        length, error = gap_between(context, *pair, centres), gap_error(*pair)
        flags = nearest_flags(worlds) | {
            QualityFlag.UNCERTAIN_GEOMETRY: error > MAX_RELATIVE_ERROR * length
        }
        found = {first.phrase: pair[:1], second.phrase: pair[1:]}
        return Reading(length, error, flags=flags, found=found)

    evidence = vote(worlds, read, pairs_of(worlds, *ends))
    return in_asked_unit(context, evidence, context.frame.unit)


def pairs_of(worlds: Worlds, first: Meant, second: Meant) -> list[Pair | None]:
    ids = [{one.id for one in end.likely} for end in (first, second)]
    if ids[0] & ids[1]:
        raise Refusal(Obstacle.DEGENERATE, "two of the names can mean one object")
    return nearest_pairs(worlds.context, first, second, bool(worlds.constraint.objective.centres))


def nearest_flags(worlds: Worlds) -> dict[QualityFlag, object]:
    """To take the nearest of several settles what a name alone leaves open."""
    several = any(len(role.instances) > 1 for role in worlds.granted.values())
    settled = {} if worlds.used else {QualityFlag.AMBIGUOUS_ROLE: False}
    return {QualityFlag.NEAREST_OF_SEVERAL: several, **settled}


def _between(skill: Signature, parsed: Parsed) -> Constraint:
    is_mutual = parsed.said("APART", "BETWEEN")
    things = sorted((one.as_one() for one in parsed.things), key=lambda one: one == ME)
    if not (
        parsed.said("HOW_FAR") or parsed.unit or parsed.said(*HOW_MEASURED.split(), "CLEARANCE")
    ):
        raise ValueError("no distance is asked for")
    if len(things) == 1 and is_mutual and is_plural(things[0].name or ""):
        things.append(things[0].as_another())
    elif len(things) == 1 and (
        parsed.said("AM_I") or (parsed.things[0].definite and not is_mutual)
    ):
        things.append(ME)
    elif len(things) == 1 or not (is_mutual or parsed.said("FROM", "TO")) or things[0] == ME:
        raise ValueError("it does not say from what")
    first, second = things
    if second == ME and parsed.frame.kind == "camera":
        return parsed.amount(RANGE, [first], centres=parsed.centres(ends=1))
    if (second == ME and parsed.centres()) or (parsed.interval and len({*parsed.interval}) > 1):
        raise ValueError("that distance is not measured")
    if (rank := second.ranking) and rank.by is Criterion.DISTANCE and rank.to == ME:
        # In "from the fridge to the nearest wall", it is nearest to the fridge.
        is_plain = not rank.most and rank.place == 1
        ranking = None if is_plain else rank.model_copy(update={"to": first})
        second = second.model_copy(update={"ranking": ranking})
    second = second.as_another() if second == first else second
    return parsed.amount(skill, [first, second], centres=parsed.centres())


def headroom(_: Signature, parsed: Parsed) -> Constraint:
    (where,) = parsed.conditions
    if where.relation is not Relation.ABOVE or where.negated:
        raise ValueError("headroom is above a thing")
    return parsed.amount(SKILL, [where.to[0].as_one(), "ceiling"])


_SKIPS = f"{FUNCTION_WORDS} {HOW_MEASURED}"
SKILL = Skill(
    name="distance",
    measure=distance,
    roles=(2, 2),
    unit=Unit.METRE,
    allows=("centres", "interval"),
    sentence=lambda asked: (
        "{moved}the level distance from my place to the {a} is {value}"
        if ME in asked.objective.things
        else "the distance between the {ends} of the {a} and the {b} is {value}"
    ),
    description='two objects, of which the second may be "me", a wall or the ceiling',
    cues=f"{CUES_OF_DISTANCE}|headroom",
    wording=[
        Template(
            rf"{CLOSEST_POINTS}what is the (?:direct )?distance between the <a> and the <b> "
            r"\(in meters\)\?",
            unit=Unit.METRE,
        ),
        TimedTemplate(
            rf"{WHAT_IS}minimum (?:(?:surface-to-surface|relative) distance between|distance "
            r"between the bounding boxes of) <a>,? and (?=the |an? )<b>\?"
        ),
    ],
    grammar=[
        Production(
            "(HOW_FAR | CLEARANCE)? APART? BETWEEN place (AND | FROM) place", _between, _SKIPS
        ),
        Production(
            "HOW_FAR? (FROM | OF)? place (TO | FROM) place | HOW_FAR (FROM | TO) place thing",
            _between,
            _SKIPS,
        ),
        Production("HOW_FAR APART? thing AND thing APART?", _between, _SKIPS),
        Production(
            "(FROM | BETWEEN | FOR)? thing (TO | AND) thing HOW_FAR APART?"
            " | thing POSSESSIVE? HOW_FAR? (FROM | TO) place | FROM thing HOW_FAR TO? thing",
            _between,
            _SKIPS,
        ),
        Production(
            "HOW_FAR (AM_I FROM thing | APART? thing APART?) | (HOW_FAR | CLEARANCE) BETWEEN noun",
            _between,
            _SKIPS,
        ),
        Production("HEADROOM related", headroom, FUNCTION_WORDS),
    ],
)
