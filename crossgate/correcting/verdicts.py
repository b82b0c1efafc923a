"""What a VLM said of a scene's objects. It is weighed as evidence, below a person's corrections."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from crossgate.context import Context, Instance, Store, Verdict
from crossgate.skills.open_vocabulary import chances_by_name
from crossgate.vocabulary.matching import THINGS, VOCABULARY, best_name, family_of

# Sure objects are the easy ones, so no model is believed more than this on the others.
_MOST_ODDS = 30
# A model is taken to guess until its answers outweigh this many.
_PRIOR_TRIALS = 2


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Check(_Frozen):
    model: str
    instance: int
    options: tuple[str, ...]
    said: str | None
    """None for none of the options."""
    is_read: bool = True
    known: str | None = None
    """For a sure object, which was shown only to try the model: the right option."""


class Checks(_Frozen):
    format: Literal[1] = 1
    context: str
    """The key of the built context, whose numbers these are."""
    checks: tuple[Check, ...] = ()

    def accuracy_of(self, model: str) -> float:
        """From 0 for guessing to 1 for being always right."""
        trials = [one for one in self.checks if one.model == model and one.known]
        right = sum(one.said == one.known for one in trials)
        by_luck = sum(1 / (len(one.options) + 1) for one in trials)
        return max(0, right - by_luck) / (len(trials) - by_luck + _PRIOR_TRIALS)


def read_checks(store: Store, scene: str, key: str) -> Checks:
    """They can be asked again, so those of another build, or a damaged file, count as none."""
    with suppress(OSError, ValidationError):
        checks = Checks.model_validate_json(store.verdicts_path(scene).read_bytes())
        if checks.context == key:
            return checks
    return Checks(context=key)


def add_checks(store: Store, scene: str, key: str, new: Sequence[Check]) -> None:
    with store.working_on(scene), store.writing(store.verdicts_path(scene), scene) as draft:
        checks = (*read_checks(store, scene, key).checks, *new)
        draft.write_text(Checks(context=key, checks=checks).model_dump_json())


def with_verdicts(built: Context, checks: Checks) -> Context:
    """Of several models' verdicts on one object, the most accurate model's counts."""
    accuracies = {one.model: checks.accuracy_of(one.model) for one in checks.checks}
    usable = (one for one in checks.checks if one.is_read and not one.known)
    best = {one.instance: one for one in sorted(usable, key=lambda one: accuracies[one.model])}
    instances = (
        _weighed(built, one, check, accuracies[check.model]) if (check := best.get(one.id)) else one
        for one in built.instances
    )
    return replace(built, instances=tuple(instances)) if best else built


def _weighed(context: Context, instance: Instance, check: Check, accuracy: float) -> Instance:
    """By Bayes' rule, for a model that knows the answer that often, and otherwise guesses."""
    odds = min(1 + (len(check.options) + 1) * accuracy / (1 - accuracy), _MOST_ODDS)
    ratios = {check.said: odds} if check.said else dict.fromkeys(check.options, 1 / odds)
    checked = replace(instance, verdict=Verdict(check.model, check.said, tuple(ratios.items())))
    if (looks := instance.appearance) is None:
        ratio = odds if check.said == family_of(instance.label) else 1 / odds
        return replace(checked, score=_updated(instance.score, ratio))
    before, after = chances_by_name(context, [instance, checked])
    ratio = before @ [ratios.get(family_of(name), 1) for name in VOCABULARY]
    objectness, chances = _updated(looks.objectness, ratio), after * np.isin(VOCABULARY, THINGS)
    label, score = best_name(objectness * chances, VOCABULARY)
    appearance = replace(looks, objectness=objectness)
    return replace(checked, label=label, score=score, appearance=appearance)


def _updated(chance: float, ratio: float) -> float:
    return float(chance * ratio / (chance * ratio + 1 - chance))
