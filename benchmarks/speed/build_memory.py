"""Peak memory of a whole build at ten times the frames.

One room is rendered and its masks are supplied, so that no model's weights hide what grows. With
data, a real capture also gets the default build, at a tenth of its frames and at all of them.
"""

import tempfile
from pathlib import Path

from benchmarks.library.files import Setup
from benchmarks.library.processes import peak_memory
from benchmarks.library.rooms import input_of
from crossgate.perception.readers import open_input
from crossgate.pipeline.build.settings import MAX_FRAMES
from crossgate.simulation import living_room, write_capture

_RENDERED = 480
_BUILD = "import crossgate, sys; crossgate.build(sys.argv[1], store=sys.argv[2], frames={})"


def run(setup: Setup) -> None:
    compare(None)
    if setup.given_data:
        compare(input_of(setup.data, "scene0000_00"))


def compare(given: Path | None) -> None:
    most = sum(1 for _ in open_input(given).frames(MAX_FRAMES)) if given else _RENDERED
    peaks = []
    for count in (most // 10, most):
        with tempfile.TemporaryDirectory() as folder:
            capture = given or Path(folder, "room")
            if not given:
                write_capture(living_room(), capture, frames=count)
            peaks.append(peak_memory(_BUILD.format(count), capture, Path(folder, "store")))
    print(f"{most} frames take {peaks[1] / peaks[0]:.2f} times the memory of {most // 10}")
