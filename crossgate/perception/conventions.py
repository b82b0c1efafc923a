"""What a capture's numbers mean: the unit of its depth, and how its poses are written."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np

from crossgate._errors import CrossgateError
from crossgate.operators import Points

OPENGL_TO_OPENCV = np.diag([1.0, -1, -1, 1])
DEPTH_UNITS = {"0.1mm": 1e-4, "0.2mm": 2e-4, "0.25mm": 2.5e-4, "mm": 1e-3, "cm": 1e-2, "m": 1.0}
"""The usual ones, in metres. Others can be stated, but are never suggested."""


class PoseConvention(StrEnum):
    """The camera's axes. A pose maps the camera to the world, or with `w2c` the reverse."""

    OPENCV = "opencv"
    OPENGL = "opengl"
    OPENCV_W2C = "opencv-w2c"
    OPENGL_W2C = "opengl-w2c"

    @classmethod
    def named(cls, name: str) -> "PoseConvention":
        try:
            return cls(name.strip().lower().replace("_", "-"))
        except ValueError:
            raise CrossgateError(
                f"--pose-convention must be one of {', '.join(cls)}, not {name!r}."
            ) from None

    @property
    def in_words(self) -> str:
        axes = "OpenGL" if self.startswith("opengl") else "OpenCV"
        return f"{'world-to-camera' if self._is_inverse else 'camera-to-world'} with {axes} axes"

    def reread(self, T_world_camera: Points, as_: "PoseConvention") -> Points:
        """A pose that was read under this convention, had it been read under another."""
        written = T_world_camera @ self._axes
        is_inverted = self._is_inverse != as_._is_inverse
        return np.asarray((np.linalg.inv(written) if is_inverted else written) @ as_._axes)

    @property
    def _is_inverse(self) -> bool:
        return self.endswith("w2c")

    @property
    def _axes(self) -> Points:
        return OPENGL_TO_OPENCV if self.startswith("opengl") else np.eye(4)


class Conventions(NamedTuple):
    """Those under which a capture was read."""

    depth_unit: float
    poses: PoseConvention
