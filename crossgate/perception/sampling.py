"""Which frames to keep."""

from collections.abc import Sequence

import numpy as np

# Feature matching needs neighbouring frames to overlap well, so more are kept than are measured.
TRACKING_RATE = 3.0
MAX_TRACKING_FRAMES = 400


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
    """The positions to keep among frames with these ascending times, and which are key frames."""
    positions = [time for time in times if time is not None]
    if len(positions) == len(times):
        wanted = round((positions[-1] - positions[0]) * TRACKING_RATE)
    else:
        positions, wanted = list(map(float, range(len(times)))), len(times)
    kept = _evenly(positions, max(key_count, min(wanted, MAX_TRACKING_FRAMES)))
    keys = set(_evenly([positions[index] for index in kept], key_count))
    return {index: rank in keys for rank, index in enumerate(kept)}
