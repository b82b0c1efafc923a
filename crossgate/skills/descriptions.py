"""Names that pick one object out of several, as "the leftmost chair" and "the red pillow" do."""

import math
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from itertools import dropwhile

from crossgate.context import Context, Instance
from crossgate.operators import project_local, relative_vector, surface_distance
from crossgate.query.constraint import COUNT, Constraint, WorldFrame
from crossgate.skills.binding import bind
from crossgate.skills.ego_frames import ego_frames
from crossgate.skills.evidence import Obstacle, Refusal
from crossgate.skills.extents import height_of
from crossgate.skills.fronts import SURE
from crossgate.skills.open_vocabulary import can_find
from crossgate.vocabulary.names import QUALIFIER, bare, labels_meant

Picker = Callable[[Context, str, Sequence[Instance]], tuple[Instance | None, float]]
"""Chooses the candidate that a description means, or none, and says how far to trust that."""

_MEASURES: dict[tuple[str, str], Callable[[Instance], float]] = {
    ("largest biggest", "smallest"): lambda one: math.prod(sorted(one.box.size)[1:]) ** 0.5,
    ("tallest", ""): lambda one: height_of(one.box),
    ("longest", ""): lambda one: float(one.box.size.max()),
    ("highest topmost", "lowest"): lambda one: float(one.box.center[2]),
}
_OUTERMOST = re.compile(r"(?:on the )?(?:far )?(left|right)(?: ?most| hand)?(?: side)?")
_NEAR = "(?:closest|nearest)(?: to)?|next to|beside|near|by"
_RELATED = re.compile(rf"(?:that is |which is )?(?:({_NEAR})|f[au]rthest from) (.+)")
_AFTER_THE_NOUN = re.compile(
    r" (?=(?:closest|nearest|f[au]rthest|next|beside|near|by|on|in|at|under|above|below|behind|"
    r"with|without|between|that|which|to|wearing)\b)"
)
# In metres and degrees: the least lead that tells two objects apart, and how far "next to" goes.
_LEAST_LEAD, _LEAST_ANGLE, _BESIDE = 0.08, 4.0, 1.0


def _parts(name: str) -> tuple[list[str], str]:
    phrase, *after = _AFTER_THE_NOUN.split(name.replace("-", " "), maxsplit=1)
    return phrase.split(), "".join(after)


def kinds_to_search(name: str) -> set[str]:
    """The kinds in a description, as "pillow" and "bed" in "the red pillow by the bed"."""
    words, after = _parts(name)
    kind = " ".join(dropwhile(lambda word: QUALIFIER.match(f"{word} "), words))
    related = _RELATED.fullmatch(after)
    return {kind, bare(related[2]) if related else ""} - {"", name.replace("-", " ")}


def _kind_in(name: str, labels: Collection[str]) -> tuple[str, str, str] | None:
    """The words before a description's noun, the longest noun among `labels`, and those after."""
    words, after = _parts(name)
    for start in range(0 if after else 1, len(words)):
        if labels_meant([noun := " ".join(words[start:])], labels):
            return " ".join(words[:start]), noun, after
    return None


def narrowed(
    context: Context, constraint: Constraint, pick: Picker | None
) -> tuple[Context, float]:
    """A context in which each description is an alias of its object, and the trust in those.

    What cannot be told is left as it is, for the skill to refuse.
    """
    trust = 1.0
    # A count is of all that fit, and not of the one that fits best.
    for name in () if constraint.objective.quantity == COUNT else constraint.names:
        searched = context.contract.searched
        if labels_meant([name], searched) or not (parts := _kind_in(name, searched)):
            continue
        before, noun, after = parts
        candidates = bind(context, noun).instances
        chosen = _by_geometry(context, constraint, candidates, before, after)
        if chosen is None and pick:
            chosen, chance = pick(context, name, candidates)
            trust *= chance
        if chosen is None and not pick and can_find(context, name):
            continue
        if chosen is None:
            raise Refusal(Obstacle.NOT_TOLD_APART, f"it is not known which {noun} is the '{name}'")
        context = replace(
            context,
            instances=tuple(
                replace(one, aliases=(*one.aliases, name)) if one.id == chosen.id else one
                for one in context.instances
            ),
        )
    return context, trust


def _by_geometry(
    context: Context,
    constraint: Constraint,
    candidates: Sequence[Instance],
    before: str,
    after: str,
) -> Instance | None:
    if any(one.moving for one in candidates) or (before and after):
        return None
    if side := _OUTERMOST.fullmatch(before or after):
        return _outermost(context, constraint, candidates, 1 if side[1] == "left" else -1)
    slack = max(_LEAST_LEAD, 2 * max(max(one.size_error) for one in candidates))
    for (most, least), measure in _MEASURES.items():
        if sign := (before in most.split()) - (before in least.split()):
            return _clear_winner(candidates, [sign * measure(one) for one in candidates], slack)
    if not (related := _RELATED.fullmatch(after)):
        return None
    other = bare(related[2])
    anchors = (
        bind(context, other).instances if labels_meant([other], context.contract.searched) else ()
    )
    if len(anchors) != 1 or anchors[0] in candidates:
        return None
    gaps = [surface_distance(one.surface, anchors[0].surface).value for one in candidates]
    if related[1] and "est" not in related[1] and sum(gap < _BESIDE for gap in gaps) != 1:
        return None
    return _clear_winner(candidates, [-gap if related[1] else gap for gap in gaps], slack)


def _clear_winner(
    candidates: Sequence[Instance], scores: Sequence[float], lead: float
) -> Instance | None:
    best, *others = sorted(range(len(scores)), key=lambda place: -scores[place])
    return None if others and scores[best] - scores[others[0]] < lead else candidates[best]


def _outermost(
    context: Context, constraint: Constraint, candidates: Sequence[Instance], sign: int
) -> Instance | None:
    """In the question's own frame. Without one, all frames that show every candidate must agree."""
    frame, searched = constraint.frame, context.contract.searched
    if isinstance(frame, WorldFrame) or not all(labels_meant([n], searched) for n in frame.names):
        ids = [one.id for one in candidates]
        across: dict[int, dict[int, float]] = {}
        for seen in (seen for seen in context.observations if seen.instance in ids):
            across.setdefault(seen.frame, {})[seen.instance] = -sign * sum(seen.box_xyxy[::2])
        winners = {max(x, key=x.__getitem__) for x in across.values() if len(x) == len(ids)}
        return candidates[ids.index(winners.pop())] if len(winners) == 1 else None
    roles = {name: bind(context, name).instances for name in frame.names}
    ways = ego_frames(context, frame, {name: found[0] for name, found in roles.items()})
    if any(len(found) > 1 for found in roles.values()) or not ways or ways[0].chance < SURE:
        return None
    pose = ways[0].pose
    seen_from = [
        project_local(relative_vector(pose.origin, c.box.centroid), pose) for c in candidates
    ]
    # Furthest round to the left and furthest out to the left can be two objects.
    by_angle = _clear_winner(candidates, [sign * v.bearing.value for v in seen_from], _LEAST_ANGLE)
    by_offset = _clear_winner(candidates, [sign * v.xyz[1] for v in seen_from], _LEAST_LEAD)
    return by_angle if by_angle is by_offset else None
