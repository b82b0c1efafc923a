"""One length of an object, or the sum of that length over several."""

import math
import re
from dataclasses import replace

import numpy as np

from crossgate.context import Context, Given, Instance
from crossgate.operators import Amount, Unit, reduce_set
from crossgate.query.constraint import MAX_ROLES, Constraint, Dimension, ObjectFrame
from crossgate.query.grammar import FUNCTION_WORDS, Parsed, Production
from crossgate.query.signature import Signature
from crossgate.query.templates import WHAT_IS, Template, TimedTemplate
from crossgate.skills.builtin.count import members_of, tally
from crossgate.skills.builtin.room_size import room_surface
from crossgate.skills.ego_frames import likeliest
from crossgate.skills.evidence import Evidence, Obstacle, QualityFlag, Refusal
from crossgate.skills.extents import dimension_in, dimension_meant, extent_of
from crossgate.skills.fronts import SURE, fronts_of
from crossgate.skills.scale import in_asked_unit
from crossgate.skills.skill import Skill
from crossgate.skills.worlds.engine import Worlds
from crossgate.skills.worlds.layout import SURFACES
from crossgate.skills.worlds.voting import Reading, vote, with_flags
from crossgate.vocabulary.names import is_plural, labels_meant, plain_label
from crossgate.vocabulary.priors import is_worktop

_MAX_RELATIVE_ERROR = 0.2
# That of two sure objects which differ by a tenth, and so are not one size.
_MAX_SPREAD = 0.07
# A dimension may be said twice, as in "how high, from top to bottom". The second word holds.
_SAID_TWICE = [(Dimension.HIGH, Dimension.HEIGHT)]
_SAID_TWICE += [(Dimension.LENGTH, one) for one in (Dimension.LONGEST, Dimension.SHORTEST)]
_OF_THE_BOX = {"length": Dimension.LENGTH, "width": Dimension.WIDTH, "height": Dimension.VERTICAL}
_VERTICAL = (
    r"\? height is the vertical extent of the object's bounding box in the gravity-aligned scene "
    r"frame; length and width are its larger and smaller horizontal extents\."
)
_ALONG_HEADING = (
    r"(?: in meters)?\? length, width and height are the box dimensions along its heading, "
    r"across it, and vertically\."
)


def object_size(context: Context, constraint: Constraint) -> Evidence:
    worlds, objective = Worlds(context, constraint), constraint.objective
    if objective.extent:
        columns = [members_of(worlds, thing) for thing in objective.things]
        evidence = vote(worlds, lambda *groups: _sum(worlds, *groups), *columns)
        return in_asked_unit(context, evidence, context.frame.unit)
    if objective.things[1:]:
        raise Refusal(Obstacle.DEGENERATE, "a size is of one object, unless it is a total")
    chosen = worlds.one_of(objective.things[0])
    evidence = vote(worlds, lambda row: _length(worlds, worlds.instance(row)), chosen)
    is_spread = evidence.hypothesis_spread > _MAX_SPREAD * (evidence.number or 0)
    if is_spread and is_plural(objective.things[0].name or ""):
        raise Refusal(Obstacle.DEGENERATE, "they differ in size, so no one number answers it")
    if is_spread and context.contract.kind.is_labelled:
        evidence = with_flags(evidence, QualityFlag.AMBIGUOUS_ROLE)
    # A length that the user gave has no error, not even that of the scale.
    bound = [one for one in context.instances if (one.id,) in evidence.bindings.values()]
    known = not evidence.error and any(one.given & {Given.SIZE, Given.LENGTH} for one in bound)
    return in_asked_unit(
        context, evidence, Unit.METRE if known else context.frame.unit, known=known
    )


def _length(worlds: Worlds, instance: Instance) -> Reading:
    context, asked, trust = worlds.context, worlds.constraint.objective.dimension, 1.0
    assert asked is not None
    if isinstance(worlds.constraint.frame, ObjectFrame):
        asked, trust = _along_heading(context, instance, asked)
    dimension, is_clear = dimension_meant(context, instance, asked)
    length, error, axis = extent_of(context, instance, dimension)
    is_longest = axis == instance.box.size.argmax()
    known = Given.SIZE in instance.given or (is_longest and Given.LENGTH in instance.given)
    # For the longest length, any axis whose end was not seen might turn out longer.
    cut_off = instance.truncated[axis] or (
        dimension in (Dimension.LONGEST, Dimension.LONGER_SIDE)
        and np.any((instance.box.size > length / 2) & instance.truncated)
    )
    flags = {
        QualityFlag.MOVING: False,
        QualityFlag.TRUNCATED: not known and cut_off,
        QualityFlag.UNSTABLE_EXTENT: not known and error > _MAX_RELATIVE_ERROR * length,
        QualityFlag.AMBIGUOUS_WORDING: not is_clear,
        QualityFlag.UNSURE_FRONT: trust < SURE,
    }
    return Reading(float(length), 0.0 if known else error, flags=flags, trust=trust)


def _along_heading(
    context: Context, instance: Instance, asked: Dimension
) -> tuple[Dimension, float]:
    """Length runs from front to back, and width across. Also gives the chance of that."""
    box = instance.box
    longer = max(box.sides[:2], key=lambda side: box.reach(np.append(side, 0)))
    # Its box is from one frame, so the way that it went in others says nothing of its axes.
    fronts = fronts_of(context, replace(instance, moving=False))
    lengthwise, trust = likeliest(
        [(abs(f.direction @ longer) > 0.7, f.chance) for f in fronts], bool
    )
    is_longer = lengthwise == (asked is Dimension.LENGTH)
    return Dimension.LONGER_SIDE if is_longer else Dimension.SHORTER_SIDE, trust


def _sum(worlds: Worlds, *groups: tuple[Instance, ...]) -> Reading | None:
    """It is as doubtful as any of its terms, and as their number."""
    things = worlds.constraint.objective.things
    counted = tally(worlds, things, *groups)
    if not counted.value:
        return None
    terms = [_length(worlds, one) for one in {one for own in counted.found.values() for one in own}]
    total = reduce_set([Amount(one.value, Unit.ONE) for one in terms], "sum").value
    error = math.hypot(*(one.error for one in terms), counted.error * total / len(terms))
    flags = {flag: True for one in (counted, *terms) for flag, is_so in one.flags.items() if is_so}
    is_open = any(one.definite and len(counted.found[one.phrase]) != 1 for one in things)
    flags |= {QualityFlag.AMBIGUOUS_WORDING: True} if is_open else {}
    return Reading(total, error, flags=flags, found=counted.found)


def _asked(skill: Signature, parsed: Parsed) -> Constraint:
    said = {dimension_in(text) for text in parsed.said("DIMENSION")}
    said -= {first for first, second in _SAID_TWICE if second in said}
    (dimension,), (thing, *others) = said, parsed.things
    if parsed.said("DIMENSIONS") and dimension not in (Dimension.LONGEST, Dimension.SHORTEST):
        raise ValueError("it asks for several lengths")
    is_total = parsed.said("TOTAL") and (others or is_plural(thing.name or ""))
    if plain_label(thing.name or "") in SURFACES:
        return room_surface(thing.as_one(), dimension, parsed)
    if parsed.said("END", "OFF_THE_FLOOR", "HUNG") or "what" in parsed.said("DIMENSION")[0]:
        if dimension not in (Dimension.HEIGHT, Dimension.HIGH) or is_total:
            raise ValueError("only a height is above the floor")
        dimension = _above_the_floor(parsed, thing.name or "")
    if dimension is Dimension.LENGTH and parsed.said("FILM") and not parsed.unit:
        raise ValueError("it may be about time")
    if is_total:
        return parsed.amount(skill, parsed.things, dimension=dimension, extent="all")
    if others or not (thing.name or thing.ranking):
        raise ValueError("it does not say of which")
    return parsed.amount(skill, [thing.as_one()], dimension=dimension)


def _above_the_floor(parsed: Parsed, name: str) -> Dimension:
    if ends := parsed.said("END"):
        return Dimension.TOP if any("top" in end for end in ends) else Dimension.BOTTOM
    # Of a table, it is the top that is meant.
    if is_worktop(name):
        return Dimension.HIGH
    is_plain = re.search("floor|ground", " ".join(parsed.said("OFF_THE_FLOOR")))
    return Dimension.BOTTOM if is_plain else Dimension.ELEVATION


def _of_a_screen(skill: Signature, parsed: Parsed) -> Constraint:
    (thing,) = parsed.things
    if parsed.unit is not Unit.INCH or not labels_meant(("tv", "monitor"), [thing.name or ""]):
        raise ValueError("only a screen goes by its diagonal")
    return parsed.amount(skill, [thing.as_one()], dimension=Dimension.DIAGONAL)


_MEASURED = "FOR? (END OF thing | thing END? | thing+ AND thing)"
SKILL = Skill(
    name="size",
    measure=object_size,
    frames=("world", "object"),
    unit=Unit.METRE,
    roles=(1, MAX_ROLES),
    needs=("dimension",),
    allows=("extent",),
    sentence=lambda asked: (
        "the total {dimension} of the {all} is {value}"
        if asked.objective.extent
        else "the {dimension} of the {a} is {value}"
    ),
    description="one object, with a dimension",
    cues="tall|long|wide|width|high|height|length|size|big|large|dimension|measure|deep|depth|diagonal",
    wording=[
        Template(
            r"(?:based on visual evidence from the video, )?what is the length of the longest "
            r"dimension \(length, width, or height\) of the <a>, measured in centimeters\?",
            unit=Unit.CENTIMETRE,
            dimension=Dimension.LONGEST,
        ),
        TimedTemplate(
            rf"{WHAT_IS}height of <a>(?:{_VERTICAL}|{_ALONG_HEADING})", dimension=Dimension.VERTICAL
        ),
        TimedTemplate(rf"{WHAT_IS}length of <a>{_VERTICAL}", dimension=Dimension.LONGER_SIDE),
        TimedTemplate(rf"{WHAT_IS}width of <a>{_VERTICAL}", dimension=Dimension.SHORTER_SIDE),
        TimedTemplate(
            rf"{WHAT_IS}length of <a>{_ALONG_HEADING}", dimension=Dimension.LENGTH, frame="object"
        ),
        TimedTemplate(
            rf"{WHAT_IS}width of <a>{_ALONG_HEADING}", dimension=Dimension.WIDTH, frame="object"
        ),
        TimedTemplate(
            rf"{WHAT_IS}length \(longest bounding-box edge\) of <a>\?", dimension=Dimension.LONGEST
        ),
        TimedTemplate(
            rf"{WHAT_IS}width \(shortest bounding-box edge\) of <a>\?", dimension=Dimension.SHORTEST
        ),
        *(
            TimedTemplate(rf"what is the most appropriate {word} of <a>\?", dimension=dimension)
            for word, dimension in _OF_THE_BOX.items()
        ),
    ],
    grammar=[
        Production(
            f"(DIMENSION OF?)+ {_MEASURED} DIMENSION? | HOW_BIG? OF? {_MEASURED} DIMENSION+",
            _asked,
            f"{FUNCTION_WORDS} TOTAL OFF_THE_FLOOR POSSESSIVE DIMENSIONS",
        ),
        Production("HOW_MUCH IS thing", _of_a_screen),
    ],
)
