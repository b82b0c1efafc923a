"""Which frames to keep."""

import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import groupby, pairwise

import numpy as np
from PIL import Image
from scipy import ndimage

from crossgate.operators import Points
from crossgate.perception.images import fit_within
from crossgate.perception.interfaces import Frame

# Feature matching needs neighbouring frames to overlap well, so more are kept than are measured.
TRACKING_RATE = 3.0
MAX_TRACKING_FRAMES = 400

_NEIGHBOURS = 2
_CLEARLY_SHARPER = 1.15
_SHARPNESS_SIDE, _THUMBNAIL_SIDE = 480, 16
# Indoors, a step of this many metres changes the view about as much as a turn of one radian.
_METRES_A_RADIAN = 2.0


def _evenly(positions: Sequence[float], count: int) -> list[int]:
    """Indices of `count` ascending positions that cover their range as evenly as they can."""
    total = len(positions)
    if count >= total:
        return list(range(total))
    targets = np.linspace(positions[0], positions[-1], count)
    nearest = np.rint(np.interp(targets, positions, np.arange(total))).astype(int)
    # Where times are uneven two targets can share a frame; push such picks onto free neighbours.
    steps = np.arange(count)
    offsets = np.minimum(np.maximum.accumulate(nearest - steps), total - count)
    return [int(index) for index in offsets + steps]


def choose_frames(times: Sequence[float | None], key_count: int) -> dict[int, bool]:
    """The positions to keep among frames with these ascending times, evenly, and which are key."""
    positions = [time for time in times if time is not None]
    if len(positions) == len(times):
        wanted = round((positions[-1] - positions[0]) * TRACKING_RATE)
    else:
        positions, wanted = list(map(float, range(len(times)))), len(times)
    kept = _evenly(positions, max(key_count, min(wanted, MAX_TRACKING_FRAMES)))
    keys = set(_evenly([positions[index] for index in kept], key_count))
    return {index: rank in keys for rank, index in enumerate(kept)}


def select_frames(
    times: Sequence[float | None],
    key_count: int,
    read: Callable[[Collection[int]], Iterable[Frame]],
    poses: Sequence[Points] | None = None,
) -> Iterator[Frame]:
    """Sharp frames, evenly in time, with key frames that lie closer where the view changes fast.

    `read` gives the frames at these positions, in order. Each keeps its own timestamp.
    """
    even = list(choose_frames(times, key_count))
    kept = _sharpest_of_each(read, _neighbourhoods(even))
    if len(even) <= key_count:
        yield from (frame for frame, _ in kept)
        return
    # Which frames are key is known only at the end, so the pictures wait on disk.
    with tempfile.TemporaryFile() as spool:
        stamps, sharpness, looks = [], [], []
        for frame, sharp in kept:
            np.save(spool, frame.image)
            stamps.append((frame.index, frame.time))
            sharpness.append(sharp)
            looks.append(_look(frame) if poses is None else _viewing_vector(poses[frame.index]))
        keys = _covering(looks, sharpness, key_count) if stamps else set()
        spool.seek(0)
        for rank, (index, time) in enumerate(stamps):
            yield Frame(index, time, np.load(spool), rank in keys)


def _neighbourhoods(picks: Sequence[int]) -> dict[int, int]:
    """The positions that may stand in for a pick, each with its pick. The two ends stay put."""
    owner = {pick: pick for pick in picks}
    for (before, pick), (_, after) in pairwise(pairwise(picks)):
        reach = min(pick - before, after - pick) // 3
        offsets = np.rint(np.linspace(-reach, reach, 2 * _NEIGHBOURS + 1)).astype(int)
        owner |= dict.fromkeys((pick + offsets).tolist(), pick)
    return dict(sorted(owner.items()))


def _sharpest_of_each(
    read: Callable[[Collection[int]], Iterable[Frame]], owner: dict[int, int]
) -> Iterator[tuple[Frame, float]]:
    for pick, frames in groupby(read(owner), lambda frame: owner[frame.index]):
        judged = ((frame, _sharpness(frame)) for frame in frames)
        yield max(judged, key=lambda one: _merit(one[1], one[0].index - pick))


def _merit(sharpness: float, offset: int) -> tuple[float, int]:
    return sharpness * (1 if offset else _CLEARLY_SHARPER), -abs(offset)


def _covering(looks: Sequence[Points], sharpness: Sequence[float], count: int) -> set[int]:
    """Half of the spacing follows time, so that a still camera is not left out."""
    change = np.r_[0, np.cumsum(np.linalg.norm(np.diff(looks, axis=0), axis=1))]
    progress = np.linspace(0, 1, len(looks)) + change / (change[-1] or 1)
    owner = _neighbourhoods(_evenly(progress.tolist(), count))
    return {
        max(ranks, key=lambda rank: _merit(sharpness[rank], rank - pick))
        for pick, ranks in groupby(owner, owner.__getitem__)
    }


def _sharpness(frame: Frame) -> float:
    """The variance of the Laplacian."""
    grey = Image.fromarray(frame.image).convert("L")
    small = grey.resize(fit_within(*grey.size, _SHARPNESS_SIDE), Image.Resampling.BOX)
    return float(ndimage.laplace(np.asarray(small), np.int16).var(dtype=np.float32))


def _look(frame: Frame) -> Points:
    thumbnail = Image.fromarray(frame.image).resize((_THUMBNAIL_SIDE,) * 2, Image.Resampling.BOX)
    return np.asarray(thumbnail, float).ravel()


def _viewing_vector(pose: Points) -> Points:
    return np.concatenate([pose[:3, 2], pose[:3, 3] / _METRES_A_RADIAN])
