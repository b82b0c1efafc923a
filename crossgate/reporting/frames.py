"""A scene's key frames, each with the outlines of the objects that it showed."""

import base64
import io
from collections import defaultdict
from collections.abc import Hashable, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import contourpy
import numpy as np
import shapely

from crossgate._errors import CrossgateError
from crossgate.context import Context, Observation, Store, Viewpoint
from crossgate.context.checksums import damaged_file
from crossgate.context.store import kind_of
from crossgate.operators import Points
from crossgate.perception.images import open_image
from crossgate.perception.interfaces import Mask, Region
from crossgate.perception.stage_files import StoredMasks

_SIDE, _MOST_FRAMES = 640, 120


class Outline(NamedTuple):
    instance: int
    rings: list[Points]
    box: Points
    """Its left, top, right and bottom, in pixels."""


class Shot(NamedTuple):
    title: str
    jpeg: str
    size: tuple[int, int]
    outlines: list[Outline]


class Film:
    """A built scene's pictures and masks. What it has drawn serves again after a correction."""

    def __init__(self, store: Store, stages: Sequence[str]) -> None:
        self._store = store
        of_masks = (store.root / stage for stage in stages if kind_of(stage) == "masks")
        folders = (folder for stage in of_masks for folder in sorted(stage.glob("*/")))
        self._masks = StoredMasks(one for one in folders if not damaged_file(one))
        self._thumbnails: dict[str | None, tuple[bytes, tuple[int, int]]] = {}
        self._rings: dict[Hashable, list[Points]] = {}

    def shots_of(self, context: Context) -> list[Shot]:
        """An object whose mask is no longer stored gets its box."""
        seen_in = defaultdict(list)
        for seen in context.observations:
            seen_in[seen.frame].append(seen)
        keys = [view for view in context.trajectory if view.image]
        chosen = {view.frame for view in keys[:: 1 + (len(keys) - 1) // _MOST_FRAMES or 1]}
        smallest_first = sorted(context.observations, key=lambda seen: seen.point_count)
        chosen |= set({seen.instance: seen.frame for seen in smallest_first}.values())
        shots = []
        for view in (view for view in keys if view.frame in chosen):
            with suppress(CrossgateError):
                shots.append(self._shot(view, seen_in[view.frame]))
        return shots

    def _shot(self, view: Viewpoint, observations: Sequence[Observation]) -> Shot:
        if view.image not in self._thumbnails:
            self._thumbnails[view.image] = thumbnail_of(view, self._store)
        jpeg, size = self._thumbnails[view.image]
        masks, outlines = cache(partial(self._masks, view.frame)), []
        for seen in observations:
            key = seen.frame, seen.label, seen.score, seen.box_xyxy
            if key not in self._rings:
                self._rings[key] = _traced(seen, masks(), size)
            outlines.append(Outline(seen.instance, self._rings[key], _bounds(self._rings[key])))
        title = f"Frame {view.frame}" + ("" if view.time is None else f", {view.time:.1f} s")
        return Shot(title, base64.b64encode(jpeg).decode(), size, outlines)


def thumbnail_of(view: Viewpoint, store: Store) -> tuple[bytes, tuple[int, int]]:
    """A JPEG, and its size. A store that came from elsewhere may name any file."""
    path = Path(view.image or "")
    if path.is_absolute() or ".." in path.parts:
        raise CrossgateError(f"The picture of frame {view.frame} is not in the store.")
    image = open_image(store.root / path)
    image.thumbnail((_SIDE, _SIDE))
    image.save(content := io.BytesIO(), "JPEG", quality=72)
    return content.getvalue(), image.size


def _traced(seen: Observation, masks: Sequence[Mask], size: tuple[int, int]) -> list[Points]:
    left, top, right, bottom = seen.box_xyxy
    rings = [np.array([(left, top), (right, top), (right, bottom), (left, bottom)])]
    # A region has no name of its own, and is known by its score and its place alone.
    named = (one for one in masks if isinstance(one, Region) or one.label == seen.label)
    alike = [one for one in named if abs(one.score - seen.score) < 1e-6 and one.pixels.any()]
    if alike:
        rings = _rings(min(alike, key=lambda one: np.abs(_box_of(one) - seen.box_xyxy).sum()))
    lines = shapely.simplify([shapely.linestrings(ring * size) for ring in rings], 1.0)
    return [shapely.get_coordinates(line) for line in lines]


def _box_of(mask: Mask) -> Points:
    """In shares of the frame."""
    columns, rows = (np.flatnonzero(mask.pixels.any(axis=axis)) for axis in (0, 1))
    return np.divide(
        (columns[0], rows[0], columns[-1] + 1, rows[-1] + 1), 2 * mask.pixels.shape[::-1]
    )


def _rings(mask: Mask) -> list[Points]:
    """In shares of the frame."""
    lines = contourpy.contour_generator(z=np.pad(mask.pixels, 1).astype(float)).lines(0.5)
    return [(np.asarray(line) - 0.5) / mask.pixels.shape[::-1] for line in lines]


def _bounds(rings: list[Points]) -> Points:
    points = np.vstack(rings)
    return np.concatenate([points.min(axis=0), points.max(axis=0)])
