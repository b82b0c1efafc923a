"""Which device the models run on, at what precision, and what its failures mean."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

from crossgate._errors import OutOfGpuMemoryError, SetupError, first_line

DEVICE_VARIABLE = "CROSSGATE_DEVICE"
_OTHER_DEVICE = f"choose another device with --device or {DEVICE_VARIABLE}"
# Only torch's own allocator raises OutOfMemoryError. CUDA's start and its libraries say these.
_GPU_IS_FULL = re.compile(r"CUDA (?:\w+ )?error: out of memory|_STATUS_ALLOC_FAILED")
_NO_KERNELS = re.compile(r"no kernel image|_STATUS_ARCH_MISMATCH|unsupported toolchain")


def require(package: str) -> None:
    """An install that only asks about stored scenes has none of the packages that run models."""
    if find_spec(package) is None:
        raise SetupError(
            f"This runs a model, and {package} is not installed. Build on another machine and use "
            "a served --vlm, or run `pip install .` in crossgate's checkout."
        )


def import_torch() -> Any:
    require("torch")
    import torch

    return torch


def asked_device() -> str:
    asked = os.environ.get(DEVICE_VARIABLE, "").strip().lower() or "auto"
    if not re.fullmatch(r"auto|cpu|cuda(?::(?:0|[1-9][0-9]{0,2}))?", asked):
        raise SetupError(f"The device must be auto, cpu, cuda or cuda:N, not {asked[:40]!r}.")
    return asked


def may_use_gpu() -> bool:
    """Asked before torch is, which spares a machine without one that import."""
    asked = asked_device()
    return shutil.which("nvidia-smi") is not None if asked == "auto" else asked != "cpu"


def device() -> str:
    asked = asked_device()
    if asked == "cpu":
        return asked
    cuda = import_torch().cuda
    if asked == "auto":
        return "cuda" if cuda.is_available() else "cpu"
    count = cuda.device_count() if cuda.is_available() else 0
    if int(asked.partition(":")[2] or 0) >= count:
        raise SetupError(f"The device {asked} was asked for, and torch sees {count} GPU(s).")
    return asked


def precision() -> Any:
    """Half precision on CUDA. Most CPUs only emulate it, slowly."""
    torch = import_torch()
    if device() == "cpu":
        return torch.float32
    major, _ = torch.cuda.get_device_capability(device())
    return torch.bfloat16 if major >= 8 else torch.float16


def fastest_precision() -> Any:
    """For models that bear 16 bits anywhere. Some CPUs have instructions for bfloat16."""
    torch = import_torch()
    is_native = device() == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if is_native else precision()


def free_gpu_memory() -> int | None:
    """In bytes, or None without a GPU."""
    if device() == "cpu":
        return None
    with reporting_gpu_errors("CUDA"):
        release_gpu_memory()
        return int(import_torch().cuda.mem_get_info(device())[0])


def release_gpu_memory() -> None:
    """torch keeps what it once needed, which a server on the same GPU could use."""
    import_torch().cuda.empty_cache()


def try_an_operation() -> None:
    """torch calls a GPU available even if it has no kernels for it."""
    torch = import_torch()
    with reporting_gpu_errors("A small matrix product"):
        ones = torch.ones(8, 8, device=device(), dtype=precision())
        (ones @ ones).sum().item()


@contextmanager
def reporting_gpu_errors(name: str) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if isinstance(error, import_torch().OutOfMemoryError) or _GPU_IS_FULL.search(str(error)):
            raise OutOfGpuMemoryError(
                f"{name} ran out of GPU memory. Free the GPU (vLLM takes all of one), or "
                f"{_OTHER_DEVICE}."
            ) from error
        if _NO_KERNELS.search(str(error)):
            raise SetupError(
                f"This build of torch cannot run on this GPU ({first_line(error)}). Install one "
                f"that can, or {_OTHER_DEVICE}, such as cpu."
            ) from error
        raise
