"""One length of an object."""

import re
from dataclasses import replace

import numpy as np

from crossgate.context import Context, Given
from crossgate.operators import Unit
from crossgate.query.constraint import Constraint, Dimension, ObjectFrame, WorldFrame
from crossgate.query.everyday import ANYWHERE, Everyday
from crossgate.query.grammar import Parts, Production
from crossgate.query.patterns import Patterns
from crossgate.query.sentence import Sentence
from crossgate.query.signature import Signature
from crossgate.query.templates import WHAT_IS, Template, TimedTemplate
from crossgate.query.tokens import dimension_in
from crossgate.skills.binding import bind, bind_among, identity_flags
from crossgate.skills.builtin.room_size import room_surface
from crossgate.skills.ego_frames import likeliest
from crossgate.skills.evidence import MIN_AGREEMENT, Evidence, QualityFlag, flags_raised
from crossgate.skills.extents import dimension_meant, extent_of
from crossgate.skills.fronts import SURE, fronts_of
from crossgate.skills.hypotheses import best_hypothesis
from crossgate.skills.scale import in_asked_unit
from crossgate.skills.selecting.layout import SURFACES
from crossgate.skills.skill import Skill
from crossgate.vocabulary.names import labels_meant
from crossgate.vocabulary.priors import is_worktop

_MAX_RELATIVE_ERROR = 0.2
_DIMENSIONS = ("LONGEST", "SHORTEST", "HEIGHT", "HIGH", "LENGTH", "WIDTH")
_DIMENSION = f"({'|'.join(_DIMENSIONS)})"
# A dimension may be said twice, as in "how tall, from top to bottom".
_AGAIN = f"{_DIMENSION}?"
_SIZE = Patterns(
    f"{_AGAIN} HOW_MUCH? {_DIMENSION} (OF|FOR)? <a> HOW_MUCH? {_AGAIN}",
    f"(FOR|HOW_MUCH|BIG OF?)? <a> POSSESSIVE? HOW_MUCH? ON? {_DIMENSION} HOW_MUCH?",
    "(LONGEST|SHORTEST) OF <a> POSSESSIVE DIMENSIONS",
    "(LENGTH|BIG) OF? <a> POSSESSIVE? (LONGEST|SHORTEST)",
    f"{_DIMENSION} HOW_MUCH <a>",
)
_COMPATIBLE = (["HEIGHT", "HIGH"], ["LENGTH", "LONGEST"], ["LENGTH", "SHORTEST"])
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
    """One length of the likeliest matching object's oriented box."""
    if isinstance(constraint.frame, ObjectFrame):
        return _along_heading(context, constraint)
    (name,), asked = constraint.objective.roles, constraint.objective.dimension
    assert asked is not None
    role = bind_among(context, name, ())
    dimension = dimension_meant(context, role.candidates[0], asked)[0]
    extents = [extent_of(context, candidate, dimension) for candidate in role.candidates]
    lengths = np.array([extent.length for extent in extents])
    place, agreement, hypothesis_spread = best_hypothesis(lengths, role.weights)
    instance = role.candidates[place]
    clear = dimension_meant(context, instance, asked) == (dimension, True)
    length, extent_error, axis = extents[place]
    is_longest = axis == instance.box.size.argmax()
    known = Given.SIZE in instance.given or (is_longest and Given.LENGTH in instance.given)
    # For the longest length, any axis whose end was not seen might turn out longer.
    cut_off = instance.truncated[axis] or (
        dimension in (Dimension.LONGEST, Dimension.LONGER_SIDE)
        and np.any((instance.box.size > length / 2) & instance.truncated)
    )
    evidence = Evidence(
        constraint,
        length,
        0.0 if known else extent_error,
        bindings={name: (instance.id,)},
        existence=max(instance.score, role.granted),
        agreement=agreement,
        hypothesis_spread=hypothesis_spread,
        flags=flags_raised(
            {
                **identity_flags([role]),
                QualityFlag.TRUNCATED: not known and cut_off,
                QualityFlag.UNSTABLE_EXTENT: not known
                and extent_error > _MAX_RELATIVE_ERROR * length,
                QualityFlag.AMBIGUOUS_ROLE: len(role.instances) > 1
                and hypothesis_spread > _MAX_RELATIVE_ERROR / 2 * length
                and (role.labelled or agreement < MIN_AGREEMENT),
                QualityFlag.AMBIGUOUS_WORDING: not clear,
            }
        ),
    )
    return in_asked_unit(
        context, evidence, Unit.METRE if known else context.frame.unit, known=known
    )


def _along_heading(context: Context, constraint: Constraint) -> Evidence:
    """Length runs from front to back, and width across."""
    objective = constraint.objective
    instance = bind(context, objective.roles[0]).instances[0]
    box = instance.box
    longer = max(box.sides[:2], key=lambda side: box.reach(np.append(side, 0)))
    # Its box is from one frame, so the way that it went in others says nothing of its axes.
    fronts = fronts_of(context, replace(instance, moving=False))
    lengthwise, trust = likeliest(
        [(abs(f.direction @ longer) > 0.7, f.chance) for f in fronts], bool
    )
    is_longer = lengthwise == (objective.dimension is Dimension.LENGTH)
    side = Dimension.LONGER_SIDE if is_longer else Dimension.SHORTER_SIDE
    plain = Constraint(
        frame=WorldFrame(), objective=objective.model_copy(update={"dimension": side})
    )
    evidence = object_size(context, plain)
    flags = evidence.flags + flags_raised({QualityFlag.UNSURE_FRONT: trust < SURE})
    return replace(evidence, constraint=constraint, trust=trust, flags=flags)


def _everyday(skill: Signature, sentence: Sentence) -> Constraint | None:
    found = sentence.only(*ANYWHERE, "UNIT", "TOTAL") and _SIZE.match(sentence)
    if not found:
        return None
    dimension = next(Dimension[symbol] for symbol in _DIMENSIONS if symbol in found.symbols)
    said = sorted(found.symbols.intersection(_DIMENSIONS))
    if len(said) > 1 and said not in _COMPATIBLE:
        return None
    # "How long is the dog in the video?" may be about time.
    if dimension is Dimension.LENGTH and not (sentence.unit or sentence.only("CHOICES")):
        return None
    return skill.constraint(
        found.names["a"], sentence.options, unit=sentence.unit, dimension=dimension
    )


def _of_phrase(skill: Signature, parts: Parts) -> Constraint:
    thing, dimension = parts.things[0].as_one(), dimension_in(parts.said("DIMENSION")[0])
    if thing.name in SURFACES:
        return room_surface(thing, dimension, parts)
    if parts.said("END") or parts.said("OFF_THE_FLOOR") or "what" in parts.said("DIMENSION")[0]:
        if dimension not in (Dimension.HEIGHT, Dimension.HIGH):
            raise ValueError("only a height is above the floor")
        is_top = any("top" in end for end in parts.said("END"))
        dimension = Dimension.TOP if is_top else Dimension.BOTTOM
        if not parts.said("END"):
            # Of a table, it is the top that is meant.
            is_plain = any(re.search("floor|ground", one) for one in parts.said("OFF_THE_FLOOR"))
            dimension = dimension if is_plain else Dimension.ELEVATION
            dimension = Dimension.HIGH if is_worktop(thing.name or "") else dimension
    if dimension is Dimension.LENGTH and thing.is_bare and not parts.unit:
        raise ValueError("it may be about time")
    return skill.about([thing], options=parts.options, unit=parts.unit, dimension=dimension)


def _of_a_screen(skill: Signature, parts: Parts) -> Constraint:
    if not labels_meant(("tv", "monitor"), [parts.things[0].name or ""]):
        raise ValueError("only a screen goes by its diagonal")
    return skill.about(parts.things, unit=Unit.INCH, dimension=Dimension.DIAGONAL)


SKILL = Skill(
    name="size",
    measure=object_size,
    frames=("world", "object"),
    unit=Unit.METRE,
    needs=("dimension",),
    sentence="the {dimension} of the {a} is {value}",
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
        Everyday(_everyday),
    ],
    grammar=[
        Production(
            "(WHAT IS)? DIMENSION OFF_THE_FLOOR? ((IS | OF) (END OF thing | thing END?)"
            " | DOES thing END) OFF_THE_FLOOR?"
            " | (WHAT IS)? thing POSSESSIVE? DIMENSION OFF_THE_FLOOR?",
            _of_phrase,
        ),
        Production("HOW_MANY_INCHES IS thing", _of_a_screen),
    ],
)
