"""The time and the peak memory of a piece of work."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from threading import Event, Thread
from typing import Any

import psutil

from crossgate._devices import device

_EVERY = 0.05


@dataclass
class Usage:
    seconds: float = 0.0
    memory: int = 0
    """Resident bytes of this process and its children, such as COLMAP."""
    gpu_memory: int = 0

    def __str__(self) -> str:
        gpu = f", {self.gpu_memory / 2**30:.1f} GiB on the GPU" * bool(self.gpu_memory)
        return f"{self.seconds:.1f} s, {self.memory / 2**30:.1f} GiB of memory{gpu}"


@contextmanager
def measuring_usage() -> Iterator[Usage]:
    usage, done, own = Usage(), Event(), psutil.Process()

    def watch() -> None:
        while True:
            with suppress(psutil.Error):
                now = sum(one.memory_info().rss for one in (own, *own.children(recursive=True)))
                usage.memory = max(usage.memory, now)
            if done.wait(_EVERY):
                return

    if cuda := _cuda_in_use():
        cuda.reset_peak_memory_stats(device())
    start = time.perf_counter()
    (watcher := Thread(target=watch, daemon=True)).start()
    try:
        yield usage
    finally:
        usage.seconds = time.perf_counter() - start
        done.set()
        watcher.join()
        if cuda := _cuda_in_use():
            usage.gpu_memory = cuda.max_memory_allocated(device())


def _cuda_in_use() -> Any:
    torch = sys.modules.get("torch")
    return torch.cuda if torch and torch.cuda.is_initialized() and device() != "cpu" else None
