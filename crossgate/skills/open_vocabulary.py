"""Finding any name among objects that have an embedding."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from crossgate.context import Context, Given, Instance, Verdict
from crossgate.operators import Points
from crossgate.skills.caching import once_a_context
from crossgate.vocabulary.matching import (
    BACKGROUND,
    VOCABULARY,
    Shapes,
    Table,
    family_of,
    name_chances,
)
from crossgate.vocabulary.name_vectors import vector_of
from crossgate.vocabulary.names import is_name, labels_meant, modifiers, plain_label

# Below this, an object is no candidate for a name.
LEAST_SCORE = 0.005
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
    is_named = Given.LABEL in instance.given or instance.relabelled
    return instance.appearance is not None and not is_named


def chances_of(
    name: str,
    table_for: Callable[[tuple[str, ...]], Table],
    labels: Sequence[str],
    similar: Mapping[str, float],
) -> Points:
    """For each row of the table, the chance that it is the named thing. `labels` are their own.

    The name competes with the whole vocabulary, and never with another question's names.
    `similar` are labels that the thing may be taken for, each with the chance that it then is it.
    """
    label = plain_label(name)
    names = tuple(dict.fromkeys([*VOCABULARY, label]))
    if not labels or any(vector_of(one) is None for one in names):
        return np.zeros(len(labels))
    meant = {**similar, **dict.fromkeys(labels_meant([name], names), 1.0)}
    chances = table_for(names) @ [meant.get(one, 0) for one in names]
    others = () if label in VOCABULARY else modifiers(name, VOCABULARY)
    return np.asarray(np.minimum(chances, 1) * [one not in others for one in labels])


def chances_by_name(
    context: Context, objects: Sequence[Instance], names: Sequence[str] = VOCABULARY
) -> Table:
    """For objects that have an appearance."""
    embeddings = [one.appearance.embedding for one in objects if one.appearance]
    table = name_chances(embeddings, _shapes_of(context, objects), names)
    return _after([one.verdict for one in objects], table, names)


def _table_for(context: Context, names: Sequence[str]) -> Table:
    if names == VOCABULARY:
        return _common_table(context)
    return chances_by_name(context, [*filter(is_decided_by_looks, context.instances)], names)


@once_a_context
def _common_table(context: Context) -> Table:
    return chances_by_name(context, [*filter(is_decided_by_looks, context.instances)])


def _after(verdicts: Sequence[Verdict | None], table: Table, names: Sequence[str]) -> Table:
    for row, verdict in zip(table, verdicts, strict=False):
        if verdict:
            ratios = dict(verdict.ratios)
            row *= [ratios.get(family_of(name), 1) for name in names]
            row /= row.sum()
    return table


def _shapes_of(context: Context, objects: Sequence[Instance]) -> Shapes:
    shapes = Shapes([o.box.size.max() for o in objects], [o.box.center[2] for o in objects])
    return shapes.as_known(context.contract.scale.error, floor_found=context.contract.floor_found)


def found_by_looks(context: Context, name: str, similar: Mapping[str, float]) -> list[Instance]:
    """Objects under this name, each scored by the chance that it is such a thing."""
    objects = list(filter(is_decided_by_looks, context.instances))
    looks = [one.appearance for one in objects if one.appearance]
    labels = [one.label for one in objects]
    chances = chances_of(name, partial(_table_for, context), labels, similar)
    scores = chances * [one.objectness for one in looks]
    meant = labels_meant([name], set(labels))
    return [
        replace(one, score=score, label=one.label if one.label in meant else plain_label(name))
        for one, score in zip(objects, scores.tolist(), strict=True)
        if score >= LEAST_SCORE
    ]


def presupposed(context: Context, candidates: list[Instance]) -> list[Instance]:
    """The same, with the best one's score raised to its chance of being the one that is meant."""
    best, *others = candidates
    chance = chance_among(context, candidates) * _odds(best) / sum(map(_odds, candidates))
    return [replace(best, score=max(best.score, chance)), *others]


def chance_among(context: Context, candidates: Sequence[Instance]) -> float:
    """ "The towel" says that there is one, so it is a candidate, or else it was missed."""
    odds = sum(map(_odds, candidates))
    keys = [view.T_world_camera is not None for view in context.trajectory if view.image]
    return odds / (odds + _MISSED_ODDS + keys.count(False) / max(1, keys.count(True)))


def _odds(instance: Instance) -> float:
    return instance.score / max(1 - instance.score, 1e-6)
