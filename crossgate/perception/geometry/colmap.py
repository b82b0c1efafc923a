import json
import math
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from PIL import Image

from crossgate._errors import CrossgateError
from crossgate._progress import track
from crossgate.context import Basis, Estimate
from crossgate.perception.images import DEPTH_SIDE, fit_within
from crossgate.perception.interfaces import Frame, FrameGeometry, GeometrySummary

_WORKER = Path(__file__).with_name("colmap_worker.py")
_STEPS = ("features", "matches", "map")
# Shares of the longer side. They span fields of view from 110° down to 42°.
_PLAUSIBLE_FOCAL, _USUAL_FOCAL = (0.35, 1.3), 0.85
_LEAST_PARALLAX_DEGREES = 2.0
_MAX_ERROR_PIXELS = 1.5
# Only shared points carry scale from one frame to the next.
_LEAST_POINTS = 100
_REPAIR_SLACK = 1.25
NO_METRES = Estimate(Basis.UNKNOWN, None, "not measured; the reconstruction is distorted")


@dataclass(frozen=True)
class Model:
    """What the worker reports of a reconstruction."""

    views: Sequence[dict[str, Any]] = ()
    focal: float = _USUAL_FOCAL
    parallax: float = math.inf
    error: float = 0.0

    @property
    def has_plausible_focal(self) -> bool:
        return _PLAUSIBLE_FOCAL[0] <= self.focal <= _PLAUSIBLE_FOCAL[1]

    @property
    def flaws(self) -> list[str]:
        """Placing every frame proves nothing: a camera that only turns fits many wrong rooms."""
        field = 2 * math.degrees(math.atan2(0.5, self.focal))
        points = median([len(view["points"]) for view in self.views] or [_LEAST_POINTS])
        checks = {
            f"a usual frame holds only {points:.0f} matched points": points < _LEAST_POINTS,
            f"a field of view of {field:.0f}° is implausible": not self.has_plausible_focal,
            f"points were seen from only {self.parallax:.1f}° apart": (
                self.parallax < _LEAST_PARALLAX_DEGREES
            ),
            f"points miss their pixels by {self.error:.1f}": self.error > _MAX_ERROR_PIXELS,
        }
        return [flaw for flaw, holds in checks.items() if holds]

    def repairs(self, other: "Model") -> bool:
        """Whether it is sound, and explains about as many frames about as well."""
        return (
            not self.flaws
            and _REPAIR_SLACK * len(self.views) >= len(other.views)
            and self.error <= _REPAIR_SLACK * other.error
        )


class ColmapGeometry:
    """Poses and sparse points from COLMAP's global structure from motion. Lengths are relative."""

    def __init__(self) -> None:
        self.identity = f"pycolmap {version('pycolmap')}"
        self._summary = GeometrySummary(scale=None, dense=False)

    def estimate(self, frames: Iterable[Frame]) -> Iterator[FrameGeometry]:
        with tempfile.TemporaryDirectory(prefix="crossgate-colmap-") as name:
            folder = Path(name)
            (folder / "images").mkdir()
            given = 0
            for frame in frames:
                image = Image.fromarray(frame.image)
                image.save(folder / "images" / f"{frame.index:09d}.jpg", quality=95)
                given += 1
            for step in track(_STEPS, "Recovering the camera path with COLMAP"):
                _run(step, folder)
            model, repaired = _read(folder), False
            if not model.has_plausible_focal:
                _run("map", folder, str(_USUAL_FOCAL))
                if repaired := (second := _read(folder)).repairs(model):
                    model = second
        self._summary = summarise(model, given, repaired=repaired)
        yield from map(_frame_geometry, model.views)

    def summary(self) -> GeometrySummary:
        return self._summary


def summarise(model: Model, given: int, *, repaired: bool) -> GeometrySummary:
    warnings = []
    if not model.views:
        warnings.append(
            "No camera path could be recovered; that takes a camera that moves slowly "
            "through a textured scene."
        )
    elif len(model.views) < given:
        warnings.append(f"Only {len(model.views)} of {given} frames could be placed.")
    if repaired:
        warnings.append("The video does not settle the focal length, so a usual one is assumed.")
    if flaws := model.flaws:
        warnings.append(
            f"The reconstruction is distorted: {' and '.join(flaws)}. Walk around in good light, "
            "and do not zoom."
        )
    scale = NO_METRES if flaws else None
    return GeometrySummary(scale, dense=False, warnings=tuple(warnings), distorted=bool(flaws))


def _read(folder: Path) -> Model:
    return Model(**json.loads((folder / "model.json").read_text()))


def _run(step: str, folder: Path, *more: str) -> None:
    # Loaded beside Pillow, pycolmap can corrupt the heap, so it gets a process of its own.
    command = [sys.executable, "-P", str(_WORKER), step, str(folder), *more]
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
