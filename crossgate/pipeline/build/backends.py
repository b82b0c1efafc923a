"""The backends that settings mean for one input on this machine."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from crossgate._devices import asked_device, device, may_use_gpu
from crossgate._errors import CrossgateError
from crossgate._models import find_checkpoint
from crossgate._registry import Loaded
from crossgate.perception.conforming import conform_labels
from crossgate.perception.geometry import GEOMETRY, da3
from crossgate.perception.interfaces import Geometry, Segmenter, Source
from crossgate.perception.masks import OPEN_SEGMENTER, SEGMENTERS, sam3
from crossgate.perception.readers.capture import Capture
from crossgate.pipeline.build.settings import BuildSettings
from crossgate.vocabulary.names import worth_searching

# The first is DA3-Streaming's. Attention across a chunk grows with its square, too fast for a CPU.
_GPU_CHUNK, _CPU_CHUNK = 120, 16


def choose_profile(asked: str) -> tuple[str, str]:
    """The profile, and why if it was left to `auto`. That never starts a large download."""
    if asked != "auto":
        return asked, ""
    if asked_device() == "cpu":
        return "cpu", ", as that device was asked for"
    if not may_use_gpu():
        return "cpu", ", as there is no CUDA GPU"
    if not find_checkpoint(sam3.DEFAULT_MODEL):
        return "cpu", ", as SAM3 is not downloaded (--profile paper does that)"
    try:
        da3.check_installed()
    except CrossgateError:
        return "cpu", ", as Depth Anything 3 is not installed (see crossgate doctor)"
    if device() == "cpu":
        return "cpu", ", as torch finds no CUDA GPU"
    return "paper", ", as a CUDA GPU, SAM3 and Depth Anything 3 are all here"


def resolve(settings: BuildSettings, source: Source | None) -> tuple[BuildSettings, str]:
    """The settings with nothing left to `auto`, and a sentence on what was chosen and why.

    With no `source` they are those for a plain video.
    """
    profile, why_profile = choose_profile(settings.profile)
    geometry, segmenter, why_geometry, why_masks = settings.geometry, settings.segmenter, "", ""
    capture = source if isinstance(source, Capture) else None
    if geometry == "auto" and capture and capture.has_depth:
        geometry, why_geometry = "sensor", ", the capture's own depth and poses"
    elif geometry == "auto" and capture and profile == "cpu":
        geometry, why_geometry = "stereo", ", from the capture's own poses"
    elif geometry == "auto":
        geometry = "da3" if profile == "paper" else "colmap"
    if geometry == "da3":
        paper = profile == "paper"
        geometry += ":" + ",".join(da3.PAPER_MODELS if paper else da3.APACHE_MODELS)
        why_geometry = ", which is not for commercial use" if paper else ""
    if segmenter == "auto" and capture and capture.mask_labels:
        segmenter, why_masks = "supplied", " with the capture"
    elif segmenter == "auto":
        segmenter = "sam3" if profile == "paper" else OPEN_SEGMENTER
    if segmenter == "sam3":
        segmenter += f":{sam3.DEFAULT_MODEL}"
    return (
        replace(settings, profile=profile, geometry=geometry, segmenter=segmenter),
        f"Profile: {profile}{why_profile}. Geometry: {geometry}{why_geometry}. "
        f"Masks: {segmenter}{why_masks}.",
    )


def geometry_for(source: Source | None, resolved: BuildSettings) -> Loaded[Geometry]:
    """Without a `source` it serves only to tell its identity."""
    chunk = resolved.chunk or (_GPU_CHUNK if may_use_gpu() else _CPU_CHUNK)
    return GEOMETRY.create(resolved.geometry, source=source, chunk=chunk)


def segmenter_for(source: Source | None, resolved: BuildSettings) -> Loaded[Segmenter]:
    return SEGMENTERS.create(resolved.segmenter, source=source)


def labels_for(segmenter: Loaded[Segmenter], names: Sequence[str] | None) -> list[str]:
    with segmenter.blamed():
        return conform_labels(segmenter.part.labels_for(names))


def new_labels(
    segmenter: Loaded[Segmenter], wanted: Iterable[str], searched: Iterable[str]
) -> list[str]:
    """The further labels that these names call for, of those that it can search."""
    labels = list(searched)
    known = len(labels)
    # Short names first, so that "table" is searched for and "tables" is not.
    for name in sorted(set(wanted), key=lambda name: (len(name), name)):
        if worth_searching(name, labels):
            labels.append(name)
    return [new for new in labels_for(segmenter, labels[known:]) if new not in labels[:known]]
