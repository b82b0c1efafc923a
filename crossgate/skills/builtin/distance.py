"""The distance between two objects."""

from crossgate.context import Context
from crossgate.operators import Unit
from crossgate.query.constraint import Constraint
from crossgate.query.everyday import ANYWHERE, HOW_FAR, Everyday, asks_a_gap, between_centres
from crossgate.query.grammar import Parts, Production
from crossgate.query.lexicon import CUES_OF_DISTANCE
from crossgate.query.patterns import Patterns
from crossgate.query.selection import ME, Scale
from crossgate.query.sentence import Sentence
from crossgate.query.signature import Signature
from crossgate.query.templates import CLOSEST_POINTS, WHAT_IS, Template, TimedTemplate
from crossgate.skills.binding import bind_among, role_flags
from crossgate.skills.builtin.gap import FROM_ME, GAP, HOW_FAR_BETWEEN
from crossgate.skills.evidence import Evidence, QualityFlag, flags_raised
from crossgate.skills.gaps import MAX_RELATIVE_ERROR, least_gap
from crossgate.skills.scale import in_asked_unit
from crossgate.skills.selecting.layout import SURFACES
from crossgate.skills.skill import Skill
from crossgate.skills.tracks import role_at
from crossgate.vocabulary.names import plain_label

_DISTANCE = Patterns(
    f"{HOW_FAR} APART? BETWEEN <a> (AND|FROM) <b>",
    f"{HOW_FAR} APART? (FROM|OF)? <a> (TO|FROM) <b>",
    f"{HOW_FAR} APART? <a> AND <b> APART?",
    f"{HOW_FAR} (FROM|TO) <a> <b>",
    f"(FROM|BETWEEN|FOR)? <a> (TO|AND) <b> {HOW_FAR} APART?",
    f"<a> POSSESSIVE? {HOW_FAR} (FROM|TO) <b>",
    f"FROM <a> {HOW_FAR} TO? <b>",
)
# With a unit, or a word on how to measure, these need no "how far".
_BARE_DISTANCE = Patterns("FROM? <a> TO <b> AND?", "BETWEEN <a> AND <b> AND?")


def absolute_distance(context: Context, constraint: Constraint) -> Evidence:
    objective, names = constraint.objective, constraint.objective.roles
    at = objective.start if objective.start == objective.end else None
    first, second = roles = [
        role_at(context, name, at) if at else bind_among(context, name, names) for name in names
    ]
    gap = least_gap(context, first, second, bool(objective.centres), definite=True)
    evidence = Evidence(
        constraint,
        gap.length,
        gap.error,
        bindings=gap.bindings,
        existence=first.existence * second.existence,
        agreement=gap.best.agreement,
        hypothesis_spread=gap.best.hypothesis_spread,
        flags=flags_raised(
            {
                **role_flags(roles),
                QualityFlag.UNCERTAIN_GEOMETRY: gap.error > MAX_RELATIVE_ERROR * gap.length,
                QualityFlag.NEAREST_OF_SEVERAL: any(len(role.instances) > 1 for role in roles),
            }
        ),
    )
    return in_asked_unit(context, evidence, context.frame.unit)


def _everyday(skill: Signature, sentence: Sentence) -> Constraint | None:
    if not asks_a_gap(sentence):
        return None
    found = _DISTANCE.match(sentence)
    if not found and (sentence.unit or not sentence.only(*ANYWHERE, "HAS")):
        found = _BARE_DISTANCE.match(sentence)
    # "How far are the sofa and the bed?" does not say from what.
    if not found or not found.symbols & {"APART", "BETWEEN", "FROM", "TO"}:
        return None
    names, at = (found.name("a"), found.name("b")), sentence.interval
    centres = between_centres(sentence)
    return skill.constraint(names, sentence.options, at, unit=sentence.unit, centres=centres)


def _of_phrases(skill: Signature, parts: Parts) -> Constraint:
    if not {*parts.said("DIMENSION")} <= {"how wide", "how long"}:
        raise ValueError("a gap has only a width")
    things = [one.as_one() for one in parts.things]
    if things[1:] in ([], [ME]):
        return FROM_ME.about(things[:1], options=parts.options, unit=parts.unit)
    first, second = things
    if second.ranking and second.ranking.by is Scale.DISTANCE and second.ranking.to == ME:
        # In "from the fridge to the nearest wall", it is nearest to the fridge.
        ranking = second.ranking.model_copy(update={"to": first})
        things[1] = second.model_copy(update={"ranking": ranking})
    is_listed = all(one.name and plain_label(one.name) not in SURFACES for one in things)
    chosen = skill if is_listed and things[1] == second else GAP
    return chosen.about(things, options=parts.options, unit=parts.unit)


SKILL = Skill(
    name="distance",
    measure=absolute_distance,
    roles=(2, 2),
    unit=Unit.METRE,
    allows=("centres", "interval"),
    sentence="the distance between the {ends} of the {a} and the {b} is {value}",
    description="two objects",
    cues=CUES_OF_DISTANCE,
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
        Everyday(_everyday, timed=True),
    ],
    grammar=[
        Production(
            "HOW_FAR (IS thing FROM place | AM_I FROM thing)"
            f" | {HOW_FAR_BETWEEN} (BETWEEN thing AND place | FROM thing TO place)",
            _of_phrases,
        )
    ],
)
