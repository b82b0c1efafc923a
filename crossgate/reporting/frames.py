"""A scene's key frames, each with the outlines of the objects that it showed."""

import base64
import io
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import contourpy
import numpy as np
import shapely

from crossgate._errors import CrossgateError
from crossgate.context import Context, Observation, Store, Viewpoint
from crossgate.context.checksums import damaged_file
from crossgate.context.store import kind_of, stages_of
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


def shots_of(context: Context, store: Store) -> list[Shot]:
    """An object whose mask is no longer stored gets its box."""
    seen_in = defaultdict(list)
    for seen in context.observations:
        seen_in[seen.frame].append(seen)
    keys = [view for view in context.trajectory if view.image]
    chosen = {view.frame for view in keys[:: 1 + (len(keys) - 1) // _MOST_FRAMES or 1]}
    smallest_first = sorted(context.observations, key=lambda seen: seen.point_count)
    chosen |= set({seen.instance: seen.frame for seen in smallest_first}.values())
    masks, shots = _stored_masks(context, store), []
    for view in (view for view in keys if view.frame in chosen):
        with suppress(CrossgateError):
            jpeg, size = thumbnail_of(view, store)
            own = masks(view.frame)
            outlines = [_outline(seen, own, size) for seen in seen_in[view.frame]]
            title = f"Frame {view.frame}" + ("" if view.time is None else f", {view.time:.1f} s")
            shots.append(Shot(title, base64.b64encode(jpeg).decode(), size, outlines))
    return shots


def thumbnail_of(view: Viewpoint, store: Store) -> tuple[bytes, tuple[int, int]]:
    """A JPEG, and its size. A store that came from elsewhere may name any file."""
    path = Path(view.image or "")
    if path.is_absolute() or ".." in path.parts:
        raise CrossgateError(f"The picture of frame {view.frame} is not in the store.")
    image = open_image(store.root / path)
    image.thumbnail((_SIDE, _SIDE))
    image.save(content := io.BytesIO(), "JPEG", quality=72)
    return content.getvalue(), image.size


def _stored_masks(context: Context, store: Store) -> StoredMasks:
    stages = (one for one in stages_of(context.provenance.settings) if kind_of(one) == "masks")
    folders = (folder for stage in stages for folder in sorted((store.root / stage).glob("*/")))
    return StoredMasks([folder for folder in folders if not damaged_file(folder)])


def _outline(seen: Observation, masks: Sequence[Mask], size: tuple[int, int]) -> Outline:
    left, top, right, bottom = seen.box_xyxy
    rings = [np.array([(left, top), (right, top), (right, bottom), (left, bottom)])]
    # A region has no name of its own, and is known by its score and its place alone.
    named = (one for one in masks if isinstance(one, Region) or one.label == seen.label)
    alike = (one for one in named if abs(one.score - seen.score) < 1e-6)
    if traced := [found for mask in alike if (found := _rings(mask))]:
        rings = min(traced, key=lambda found: float(np.abs(_bounds(found) - seen.box_xyxy).sum()))
    lines = shapely.simplify([shapely.linestrings(ring * size) for ring in rings], 1.0)
    drawn = [shapely.get_coordinates(line) for line in lines]
    return Outline(seen.instance, drawn, _bounds(drawn))


def _rings(mask: Mask) -> list[Points]:
    """In shares of the frame."""
    lines = contourpy.contour_generator(z=np.pad(mask.pixels, 1).astype(float)).lines(0.5)
    return [(np.asarray(line) - 0.5) / mask.pixels.shape[::-1] for line in lines]


def _bounds(rings: list[Points]) -> Points:
    points = np.vstack(rings)
    return np.concatenate([points.min(axis=0), points.max(axis=0)])
