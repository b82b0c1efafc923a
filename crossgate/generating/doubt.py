"""How far a name can be trusted to mean what was found.

The gate weighs this little, as a person who asks about the sofa vouches for there being one.
"""

from crossgate.context import LIKELY, Context, Instance, Kind
from crossgate.gating.doubts import object_doubts
from crossgate.skills.binding import Role
from crossgate.skills.worlds.layout import SURFACES
from crossgate.vocabulary.priors import has_usual_height

# At one score, a thing with no usual height, which most furniture has, is more often a mistake.
_UNLESS_FURNITURE = 5
# What a sign of a mistake adds, whatever the detector's score.
_A_SIGN = 0.2
_MOSTLY = 0.5


def doubt_of(role: Role, context: Context) -> float:
    """That there is no such thing or, if one was found, that there is another."""
    best, *others = role.candidates
    is_single, is_loose = len(role.instances) == 1, not has_usual_height(role.name)
    doubt = (_UNLESS_FURNITURE if is_loose else 1) * (1 - best.score) + role.stand_in
    if is_single:
        doubt += sum(one.score for one in others)
    # Objects from pixels have looser boxes, and there these signs marked sound ones.
    if is_single and context.contract.kind is Kind.DETECTED_BOXES and not best.given:
        signs = _is_oddly_sized(role), is_loose and _is_within_another(best, context)
        doubt += _A_SIGN * sum(signs)
    return min(1, doubt)


def _is_oddly_sized(role: Role) -> bool:
    """Over two standard deviations from its kind's usual length."""
    doubts = object_doubts([(role.name, role.candidates[0])])
    return doubts["too_small"] + doubts["too_large"] > 1


def _is_within_another(instance: Instance, context: Context) -> bool:
    """It may be a part of that one, as a sofa's cushion is."""
    return any(
        other.score >= LIKELY
        and other.label not in SURFACES
        and other.box.radius > instance.box.radius
        and instance.box.overlap(other.box) > _MOSTLY
        for other in context.instances
    )
