"""Peak memory of a whole build at ten times the frames.

The masks are supplied, so that no model's weights hide what grows.
"""

import tempfile
from pathlib import Path

from measure import peak_memory

from crossgate.simulation import living_room, write_capture

_FEW, _MANY = 48, 480
_BUILD = "import crossgate, sys; crossgate.build(sys.argv[1], store=sys.argv[2], frames=2000)"

if __name__ == "__main__":
    peaks = []
    for count in (_FEW, _MANY):
        with tempfile.TemporaryDirectory() as folder:
            write_capture(living_room(), Path(folder, "room"), frames=count)
            peaks.append(peak_memory(_BUILD, Path(folder, "room"), Path(folder, "store")))
    print(f"{_MANY // _FEW} times the frames take {peaks[1] / peaks[0]:.2f} times the memory")
