"""Checks to make before a long run. None of them downloads weights or writes to the store."""

import importlib.util
import os
import platform
import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

from PIL import Image

from crossgate import _version
from crossgate._devices import device, free_gpu_memory, may_use_gpu, try_an_operation
from crossgate._errors import CrossgateError, first_line
from crossgate._models import check_access, find_checkpoint
from crossgate._registry import Registry
from crossgate.context import Store
from crossgate.perception.geometry import da3, loops
from crossgate.perception.masks import OPEN_SEGMENTER, detr_sam2, sam2_siglip
from crossgate.pipeline.build.backends import resolve
from crossgate.pipeline.build.settings import PARTS, BuildSettings, split_choice
from crossgate.skills.catalog import SKILLS
from crossgate.vlm import Picture, VlmSettings, open_vlm, split_spec
from crossgate.vlm.settings import VLMS

_GIB = 2**30
_LOW_DISK, _NO_DISK = 10 * _GIB, _GIB // 2
# The makers of DA3 report 28.3 GB for chunks of 120 frames.
_PAPER_GPU_MEMORY = 30 * _GIB
_TRIAL_FRAME = (640, 480)
_PACKAGES = ("av", "polars", "prefect", "pyarrow", "torch", "torchvision", "transformers")


@dataclass(frozen=True)
class Finding:
    topic: str
    status: Literal["ok", "warning", "problem"]
    text: str
    """What was found and, unless that is fine, the fix."""


class _Doubt(CrossgateError):
    """A run would work, but perhaps not as the user hopes."""


def examine(settings: BuildSettings, vlm: VlmSettings, store: Store) -> Iterator[Finding]:
    resolved, choices = resolve(settings, None)
    python = f"Python {platform.python_version()} on {platform.platform()}"
    yield Finding("version", "ok", f"crossgate {_version.version()}, {python}.")
    yield Finding("settings", "ok", f"For a plain video. {choices}")
    geometry, weights = split_choice(resolved.geometry)
    segmenter, mask_weights = split_choice(resolved.segmenter)
    kind, name = split_spec(vlm)

    checks: list[tuple[str, Callable[[], str]]] = [
        ("device", partial(_device, heavy=geometry == "da3" or segmenter == "sam3")),
        ("packages", _packages),
    ]
    if geometry == "da3":
        checks.append(("packages", _da3))
    if settings.decoder == "decord":
        checks.append(("packages", _decord))
    models: list[tuple[str, str | None]] = [(model, None) for model in weights + mask_weights]
    models += [loops.DINOV2] if geometry == "da3" else []
    models += detr_sam2.CHECKPOINTS if segmenter == "detr-sam2" else ()
    models += sam2_siglip.CHECKPOINTS if segmenter == OPEN_SEGMENTER else ()
    models += [(name, None)] if kind == "hf" else []
    checks += [("weights", partial(_weights, *model)) for model in models]
    if kind in ("http", "https"):
        checks.append(("server", partial(_server, vlm)))
    elif kind not in ("none", *VLMS.installed):
        checks.append(("plug-ins", partial(_plugin, VLMS, vlm.vlm, CrossgateError)))
    for registry in (SKILLS, VLMS, *PARTS.values()):
        checks += [
            ("plug-ins", partial(_plugin, registry, one, _Doubt)) for one in registry.installed
        ]
    checks += [("disk", partial(_disk, store.root, "--store")), ("disk", _hub_disk)]
    for topic, check in checks:
        try:
            yield Finding(topic, "ok", check())
        except CrossgateError as error:
            yield Finding(topic, "warning" if isinstance(error, _Doubt) else "problem", str(error))


def _plugin(registry: Registry[Any], choice: str, severity: type[CrossgateError]) -> str:
    try:
        return f"The {registry.kind} {registry.name_of(choice)} can be imported."
    except CrossgateError as error:
        raise severity(str(error)) from error


def _import(name: str) -> None:
    try:
        importlib.import_module(name)
    # A package that was built against another's wrong version can raise anything.
    except Exception as error:
        raise CrossgateError(
            f"{name} cannot be imported ({first_line(error)}). In crossgate's checkout run: "
            "pip install --constraint constraints.txt ."
        ) from error


def _device(*, heavy: bool) -> str:
    _import("torch")
    import torch

    try:
        try_an_operation()
    except RuntimeError as error:
        raise CrossgateError(
            f"A small operation failed on {device()} ({first_line(error)}). Mend torch or its "
            "driver, or pass --device cpu."
        ) from error
    if (free := free_gpu_memory()) is not None:
        found = f"{torch.cuda.get_device_name(device())} with {free / _GIB:.0f} GiB free."
        if heavy and free < _PAPER_GPU_MEMORY:
            raise _Doubt(f"{found} DA3 will take smaller chunks, and drift more. Free the GPU.")
        return found
    if may_use_gpu():
        raise _Doubt("torch sees no GPU. Check CUDA_VISIBLE_DEVICES, and that torch has CUDA.")
    if heavy:
        raise _Doubt("On a CPU, SAM3 and DA3 will be very slow. Use --profile cpu.")
    return f"{os.cpu_count()} CPU cores, and no GPU in use."


def _packages() -> str:
    for name in _PACKAGES:
        # Importing Prefect would make its home and report analytics.
        if name != "prefect":
            _import(name)
    return ", ".join(f"{name} {version(name)}" for name in _PACKAGES) + "."


def _da3() -> str:
    da3.check_installed()
    _import("cv2")
    return "Depth Anything 3 is installed."


def _decord() -> str:
    if importlib.util.find_spec("decord") is None:
        raise CrossgateError("decord is missing. Run: pip install '.[decord]'")
    return "decord is installed."


def _weights(name: str, revision: str | None) -> str:
    if checkpoint := find_checkpoint(name, revision):
        if not any(checkpoint.folder.glob("*.safetensors")):
            raise CrossgateError(f"{name} holds no .safetensors file. Copy the weights there.")
        return f"{name} is at hand."
    check_access(name)
    return f"{name} will be downloaded on first use."


def _server(vlm: VlmSettings) -> str:
    """A server can be up, and still refuse this many pictures or tokens."""
    # These pictures lie outside the store, which is all that a server may read by path.
    vlm = replace(vlm, form="images") if vlm.form == "paths" else vlm
    with open_vlm(vlm) as model, tempfile.TemporaryDirectory(prefix="crossgate-") as folder:
        assert model is not None
        pictures = [Picture(Path(folder, f"{n}.jpg"), float(n)) for n in range(model.frames)]
        for number, picture in enumerate(pictures):
            Image.new("RGB", _TRIAL_FRAME, (number % 256, 128, 128)).save(picture.path)
        sent = f"{len(pictures)} frames of {_TRIAL_FRAME[0]} by {_TRIAL_FRAME[1]} pixels"
        try:
            model.reply(pictures, "Is one more than two? Answer with 0 or 1.", pattern="[01]")
        except CrossgateError as error:
            advice = " Raise the server's limits, or lower --vlm-frames or --vlm-max-tokens."
            has_advice = "--vlm-frames" in str(error)
            raise CrossgateError(f"With {sent}: {error}{'' if has_advice else advice}") from error
        return f"The server answered a request with {sent}."


def _hub_disk() -> str:
    from huggingface_hub.constants import HF_HUB_CACHE

    return _disk(Path(HF_HUB_CACHE), "HF_HOME")


def _disk(path: Path, setting: str) -> str:
    folder = next(folder for folder in (path, *path.parents) if folder.exists())
    if not os.access(folder, os.W_OK):
        raise CrossgateError(f"{folder} cannot be written. Point {setting} elsewhere.")
    free = shutil.disk_usage(folder).free
    found = f"{free / _GIB:.1f} GiB free for {path}."
    if free < _LOW_DISK:
        kind = CrossgateError if free < _NO_DISK else _Doubt
        raise kind(f"{found} Make room, or point {setting} at a larger disk.")
    return found
