"""Naming regions and objects by their embeddings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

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
    dense: bool

    def chances(self, embeddings: Sequence[Points], shapes: Shapes) -> Table:
        is_metric = self.scale_error is not None
        shapes = Shapes(
            np.where(is_metric and self.dense, shapes.longest, np.nan),
            np.where(is_metric and self.floor_found, shapes.middle, np.nan),
            self.scale_error or 0.0,
            shapes.are_parts,
        )
        return name_chances(embeddings, shapes, self.names)

    def best_name(self, embedding: Points, shapes: Shapes) -> tuple[str, float]:
        (chances,) = self.chances([embedding], shapes)
        return self.names[chances.argmax()], float(chances.max())

    def detections(self, lifted: Sequence[tuple[Mask, Detection]]) -> list[Detection]:
        """One frame's regions, named, without the background or parts that repeat a whole."""
        if not lifted:
            return []
        clouds = [detection.points for _, detection in lifted]
        longest = [np.ptp(cloud, axis=0).max() for cloud in clouds]
        middles = [np.median(cloud[:, 2]) for cloud in clouds]
        looks = [mask.embedding for mask, _ in lifted if isinstance(mask, Region)]
        chances = self.chances(looks, Shapes(longest, middles, are_parts=True))
        areas = [np.count_nonzero(mask.pixels) for mask, _ in lifted]
        # A larger view shows more of an object, and more of how it looks.
        merits = [mask.score * np.sqrt(mask.pixels.mean()) for mask, _ in lifted]
        kept: dict[int, Detection] = {}
        for one in np.argsort(np.negative(merits), kind="stable").tolist():
            mask, detection = lifted[one]
            label = family_of(self.names[chances[one].argmax()])
            if label not in BACKGROUND and not any(
                np.count_nonzero(mask.pixels & lifted[other][0].pixels)
                > _NESTED_SHARE * min(areas[one], areas[other])
                for other in kept
                if kept[other].label == label
            ):
                weighted = (merits[one] * looks[one]).astype(np.float16)
                kept[one] = replace(detection, label=label, looks=weighted)
        return list(kept.values())

    def instance(self, instance: Instance, group: Sequence[Detection]) -> Instance:
        """Its score so far is only the chance that it is an object."""
        embedding, box = mean_embedding(group), instance.box
        label, chance = self.best_name(embedding, Shapes([box.size.max()], [box.center[2]]))
        appearance = Appearance(embedding, instance.score)
        return replace(instance, label=label, score=instance.score * chance, appearance=appearance)


def mean_embedding(group: Sequence[Detection]) -> Points:
    total = np.sum([one.looks for one in group if one.looks is not None], axis=0, dtype=float)
    return np.asarray(total / np.linalg.norm(total))
