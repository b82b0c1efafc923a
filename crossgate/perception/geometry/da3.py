"""Depth Anything 3.

Its networks are used directly. Its `api` module imports a dozen exporters' packages, prints to
stdout and forces half precision on a CPU.
"""

import importlib.util
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crossgate._devices import device, free_gpu_memory, release_gpu_memory
from crossgate._errors import CrossgateError, SetupError
from crossgate._models import Checkpoint, fetch_checkpoint, inference, loading
from crossgate._progress import log
from crossgate.perception.geometry import loops
from crossgate.perception.geometry.chunks import MIN_CHUNK, ChunkAligner
from crossgate.perception.geometry.joining import Chunk
from crossgate.perception.geometry.posed_chunks import PosedChunks
from crossgate.perception.images import DEPTH_SIDE, fit_within, resample
from crossgate.perception.interfaces import Frame, FrameGeometry, GeometrySummary, Source
from crossgate.perception.readers.capture import Capture

PAPER_MODELS = ("depth-anything/DA3NESTED-GIANT-LARGE-1.1",)
APACHE_MODELS = ("depth-anything/DA3-BASE", "depth-anything/DA3METRIC-LARGE")
INSTALL = (
    "pip install '.[da3]' && pip install --no-deps --ignore-requires-python git+https://github.com/"
    "ByteDance-Seed/Depth-Anything-3@2c21ea849ceec7b469a3e62ea0c0e270afc3281a"
)

_PACKAGES = ("depth_anything_3", "addict", "cv2", "einops", "imageio", "omegaconf")
_PROCESS_SIDE = 504
# DA3-Streaming's cuts: of the median confidence to align chunks, and of the mean for a point cloud.
_CUT_TO_ALIGN, _CUT_TO_MEASURE = 0.1, 0.75
# GPU memory besides the weights: bytes for a pixel of each frame, by the backbone.
# The giant's follow from the makers' figures for chunks of 30 and 120, and the others by width.
_BYTES_A_PIXEL = {"vits": 140, "vitb": 280, "vitl": 375, "vitg": 560}
# What a run takes whatever its length, as a number of frames.
_FRAMES_A_RUN = 80
# Focal lengths, as shares of the frame's long side, from a fisheye's to a long lens's.
_PLAUSIBLE_FOCAL = (0.1, 10.0)
_METRIC_FOCAL = 300.0
_METRIC_FRAMES = 8
_SKY_THRESHOLD = 0.3


def check_installed() -> None:
    if missing := [name for name in _PACKAGES if importlib.util.find_spec(name) is None]:
        raise SetupError(
            f"Depth Anything 3 is not installed ({missing[0]} is missing). Its own pins would "
            f"break pyarrow, so in crossgate's checkout run: {INSTALL}"
        )


def network_config(name: str) -> Any:
    """From DA3's own list, never from a checkpoint, since a config names classes to import."""
    from depth_anything_3.cfg import load_config
    from depth_anything_3.registry import MODEL_REGISTRY

    if name not in MODEL_REGISTRY:
        raise ValueError("its config.json names no Depth Anything 3 model")
    config = load_config(MODEL_REGISTRY[name])
    # The giant models' Gaussian heads are of no use here, and import packages that we lack.
    for part in ("gs_head", "gs_adapter"):
        config.get("anyview", config).pop(part, None)
    return config


@lru_cache(maxsize=2)
def _load(checkpoint: Checkpoint) -> Any:
    check_installed()
    with loading(checkpoint.name):
        import torch
        from depth_anything_3.cfg import create_object
        from depth_anything_3.utils.logger import LOG_LEVELS, logger
        from safetensors.torch import load_model

        # It logs to stdout, which is for results.
        logger.level = LOG_LEVELS["ERROR"]
        name = _model_name(checkpoint)
        holder = torch.nn.ModuleDict({"model": create_object(network_config(name))})
        missing, _ = load_model(holder, checkpoint.folder / "model.safetensors", strict=False)
        # Tied weights are saved once, and safetensors does not count their other names as missing.
        if missing:
            raise ValueError(f"these are not the weights of {name}: {min(missing)} is missing")
        return holder.model.to(device()).eval()


class Da3Geometry:
    """`argument` is a checkpoint that gives poses and, after a comma, perhaps a metric one."""

    def __init__(
        self, chunk: int, argument: str = ",".join(APACHE_MODELS), source: Source | None = None
    ) -> None:
        self._models = [name.strip() for name in argument.split(",") if name.strip()]
        if not 1 <= len(self._models) <= 2:
            raise SetupError("--geometry da3 takes at most 2 checkpoints.")
        self._chunk = chunk
        self._posed = source if isinstance(source, Capture) and not source.has_depth else None
        self._aligner: ChunkAligner | PosedChunks = ChunkAligner(self._predict, chunk)
        self._warnings: tuple[str, ...] = ()

    @cached_property
    def _checkpoints(self) -> list[Checkpoint]:
        # Before gigabytes are downloaded for nothing.
        check_installed()
        return [fetch_checkpoint(name) for name in self._models]

    @property
    def identity(self) -> str:
        names = " with ".join(map(str, self._checkpoints))
        return f"da3 {names} at {_PROCESS_SIDE} pixels in chunks of up to {self._chunk}, with loops"

    def load(self) -> None:
        pose_net, *_ = map(_load, self._checkpoints)
        if getattr(pose_net, "da3", pose_net).cam_dec is None:
            raise CrossgateError(
                f"{self._models[0]} gives no poses. Put a model that does before it: "
                f"--geometry da3:{APACHE_MODELS[0]},{self._models[0]}"
            )
        # The relative and the metric single-view models differ in nothing but their names.
        for checkpoint in self._checkpoints[1:]:
            if "metric" not in _model_name(checkpoint):
                raise CrossgateError(f"{checkpoint.name} is no metric model, so gives no metres.")

    def estimate(self, frames: Iterable[Frame]) -> Iterator[FrameGeometry]:
        stream = iter(frames)
        if (first := next(stream, None)) is None:
            return
        size = self._chunk_that_fits(first)
        self._aligner = (
            PosedChunks(self._predict, size, self._posed)
            if self._posed
            else ChunkAligner(self._predict, size, loops.describe)
        )
        yield from self._aligner.estimate(chain([first], stream))
        release_gpu_memory()

    def summary(self) -> GeometrySummary:
        summary = self._aligner.summary()
        return replace(summary, warnings=self._warnings + summary.warnings)

    def _chunk_that_fits(self, frame: Frame) -> int:
        self.load()
        if (free := free_gpu_memory()) is None:
            return self._chunk
        config = network_config(_model_name(self._checkpoints[0]))
        backbone = config.get("anyview", config).net.name
        pixels = _PROCESS_SIDE**2 * min(frame.image.shape[:2]) / max(frame.image.shape[:2])
        fitting = max(MIN_CHUNK, int(free / (_BYTES_A_PIXEL[backbone] * pixels)) - _FRAMES_A_RUN)
        if fitting < self._chunk:
            self._warnings = (
                f"The GPU had {free / 2**30:.0f} GiB free, so chunks hold {fitting} frames.",
            )
            log.warning("%s", *self._warnings)
        return min(fitting, self._chunk)

    def _predict(self, frames: Sequence[Frame]) -> Chunk:
        pose_net, *metric_nets = map(_load, self._checkpoints)
        from depth_anything_3.utils.io.input_processor import InputProcessor

        pictures = [frame.image for frame in frames]
        images = InputProcessor()(pictures, process_res=_PROCESS_SIDE, sequential=True)[0]
        given = [self._posed.geometry(frame.index) for frame in frames] if self._posed else []
        # The makers advise the middle frame as the reference view only for frames in order of time.
        reference = "saddle_balanced" if frames[0].time is None else "middle"
        cameras = _cameras(given, tuple(images.shape[2:]))
        output = _run(pose_net, images, *cameras, reference=reference)
        # Confidence starts at 1, which is also what sky and other filler get.
        confidence = np.nan_to_num(output["depth_conf"] - 1, posinf=0)
        trusted = confidence > _CUT_TO_ALIGN * np.median(confidence)
        least = _CUT_TO_MEASURE * float(confidence.mean())
        depth = np.where(trusted & np.isfinite(output["depth"]), output["depth"], 0)
        K, T_camera_world = output["intrinsics"], output["extrinsics"]
        placed = [n for n in range(len(frames)) if _plausible(K[n], T_camera_world[n], depth[n])]

        # A nested checkpoint has already scaled both its depth and its poses.
        metres_per_unit = 1.0 if output["is_metric"] else None
        if metric_nets and placed and metres_per_unit is None:
            picks = placed[:: -(-len(placed) // _METRIC_FRAMES)]
            sure = depth[picks] * (confidence[picks] >= least)
            metres_per_unit = _metres_per_unit(metric_nets[0], images[picks], sure, K[picks])

        height, width = depth.shape[1:]
        shape = fit_within(width, height, DEPTH_SIDE)[::-1]
        views = [
            FrameGeometry(
                frames[n].index,
                np.linalg.inv(np.vstack([T_camera_world[n, :3], [0, 0, 0, 1]])),
                # Each side was resized by its own factor, so each has its own share.
                tuple((K[n, [0, 1, 0, 1], [0, 1, 2, 2]] / ([width, height] * 2)).tolist()),
                resample(depth[n], shape),
            )
            for n in placed
        ]
        return Chunk(
            views, [resample(confidence[n], shape) for n in placed], metres_per_unit, least
        )


def _model_name(checkpoint: Checkpoint) -> str:
    return str(json.loads((checkpoint.folder / "config.json").read_text()).get("model_name"))


def _cameras(views: Sequence[FrameGeometry], shape: tuple[int, ...]) -> list[NDArray[Any]]:
    """Extrinsics and intrinsics as it was trained on them: about the first camera, at unit size."""
    if not views:
        return []
    poses = np.linalg.inv(views[0].T_world_camera) @ [view.T_world_camera for view in views]
    poses[:, :3, 3] /= (
        np.quantile(np.linalg.norm(poses[:, :3, 3], axis=1), 0.5, method="lower") or 1
    )
    K = np.tile(np.eye(3), (len(views), 1, 1))
    K[:, [0, 1, 0, 1], [0, 1, 2, 2]] = np.multiply([v.intrinsics for v in views], shape[::-1] * 2)
    return [np.linalg.inv(poses), K]


def _run(net: Any, images: Any, *cameras: NDArray[Any], reference: str = "first") -> dict[str, Any]:
    """The network's outputs for (N, 3, H, W) images, as arrays that start with N."""
    import torch

    names = ("depth", "depth_conf", "extrinsics", "intrinsics", "sky")
    with inference("Depth Anything 3", autocast=True):
        inputs = [torch.as_tensor(one)[None].float().to(device()) for one in (images, *cameras)]
        output = net(*inputs, ref_view_strategy=reference)
        arrays = {name: output[name][0].cpu().float().numpy() for name in names if name in output}
    return {**arrays, "is_metric": bool(output.get("is_metric"))}


def _plausible(K: NDArray[Any], T_camera_world: NDArray[Any], depth: NDArray[Any]) -> bool:
    low, high = _PLAUSIBLE_FOCAL
    focals = np.diag(K)[:2] / max(depth.shape)
    return bool(np.isfinite(T_camera_world).all() and ((low < focals) & (focals < high)).all())


def _metres_per_unit(net: Any, images: Any, depth: NDArray[Any], K: NDArray[Any]) -> float | None:
    ratios = []
    for number in range(len(depth)):
        output = _run(net, images[number : number + 1])
        # The output is metres only for a focal length of 300 pixels, at the processed size.
        metres = output["depth"][0] * np.diag(K[number])[:2].mean() / _METRIC_FOCAL
        usable = (depth[number] > 0) & (metres > 0) & (output["sky"][0] < _SKY_THRESHOLD)
        ratios.append(metres[usable] / depth[number][usable])
    pooled = np.concatenate(ratios)
    return float(np.median(pooled)) if len(pooled) else None
