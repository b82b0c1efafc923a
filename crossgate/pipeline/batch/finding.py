"""One phrase over a whole store. Each scene is asked whether it has such a thing."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from crossgate._errors import CrossgateError
from crossgate._progress import track
from crossgate.answering.measuring import measure_question
from crossgate.context import Context, Store
from crossgate.correcting import corrected
from crossgate.gating import Gate, contradiction_in, decide, default_gate, facts_of
from crossgate.pipeline.batch.cores import open_cores
from crossgate.pipeline.batch.scenes import load_stored
from crossgate.query.constraint import Constraint
from crossgate.query.reading import MAX_LENGTH
from crossgate.skills.catalog import default_skills
from crossgate.skills.evidence import Obstacle, Refusal

# A worker takes about as long to start as this many scenes take to search.
_SCENES_A_WORKER, _SCENES_A_JOB = 250, 25
_A_QUESTION = re.compile(r"(?:is|are|does|do|can|will|would)\b", re.IGNORECASE)
_AND_ANOTHER = re.compile(r"(?:,? and|,) (?=an? )", re.IGNORECASE)


@dataclass(frozen=True)
class Match:
    """A scene that has what was sought."""

    scene: str
    probability: float
    """The confidence that `ask` gives its yes."""
    objects: tuple[int, ...]
    """The numbers of those that fit."""


@dataclass(frozen=True)
class Found:
    """What a search of the store came to."""

    matches: tuple[Match, ...]
    """Likeliest first."""
    without: int
    """How many scenes were searched, and showed no such thing."""
    cannot_tell: dict[str, str]
    """Why, by scene."""

    def __str__(self) -> str:
        return (
            f"Found in {len(self.matches)} scene(s), and not in {self.without}. "
            f"{len(self.cannot_tell)} cannot tell."
        )


class _Undecided(NamedTuple):
    why: str


def find(phrase: str, scenes: Sequence[str], store: Store) -> Found:
    """Each core holds one context at a time, and one that cannot be read costs only itself."""
    sought, parts = _constraints_of(phrase), list[Found]()
    with open_cores(len(scenes) // _SCENES_A_WORKER) as cores:
        if cores.are_several:
            # One scene first, so that no worker need load a model to encode a new name.
            parts.append(_search(sought, scenes[:1], store))
        for start in track(range(len(parts), len(scenes), _SCENES_A_JOB), "Searching"):
            some = scenes[start : start + _SCENES_A_JOB]
            cores.run(partial(_search, sought, some, store), parts.append)
    matches = (one for part in parts for one in part.matches)
    return Found(
        tuple(sorted(matches, key=lambda one: -one.probability)),
        sum(part.without for part in parts),
        {scene: why for part in parts for scene, why in part.cannot_tell.items()},
    )


def _search(sought: Sequence[Constraint], scenes: Sequence[str], store: Store) -> Found:
    matches, without, cannot_tell = [], 0, {}
    for scene in scenes:
        try:
            context = corrected(load_stored(scene, store), store)
        except CrossgateError as error:
            cannot_tell[scene] = str(error)
            continue
        match _in_scene(sought, context, default_gate()):
            case Match() as found:
                matches.append(found)
            case _Undecided(why):
                cannot_tell[scene] = why
            case None:
                without += 1
    return Found(tuple(matches), without, cannot_tell)


def _constraints_of(phrase: str) -> list[Constraint]:
    """All must hold. "A sofa and a tv" is two phrases, and "between a sofa and a tv" is not."""
    text = " ".join(phrase.split()).rstrip(".?")
    for parts in ([text], _AND_ANOTHER.split(text)) if 0 < len(text) < MAX_LENGTH else ():
        questions = (one if _A_QUESTION.match(one) else f"Is there {one}" for one in parts)
        with suppress(Refusal):
            read = [default_skills().parse(f"{one}?") for one in questions]
            if not any(one.objective.is_amount or one.asker for one in read):
                return read
    raise CrossgateError(
        f"{phrase[:80]!r} is not understood. Name a thing and where it is, as in "
        "'a crib within 1 m of a window', or ask a question whose answer is yes or no."
    )


def _in_scene(
    sought: Sequence[Constraint], context: Context, gate: Gate
) -> Match | _Undecided | None:
    each = [_test(one, context, gate) for one in sought]
    if None in each:
        return None
    if undecided := next((one for one in each if isinstance(one, _Undecided)), None):
        return undecided
    found = [one for one in each if isinstance(one, Match)]
    objects = dict.fromkeys(number for one in found for number in one.objects)
    return Match(context.scene, round(math.prod(one.probability for one in found), 4), (*objects,))


def _test(constraint: Constraint, context: Context, gate: Gate) -> Match | _Undecided | None:
    measured = measure_question("", (), context, default_skills(), given=constraint)
    evidence, refusal = measured.evidence, measured.refusal
    if refusal and refusal.obstacle is not Obstacle.NOT_FOUND:
        return _Undecided(refusal.why)
    if problem := contradiction_in(context):
        return _Undecided(problem)
    if evidence is None or evidence.value == "no":
        is_blind = context.contract.is_broken
        return _Undecided("its reconstruction is distorted") if is_blind else None
    if evidence.value != "yes":
        raise CrossgateError("The answer to that question is not yes or no.")
    facts = facts_of(evidence, context)
    if facts.contradiction:
        return _Undecided(facts.contradiction)
    objects = tuple(number for own in evidence.bindings.values() for number in own)
    return Match(context.scene, decide(facts, gate).confidence, objects)
