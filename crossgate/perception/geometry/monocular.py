"""Dense depth from any of transformers' single-image models, fitted to depth from several views."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crossgate._models import Checkpoint, fetch_checkpoint, inference
from crossgate.perception.geometry.colmap import ColmapGeometry
from crossgate.perception.geometry.posed import StereoGeometry
from crossgate.perception.images import DEPTH_SIDE, fit_within, resample
from crossgate.perception.interfaces import Frame, FrameGeometry, GeometrySummary, Source
from crossgate.perception.readers.capture import Capture

DEFAULT_MODEL = "depth-anything/Depth-Anything-V2-Small-hf"

_LEAST_POINTS, _MOST_POINTS = 30, 500
# The median error of a fit, as a share of depth, beyond which the model is not believed.
_MOST_MISFIT = 0.08
# Far outside the depths that it was fitted on, a fit says nothing.
_REACH = 2.0

Depth = NDArray[np.float32]


class MonocularGeometry:
    """Poses are the capture's, or else COLMAP's. A frame whose depth fits badly keeps stereo's."""

    def __init__(self, source: Source | None, argument: str = DEFAULT_MODEL) -> None:
        self._name = argument
        self._poses = (StereoGeometry if isinstance(source, Capture) else ColmapGeometry)(source)
        self._fitted: list[bool] = []

    @cached_property
    def _checkpoint(self) -> Checkpoint:
        return fetch_checkpoint(self._name)

    @property
    def identity(self) -> str:
        return f"depth {self._checkpoint}"

    def load(self) -> tuple[Any, Any]:
        load = self._checkpoint.load
        return load("AutoImageProcessor"), load("AutoModelForDepthEstimation")

    def estimate(self, frames: Iterable[Frame]) -> Iterator[FrameGeometry]:
        guesses: dict[int, Depth] = {}

        def guessing() -> Iterator[Frame]:
            for frame in frames:
                if frame.is_key:
                    guesses[frame.index] = self._predict(frame)
                yield frame

        self._fitted = []
        for view in self._poses.estimate(guessing()):
            if (guess := guesses.pop(view.index, None)) is not None and view.depth is not None:
                depth = fit_depth(guess, view.depth)
                self._fitted.append(depth is not None)
                view = view if depth is None else replace(view, depth=depth)
            yield view

    def summary(self) -> GeometrySummary:
        summary, misfits = self._poses.summary(), self._fitted.count(False)
        note = f"The depth model disagreed with stereo in {misfits} of {len(self._fitted)} frames."
        warnings = summary.warnings + (note,) * bool(misfits)
        return replace(summary, dense=2 * misfits < len(self._fitted), warnings=warnings)

    def _predict(self, frame: Frame) -> Depth:
        processor, model = self.load()
        inputs = processor(
            images=frame.image.copy(), input_data_format="channels_last", return_tensors="pt"
        )
        shape = frame.image.shape[:2]
        with inference(self._name, autocast=True):
            output = model(**inputs.to(model.device))
            # ZoeDepth pads its input, and needs the first size to undo that.
            sizes = {"source_sizes": [shape]} if model.config.model_type == "zoedepth" else {}
            (result,) = processor.post_process_depth_estimation(
                output, target_sizes=[shape], **sizes
            )
        guess = result["predicted_depth"].float().cpu().numpy()
        return resample(guess, fit_within(shape[1], shape[0], DEPTH_SIDE)[::-1])


def fit_depth(guess: Depth, known: Depth) -> Depth | None:
    """A model gives depth or its inverse, up to a scale and a shift. The better fit is taken.

    Each is a repeated-median line (Siegel, 1982), which bears many wrong points.
    """
    from scipy.stats import siegelslopes

    guess = resample(guess, known.shape)
    is_known = (known > 0) & np.isfinite(guess)
    step = 1 + np.count_nonzero(is_known) // _MOST_POINTS
    given, truth = guess[is_known][::step].astype(float), known[is_known][::step].astype(float)
    if len(truth) < _LEAST_POINTS or not np.ptp(given):
        return None
    fits = []
    for power in (1, -1):
        slope, shift = siegelslopes(truth**power, given)
        depth = np.maximum(slope * guess + shift, 1e-9) ** power
        misfit = np.median(np.abs(depth[is_known] / known[is_known] - 1))
        fits.append((misfit if slope > 0 else np.inf, depth))
    misfit, depth = min(fits, key=lambda fit: fit[0])
    is_usable = (depth > truth.min() / _REACH) & (depth < truth.max() * _REACH)
    return np.where(is_usable, depth, 0).astype(np.float32) if misfit < _MOST_MISFIT else None
