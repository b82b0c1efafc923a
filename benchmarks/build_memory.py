"""Peak memory of a whole build at ten times the frames.

Usage: build_memory.py [CAPTURE]

By default the room is rendered and its masks are supplied, so that no model's weights hide what
grows. With a real CAPTURE it is the default build, at a tenth of its frames and at all of them.
"""

import sys
import tempfile
from pathlib import Path

from measure import peak_memory

from crossgate.perception.readers import open_input
from crossgate.pipeline.settings import MAX_FRAMES
from crossgate.simulation import living_room, write_capture

_RENDERED = 480
_BUILD = "import crossgate, sys; crossgate.build(sys.argv[1], store=sys.argv[2], frames={})"

if __name__ == "__main__":
    given = Path(sys.argv[1]) if sys.argv[1:] else None
    most = sum(1 for _ in open_input(given).frames(MAX_FRAMES)) if given else _RENDERED
    peaks = []
    for count in (most // 10, most):
        with tempfile.TemporaryDirectory() as folder:
            capture = given or Path(folder, "room")
            if not given:
                write_capture(living_room(), capture, frames=count)
            peaks.append(peak_memory(_BUILD.format(count), capture, Path(folder, "store")))
    print(f"{most} frames take {peaks[1] / peaks[0]:.2f} times the memory of {most // 10}")
