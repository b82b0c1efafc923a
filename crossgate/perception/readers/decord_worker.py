"""Run as `decord_worker.py VIDEO SIDE FRAME_COUNT INDEX...`. It imports nothing of crossgate.

For each index it writes a line with a length, then that many bytes of `.npy`.
"""

import io
import sys

import decord
import numpy as np
from PIL import Image


def main(path: str, side: int, expected: int, *indices: int) -> None:
    video = decord.VideoReader(path, num_threads=1)
    if len(video) != expected:
        print(f"it counts {len(video)} frames where the file holds {expected}")
        return
    for index in indices:
        pixels = video[index].asnumpy()
        # It takes the padding of a narrow, rotated frame for a fourth channel.
        if pixels.shape[2] != 3:
            print("it garbles frames of this size")
            return
        image = Image.fromarray(pixels)
        image.thumbnail((side, side))
        data = io.BytesIO()
        np.save(data, np.asarray(image))
        sys.stdout.buffer.write(b"%d\n%s" % (data.tell(), data.getvalue()))
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
