"""A folder of pictures, taken as the frames of a video that records no times."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from PIL import ImageOps

from crossgate._errors import CrossgateError
from crossgate._files import digest_of
from crossgate.perception.images import as_frame, open_image
from crossgate.perception.interfaces import Frame
from crossgate.perception.sampling import select_frames


class FrameFolder:
    def __init__(self, path: Path, pictures: list[Path]) -> None:
        self.path, self._pictures = path, pictures
        self.warnings: tuple[str, ...] = ()

    def digest(self) -> str:
        return digest_of(self._pictures)

    def check(self) -> None:
        next(self._read([0]))

    def frames(self, key_count: int) -> Iterator[Frame]:
        return select_frames([None] * len(self._pictures), key_count, self._read)

    def _read(self, chosen: Iterable[int]) -> Iterator[Frame]:
        first: tuple[Path, tuple[int, int]] | None = None
        for index in chosen:
            path = self._pictures[index]
            image = ImageOps.exif_transpose(open_image(path))
            if image.mode.startswith(("I", "F")):
                raise CrossgateError(
                    f"{path} looks like a depth image. A capture needs its poses and calibration "
                    "too, and a folder of frames only colour pictures."
                )
            first = first or (path, image.size)
            if image.size != first[1]:
                raise CrossgateError(
                    f"{path} is not the size of {first[0].name}, once both are upright. The "
                    "frames of a folder must come from one camera, held one way."
                )
            yield Frame(index, None, as_frame(image))
