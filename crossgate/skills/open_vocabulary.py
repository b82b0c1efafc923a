"""Finding any name among objects that have an embedding."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from crossgate.context import Context, Given, Instance, Kind
from crossgate.vocabulary.matching import BACKGROUND, VOCABULARY, Shapes, name_chances
from crossgate.vocabulary.name_vectors import vector_of
from crossgate.vocabulary.names import is_name, labels_meant, modifiers, plain_label

# Below this, an object is no candidate for a name.
_LEAST_SCORE = 0.005
# The odds that a thing which is there was missed, or was taken for something else altogether.
_MISSED_ODDS = 0.15


def names_to_encode(context: Context, names: Iterable[str]) -> list[str]:
    """What must have a vector before these names can be looked for."""
    if not context.has_open_vocabulary:
        return []
    return [*VOCABULARY, *(plain_label(name) for name in names if can_find(context, name))]


def can_find(context: Context, name: str) -> bool:
    return context.has_open_vocabulary and is_name(name) and plain_label(name) not in BACKGROUND


def is_decided_by_looks(instance: Instance) -> bool:
    return instance.appearance is not None and Given.LABEL not in instance.given


def found_by_looks(context: Context, name: str, similar: Mapping[str, float]) -> list[Instance]:
    """Objects under this name, each scored by the chance that it is such a thing.

    The name competes with the whole vocabulary, and never with another question's names.
    `similar` are labels that the thing may be taken for, each with the chance that it then is it.
    """
    label, contract = plain_label(name), context.contract
    names = list(dict.fromkeys([*VOCABULARY, label]))
    objects = list(filter(is_decided_by_looks, context.instances))
    if not objects or any(vector_of(one) is None for one in names):
        return []
    looks = [one.appearance for one in objects if one.appearance]
    is_metric = contract.scale.error is not None
    is_dense = contract.kind is not Kind.SPARSE_POINTS
    shapes = Shapes(
        np.where(is_metric and is_dense, [one.box.size.max() for one in objects], np.nan),
        np.where(is_metric and contract.floor_found, [o.box.center[2] for o in objects], np.nan),
        contract.scale.error or 0.0,
    )
    chances = name_chances([one.embedding for one in looks], shapes, names)
    meant = {**similar, **dict.fromkeys(labels_meant([name], names), 1.0)}
    scores = chances @ [meant.get(one, 0) for one in names] * [one.objectness for one in looks]
    others = () if label in VOCABULARY else modifiers(name, VOCABULARY)
    return [
        replace(one, score=min(score, 1.0), label=one.label if meant.get(one.label) == 1 else label)
        for one, score in zip(objects, scores.tolist(), strict=True)
        if score >= _LEAST_SCORE and one.label not in others
    ]


def presupposed(candidates: list[Instance]) -> list[Instance]:
    """ "The towel" says that there is one, so it is the best candidate, another, or was missed."""
    best, *others = candidates
    odds = [one.score / max(1 - one.score, 1e-6) for one in candidates]
    chance = odds[0] / (sum(odds) + _MISSED_ODDS)
    return [replace(best, score=max(best.score, chance)), *others]
