"""Naming regions and objects by their embeddings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from crossgate.context import Appearance, Instance
from crossgate.operators import Points
from crossgate.perception.fusion.lift import Detection
from crossgate.perception.interfaces import Mask, Region
from crossgate.vocabulary.matching import BACKGROUND, Shapes, Table, family_of, name_chances

_NESTED_SHARE = 0.7


@dataclass(frozen=True)
class Namer:
    names: Sequence[str]
    scale_error: float | None
    floor_found: bool

    def chances(self, embeddings: ArrayLike, shapes: Shapes) -> Table:
        known = shapes.as_known(self.scale_error, floor_found=self.floor_found)
        return name_chances(embeddings, known, self.names)

    def best_name(self, embedding: Points, shapes: Shapes) -> tuple[str, float]:
        (chances,) = self.chances([embedding], shapes)
        return self.names[chances.argmax()], float(chances.max())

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
                > _NESTED_SHARE * min(areas[one], areas[other])
                for other in kept
                if kept[other] == label
            ):
                kept[one] = label
        return kept

    def detections(self, lifted: Sequence[tuple[Mask, Detection]]) -> list[Detection]:
        if not lifted:
            return []
        masks, detections = zip(*lifted, strict=True)
        clouds = [detection.points for detection in detections]
        longest = [np.ptp(cloud, axis=0).max() for cloud in clouds]
        labels = self.labels(masks, longest, [np.median(cloud[:, 2]) for cloud in clouds])
        looks = {n: (_merit(masks[n]) * masks[n].embedding).astype(np.float16) for n in labels}
        return [replace(detections[n], label=labels[n], looks=looks[n]) for n in labels]

    def instance(self, instance: Instance, group: Sequence[Detection]) -> Instance:
        """Its score so far is only the chance that it is an object."""
        embedding, box = mean_embedding(group), instance.box
        label, chance = self.best_name(embedding, Shapes([box.size.max()], [box.center[2]]))
        appearance = Appearance(embedding, instance.score)
        return replace(instance, label=label, score=instance.score * chance, appearance=appearance)


def _merit(mask: Mask) -> float:
    """A larger view shows more of an object, and more of how it looks."""
    return float(mask.score * np.sqrt(mask.pixels.mean()))


def mean_embedding(group: Sequence[Detection]) -> Points:
    total = np.sum([one.looks for one in group if one.looks is not None], axis=0, dtype=float)
    return np.asarray(total / np.linalg.norm(total))
