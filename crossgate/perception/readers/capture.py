"""A capture: colour frames with poses, and perhaps measured depth and masks."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from crossgate._errors import CrossgateError
from crossgate._files import digest_of, key_of, parse_object, read_text
from crossgate.operators import Points
from crossgate.perception.conventions import PoseConvention
from crossgate.perception.images import (
    DEPTH_SIDE,
    FRAME_SIDE,
    as_frame,
    fit_within,
    open_image,
    pixel_centers,
    resample,
)
from crossgate.perception.interfaces import Frame, FrameGeometry, Mask, Source
from crossgate.perception.lenses import (
    Intrinsics,
    Lens,
    Undistortion,
    have_one_shape,
    undistortions,
)
from crossgate.perception.readers.depth_files import known_depth, read_depth, units_per_metre
from crossgate.perception.readers.numbers import lens_of_matrix
from crossgate.perception.sampling import select_frames

MILLIMETRES = 1000.0

_UPRIGHT_SHARE = 0.9
_MASK_LABELS = "masks/labels.json"
# A mirror would not fit the poses, so those orientations are only turned the right way up.
_EXIF_TURNS = {8: 1, 7: 1, 3: 2, 4: 2, 6: 3, 5: 3}
# The camera's axes after its picture is turned a quarter anticlockwise, as columns.
_QUARTER_TURN = np.array([[0, -1, 0, 0], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]], float)


@dataclass(frozen=True, eq=False)
class View:
    """One frame of a capture: a picture, any depth image, and a pose with OpenCV axes."""

    color: Path
    depth: Path | None
    T_world_camera: Points
    time: float | None = None
    confidence: Path | None = None
    """A picture that is 0 wherever the depth is not to be used, as ARKit's confidence is."""
    lens: Lens | None = None
    """That of its picture, if the capture's `K_color` does not hold for it."""


@dataclass(eq=False)
class Capture(Source):
    """A posed input whose frames are image files. Each `K` is a (3, 3) matrix in pixels."""

    path: Path
    views: Sequence[View]
    """Only those with a usable pose and depth."""
    skipped: int
    K_color: Points
    K_depth: Points | None
    """None if depth covers the same field of view as colour."""
    depth_units_per_metre: float
    warnings: tuple[str, ...] = ()
    up_axis: int | None = None
    """A phone saves its pictures as its sensor lies. This axis of its world turns them upright."""
    in_metres: bool = True
    """Whether the poses are known to be. With depth they must be."""
    pose_convention: PoseConvention = PoseConvention.OPENCV
    """That of its files, from which the reader has converted `views`."""
    is_depth_unit_stated: bool = False
    """Whether the user has vouched for it."""

    def __post_init__(self) -> None:
        if not self.views:
            raise CrossgateError(
                f"{self.path} holds no frame with colour, depth and a valid pose: a rigid matrix "
                "written row by row, or a position with a unit quaternion."
            )
        if self.skipped:
            self.warnings += (
                f"{self.skipped} frames with no picture, depth or valid pose were skipped.",
            )
        self._skip_views_without_masks()
        first, *others = (view.T_world_camera for view in self.views)
        if others and all(np.array_equal(first, pose) for pose in others):
            self.warnings += (
                "Every pose is the same, so the camera is taken to be fixed. If it moved, build "
                "from its pictures alone.",
            )

    @classmethod
    def of_lenses(cls, path: Path, views: Sequence[View], frames: int, **more: Any) -> Self:
        """For `views` that each have a lens, out of so many `frames`. Depth is in millimetres."""
        K = views[0].lens.as_matrix() if views and views[0].lens else np.eye(3)
        units = units_per_metre((view.depth for view in views), MILLIMETRES)
        more.setdefault("depth_units_per_metre", units)
        return cls(path, views, frames - len(views), K, None, **more)

    def _skip_views_without_masks(self) -> None:
        """Where most lack one, they are misnamed or for other frames, and reading one says so."""
        if (self.path / "masks").is_dir() and not (self.path / _MASK_LABELS).exists():
            self.warnings += ("masks/ has no labels.json, so it is not read as objects' masks.",)
        elif (self.path / "masks").is_dir():
            masked = [view for view in self.views if self._mask_path(view).exists()]
            if 0 < (lacking := len(self.views) - len(masked)) < len(masked):
                self.views = masked
                self.warnings += (f"{lacking} frames with no mask were skipped.",)

    def restate(self, depth_unit: float | None, poses: PoseConvention | None) -> None:
        """Take a user's word, in place of what its layout implies."""
        if depth_unit:
            self.depth_units_per_metre, self.is_depth_unit_stated = 1 / depth_unit, True
        if poses:
            reread = partial(self.pose_convention.reread, as_=poses)
            self.views = [replace(v, T_world_camera=reread(v.T_world_camera)) for v in self.views]
            self.pose_convention = poses

    @cached_property
    def has_depth(self) -> bool:
        return all(view.depth for view in self.views)

    def digest(self) -> str:
        return key_of(
            self._files_digest(),
            [(view.T_world_camera.tolist(), view.time) for view in self.views],
            [K.tolist() for K in (self.K_color, self.K_depth) if K is not None],
            self.mask_labels,
            *(astuple(view.lens) for view in self.views if view.lens),
        )

    def _files_digest(self) -> str:
        files = [f for view in self.views for f in (view.color, view.depth, view.confidence) if f]
        if self.mask_labels:
            files += [self._mask_path(view) for view in self.views]
        return digest_of(dict.fromkeys(files))

    def check(self) -> None:
        """Raise if the first frame and the calibration do not fit together."""
        self.geometry(0)
        next(self._colors([0]))

    def frames(self, key_count: int) -> Iterator[Frame]:
        times, poses = [view.time for view in self.views], [v.T_world_camera for v in self.views]
        for frame in select_frames(times, key_count, self._colors, poses):
            if frame.is_key:
                # A damaged file must stop the build now, before any stage is stored.
                self.geometry(frame.index)
                self.masks(frame.index)
            yield replace(frame, image=self._upright(frame.image))

    def _colors(self, chosen: Collection[int]) -> Iterator[Frame]:
        for index in chosen:
            view, size = self.views[index], fit_within(*self._color_size, FRAME_SIDE)
            image, lens = self._color(view), self._lens(view)
            if not have_one_shape(image.size, (lens.width, lens.height)):
                raise _misfit(view, image.size, lens)
            if undistortion := self._undistortions.get(lens):
                yield Frame(index, view.time, undistortion.of_picture(as_frame(image), size))
            else:
                yield Frame(index, view.time, as_frame(image, size))

    def _color(self, view: View) -> Image.Image:
        return open_image(view.color)

    def _depth(self, view: View) -> NDArray[Any]:
        assert view.depth is not None
        return read_depth(view.depth)

    def _confidence(self, path: Path) -> NDArray[Any]:
        return np.asarray(open_image(path).convert("L"))

    def geometry(self, index: int, *, with_depth: bool = True) -> FrameGeometry:
        view = self.views[index]
        ideal = self._undistortions.get(self._lens(view)) or self._lens(view)
        fx, fy, cx, cy = lens = ideal.intrinsics
        with_depth = with_depth and self.has_depth
        depth = self._upright(self._depth_in_color_view(view, lens)) if with_depth else None
        pose = view.T_world_camera
        for _ in range(self._quarter_turns):
            pose, (fx, fy, cx, cy) = pose @ _QUARTER_TURN, (fy, fx, cy, 1 - cx)
        return FrameGeometry(index, pose, (fx, fy, cx, cy), depth)

    def _lens(self, view: View) -> Lens:
        return view.lens or self._shared_lens

    @cached_property
    def _shared_lens(self) -> Lens:
        return lens_of_matrix(self.K_color, self._color_size, self.views[0].color)

    @cached_property
    def _undistortions(self) -> dict[Lens, Undistortion]:
        return undistortions({view.lens for view in self.views if view.lens}, self._color_size)

    @property
    def is_undistorted(self) -> bool:
        """Whether any of its frames differs from its picture by more than its size."""
        return any(v.lens and not v.lens.is_pinhole_for(self._color_size) for v in self.views)

    @cached_property
    def _quarter_turns(self) -> int:
        if self.up_axis is None:
            # Photographs lie as the sensor did, and their poses are for them as they lie.
            exif = {} if self.has_depth else self._color(self.views[0]).getexif()
            return _EXIF_TURNS.get(exif.get(ExifTags.Base.Orientation, 1), 0)
        leanings = np.mean([view.T_world_camera[:3, :2] for view in self.views], axis=0)
        shares = np.linalg.norm(leanings, axis=1)
        # A tool may have rewritten the poses for a world with another axis up.
        is_rewritten = shares[self.up_axis] < shares.max() / 2 and shares.max() > _UPRIGHT_SHARE
        right, down = leanings[shares.argmax() if is_rewritten else self.up_axis]
        return int(np.argmax([-down, right, down, -right]))

    def _upright(self, grid: NDArray[Any]) -> NDArray[Any]:
        return np.ascontiguousarray(np.rot90(grid, self._quarter_turns))

    @cached_property
    def mask_labels(self) -> dict[int, str]:
        """The label of each object number in the supplied masks. Empty if there are none."""
        path = self.path / _MASK_LABELS
        if not path.exists():
            return {}
        labels = parse_object(read_text(path), str(path))
        if not all(key.isdecimal() and isinstance(name, str) for key, name in labels.items()):
            raise CrossgateError(f'{path} must map object numbers to labels: {{"1": "sofa"}}.')
        return {int(key): name.strip() for key, name in labels.items() if int(key)}

    def masks(self, index: int) -> list[Mask]:
        if not self.mask_labels:
            return []
        numbers = _one_channel(path := self._mask_path(view := self.views[index]))
        if undistortion := self._undistortions.get(self._lens(view)):
            numbers = undistortion.of_grid(numbers, fit_within(*self._color_size, FRAME_SIDE))
        numbers = self._upright(numbers)
        present = [int(number) for number in np.unique(numbers) if number]
        if unknown := set(present) - set(self.mask_labels):
            raise CrossgateError(f"{path} shows object {min(unknown)}, which labels.json lacks.")
        return [Mask(self.mask_labels[n], 1.0, numbers == n, track=n) for n in present]

    def _mask_path(self, view: View) -> Path:
        return self.path / "masks" / f"{view.color.stem}.png"

    @cached_property
    def _color_size(self) -> tuple[int, int]:
        return self._color(self.views[0]).size

    def _depth_in_color_view(self, view: View, color: Intrinsics) -> NDArray[np.float32]:
        raw = known_depth(self._depth(view))
        if view.confidence:
            raw = raw * (resample(self._confidence(view.confidence), raw.shape) > 0)
        own = color
        if self.K_depth is not None:
            size = raw.shape[1], raw.shape[0]
            own = lens_of_matrix(self.K_depth, size, view.depth or view.color).intrinsics
        elif undistortion := self._undistortions.get(self._lens(view)):
            raw = undistortion.of_grid(raw, fit_within(*self._color_size, DEPTH_SIDE))
        lookups = []
        for axis, count in enumerate(fit_within(*self._color_size, DEPTH_SIDE)):
            rays = (pixel_centers(count) - color[axis + 2]) / color[axis]
            length = raw.shape[1 - axis]
            pixels = np.floor((rays * own[axis] + own[axis + 2]) * length).astype(int)
            # What the depth camera did not see is looked up in a border of zeros.
            lookups.append(np.clip(pixels, -1, length) + 1)
        columns, rows = lookups
        depth = np.pad(raw, 1)[np.ix_(rows, columns)].astype(float) / self.depth_units_per_metre
        return np.asarray(depth, np.float32)


def _one_channel(path: Path) -> NDArray[Any]:
    values = np.asarray(open_image(path))
    if values.ndim != 2:
        raise CrossgateError(f"{path} must hold one number a pixel, not a colour.")
    return values


def _misfit(view: View, size: tuple[int, int], lens: Lens) -> CrossgateError:
    return CrossgateError(
        f"{view.color} is {size[0]}x{size[1]}, and its camera is for pictures of "
        f"{lens.width}x{lens.height}. Was it turned or cropped?"
    )
