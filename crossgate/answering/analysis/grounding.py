"""Checks of a VLM's constraint against the question's own words."""

import re
from collections.abc import Sequence

from crossgate.query.constraint import CameraFrame, Constraint
from crossgate.query.lexicon import bearing_in, words_of
from crossgate.query.reading import is_answered_by
from crossgate.query.times import take_interval
from crossgate.query.units import UNIT_PATTERN, unit_spelled
from crossgate.skills.catalog import Skills
from crossgate.skills.skill import COMPASS_POINTS
from crossgate.vocabulary.names import (
    COMMON_THINGS,
    QUALIFIER,
    labels_mentioned,
    plain_label,
    singular,
)

_UNIT = re.compile(rf"\b(?:in|many) (?!in\b)({UNIT_PATTERN})(?!\w)")
_COMPASS = re.compile(rf"\b(?:{COMPASS_POINTS})")


def is_spatial(text: str, skills: Skills) -> bool:
    """Without any such word, no constraint could pass these checks."""
    return any(skill.is_cued(text) for skill in skills.values())


def _words(text: str) -> list[str]:
    words = re.findall(r"\w+", re.sub(r"\(e?s\)", "", text.casefold()))
    return [singular(plain_label(word)) for word in words]


def _check_phrases(constraint: Constraint, text: str) -> None:
    """What describes an object in the question must describe one in the constraint."""
    asked = words_of(re.split(r"(?<=[.!]) ", text)[-1])
    things, conditions = constraint.objective.mentioned, constraint.objective.conditions
    looks = {word.text for word in asked if word.symbol == "LOOK"}
    if not looks <= {word for thing in things for word in thing.looks}:
        raise ValueError("each object must keep the words that describe it")
    sides = {bearing_in(word.text) for word in asked if word.symbol in ("SIDE", "SIDE_OF")}
    if constraint.objective.quantity != "direction" and sides != {c.bearing for c in conditions} - {
        None
    }:
        raise ValueError("each side must be one that the question names")
    if any(word.symbol in ("TURN", "STEP") for word in asked):
        raise ValueError("the question's turn is left out")
    if any(word.symbol == "NOT" for word in asked) != any(one.negated for one in conditions):
        raise ValueError('"not" must be kept if the question has it, and only then')


def check_grounded(
    constraint: Constraint, question: str, options: Sequence[str], skills: Skills
) -> None:
    """Raises `ValueError` if it adds to the question, or leaves a part of it out."""
    text, objective, frame = question.casefold(), constraint.objective, constraint.frame
    if objective.quantity != "other" and not skills[objective.quantity].is_cued(text):
        raise ValueError(f"the question does not ask for a {objective.quantity}")
    if not is_answered_by(question, constraint):
        raise ValueError("the question does not ask for an amount that is in the scene")
    words = _words(" ; ".join([question, *options]))
    for name in constraint.names:
        own = _words(name)
        starts = [n for n in range(len(words)) if own and words[n : n + len(own)] == own]
        if not starts:
            raise ValueError("each object must be in the question's own words")
        is_bare = all(one.is_bare for one in objective.mentioned if one.name == name)
        if is_bare and all(start and QUALIFIER.match(f"{words[start - 1]} ") for start in starts):
            raise ValueError("each object must keep the words that describe it")
    if frame.kind in ("world", "asker") and objective.things and objective.quantity != "other":
        _check_phrases(constraint, text)
    if len(set(objective.roles)) < len(objective.roles):
        raise ValueError("an object is listed twice")
    used = {thing for name in constraint.names for thing in labels_mentioned(name, COMMON_THINGS)}
    if left_out := sorted(set(labels_mentioned(text, COMMON_THINGS)) - used, key=len):
        raise ValueError(f"the question's {left_out[0]} is left out")

    if (unit := _UNIT.search(text)) and unit_spelled(unit[1]) is not objective.unit:
        raise ValueError(f"the unit asked for is {unit_spelled(unit[1])}")
    if bool(_COMPASS.search(text)) != bool(frame.compass):
        raise ValueError("compass must be given if the question names a point of it, and only then")
    if objective.quantity == "pose" and "{" in text:
        raise ValueError("the question's own pose is left out")
    times = {objective.start, objective.end, frame.at if isinstance(frame, CameraFrame) else None}
    if not set(take_interval(text)[1] or ()) <= times:
        raise ValueError("the question's time is left out")
