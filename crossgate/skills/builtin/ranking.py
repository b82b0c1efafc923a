"""Which of several objects is the closest to another, or the farthest from it."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from crossgate.context import Context
from crossgate.operators import Amount, rank_with_margin
from crossgate.query.constraint import MAX_ROLES, Constraint
from crossgate.query.everyday import ANYWHERE, HOW_MEASURED, Everyday, between_centres
from crossgate.query.options import listed_candidates
from crossgate.query.patterns import Patterns
from crossgate.query.sentence import Sentence
from crossgate.query.signature import Signature
from crossgate.query.templates import CLOSEST_POINTS, Template
from crossgate.skills.binding import Role, bind_among, identity_flags, role_flags
from crossgate.skills.evidence import Evidence, QualityFlag, Refusal, flags_raised
from crossgate.skills.gaps import least_gap
from crossgate.skills.skill import Skill
from crossgate.vocabulary.names import describes

_END = "(NEAR|FAR)"
_RANK = Patterns(
    f"{_END} (TO|FROM)? <a> OF? <list>?",
    f"(OF|BETWEEN|FACE|FROM)? <list> {_END} (TO|FROM)? <a>",
    f"<a> {_END} (TO|FROM) OF? <list>?",
    f"{_END} BETWEEN AND <a>",
    f"<a> POSSESSIVE {_END} (OF|FROM)? <list>?",
    f"(OF|FROM)? <list> <a> {_END} (TO|FROM)",
    f"FROM <a> {_END} OF? <list>?",
)


def relative_distance(context: Context, constraint: Constraint) -> Evidence:
    """Needs no scale. A candidate that a detector missed is as likely to have won as any other."""
    objective = constraint.objective
    anchor, *candidates = roles = _ranked_roles(context, objective.roles)
    gaps = [
        least_gap(context, anchor, role, bool(objective.centres), definite=False)
        for role in candidates
    ]
    farthest = objective.quantity == "farthest"
    (best, second, *_), lead = rank_with_margin(
        [Amount(gap.length, context.frame.unit) for gap in gaps], largest_first=farthest
    )
    by_world = np.array(np.broadcast_arrays(*(gap.by_world for gap in gaps)))
    wins = by_world[best] == (by_world.max(axis=0) if farthest else by_world.min(axis=0))
    error = math.hypot(gaps[best].error, gaps[second].error)
    return Evidence(
        constraint,
        candidates[best].name,
        error,
        bindings={name: ids for g in (*gaps, gaps[best]) for name, ids in g.bindings.items()},
        existence=anchor.existence * candidates[best].existence,
        agreement=float(wins.mean()) * len(candidates) / (len(objective.roles) - 1),
        margin=lead.value,
        flags=flags_raised(
            {
                **role_flags(roles),
                # A doubtful loser is no worse than a missing one.
                **identity_flags([anchor, candidates[best]]),
                QualityFlag.MISSING_CANDIDATE: len(roles) < len(objective.roles)
                or any(role.doubtful for role in candidates if role is not candidates[best]),
                QualityFlag.NEAR_BOUNDARY: lead.value <= error,
                QualityFlag.NEAREST_OF_SEVERAL: any(len(role.instances) > 1 for role in roles),
            }
        ),
    )


def _ranked_roles(context: Context, names: tuple[str, ...]) -> list[Role]:
    """The anchor and the candidates. Of a detector's, two that were found are enough."""
    if not context.contract.kind.is_labelled:
        roles = [bind_among(context, names[0], names)]
        for name in names[1:]:
            with suppress(Refusal):
                roles.append(bind_among(context, name, names))
        # "The red chair" is no missed object, but a description that cannot be checked.
        missing = set(names) - {role.name for role in roles}
        if len(roles) > 2 and all(
            not describes(name, context.contract.searched) for name in missing
        ):
            return roles
    return [bind_among(context, name, names) for name in names]


def _from_template(skill: Signature, match: re.Match[str], options: Sequence[str]) -> Constraint:
    return skill.constraint([match["a"], *listed_candidates(match["list"].split(", "), options)])


def _everyday(skill: Signature, sentence: Sentence) -> Constraint | None:
    found = sentence.only(*ANYWHERE, *HOW_MEASURED, "IF", "HAS") and _RANK.match(sentence)
    if not found or ("NEAR" in found.symbols) != (skill.name == "closest"):
        return None
    listed = listed_candidates(found.names.get("list", []), sentence.options)
    return skill.constraint([found.name("a"), *listed], centres=between_centres(sentence))


def _ranking(name: str, cues: str) -> Skill:
    asked = rf"which of these objects \(<list>\) is the {name} (?:to|from) the <a>\?"
    return Skill(
        name=name,
        measure=relative_distance,
        roles=(3, MAX_ROLES + 1),
        allows=("centres",),
        sentence="of {rest}, the {quantity} by distance to the {a}, between {ends}, is the {value}",
        description="the object to measure from, then two or more candidates",
        cues=cues,
        wording=[Template(CLOSEST_POINTS + asked, _from_template), Everyday(_everyday)],
    )


CLOSEST = _ranking("closest", "closer|closest|nearer|nearest|shortest|least far")
FARTHEST = _ranking("farthest", "f[au]rth|most distant|longest")
