"""Naming regions and objects by their embeddings."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crossgate.context import Appearance, Instance
from crossgate.operators import Points
from crossgate.perception.fusion.options import OPTIONS
from crossgate.perception.interfaces import Mask, Region
from crossgate.vocabulary.matching import (
    BACKGROUND,
    Shapes,
    Table,
    best_name,
    family_of,
    name_chances,
    usual_middle,
)

# In metres: the height of the middle of a rug or a shoe is less.
_RISEN = 0.15


@dataclass(frozen=True)
class Namer:
    names: Sequence[str]
    scale_error: float | None
    floor_found: bool

    def chances(self, embeddings: ArrayLike, shapes: Shapes) -> Table:
        known = shapes.as_known(self.scale_error, floor_found=self.floor_found)
        return name_chances(embeddings, known, self.names)

    def family_chances(self, embedding: Points, shape: Shapes) -> tuple[str, Points]:
        """The chance of each family of names, after the best name of the likeliest family."""
        (chances,) = self.chances([embedding], shape)
        families = np.bincount(self._families, chances)
        best = int(np.argmax(chances * (self._families == families.argmax())))
        return self.names[best], np.asarray(families, float)

    @cached_property
    def _families(self) -> NDArray[np.intp]:
        return np.unique(list(map(family_of, self.names)), return_inverse=True)[1]

    def stands_up(self, region: Region) -> bool:
        """Whether it looks like a thing that rises clear of the floor."""
        (chances,) = self.chances([region.embedding], Shapes([np.nan], [np.nan]))
        middle, _ = usual_middle(self.names[chances.argmax()])
        return self.floor_found and middle > _RISEN

    def labels(
        self, masks: Sequence[Mask], longest: ArrayLike, middle: ArrayLike
    ) -> dict[int, str]:
        """By place among one frame's regions, but for background and parts that repeat a whole."""
        looks = [mask.embedding for mask in masks if isinstance(mask, Region)]
        chances = self.chances(looks, Shapes(longest, middle, are_parts=True))
        areas = [np.count_nonzero(mask.pixels) for mask in masks]
        kept: dict[int, str] = {}
        for one in sorted(range(len(masks)), key=lambda place: -_merit(masks[place])):
            label = family_of(self.names[chances[one].argmax()])
            if label not in BACKGROUND and not any(
                np.count_nonzero(masks[one].pixels & masks[other].pixels)
                > OPTIONS.repeat_share * min(areas[one], areas[other])
                for other in kept
                if kept[other] == label
            ):
                kept[one] = label
        return kept

    def instance(self, instance: Instance, appearance: Appearance) -> Instance:
        shape = Shapes([instance.box.size.max()], [instance.box.center[2]])
        (chances,) = self.chances([appearance.embedding], shape)
        label, score = best_name(appearance.objectness * chances, self.names)
        return replace(instance, label=label, score=score, appearance=appearance)


def _merit(mask: Mask) -> float:
    """A larger view shows more of an object, and more of how it looks."""
    return float(mask.score * np.sqrt(mask.pixels.mean()))


def weighted_embedding(region: Region) -> NDArray[np.float16]:
    return (_merit(region) * region.embedding).astype(np.float16)


def mean_embedding(weighted: Iterable[NDArray[np.float16] | None]) -> Points:
    total = np.sum([one for one in weighted if one is not None], axis=0, dtype=float)
    return np.asarray(total / np.linalg.norm(total))
