import math
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from PIL import Image

from crossgate._devices import require
from crossgate._progress import track
from crossgate.context import Basis, Estimate
from crossgate.perception.colmap_process import ask_colmap
from crossgate.perception.geometry.plane_sweep import Shot
from crossgate.perception.geometry.stereo import grey_of, with_stereo_depth
from crossgate.perception.images import DEPTH_SIDE, fit_within
from crossgate.perception.interfaces import Frame, FrameGeometry, GeometrySummary, Source

# Shares of the longer side. They span fields of view from 110° down to 42°.
_PLAUSIBLE_FOCAL, _USUAL_FOCAL = (0.35, 1.3), 0.85
_LEAST_PARALLAX_DEGREES = 2.0
_MAX_ERROR_PIXELS = 1.5
# Only shared points carry scale from one frame to the next.
_LEAST_POINTS = 100
_REPAIR_SLACK = 1.25
# A sound piece is worth more than a flawed one that is up to this many times its size.
_SOUND_WORTH = 3
_FILM_WIDTH_MM = 36
# As shares of a corner's distance from the middle: distortion worth a second try, and past belief.
_LEAST_BEND, _MOST_BEND = 0.03, 0.7
# A distorted lens must explain this many times the points that a pinhole does.
_BENT_GAIN = 1.02
NO_METRES = Estimate(Basis.UNKNOWN, None, "not measured; the reconstruction is distorted")


@dataclass(frozen=True)
class Model:
    """What the worker reports of a reconstruction."""

    views: Sequence[dict[str, Any]] = ()
    focal: float = _USUAL_FOCAL
    parallax: float = math.inf
    error: float = 0.0
    radial: float = 0.0
    bent_lens: tuple[float, float] | None = None
    """For a pinhole: the focal length and distortion that it leans towards."""

    @property
    def points(self) -> int:
        return sum(len(view["points"]) for view in self.views)

    @property
    def has_plausible_focal(self) -> bool:
        return _PLAUSIBLE_FOCAL[0] <= self.focal <= _PLAUSIBLE_FOCAL[1]

    @property
    def flaws(self) -> dict[str, str]:
        """Each with what to do about it when filming.

        Placing every frame proves nothing: a camera that only turns fits many wrong rooms.
        """
        field = 2 * math.degrees(math.atan2(0.5, self.focal))
        points = median([len(view["points"]) for view in self.views] or [_LEAST_POINTS])
        checks = [
            (
                points < _LEAST_POINTS,
                f"a usual frame holds only {points:.0f} matched points",
                "keep furniture in view and not bare walls, and turn the lights on",
            ),
            (
                not self.has_plausible_focal,
                f"a field of view of {field:.0f}° is implausible",
                "use the main lens, and do not zoom",
            ),
            (
                self.parallax < _LEAST_PARALLAX_DEGREES,
                f"points were seen from only {self.parallax:.1f}° apart",
                "walk around, and do not just turn on the spot",
            ),
            (
                self.error > _MAX_ERROR_PIXELS,
                f"points miss their pixels by {self.error:.1f}",
                "move more slowly, with stabilisation off",
            ),
        ]
        return {flaw: remedy for holds, flaw, remedy in checks if holds}

    def repairs(self, other: "Model") -> bool:
        """Whether it is sound, and explains about as many frames about as well."""
        return (
            not self.flaws
            and _REPAIR_SLACK * len(self.views) >= len(other.views)
            and self.error <= _REPAIR_SLACK * other.error
        )


def _bend(focal: float, radial: float) -> float:
    """At the corner of a 4:3 frame. A pinhole that fits badly is too narrow, and would hide it."""
    return abs(radial) * (0.625 / min(focal, _USUAL_FOCAL)) ** 2


def best_piece(pieces: Iterable[Model]) -> Model:
    """Pieces share no world, so only one is of use."""
    return max(
        pieces,
        key=lambda piece: len(piece.views) * (1 if piece.flaws else _SOUND_WORTH),
        default=Model(),
    )


def stated_focal(source: Source | None) -> float | None:
    """From the input's own metadata, as a share of the longer side."""
    with suppress(TypeError, ValueError):
        focal = float(getattr(source, "focal_35mm", "")) / _FILM_WIDTH_MM
        return focal if Model(focal=focal).has_plausible_focal else None
    return None


class ColmapGeometry:
    """Poses from COLMAP's global structure from motion, and depth by stereo, at no known scale."""

    def __init__(self, source: Source | None = None) -> None:
        require("pycolmap")
        self.identity = f"pycolmap {version('pycolmap')} with loops, distortion and stereo"
        self._source = source
        self._summary = GeometrySummary(scale=None, dense=False)

    def estimate(self, frames: Iterable[Frame]) -> Iterator[FrameGeometry]:
        greys, keys = {}, set()
        with tempfile.TemporaryDirectory(prefix="crossgate-colmap-") as name:
            folder = Path(name)
            (folder / "images").mkdir()
            for frame in frames:
                image = Image.fromarray(frame.image)
                image.save(folder / "images" / f"{frame.index:09d}.jpg", quality=95)
                greys[frame.index] = grey_of(frame)
                keys |= {frame.index} if frame.is_key else set()
            for step in track(("features", "matches"), "Matching frames with COLMAP"):
                ask_colmap(step, folder)
            model = _with_distortion(_mapped(folder), folder)
            repaired, stated = False, stated_focal(self._source)
            # Cropping for stabilisation narrows a lens, so a stated one is only a check.
            is_off = stated and abs(math.log(model.focal / stated)) > math.log(_REPAIR_SLACK)
            if (is_off and not model.radial) or not model.has_plausible_focal:
                second = _mapped(folder, stated or _USUAL_FOCAL)
                if second.repairs(model):
                    model, repaired = second, not stated
        self._summary = summarise(model, len(greys), repaired=repaired)
        shots = [Shot(_frame_geometry(view), greys[view["index"]]) for view in model.views]
        yield from with_stereo_depth(shots, keys)

    def summary(self) -> GeometrySummary:
        return self._summary


def summarise(model: Model, given: int, *, repaired: bool) -> GeometrySummary:
    warnings = []
    if not model.views:
        warnings.append(
            "No camera path could be recovered. When filming, walk slowly, so that each frame "
            "overlaps the next, and keep furniture in view."
        )
    elif len(model.views) < given:
        warnings.append(
            f"Only {len(model.views)} of {given} frames could be placed. When filming, turn "
            "slowly, above all past bare walls and through doors."
        )
    if model.radial:
        warnings.append(f"The lens is distorted (k = {model.radial:.2f}), which was allowed for.")
    if repaired:
        warnings.append("The video does not settle the focal length, so a usual one is assumed.")
    if flaws := model.flaws:
        warnings.append(
            f"The reconstruction is distorted: {' and '.join(flaws)}. When filming, "
            f"{'; '.join(flaws.values())}."
        )
    scale = NO_METRES if flaws else None
    return GeometrySummary(scale, dense=False, warnings=tuple(warnings), distorted=bool(flaws))


def _mapped(folder: Path, *lens: float) -> Model:
    return best_piece(Model(**piece) for piece in ask_colmap("map", folder, *lens))


def _with_distortion(pinhole: Model, folder: Path) -> Model:
    """Most cameras straighten their own frames, and a needless parameter only loosens the fit."""
    if not pinhole.bent_lens or _bend(*pinhole.bent_lens) < _LEAST_BEND:
        return pinhole
    bent = _mapped(folder, *pinhole.bent_lens)
    is_better = bent.points > _BENT_GAIN * pinhole.points or (
        bent.points >= pinhole.points and _BENT_GAIN * bent.error < pinhole.error
    )
    return bent if is_better and _bend(bent.focal, bent.radial) < _MOST_BEND else pinhole


def _frame_geometry(view: dict[str, Any]) -> FrameGeometry:
    width, height = view["size"]
    focal, cx, cy, *radial = view["camera"]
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
        *radial,
    )
