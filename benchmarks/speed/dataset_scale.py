"""Building many small scenes: against fewer, against a rerun, and on two workers against one.

The masks are supplied, so that no model hides what grows.
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.library.files import Setup
from benchmarks.library.processes import CROSSGATE, peak_memory, seconds
from crossgate.simulation import living_room, write_capture

_FEW, _MANY = 100, 1000
_BUILD = "import crossgate, sys; crossgate.build(sys.argv[1], store=sys.argv[2])"


def write_scenes(work: Path) -> None:
    write_capture(living_room(), work / "room", frames=6, width=96)
    pose = np.loadtxt(work / "room/pose/0.txt")
    for number in range(_MANY):
        folder = work / "many" / ("few" if number < _FEW else "rest") / str(number)
        shutil.copytree(work / "room", folder)
        # No two may share a stage.
        pose[0, 3] += 1e-9
        np.savetxt(folder / "pose/0.txt", pose)


def first_run(inputs: Path, store: Path) -> tuple[float, int]:
    start = time.perf_counter()
    peak = peak_memory(_BUILD, inputs, store)
    return time.perf_counter() - start, peak


def run(setup: Setup) -> None:
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        write_scenes(work)
        build = [*CROSSGATE, "build"]
        few, few_peak = first_run(work / "many/few", work / "few-store")
        many, many_peak = first_run(work / "many", work / "store")
        print(f"{_MANY} scenes against {_FEW}: {many / few:.2f} times the time, ", end="")
        print(f"{many_peak / few_peak:.2f} times the memory")

        again = seconds(*build, work / "many", "--store", work / "store")
        print(f"A rerun over {_MANY}: {again / many:.2%} of the first run")
        one = min(seconds(*build, work / "many/few/0", "--store", work / "store") for _ in range(3))
        torch = min(seconds(sys.executable, "-c", "import torch") for _ in range(3))
        print(f"A rerun over one: {one / torch:.2f} times importing torch")

        two = seconds(*build, work / "many", "--store", work / "ray-store", "--workers", 2)
        print(f"Two workers against one, on {_MANY}: {many / two:.2f} times as fast")
