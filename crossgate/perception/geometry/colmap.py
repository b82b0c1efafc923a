import json
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from crossgate._errors import CrossgateError
from crossgate._progress import track
from crossgate.perception.images import DEPTH_SIDE, fit_within
from crossgate.perception.interfaces import Frame, FrameGeometry, GeometrySummary

_WORKER = Path(__file__).with_name("colmap_worker.py")
_STEPS = ("features", "matches", "map")


class ColmapGeometry:
    """Poses and sparse points from structure from motion. Lengths are relative."""

    def __init__(self) -> None:
        self.identity = f"pycolmap {version('pycolmap')}"
        self._given = self._placed = 0

    def load(self) -> None:
        """There is no model."""

    def estimate(self, frames: Iterable[Frame]) -> Iterator[FrameGeometry]:
        with tempfile.TemporaryDirectory(prefix="crossgate-colmap-") as name:
            folder = Path(name)
            (folder / "images").mkdir()
            self._given = 0
            for frame in frames:
                image = Image.fromarray(frame.image)
                image.save(folder / "images" / f"{frame.index:09d}.jpg", quality=95)
                self._given += 1
            for step in track(_STEPS, "Recovering the camera path with COLMAP"):
                _run(step, folder)
            views = json.loads((folder / "views.json").read_text())
        self._placed = len(views)
        yield from map(_frame_geometry, views)

    def summary(self) -> GeometrySummary:
        warnings: tuple[str, ...] = ()
        if not self._placed:
            warnings = (
                "No camera path could be recovered; that takes a camera that moves slowly "
                "through a textured scene.",
            )
        elif self._placed < self._given:
            warnings = (f"Only {self._placed} of {self._given} frames could be placed.",)
        return GeometrySummary(scale=None, dense=False, warnings=warnings)


def _run(step: str, folder: Path) -> None:
    # Loaded beside Pillow, pycolmap can corrupt the heap, so it gets a process of its own.
    command = [sys.executable, "-P", str(_WORKER), step, str(folder)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        last_words = (done.stderr.strip().splitlines() or [f"exit status {done.returncode}"])[-1]
        raise CrossgateError(f"COLMAP failed at its {step} step. ({last_words})")


def _frame_geometry(view: dict[str, Any]) -> FrameGeometry:
    width, height = view["size"]
    focal, cx, cy = view["camera"]
    columns, rows = fit_within(width, height, DEPTH_SIDE)
    depth = np.zeros((rows, columns), np.float32)
    x, y, z = np.reshape(view["points"], (-1, 3)).T
    depth[
        np.clip(y / height * rows, 0, rows - 1).astype(int),
        np.clip(x / width * columns, 0, columns - 1).astype(int),
    ] = z
    return FrameGeometry(
        view["index"],
        np.vstack([view["T_world_camera"], [0, 0, 0, 1]]),
        (focal / width, focal / height, cx / width, cy / height),
        depth,
    )
