"""A segmenter that is handed the truth, and gets it wrong on purpose."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from crossgate.perception.interfaces import Mask
from crossgate.simulation.faults import Faults
from crossgate.simulation.render import Hits
from crossgate.simulation.room import Room

_LEAST_SHARE = 0.002
_MISNAMED_VIEWS, _MOST_GHOST_VIEWS = 0.8, 0.7
_NEIGHBOUR_GAP = 0.3
_SPILL_PIXELS = 100
_GHOST_RADII = (0.2, 0.5)


def detect(
    room: Room,
    frames: Sequence[Hits],
    faults: Faults,
    random: np.random.Generator,
    *,
    tracked: bool,
) -> list[list[Mask]]:
    """Each frame's masks. Scores say nothing of which are right, much like a real detector's."""
    labels = sorted({piece.label for piece in room.furniture})
    masks: list[list[Mask]] = [[] for _ in frames]
    tracks = itertools.count()

    def report(frame: int, label: str, pixels: NDArray[np.bool_], track: int) -> None:
        if pixels.mean() >= _LEAST_SHARE:
            score = random.uniform(0.7, 1)
            masks[frame].append(Mask(label, score, pixels, track if tracked else None))

    for numbers in _owners(room, faults, random):
        label, alias = room.furniture[numbers[0] - 1].label, str(random.choice(labels))
        if random.random() < faults.missed:
            continue
        always = random.random() < faults.wrong_label
        misnamed = _MISNAMED_VIEWS if always else faults.wrong_label
        breaks = random.integers(len(frames)) if random.random() < faults.split else None
        track = next(tracks)
        for frame, hits in enumerate(frames):
            track = next(tracks) if frame == breaks else track
            pixels = np.isin(hits.objects, numbers)
            if pixels.any() and random.random() >= faults.missed:
                name = alias if random.random() < misnamed else label
                pixels = _ragged(pixels, faults, random)
                if random.random() < faults.split:
                    left = np.arange(pixels.shape[1]) < np.median(np.nonzero(pixels)[1])
                    report(frame, name, pixels & left, next(tracks))
                    pixels = pixels & ~left
                report(frame, name, pixels, track)

    for _ in range(random.poisson(faults.ghost * len(room.furniture))):
        label, track = str(random.choice(labels)), next(tracks)
        for frame, pixels in _ghost(frames, random):
            report(frame, label, pixels, track)
    return masks


def _owners(room: Room, faults: Faults, random: np.random.Generator) -> Iterator[list[int]]:
    """The objects that each track covers."""
    left = dict(enumerate(room.furniture, start=1))
    while left:
        number, piece = left.popitem()
        neighbours = [
            other_number
            for other_number, other in left.items()
            if other.label == piece.label
            and np.linalg.norm(piece.box.center - other.box.center)
            < (max(piece.size[:2]) + max(other.size[:2])) / 2 + _NEIGHBOUR_GAP
        ]
        if neighbours and random.random() < faults.merged:
            del left[neighbours[0]]
            yield [number, neighbours[0]]
        else:
            yield [number]


def _ragged(
    pixels: NDArray[np.bool_], faults: Faults, random: np.random.Generator
) -> NDArray[np.bool_]:
    """Poor depth does not line up with colour, so a mask spills onto what lies behind."""
    spill = random.poisson(faults.depth_noise * _SPILL_PIXELS)
    return np.asarray(ndimage.binary_dilation(pixels, iterations=spill)) if spill else pixels


def _ghost(
    frames: Sequence[Hits], random: np.random.Generator
) -> Iterator[tuple[int, NDArray[np.bool_]]]:
    """A patch of the room that one view, and now and then another, takes for an object."""
    first = int(random.integers(len(frames)))
    points = frames[first].points.reshape(3, -1)
    center, radius = points[:, random.integers(points.shape[1])], random.uniform(*_GHOST_RADII)
    persistence = random.uniform(0, _MOST_GHOST_VIEWS)
    for frame, hits in enumerate(frames):
        if frame == first or random.random() < persistence:
            yield frame, np.linalg.norm(hits.points - center[:, None, None], axis=0) < radius
