"""The area of an object's largest face, of a table's top, or of the floor that it covers."""

import re
from dataclasses import replace

import numpy as np

from crossgate.context import Context
from crossgate.operators import Unit
from crossgate.query.constraint import Constraint
from crossgate.query.grammar import FUNCTION_WORDS, Parsed, Production
from crossgate.query.signature import Signature
from crossgate.skills.evidence import Evidence, QualityFlag
from crossgate.skills.skill import Skill
from crossgate.skills.worlds.engine import Worlds
from crossgate.skills.worlds.layout import SURFACES
from crossgate.skills.worlds.voting import amount, with_flags
from crossgate.vocabulary.names import is_plural, plain_label
from crossgate.vocabulary.priors import is_lengthwise, is_worktop

_FLAT_SHARE = 0.3


def face_area(context: Context, constraint: Constraint) -> Evidence:
    worlds, thing = Worlds(context, constraint), constraint.objective.things[0]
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
    evidence = amount(worlds, is_meant @ areas)
    if any(any(layout.instances[row].truncated) for row in set(chosen)):
        evidence = with_flags(evidence, QualityFlag.TRUNCATED)
    is_clear = lies_flat or np.median(sides[:, 0] / (sides[:, 1] + 1e-6)) < _FLAT_SHARE
    return evidence if is_clear else with_flags(evidence, QualityFlag.AMBIGUOUS_WORDING)


def _asked(skill: Signature, parsed: Parsed) -> Constraint:
    thing = parsed.things[0]
    asked = " ".join(parsed.said("AREA", "TAKE_UP"))
    if not (asked or (parsed.unit and parsed.unit.base is Unit.SQUARE_METRE)):
        raise ValueError("no area is asked for")
    skill = FOOTPRINT if re.search("floor|foot|space|room|take|cover|occup", asked) else skill
    is_total = parsed.said("TOTAL") or is_plural(thing.name or "")
    is_total = is_total or (parsed.said("HOW_MUCH") and not thing.definite)
    thing = thing.as_any() if is_total else thing.as_one()
    if (
        not thing.name
        or plain_label(thing.name) in SURFACES
        or any("top" not in end for end in parsed.said("END"))
    ):
        raise ValueError("that is no object's face")
    return parsed.amount(skill, [thing])


SKILL = Skill(
    name="face area",
    measure=face_area,
    unit=Unit.SQUARE_METRE,
    sentence="the total area of the {a} is {value}",
    description="one flat object, such as a window or a table",
    cues="area",
    grammar=[
        Production(
            "AREA (OF | FOR)? thing (END | TAKE_UP)? | thing POSSESSIVE? AREA | thing TAKE_UP?",
            _asked,
            f"{FUNCTION_WORDS} TOTAL",
        )
    ],
)
FOOTPRINT = replace(
    SKILL,
    name="footprint",
    sentence="the floor that the {a} covers is {value}",
    description="one object. It gives the area of floor that it covers",
    cues="footprint|take up|cover|occup",
    grammar=(),
)
