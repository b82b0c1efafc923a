"""Record3D's `.r3d`, which is a ZIP archive, or the folder that unpacking one gives."""

import io
import zipfile
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydantic import BaseModel, Field, FiniteFloat

from crossgate._archives import check_expansion, reading_archive
from crossgate._errors import CrossgateError
from crossgate._files import digest_of, parse_object, validate
from crossgate.perception.conventions import OPENGL_TO_OPENCV, PoseConvention
from crossgate.perception.images import open_image
from crossgate.perception.interfaces import Frame, Source
from crossgate.perception.layouts import NamedLayout, holds
from crossgate.perception.lenses import Lens
from crossgate.perception.readers.capture import Capture, View
from crossgate.perception.readers.numbers import camera_matrix, check_intrinsics, lens_of_matrix
from crossgate.perception.readers.poses import from_xyzw
from crossgate.perception.sampling import select_frames

_IDENTITY = [0, 0, 0, 1, 0, 0, 0]
_FILM_WIDTH_MM = 36
_NO_POSES = (
    "Record3D's front camera records no poses, so the pictures are read as a plain video, without "
    "their depth. Record with the rear LiDAR camera for measured lengths."
)
_Side = Annotated[int, Field(gt=0, le=4096)]


class _Metadata(BaseModel):
    K: Annotated[list[FiniteFloat], Field(min_length=9, max_length=9)]
    """Column by column."""
    poses: list[Annotated[list[float], Field(min_length=7, max_length=7)]]
    w: Annotated[int, Field(gt=0)]
    h: Annotated[int, Field(gt=0)]
    dw: _Side | None = None
    dh: _Side | None = None
    fps: Annotated[float, Field(gt=0)] | None = None
    times: list[FiniteFloat] = Field([], alias="frameTimestamps")
    lenses: list[tuple[float, float, float, float]] = Field([], alias="perFrameIntrinsicCoeffs")

    def lens_of(self, frame: int, image: Path) -> Lens | None:
        if len(self.lenses) != len(self.poses):
            return None
        return lens_of_matrix(camera_matrix(*self.lenses[frame]), (self.w, self.h), image)

    def time_of(self, frame: int) -> float | None:
        if len(self.times) == len(self.poses):
            return self.times[frame] - self.times[0]
        return frame / self.fps if self.fps else None

    @property
    def depth_shapes(self) -> list[tuple[int, int]]:
        """Older versions leave it out. It is then the LiDAR's or the front camera's."""
        if self.dh and self.dw:
            return [(self.dh, self.dw)]
        return [(256, 192), (640, 480)] if self.h > self.w else [(192, 256), (480, 640)]


class _Files:
    """The recording's files by their paths, as if the archive were a folder."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._archive = None
        if root.is_file():
            with reading_archive(root):
                self._archive = zipfile.ZipFile(root)
            check_expansion(root, self._archive)

    def read(self, path: Path) -> bytes:
        with reading_archive(self._root):
            return self._archive.read(self._member(path)) if self._archive else path.read_bytes()

    def __contains__(self, path: Path) -> bool:
        return self._member(path) in self._names if self._archive else path.is_file()

    @cached_property
    def _names(self) -> set[str]:
        return set(self._archive.namelist() if self._archive else ())

    def _member(self, path: Path) -> str:
        return path.relative_to(self._root).as_posix()


class _Record3dCapture(Capture):
    files: _Files
    depth_shapes: list[tuple[int, int]]

    def _files_digest(self) -> str:
        return digest_of([self.path]) if self.path.is_file() else super()._files_digest()

    def _color(self, view: View) -> Image.Image:
        return open_image(view.color, io.BytesIO(self.files.read(view.color)))

    def _depth(self, view: View) -> NDArray[Any]:
        assert view.depth is not None
        return self._grid(view.depth, "<f4")

    def _confidence(self, path: Path) -> NDArray[Any]:
        return self._grid(path, "u1")

    def _grid(self, path: Path, dtype: str) -> NDArray[Any]:
        by_size = {h * w * np.dtype(dtype).itemsize: (h, w) for h, w in self.depth_shapes}
        try:
            # Room for one byte too many shows a wrong size, and lets nothing expand further.
            data = imagecodecs.lzfse_decode(self.files.read(path), out=max(by_size) + 1)
        except (imagecodecs.LzfseError, ValueError):
            data = b""
        if len(data) not in by_size:
            shapes = " or ".join(f"{width}x{height}" for height, width in self.depth_shapes)
            raise CrossgateError(f"{path} is damaged, or does not hold {shapes} values.")
        return np.frombuffer(data, dtype).reshape(by_size[len(data)])


class _Unposed(Source):
    """The pictures of a recording whose poses only hold the place of real ones."""

    warnings = (_NO_POSES,)

    def __init__(self, capture: _Record3dCapture) -> None:
        super().__init__(capture.path)
        self._capture = capture

    @property
    def focal_35mm(self) -> float:
        return float(_FILM_WIDTH_MM * self._capture.K_color[0, 0] / max(self._capture._color_size))

    def digest(self) -> str:
        return self._capture.digest()

    def frames(self, key_count: int) -> Iterator[Frame]:
        times = [view.time for view in self._capture.views]
        return select_frames(times, key_count, self._capture._colors)


def read_record3d(path: Path) -> Source:
    files, where = _Files(path), str(path / "metadata")
    text = files.read(path / "metadata").decode(errors="replace")
    metadata = validate(_Metadata, parse_object(text, where), where)
    views = []
    for frame, numbers in enumerate(metadata.poses):
        color, depth, trust = (path / f"rgbd/{frame}.{kind}" for kind in ("jpg", "depth", "conf"))
        pose = from_xyzw(numbers[4:], numbers[:4])
        if pose is not None and color in files and depth in files:
            known = trust if trust in files else None
            time, lens = metadata.time_of(frame), metadata.lens_of(frame, color)
            views.append(View(color, depth, pose @ OPENGL_TO_OPENCV, time, known, lens))
    K = check_intrinsics(np.reshape(metadata.K, (3, 3)).T, where)
    capture = _Record3dCapture(
        path,
        views,
        len(metadata.poses) - len(views),
        K,
        None,
        1,
        up_axis=1,
        pose_convention=PoseConvention.OPENGL,
    )
    capture.files, capture.depth_shapes = files, metadata.depth_shapes
    is_unposed = len(views) > 1 and all(numbers == _IDENTITY for numbers in metadata.poses)
    return _Unposed(capture) if is_unposed else capture


READER = NamedLayout(
    lambda path: (
        holds(path, "metadata", "rgbd") if path.is_dir() else path.suffix.lower() == ".r3d"
    ),
    read_record3d,
)
