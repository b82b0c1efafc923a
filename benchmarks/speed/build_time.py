"""The default build of a real capture and of a real video, against importing torch."""

import sys
import tempfile

from benchmarks.library.files import Setup
from benchmarks.library.processes import CROSSGATE, seconds
from benchmarks.library.rooms import input_of


def run(setup: Setup) -> None:
    torch = min(seconds(sys.executable, "-c", "import torch") for _ in range(3))
    for scene in ("scene0378_00", "scene0088_01") if setup.given_data else ():
        with tempfile.TemporaryDirectory() as store:
            taken = seconds(*CROSSGATE, "build", input_of(setup.data, scene), "--store", store)
        print(f"{scene}: {taken:.0f} s, or {taken / torch:.0f} times importing torch", flush=True)
