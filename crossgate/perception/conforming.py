"""What a plug-in yields, with plain numbers in it, or else an error that says what is wrong."""

from collections.abc import Collection, Iterable
from typing import TypeVar

import numpy as np

from crossgate.context import Basis, Estimate
from crossgate.perception.interfaces import Frame, FrameGeometry, FrameMasks, GeometrySummary, Mask
from crossgate.perception.readers.poses import rigid

T = TypeVar("T")


def _of(kind: type[T], value: object) -> T:
    if not isinstance(value, kind):
        raise TypeError(f"it must give a {kind.__name__}, not a {type(value).__name__}")
    return value


def conform_labels(labels: Iterable[str]) -> list[str]:
    if isinstance(labels, str):
        raise TypeError("it must give a list of labels, not one string")
    return [_of(str, label) for label in labels]


def conform_frame(frame: Frame) -> Frame:
    image = np.asarray(_of(Frame, frame).image)
    if image.shape[2:] != (3,) or image.dtype != np.uint8:
        raise ValueError("a frame's image must be (H, W, 3) uint8")
    time = None if frame.time is None else float(frame.time)
    return Frame(int(frame.index), time, image, bool(frame.is_key))


def conform_view(view: FrameGeometry) -> FrameGeometry:
    pose = np.asarray(_of(FrameGeometry, view).T_world_camera, float)
    if pose.shape != (4, 4) or rigid(pose) is None:
        raise ValueError("a pose must be a finite (4, 4) rigid motion")
    fx, fy, cx, cy = map(float, view.intrinsics)
    if not (fx > 0 and fy > 0 and 0 <= cx <= 1 and 0 <= cy <= 1):
        raise ValueError("intrinsics must be shares of the frame's width and height, not pixels")
    depth = view.depth
    if depth is not None:
        depth = np.nan_to_num(np.asarray(depth, np.float32), posinf=0, neginf=0)
        if depth.ndim != 2:
            raise ValueError("depth must be (h, w)")
    return FrameGeometry(int(view.index), pose, (fx, fy, cx, cy), depth, float(view.radial))


def conform_summary(summary: GeometrySummary) -> GeometrySummary:
    if (scale := _of(GeometrySummary, summary).scale) is not None:
        error = _of(Estimate, scale).error
        scale = Estimate(Basis(scale.basis), None if error is None else float(error), scale.method)
    said = [summary.warnings] if isinstance(summary.warnings, str) else summary.warnings
    plain = bool(summary.dense), tuple(said), float(summary.metres_per_unit)
    flags = bool(summary.distorted), bool(summary.may_be_metres)
    contradiction = summary.contradiction and _of(str, summary.contradiction)
    return GeometrySummary(scale, *plain, summary.joins, *flags, contradiction, summary.repairs)


def conform_masks(frames: Collection[int], result: FrameMasks) -> FrameMasks:
    if _of(FrameMasks, result).index not in frames:
        raise ValueError("masks must carry the index of the frame that they are from")
    masks = []
    for mask in result.masks:
        pixels = np.asarray(_of(Mask, mask).pixels)
        if pixels.ndim != 2 or pixels.dtype != bool or not 0 <= mask.score <= 1:
            raise ValueError("a mask's pixels must be (h, w) bool, and its score from 0 to 1")
        track = None if mask.track is None else int(mask.track)
        masks.append(Mask(_of(str, mask.label), float(mask.score), pixels, track))
    return FrameMasks(int(result.index), masks, frozenset(result.retracted))
