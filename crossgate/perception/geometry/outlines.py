"""Whether depth lies on its picture. Where depth steps, the colour mostly changes too."""

from collections.abc import Iterable, Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage, optimize

from crossgate.operators import Points
from crossgate.perception.images import fit_within

_SIDE, _LEAST_STEP = 160, 0.06
_ZOOMS, _SHIFTS = np.geomspace(0.7, 1.4, 23), (-0.04, -0.02, 0, 0.02, 0.04)

Steps = tuple[Points, Points]
"""Where depth steps from left to right, and from top to bottom: (N, 2) shares of the frame each."""


def contrast_of(image: NDArray[np.uint8]) -> NDArray[np.float32]:
    """(2, h, w) how sharply colour changes across and down, in standard deviations."""
    size = fit_within(image.shape[1], image.shape[0], _SIDE)
    small = np.asarray(Image.fromarray(image).resize(size, Image.Resampling.BOX), np.float32)
    slopes = (ndimage.gaussian_filter(small, 1, order, axes=(0, 1)) for order in ((0, 1), (1, 0)))
    # The root keeps a few bright edges from outweighing all the rest.
    contrast = np.sqrt([np.linalg.norm(slope, axis=2) for slope in slopes])
    spread = contrast.std(axis=(1, 2), keepdims=True) + 1e-6
    return np.asarray((contrast - contrast.mean(axis=(1, 2), keepdims=True)) / spread)


def steps_in(depth: NDArray[np.float32]) -> Steps:
    logs, size = np.log(np.where(depth > 0, depth, np.nan)), depth.shape[::-1]
    across, down = (np.argwhere(np.abs(np.diff(logs, axis=n)) > _LEAST_STEP) for n in (1, 0))
    return np.add(across[:, ::-1], (1, 0.5)) / size, np.add(down[:, ::-1], (0.5, 1)) / size


class Outlines:
    """The steps of some depth maps, each with the contrast of the picture that it is laid on."""

    def __init__(self, pairs: Iterable[tuple[Steps, NDArray[np.float32]]]) -> None:
        steps, contrasts = zip(*pairs, strict=True)
        planes = [own for both in steps for own in both]
        self._contrasts, self._places = np.concatenate(contrasts), np.vstack(planes)
        self._owners = np.repeat(np.arange(len(planes)), list(map(len, planes)))

    def __len__(self) -> int:
        return len(self._places)

    def fit(self, overlay: Sequence[float] = (1, 0, 0)) -> float:
        """The mean contrast at the steps, once they are zoomed about the middle and shifted.

        It is 0 for an unrelated picture, and from 0.7 up for real captures' own.
        """
        places = (self._places - 0.5) * overlay[0] + 0.5 + overlay[1:]
        is_inside = ((places > 0) & (places < 1)).all(axis=1)
        rows, columns = (places[is_inside, ::-1] * self._contrasts.shape[1:] - 0.5).T
        where = self._owners[is_inside], rows, columns
        found = ndimage.map_coordinates(self._contrasts, where, order=1, mode="nearest")
        return float(found.sum() / max(len(found), len(self) / 2, 1))

    def best_overlay(self) -> tuple[float, ...]:
        starts = [(zoom, 0.0, 0.0) for zoom in _ZOOMS]
        start = np.array(max([*starts, *product([1.0], _SHIFTS, _SHIFTS)], key=self.fit))
        simplex = np.vstack([start, start + 0.01 * np.eye(3)])
        options = {"initial_simplex": simplex, "xatol": 1e-3, "fatol": 1e-3}
        best = optimize.minimize(
            lambda x: -self.fit(x), start, method="Nelder-Mead", options=options
        )
        return tuple(best.x.tolist())
