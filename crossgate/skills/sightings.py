"""In which frames a name is seen, whether or not those frames could be placed in 3D."""

from collections import defaultdict
from functools import partial

import numpy as np

from crossgate.context import LIKELY, Context, Sighting
from crossgate.operators import Points
from crossgate.skills.binding import bind
from crossgate.skills.caching import once_a_context
from crossgate.skills.evidence import Obstacle, Refusal
from crossgate.skills.open_vocabulary import LEAST_SCORE, can_find, chances_of
from crossgate.vocabulary.matching import Shapes, name_chances
from crossgate.vocabulary.names import labels_meant

_INSIDE_SHARE = 0.7


@once_a_context
def sightings_of(context: Context, name: str) -> list[tuple[Sighting, float]]:
    """Those that may be of the named thing, each with its chance, surest first."""
    sightings, labels = context.sightings, labels_meant([name], context.contract.searched)
    if can_find(context, name):
        looks = [one.embedding for one in sightings if one.embedding is not None]
        unknown = np.full(len(looks), np.nan)
        table_for = partial(name_chances, looks, Shapes(unknown, unknown))
        own = [one.label for one in sightings]
        chances = chances_of(name, table_for, own, {}).tolist()
    elif labels:
        chances = [one.score * (one.label in labels) for one in sightings]
    else:
        raise Refusal(Obstacle.NOT_SEARCHED, f"this scene was not searched for '{name}'", name)
    found = [pair for pair in zip(sightings, chances, strict=True) if pair[1] >= LEAST_SCORE]
    if not found:
        raise Refusal(Obstacle.NOT_FOUND, f"no frame was found to show '{name}'")
    return sorted(found, key=lambda pair: -pair[1])


def presence(context: Context, name: str) -> Points:
    """For each key frame, the chance that the named thing was detected in it."""
    keys = {view.frame for view in context.trajectory if view.image}
    keys |= {one.frame for one in context.sightings} | {one.frame for one in context.observations}
    chances = dict.fromkeys(sorted(keys), 0.0)
    try:
        for frame, chance in _detections(context, name):
            chances[frame] = max(chance, chances[frame])
    except Refusal as refusal:
        if refusal.obstacle is not Obstacle.NOT_FOUND:
            raise
    return np.array(list(chances.values()))


def _detections(context: Context, name: str) -> list[tuple[int, float]]:
    if context.sightings:
        return [(one.frame, chance) for one, chance in sightings_of(context, name)]
    scores = {one.id: one.score for one in bind(context, name).candidates}
    return [(one.frame, scores.get(one.instance, 0)) for one in context.observations]


def count_bounds(context: Context, name: str) -> tuple[int, int]:
    """The most that one frame shows at once, and the number of tracks if that is more."""
    by_frame: dict[int, list[Sighting]] = defaultdict(list)
    for one, chance in sightings_of(context, name):
        if chance >= LIKELY and not any(_is_nested(one, other) for other in by_frame[one.frame]):
            by_frame[one.frame].append(one)
    least = max(map(len, by_frame.values()), default=1)
    tracks = {(one.label, one.track) for own in by_frame.values() for one in own}
    return least, max(least, sum(track is not None for _, track in tracks))


def _is_nested(a: Sighting, b: Sighting) -> bool:
    boxes = np.array([a.box_xyxy, b.box_xyxy])
    shared = np.prod(np.maximum(boxes[:, 2:].min(axis=0) - boxes[:, :2].max(axis=0), 0))
    return bool(shared > _INSIDE_SHARE * np.prod(boxes[:, 2:] - boxes[:, :2], axis=1).min())
