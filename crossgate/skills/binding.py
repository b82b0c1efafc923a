"""Finding the instances that a name means."""

import math
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from crossgate.context import LIKELY, Basis, Context, Given, Instance, Kind
from crossgate.context.read_only import freeze
from crossgate.operators import Points, deduplicate
from crossgate.query.constraint import COUNT, Constraint
from crossgate.skills.caching import once_a_context
from crossgate.skills.evidence import Obstacle, QualityFlag, Refusal, flags_raised
from crossgate.skills.open_vocabulary import (
    can_find,
    chance_among,
    found_by_looks,
    is_decided_by_looks,
    presupposed,
)
from crossgate.vocabulary.names import (
    describes,
    has_kinds,
    is_kind_of,
    is_known,
    labels_meant,
    lookalikes,
    plain_label,
    same_thing,
)
from crossgate.vocabulary.priors import size_prior

_MIN_SCORE = 0.1
WORLDS, _TRIALS, _SORTED_BY = 256, 4000, 6
# No detector is as sure as its highest scores say.
_SUREST = 0.97
# "The sofa" is this much less likely to be said of a room with several.
_SEVERAL = 0.1
_SAME_SIZE = 0.25
# That a "gaming chair" is a chair, where the vocabulary does not say.
_KIND_BY_NAME = 0.9
# That people who say "door" mean a closet door too, and that a "lamp" is the floor lamp.
_KIND_IN_SPEECH, _GENERAL_LABEL = 0.6, 0.8
# As "doorway" is to "door".
_ALL_BUT_SAME = 0.9


@dataclass(frozen=True)
class Role:
    """The instances that one of a question's names may mean."""

    name: str
    candidates: tuple[Instance, ...]
    """Everything that may be meant, surest first, without repeats."""
    labelled: bool
    """Whether someone vouches for every candidate."""
    stand_in: bool = False
    """Whether the surest was found under the name of a similar thing."""
    by_looks: bool = False
    """Whether they are merely what looks most like the name, which something always does."""
    granted: float = 0.0
    """For a real object with a doubtful name: its chance, given that the question names one."""

    @cached_property
    def instances(self) -> tuple[Instance, ...]:
        """The candidates that are likelier real than not, or failing that the best one."""
        return tuple(c for c in self.candidates if c.score >= LIKELY) or self.candidates[:1]

    @property
    def is_certain(self) -> bool:
        """Whether every candidate is taken to be real, so that there is only one world."""
        return self.labelled or len(self.candidates) == 1

    @property
    def doubtful(self) -> bool:
        return self.existence < LIKELY

    @property
    def existence(self) -> float:
        """The chance that the thing asked about is among the candidates."""
        return max(self.candidates[0].score, self.granted)

    @property
    def flags(self) -> tuple[QualityFlag, ...]:
        """What is doubtful about taking the first instance, where it stands, as the one meant."""
        several = {QualityFlag.AMBIGUOUS_ROLE: len(self.instances) > 1}
        return flags_raised(role_flags([self]) | several)

    @cached_property
    def weights(self) -> Points:
        """For each candidate, the chance that it is the one, if only one is meant."""
        odds = self._chances / (1 - self._chances) if len(self.candidates) > 1 else np.ones(1)
        weights = np.asarray(odds / odds.sum())
        freeze(weights)
        return weights

    def worlds(self, *, definite: bool) -> NDArray[np.bool_]:
        """Monte Carlo samples of which candidates are real, a row each. With no doubt, one row.

        `definite` is for a name that the question uses as if there were only one.
        """
        if self.is_certain:
            return np.ones((1, len(self.candidates)), bool)
        # Seeded by the name, so that a question always gets one answer and roles are independent.
        random = np.random.default_rng(zlib.crc32(plain_label(self.name).encode()))
        real = random.random((_TRIALS, len(self.candidates))) < self._chances
        counts = real.sum(axis=1)
        weights = (counts > 0) * np.where(definite & (counts > 1), _SEVERAL, 1)
        # Systematic resampling, with like rows side by side, adds next to no noise of its own.
        order = np.lexsort(real.T[:_SORTED_BY][::-1])
        marks = (random.permutation(WORLDS) + 0.5) / WORLDS * weights.sum()
        return np.asarray(real[order[np.searchsorted(weights[order].cumsum(), marks)]])

    @cached_property
    def _chances(self) -> Points:
        """The question says that there is one, which raises weak candidates alike."""
        scores = np.array([candidate.score for candidate in self.candidates]) + 1e-6
        return np.asarray(_SUREST * scores * max(1, LIKELY / scores.max()))


def is_complete(context: Context, name: str) -> bool:
    """Whether a user has confirmed every such thing in the scene."""
    return any(same_thing(name, label) for label in context.contract.complete)


def _confirmed(context: Context, name: str) -> tuple[Instance, ...]:
    vouched_for = (one for one in context.instances if Given.LABEL in one.given)
    return tuple(one for one in vouched_for if labels_meant([name], [one.label]))


def as_known_for(context: Context, constraint: Constraint) -> Context:
    """To a count of kinds that are complete, a context is as good as annotated boxes."""
    return _as_annotated(context) if _is_census(context, constraint) else context


@once_a_context
def _as_annotated(context: Context) -> Context:
    contract = replace(context.contract, kind=Kind.ANNOTATED_BOXES, joins=(), distorted=False)
    confirmed = tuple(one for one in context.instances if Given.LABEL in one.given)
    return replace(context, contract=contract, instances=confirmed, sightings=())


def _is_census(context: Context, constraint: Constraint) -> bool:
    objective = constraint.objective
    asks_for_number = objective.quantity in (COUNT, "whether") and not objective.tested
    return (
        bool(context.contract.complete)
        and asks_for_number
        and not (constraint.room or objective.extent)
        and all(one.is_bare and is_complete(context, one.phrase) for one in objective.things)
    )


def is_absent(context: Context, name: str, room: str | None) -> bool:
    """By a user's word or, from a room, by that of annotators who labelled such things."""
    if is_complete(context, name):
        return not _confirmed(context, name)
    contract = context.contract
    labels = labels_meant([name], contract.searched) if room and contract.kind.is_labelled else ()
    return bool(labels) and not any(one.label in labels for one in context.instances)


def require_geometry(context: Context) -> None:
    if context.contract.up.basis is Basis.UNKNOWN:
        raise Refusal(Obstacle.NO_GEOMETRY, "no geometry could be recovered from this input")


def bind(context: Context, name: str) -> Role:
    """Find what a name means. Raises `Refusal` if it was not searched for, or not found."""
    return _bind(context, name, (), True)


@once_a_context
def bind_among(
    context: Context,
    name: str,
    names: tuple[str, ...],
    *,
    exists: bool = True,
    loosely: bool = False,
) -> Role:
    """The label of a similar thing will do, unless the question `names` that thing too.

    `exists` is whether the question takes for granted that there is one. A name is used `loosely`
    where something else, such as its place, helps to pick the thing out.
    """
    kind, searched = context.contract.kind, context.contract.searched
    similar = lookalikes(name, searched)
    kinds = [label for label in searched if is_kind_of(label, name)]
    if kind.is_labelled:
        similar = {label: chance / 2 for label, chance in similar.items()}
        similar = dict.fromkeys(kinds, _KIND_IN_SPEECH) | similar if loosely else {}
    elif kind is not Kind.DETECTED_BOXES:
        # A detector that is asked for both gives each object only one of the two labels.
        similar = {label: _KIND_BY_NAME for label in kinds if not is_known(label)} | similar
    taken = labels_meant(names, similar)
    try:
        return _bind(context, name, tuple(x for x in similar.items() if x[0] not in taken), exists)
    except Refusal:
        if (
            exists
            and not is_complete(context, name)
            and (role := _under_a_general_label(context, name, loosely))
        ):
            return role
        raise


def _under_a_general_label(context: Context, name: str, loosely: bool) -> Role | None:
    """Annotators may have called "the coffee table", or "the desk", a table."""
    searched, words = context.contract.searched, name.split()
    nouns = [" ".join(words[n:]) for n in range(1, len(words))]
    general = [noun for noun in nouns if labels_meant([noun], [name])]
    similar = lookalikes(name, searched)
    general += [label for label in similar if has_kinds(label) or similar[label] >= _ALL_BUT_SAME]
    if not (loosely or context.contract.kind.is_labelled):
        return None
    for noun in nouns if loosely and not is_known(name) else general:
        with suppress(Refusal):
            found = bind_among(context, noun, (), loosely=loosely).candidates
            fits = _GENERAL_LABEL * _as_usual(context, name, found)
            scored = (
                replace(one, score=one.score * fit)
                for one, fit in zip(found, fits.tolist(), strict=True)
            )
            return Role(name, tuple(sorted(scored, key=lambda one: -one.score)), labelled=False)
    return None


def _as_usual(context: Context, name: str, found: Sequence[Instance]) -> Points:
    """How well each has the size that the name suggests, against the one that has it best."""
    misfit = np.zeros(len(found))
    lengths = {
        "longest": [one.box.size.max() for one in found],
        "top": [one.box.size[2] for one in found],
    }
    for of in ("longest", "top"):
        if (prior := size_prior(name, of)) and context.contract.scale.error is not None:
            misfit += (np.log(np.maximum(lengths[of], 0.01) / prior.metres) / prior.spread) ** 2
    return np.asarray(np.exp((misfit.min() - misfit) / 2))


@once_a_context
def _bind(
    context: Context, name: str, similar: tuple[tuple[str, float], ...], exists: bool
) -> Role:
    require_geometry(context)
    if described := tuple(i for i in context.instances if name in i.aliases):
        return Role(name, described, context.contract.kind.is_labelled)
    if is_complete(context, name):
        if confirmed := _confirmed(context, name):
            return Role(name, confirmed, labelled=True)
        raise Refusal(Obstacle.NOT_FOUND, f"a correction says that there is no '{name}'")
    labels, chances = labels_meant([name], context.contract.searched), dict(similar)
    by_looks = can_find(context, name)
    by_label = [i for i in context.instances if not (by_looks and is_decided_by_looks(i))]
    found = [i for i in by_label if i.label in labels] + [
        replace(i, score=i.score * chances[i.label]) for i in by_label if i.label in chances
    ]
    if by_looks:
        found += found_by_looks(context, name, chances)
        labels += (plain_label(name),)
    if not (found or labels):
        raise Refusal(Obstacle.NOT_SEARCHED, f"this scene was not searched for '{name}'", name)
    if not found:
        raise Refusal(
            Obstacle.NOT_FOUND,
            f"the search for '{name}' found nothing, which does not prove that there is none",
            name if by_looks else None,
        )
    found.sort(key=lambda instance: -instance.score)
    found = [i for i in found if i.score >= min(_MIN_SCORE, found[0].score / 2)]
    labelled = context.contract.kind.is_labelled
    if not labelled:
        # Where a thing that moves once stood, another may stand.
        still = [i for i in found if not (i.moving or Given.PLACE in i.given)]
        kept = deduplicate([instance.box for instance in still])
        repeats = set(still) - {still[index] for index in kept}
        found = [instance for instance in found if instance.given or instance not in repeats]
    # "The wet towel" does not say that what looks most like it, the only towel, is wet.
    is_granted, granted = exists and not describes(name, context.contract.searched), 0.0
    if is_granted and by_looks:
        found = presupposed(context, found)
    elif is_granted and found[0].score < LIKELY and _is_an_object(context, found[0]):
        # No more than that, or a lower score would give a higher chance.
        granted = min(chance_among(context, found), LIKELY)
    is_vouched_for = labelled and all(one.label in labels for one in found)
    return Role(
        name,
        tuple(found),
        is_vouched_for,
        found[0].label not in labels and not labelled,
        by_looks,
        granted,
    )


def _is_an_object(context: Context, instance: Instance) -> bool:
    """Under any label. A detector that is torn between labels shares one box's score among them."""
    box = instance.box
    near = (
        i for i in context.instances if math.dist(i.box.center, box.center) <= box.size.max() / 4
    )
    return (
        sum(i.score for i in near if np.allclose(i.box.size, box.size, rtol=_SAME_SIZE)) >= LIKELY
    )


def role_flags(roles: Sequence[Role]) -> dict[QualityFlag, object]:
    """What is doubtful about measuring these objects where they stand."""
    return {
        **identity_flags(roles),
        QualityFlag.MOVING: any(instance.moving for role in roles for instance in role.instances),
    }


def identity_flags(roles: Sequence[Role]) -> dict[QualityFlag, object]:
    doubtful = [role for role in roles if role.doubtful]
    return {
        QualityFlag.DOUBTFUL_OBJECT: bool(doubtful),
        QualityFlag.UNSURE_NAME: any(role.by_looks for role in doubtful),
        QualityFlag.STAND_IN: any(role.stand_in for role in roles),
    }
