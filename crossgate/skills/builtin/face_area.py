"""The area of an object's largest face, of a table's top, or of the floor that it covers."""

from dataclasses import replace

import numpy as np

from crossgate.context import Context
from crossgate.operators import Unit
from crossgate.query.constraint import Constraint
from crossgate.query.grammar import Parts, Production
from crossgate.query.signature import Signature
from crossgate.skills.evidence import Evidence, QualityFlag
from crossgate.skills.selecting.layout import SURFACES
from crossgate.skills.selecting.verdicts import amount, with_flags
from crossgate.skills.selecting.worlds import Worlds
from crossgate.skills.skill import Skill
from crossgate.vocabulary.names import is_plural, plain_label
from crossgate.vocabulary.priors import is_lengthwise, is_worktop

_FLAT_SHARE = 0.3


def face_area(context: Context, constraint: Constraint) -> Evidence:
    worlds, thing = Worlds(context, constraint), constraint.objective.all_things[0]
    layout, name = worlds.layout, thing.name or ""
    if thing.definite:
        chosen, place = np.unique(worlds.one_of(thing), return_inverse=True)
        is_meant = place[:, None] == np.arange(len(chosen))
    else:
        worlds.one_of(thing)
        chosen, is_meant = worlds.all_of(thing)
    sides = np.sort([layout.instances[row].box.size for row in chosen])
    lies_flat = (
        constraint.objective.quantity == "footprint" or is_worktop(name) or is_lengthwise(name)
    )
    areas = 4 * layout.half[chosen].prod(axis=1) if lies_flat else sides[:, 1] * sides[:, 2]
    evidence = amount(worlds, constraint, is_meant @ areas, Unit.SQUARE_METRE)
    if any(any(layout.instances[row].truncated) for row in set(chosen)):
        evidence = with_flags(evidence, QualityFlag.TRUNCATED)
    is_clear = lies_flat or np.median(sides[:, 0] / (sides[:, 1] + 1e-6)) < _FLAT_SHARE
    return evidence if is_clear else with_flags(evidence, QualityFlag.AMBIGUOUS_WORDING)


def _asked(skill: Signature, parts: Parts) -> Constraint:
    thing = parts.things[0]
    is_total = parts.said("TOTAL") or parts.said("HOW_MUCH") or is_plural(thing.name or "")
    thing = thing.as_any() if is_total else thing.as_one()
    if (
        not thing.name
        or plain_label(thing.name) in SURFACES
        or any("top" not in end for end in parts.said("END"))
    ):
        raise ValueError("that is no object's face")
    return skill.about([thing], options=parts.options, unit=parts.unit)


SKILL = Skill(
    name="face area",
    measure=face_area,
    selects=True,
    unit=Unit.SQUARE_METRE,
    sentence="the total area of the {a} is {value}",
    description="one flat object, such as a window or a table",
    cues="area",
    grammar=[
        Production(
            "WHAT IS (AREA OF thing END? | thing POSSESSIVE? AREA | TOTAL noun AREA)"
            " | HOW_MUCH noun (AREA | SURFACE) (IS THERE | EXISTS) HERE?",
            _asked,
        )
    ],
)
FOOTPRINT = replace(
    SKILL,
    name="footprint",
    sentence="the floor that the {a} covers is {value}",
    description="one object. It gives the area of floor that it covers",
    cues="footprint|take up|cover|occup",
    grammar=[
        Production(
            "FOOTPRINT thing TAKE_UP | WHAT IS (FOOTPRINT OF thing | thing POSSESSIVE FOOTPRINT)",
            _asked,
        )
    ],
)
