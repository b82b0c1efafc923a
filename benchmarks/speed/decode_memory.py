"""Peak memory of reading a long video against a short one, each in a fresh process."""

import tempfile
from pathlib import Path

import av
import numpy as np

from benchmarks.library.files import Setup
from benchmarks.library.processes import peak_memory

_SHORT, _LONG = 100, 4000
_READ = """
import pathlib, sys
from crossgate.perception.readers import open_input
for frame in open_input(pathlib.Path(sys.argv[1])).frames(48):
    pass
"""


def write_video(path: Path, frames: int) -> None:
    image = np.random.default_rng(0).integers(256, size=(720, 1280, 3), dtype=np.uint8)
    frame = av.VideoFrame.from_ndarray(image, format="rgb24").reformat(format="yuv420p")
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=30, options={"preset": "ultrafast"})
        stream.height, stream.width = image.shape[:2]
        for index in range(frames):
            frame.pts = index
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def run(setup: Setup) -> None:
    with tempfile.TemporaryDirectory() as folder:
        peaks = []
        for count in (_SHORT, _LONG):
            write_video(Path(folder, "video.mp4"), count)
            peaks.append(peak_memory(_READ, Path(folder, "video.mp4")))
    print(f"{_LONG // _SHORT} times the frames take {peaks[1] / peaks[0]:.2f} times the memory")
