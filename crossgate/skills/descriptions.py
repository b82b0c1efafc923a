"""Descriptions that pick one object out of several, and that the skill itself could not bind."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import dropwhile

from crossgate.context import Context, Instance
from crossgate.query.constraint import Constraint
from crossgate.query.grammar import thing_in
from crossgate.skills.binding import bind
from crossgate.skills.evidence import MIN_AGREEMENT, Obstacle, Refusal
from crossgate.skills.worlds.engine import Worlds
from crossgate.skills.worlds.voting import Reading, vote
from crossgate.vocabulary.names import QUALIFIER, is_known, labels_meant

Picker = Callable[[Context, str, Sequence[Instance]], tuple[Instance | None, float]]
"""Chooses the candidate that a description means, or none, and says how far to trust that."""

_AFTER_THE_NOUN = re.compile(
    r"[.;] | (?=(?:closest|nearest|f[au]rthest|next|beside|near|by|on|in|at|under|above|below|"
    r"behind|with|without|between|that|which|to|wearing)\b)"
)
_OPENING = re.compile(r"^(?:this|it|there) is (?:(?:the|an?) )?")


def _parts(name: str) -> tuple[list[str], str]:
    """The words up to a description's noun, and the rest."""
    phrase, *after = _AFTER_THE_NOUN.split(_OPENING.sub("", name).replace("-", " "), maxsplit=1)
    words = phrase.replace(",", "").split()
    # As in "sedan parked across the street", but not in "red folding chair".
    named = next((n for n, word in enumerate(words) if not QUALIFIER.match(f"{word} ")), 0)
    end = next((n for n in range(named + 1, len(words)) if _is_participle(words, n)), len(words))
    return words[:end], " ".join([*words[end:], *after])


def _is_participle(words: Sequence[str], place: int) -> bool:
    is_a_name = any(is_known(" ".join(words[place:end])) for end in (place + 1, place + 2))
    return bool(re.fullmatch(r"\w{2,}(?:ing|[^e]ed)", words[place])) and not is_a_name


def kinds_to_search(name: str) -> set[str]:
    """The kinds in a description, as "pillow" and "bed" in "the red pillow by the bed"."""
    words, after = _parts(name)
    kind = " ".join([*dropwhile(lambda word: QUALIFIER.match(f"{word} "), words)][-3:])
    others = {thing.name for thing in thing_in(name).mentioned()} if after else set()
    return {one for one in (kind, *others) if one and one not in ("me", name.replace("-", " "))}


def with_alias(
    context: Context, constraint: Constraint, name: str, pick: Picker | None
) -> tuple[Context, float] | None:
    """A context in which the name is an alias of its object, and the trust in that.

    None if the name describes no kind of thing that the context has.
    """
    words, after = _parts(name)
    nouns = (" ".join(words[start:]) for start in range(0 if after else 1, len(words)))
    noun = next((one for one in nouns if labels_meant([one], context.contract.searched)), None)
    if noun is None:
        return None
    chosen, trust = _by_geometry(context, constraint, name), 1.0
    if chosen is None and pick:
        chosen, trust = pick(context, name, bind(context, noun).instances)
    if chosen is None:
        raise Refusal(Obstacle.NOT_TOLD_APART, f"it is not known which {noun} is the '{name}'")
    instances = (
        replace(one, aliases=(*one.aliases, name)) if one.id == chosen.id else one
        for one in context.instances
    )
    return replace(context, instances=tuple(instances)), trust


def _by_geometry(context: Context, constraint: Constraint, phrase: str) -> Instance | None:
    """The object that nearly all worlds take a phrase to mean."""
    if not (thing := thing_in(phrase)).is_bare and not thing.looks:
        with suppress(Refusal):
            worlds = Worlds(context, constraint, with_shell=True)
            evidence = vote(worlds, lambda row: Reading(str(row)), worlds.one_of(thing))
            if evidence.agreement >= MIN_AGREEMENT and not evidence.flags:
                return worlds.instance(int(evidence.text))
    return None
