"""The share of a CPU-profile build of an RGB-D capture that is spent outside the models.

Usage: build_overhead.py [CAPTURE]. The default is a rendered room, where a detector finds little.
Imports, loading weights, Prefect, files and fusion all count as outside.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import crossgate
from crossgate.perception.masks import detr_sam2
from crossgate.simulation import living_room, write_capture

in_models: list[float] = []


def timed(function: Callable[..., Any]) -> Callable[..., Any]:
    def run(*arguments: Any) -> Any:
        start = time.perf_counter()
        result = function(*arguments)
        in_models.append(time.perf_counter() - start)
        return result

    return run


if __name__ == "__main__":
    detr_sam2._detect, detr_sam2._refine = timed(detr_sam2._detect), timed(detr_sam2._refine)
    with tempfile.TemporaryDirectory() as folder:
        capture = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(folder, "room")
        if len(sys.argv) == 1:
            write_capture(living_room(), capture, frames=48, width=640)
        start = time.perf_counter()
        crossgate.build(capture, store=Path(folder, "store"), profile="cpu", segmenter="detr-sam2")
        whole = time.perf_counter() - start
    print(f"{1 - sum(in_models) / whole:.1%} of the build is outside the models")
