"""Finding the instances that a name means, and the scale that their lengths are in."""

from dataclasses import dataclass

from crossgate.context import Basis, Context, Instance
from crossgate.operators import deduplicate
from crossgate.skills.evidence import Obstacle, Refusal
from crossgate.skills.names import labels_meant

_LIKELY = 0.5
_MIN_SCORE = 0.1


@dataclass(frozen=True)
class Role:
    candidates: tuple[Instance, ...]
    """Everything that may be meant, surest first, without repeats."""

    @property
    def instances(self) -> tuple[Instance, ...]:
        """The candidates that are likelier real than not, or failing that the best one."""
        return tuple(c for c in self.candidates if c.score >= _LIKELY) or self.candidates[:1]

    @property
    def doubtful(self) -> bool:
        return self.candidates[0].score < _LIKELY


def bind(context: Context, name: str) -> Role:
    contract = context.contract
    if contract.up.basis is Basis.UNKNOWN:
        raise Refusal(Obstacle.NO_GEOMETRY, "no geometry could be recovered from this input")
    labels = labels_meant([name], contract.searched)
    if not labels:
        raise Refusal(Obstacle.NOT_SEARCHED, f"this scene was not searched for '{name}'")
    found = [i for i in context.instances if i.label in labels and i.score >= _MIN_SCORE]
    if not found:
        raise Refusal(
            Obstacle.NOT_FOUND,
            f"the search for '{name}' found nothing, which does not prove that there is none",
        )
    found.sort(key=lambda instance: -instance.score)
    if not contract.kind.is_labelled:
        found = [found[index] for index in deduplicate([instance.box for instance in found])]
    return Role(tuple(found))


def scale_error(context: Context) -> float:
    """The relative error of every length. Refuses if lengths are not metres at all."""
    if context.contract.scale.error is None:
        raise Refusal(Obstacle.NO_SCALE, "the scene's scale was not measured")
    return context.contract.scale.error
