"""Simple changes to a capture that make it agree with itself."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from crossgate.operators import Points
from crossgate.perception.images import pixel_centers
from crossgate.perception.interfaces import FrameGeometry
from crossgate.perception.readers.capture import Capture


@dataclass(frozen=True)
class Repairs:
    """By default it changes nothing."""

    pose_lag: int = 0
    """A depth map's pose is that of the frame so many later."""
    pose_scale: float = 1.0
    jumps: tuple[tuple[int, list[list[float]]], ...] = ()
    """Each first pose after a jump of the world, with the rigid motion that undoes that."""
    focal_scale: float = 1.0
    """Of the depth's lens."""
    depth_lag: int = 0
    """A picture's depth is that of the frame so many later."""
    overlay: tuple[float, ...] = (1.0, 0.0, 0.0)
    """The zoom about the middle, and the shift, that lay a depth map on its picture."""
    left_out: tuple[int, ...] = ()
    """Depth maps that fit none of the others."""

    def view_of(self, capture: Capture, index: int, *, with_depth: bool) -> FrameGeometry | None:
        """For that picture. None if its depth or its pose would be past either end."""
        if not 0 <= index + self.depth_lag < len(capture.views):
            return None
        with_depth &= index + self.depth_lag not in self.left_out
        view = self.placed(capture, capture.geometry(index + self.depth_lag, with_depth=with_depth))
        return view and self._laid_on_picture(replace(view, index=index))

    def placed(self, capture: Capture, view: FrameGeometry) -> FrameGeometry | None:
        """One of the capture's own depth maps, with the right pose and lens."""
        if (pose := self.pose_of(capture, view.index + self.pose_lag)) is None:
            return None
        fx, fy, cx, cy = view.intrinsics
        lens = fx * self.focal_scale, fy * self.focal_scale, cx, cy
        return replace(view, T_world_camera=pose, intrinsics=lens)

    def pose_of(self, capture: Capture, index: int) -> Points | None:
        if not 0 <= index < len(capture.views):
            return None
        pose = capture.geometry(index, with_depth=False).T_world_camera.copy()
        pose[:3, 3] *= self.pose_scale
        for first, move in self.jumps:
            pose = move @ pose if index >= first else pose
        return pose

    def _laid_on_picture(self, view: FrameGeometry) -> FrameGeometry:
        if tuple(self.overlay) == Repairs.overlay:
            return view
        (zoom, *shift), depth = self.overlay, view.depth
        fx, fy = np.multiply(view.intrinsics[:2], zoom).tolist()
        cx, cy = (np.subtract(view.intrinsics[2:], 0.5) * zoom + 0.5 + shift).tolist()
        if depth is not None:
            # What the depth camera did not see is looked up in a border of zeros.
            rows, columns = (
                np.floor(((pixel_centers(n) - 0.5 - by) / zoom + 0.5) * n).clip(-1, n).astype(int)
                for n, by in zip(depth.shape, shift[::-1], strict=True)
            )
            depth = np.pad(depth, 1)[np.ix_(rows + 1, columns + 1)]
        return replace(view, intrinsics=(fx, fy, cx, cy), depth=depth)

    def in_words(self, capture: Capture) -> Iterator[str]:
        if self.pose_lag:
            yield f"Each depth map fits the pose {_lag(self.pose_lag)}, and was given that."
        if self.depth_lag:
            yield f"Each picture fits the depth {_lag(self.depth_lag)}, and was given that."
        if self.pose_scale != 1:
            yield (
                f"The poses were at {1 / self.pose_scale:.3g} of the depth's scale, and were "
                "scaled to it. If you are sure of the depth's unit, state it with --depth-unit."
            )
        if self.focal_scale != 1:
            yield (
                f"The views agree only if the depth's focal length is {self.focal_scale:.2f} times "
                "the stated one, so that was used."
            )
        if self.overlay != Repairs.overlay:
            zoom, *shift = self.overlay
            yield (
                f"The depth was not aligned to the pictures. It was zoomed by {zoom:.2f}, and "
                f"shifted by {math.hypot(*shift):.1%} of the frame."
            )
        if self.left_out:
            names = ", ".join(capture.views[index].color.name for index in self.left_out)
            yield f"The depth of {names} disagrees with the other frames, and was left out."
        for first, _ in self.jumps:
            name = capture.views[first].color.name
            yield f"Tracking jumped at {name}, and the poses from there on were moved back."


def _lag(frames: int) -> str:
    return f"of {abs(frames)} frame(s) {'later' if frames > 0 else 'earlier'}"
