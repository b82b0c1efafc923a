"""Which object a question on looks is about. The VLM is shown that, and answers the rest."""

from crossgate.query.constraint import REFERENT, Constraint
from crossgate.query.grammar import Parts, Production
from crossgate.query.signature import Signature
from crossgate.skills.builtin.which import which
from crossgate.skills.selecting.layout import SURFACES
from crossgate.skills.skill import Skill


def _asked(skill: Signature, parts: Parts) -> Constraint:
    (thing,) = parts.things
    is_picked = thing.where or thing.ranking or thing.id is not None
    if not (thing.name and thing.definite and is_picked) or thing.name in SURFACES:
        raise ValueError("geometry has nothing to add")
    return skill.about([thing])


SKILL = Skill(
    name=REFERENT,
    measure=which,
    selects=True,
    sentence="{turned}the {a} is {value}",
    description="a phrase that picks out the one object whose look is asked about",
    cues=r"(?:colou?r|shape|made of).* (?:near|next|on|under|left|right|behind|front|clos)",
    grammar=[Production("WHAT_LOOK (IS | OF) thing | WHAT? IS thing STATE", _asked)],
)
