"""The objects that a name may mean, as people use names."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from crossgate.context import Context
from crossgate.operators import Points
from crossgate.skills.binding import bind_among, once_a_context
from crossgate.skills.evidence import Obstacle, Refusal
from crossgate.skills.selecting.layout import SURFACES, Rows, layout_of
from crossgate.vocabulary.names import (
    is_kind_of,
    is_known,
    labels_meant,
    lookalikes,
    plain_label,
)
from crossgate.vocabulary.priors import size_prior

# Nobody answers "what is there?" with these.
_NO_THINGS = (*SURFACES, "object", "doorframe", "windowsill", "shower wall", "shower walls")
# That people who say "door" count a closet door too.
_KIND_BY_NAME = 0.6
_LEAST_SCORE = 0.15


class Candidates(NamedTuple):
    rows: Rows
    fit: Points
    """The chance that the name is said of each, apart from its own score."""


@once_a_context
def candidates_of(context: Context, name: str | None, *, loosely: bool) -> Candidates:
    """`loosely` allows a more general label, for a thing that is taken to exist."""
    layout = layout_of(context)
    if name is None:
        rows = np.flatnonzero(~np.isin(layout.kinds, _NO_THINGS) & (layout.scores > _LEAST_SCORE))
        return Candidates(rows, np.ones(len(rows)))
    if plain_label(name) in SURFACES and len(rows := layout.likely(plain_label(name))):
        return Candidates(rows, np.ones(len(rows)))
    try:
        return _named(context, name, exists=loosely)
    except Refusal:
        words = name.split()
        for general in (" ".join(words[n:]) for n in range(1, len(words)) if loosely):
            if labels_meant([general], [name]) or not is_known(name):
                with suppress(Refusal):
                    rows, fit = _named(context, general, exists=True)
                    return Candidates(rows, fit * _as_usual(context, name, rows))
        raise


def _named(context: Context, name: str, *, exists: bool) -> Candidates:
    layout, labels = layout_of(context), context.contract.searched
    if context.contract.kind.is_labelled:
        chances = {one: _KIND_BY_NAME for one in labels if is_kind_of(one, name)}
        chances |= {one: chance / 2 for one, chance in lookalikes(name, labels).items()}
        chances |= dict.fromkeys(labels_meant([name], labels), 1.0)
        if max(chances.values(), default=0) > _LEAST_SCORE:
            found = {
                one.id: chances[one.label] for one in context.instances if one.label in chances
            }
            if found:
                return Candidates(
                    np.array([*map(layout.row_of.get, found)]), np.array([*found.values()])
                )
    role = bind_among(context, name, (), exists=exists)
    rows = np.array([layout.row_of[one.id] for one in role.candidates])
    if any(one.moving for one in role.instances):
        raise Refusal(Obstacle.DEGENERATE, f"the {name} moved during the video")
    scores = np.array([role.existence, *(one.score for one in role.candidates[1:])])
    return Candidates(rows, scores / np.maximum(layout.scores[rows], 1e-6))


def _as_usual(context: Context, name: str, rows: Rows) -> Points:
    """How well each has the size that the name suggests, against the one that has it best."""
    layout, misfit = layout_of(context), np.zeros(len(rows))
    lengths = {"longest": 2 * layout.half[rows].max(axis=1), "top": layout.top[rows] - layout.floor}
    for of in ("longest", "top"):
        if prior := size_prior(name, of):
            misfit += (np.log(np.maximum(lengths[of], 0.01) / prior.metres) / prior.spread) ** 2
    return np.asarray(np.exp((misfit.min() - misfit) / 2))
