"""The backends that settings mean for one input on this machine."""

import shutil
from dataclasses import replace
from pathlib import Path

from crossgate._errors import CrossgateError
from crossgate._models import device, find_checkpoint
from crossgate.flows.settings import BuildSettings, split_choice
from crossgate.perception.geometry import da3
from crossgate.perception.geometry.colmap import ColmapGeometry
from crossgate.perception.geometry.sensor import SensorGeometry
from crossgate.perception.interfaces import Geometry, Segmenter
from crossgate.perception.masks import sam3
from crossgate.perception.masks.detr_sam2 import DetrSam2
from crossgate.perception.masks.supplied import SuppliedMasks
from crossgate.perception.readers import Capture, DecordVideo, Source, Video, open_input

# The first is DA3-Streaming's. Attention across a chunk grows with its square, too fast for a CPU.
_GPU_CHUNK, _CPU_CHUNK = 120, 16


def source_for(path: Path, settings: BuildSettings) -> Source:
    source = open_input(path)
    return (
        DecordVideo(path) if settings.decoder == "decord" and isinstance(source, Video) else source
    )


def has_gpu_driver() -> bool:
    """Asked before torch is, which spares a machine without one that import."""
    return shutil.which("nvidia-smi") is not None


def choose_profile(asked: str) -> tuple[str, str]:
    """The profile, and why if it was left to `auto`. That never starts a large download."""
    if asked != "auto":
        return asked, ""
    if not has_gpu_driver():
        return "cpu", ", as there is no CUDA GPU"
    if not find_checkpoint(sam3.DEFAULT_MODEL):
        return "cpu", ", as SAM3 is not downloaded (--profile paper does that)"
    try:
        da3.check_installed()
    except CrossgateError:
        return "cpu", ", as Depth Anything 3 is not installed (see crossgate doctor)"
    if device() != "cuda":
        return "cpu", ", as torch finds no CUDA GPU"
    return "paper", ", as a CUDA GPU, SAM3 and Depth Anything 3 are all here"


def resolve(settings: BuildSettings, source: Source | None) -> tuple[BuildSettings, str]:
    """The settings with nothing left to `auto`, and a sentence on what was chosen and why.

    With no `source` they are those for a plain video.
    """
    profile, why_profile = choose_profile(settings.profile)
    geometry, segmenter, why_geometry, why_masks = settings.geometry, settings.segmenter, "", ""
    capture = source if isinstance(source, Capture) else None
    if geometry == "auto" and capture:
        geometry, why_geometry = "sensor", ", the capture's own depth and poses"
    elif geometry == "auto":
        geometry = "da3" if profile == "paper" else "colmap"
    if geometry == "da3":
        paper = profile == "paper"
        geometry += ":" + ",".join(da3.PAPER_MODELS if paper else da3.APACHE_MODELS)
        why_geometry = ", which is not for commercial use" if paper else ""
    if segmenter == "auto" and capture and capture.mask_labels:
        segmenter, why_masks = "supplied", " with the capture"
    elif segmenter == "auto":
        segmenter = "sam3" if profile == "paper" else "detr-sam2"
    if segmenter == "sam3":
        segmenter += f":{sam3.DEFAULT_MODEL}"
    return (
        replace(settings, profile=profile, geometry=geometry, segmenter=segmenter),
        f"Profile: {profile}{why_profile}. Geometry: {geometry}{why_geometry}. "
        f"Masks: {segmenter}{why_masks}.",
    )


def identities(resolved: BuildSettings) -> tuple[str, str]:
    """Of the geometry and the segmenter. They are the same for every input."""
    geometry, segmenter = _geometry_model(resolved), _segmenter_model(resolved)
    return (geometry or SensorGeometry).identity, (segmenter or SuppliedMasks).identity


def _geometry_model(resolved: BuildSettings) -> Geometry | None:
    backend, models = split_choice(resolved.geometry)
    if backend == "da3":
        chunk = resolved.chunk or (_GPU_CHUNK if has_gpu_driver() else _CPU_CHUNK)
        return da3.Da3Geometry(models, chunk)
    return ColmapGeometry() if backend == "colmap" else None


def _segmenter_model(resolved: BuildSettings) -> Segmenter | None:
    backend, models = split_choice(resolved.segmenter)
    if backend == "sam3":
        return sam3.Sam3(*models)
    return DetrSam2() if backend == "detr-sam2" else None


def geometry_for(source: Source, resolved: BuildSettings) -> Geometry:
    if model := _geometry_model(resolved):
        return model
    if not isinstance(source, Capture):
        raise CrossgateError(f"--geometry sensor needs depth and poses; {source.path} has none.")
    return SensorGeometry(source)


def segmenter_for(source: Source, resolved: BuildSettings) -> Segmenter:
    if model := _segmenter_model(resolved):
        return model
    if not (isinstance(source, Capture) and source.mask_labels):
        raise CrossgateError(f"--segmenter supplied needs a masks/ folder; {source.path} has none.")
    return SuppliedMasks(source)
