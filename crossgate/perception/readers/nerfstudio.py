"""The `transforms.json` of nerfstudio and instant-ngp, which most scanning apps can export."""

import math
from pathlib import Path, PureWindowsPath
from typing import Annotated

import numpy as np
from pydantic import AliasChoices, BaseModel, Field, ValidationError

from crossgate._errors import CrossgateError
from crossgate._files import parse_object, read_text
from crossgate.perception.conventions import OPENGL_TO_OPENCV, PoseConvention
from crossgate.perception.images import open_image
from crossgate.perception.layouts import PICTURE_SUFFIXES, NamedLayout, holds, natural_order
from crossgate.perception.lenses import Lens
from crossgate.perception.readers.capture import MILLIMETRES, Capture, View
from crossgate.perception.readers.depth_files import read_depth, units_per_metre
from crossgate.perception.readers.numbers import stated_lens
from crossgate.perception.readers.poses import rigid

_FILE = "transforms.json"
# Depth that was drawn from COLMAP's points is this sparse, and is not in millimetres.
_LEAST_DEPTH_SHARE = 0.1

_FISHEYES = ("OPENCV_FISHEYE", "FISHEYE", "SIMPLE_RADIAL_FISHEYE", "RADIAL_FISHEYE")
_PERSPECTIVES = ("OPENCV", "PINHOLE", "SIMPLE_PINHOLE", "SIMPLE_RADIAL", "RADIAL", "PERSPECTIVE")

_Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class _Lens(BaseModel):
    camera_model: str | None = None
    is_fisheye: bool | None = None
    fl_x: _Positive | None = None
    fl_y: _Positive | None = None
    cx: _Positive | None = None
    cy: _Positive | None = None
    w: _Positive | None = None
    h: _Positive | None = None
    camera_angle_x: Annotated[float, Field(gt=0, lt=math.pi)] | None = None
    k1: float | None = None
    k2: float | None = None
    k3: float | None = None
    k4: float | None = None
    p1: float | None = None
    p2: float | None = None
    distortion_params: list[float] | None = None
    """k1 to k4, then p1 and p2."""


class _Frame(_Lens):
    file_path: str
    depth_file_path: str | None = Field(
        None, validation_alias=AliasChoices("depth_file_path", "depth_path")
    )
    mask_path: str | None = None
    transform_matrix: Annotated[
        list[tuple[float, float, float, float]], Field(min_length=3, max_length=4)
    ]


class _Transforms(_Lens):
    frames: Annotated[list[_Frame], Field(min_length=1)]
    integer_depth_scale: _Positive | None = None
    """What one step of depth is, in the unit of the poses."""


def read_nerfstudio(path: Path) -> Capture:
    file = path / _FILE
    try:
        listed = _Transforms.model_validate(parse_object(read_text(file), str(file)))
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise CrossgateError(f"{file} is not valid at {where}: {first['msg']}.") from error
    frames = {_file(path, frame.file_path): frame for frame in listed.frames}
    colors = [color for color in natural_order(frames) if color.is_file()]
    if not colors:
        raise CrossgateError(f"{file} names no picture that exists, such as {next(iter(frames))}.")
    depths, warnings = _depths(path, {color: frames[color] for color in colors})
    views, size = [], open_image(colors[0]).size
    for color in colors:
        frame = frames[color]
        pose = np.vstack([frame.transform_matrix, [0, 0, 0, 1]])[:4] @ OPENGL_TO_OPENCV
        if rigid(pose) is not None and (color in depths or not depths):
            mask = _file(path, frame.mask_path) if frame.mask_path and depths else None
            lens = _lens(listed, frame, size, file)
            views.append(View(color, depths.get(color), pose, None, mask, lens))
    usual = 1 / listed.integer_depth_scale if listed.integer_depth_scale else MILLIMETRES
    return Capture.of_lenses(
        path,
        views,
        len(frames),
        depth_units_per_metre=units_per_metre(depths.values(), usual),
        warnings=warnings,
        in_metres=bool(depths),
        pose_convention=PoseConvention.OPENGL,
    )


def _depths(path: Path, frames: dict[Path, _Frame]) -> tuple[dict[Path, Path], tuple[str, ...]]:
    """By picture, and why none is used if the file names any."""
    named = {
        c: _file(path, one.depth_file_path) for c, one in frames.items() if one.depth_file_path
    }
    depths = {color: depth for color, depth in named.items() if depth.is_file()}
    if named and not depths:
        return {}, (f"The depth images that {_FILE} names are missing, so none is used.",)
    if depths and np.mean(read_depth(min(depths.values())) > 0) < _LEAST_DEPTH_SHARE:
        return {}, ("Its depth images hold only a few points, so they are not used.",)
    return depths, ()


def _file(folder: Path, name: str) -> Path:
    """Exports made on Windows have backslashes, and Blender's leave out the suffix."""
    file = folder / PureWindowsPath(name).as_posix()
    endings = ("", *sorted(PICTURE_SUFFIXES))
    return next((x for end in endings if (x := Path(f"{file}{end}")).is_file()), file)


def _lens(shared: _Lens, frame: _Frame, size: tuple[int, int], file: Path) -> Lens:
    """`size` is that of the first picture, which stands in where the file states none."""
    own = frame.model_dump(include=set(_Lens.model_fields), exclude_none=True)
    lens = shared.model_copy(update=own)
    width, height = round(lens.w or size[0]), round(lens.h or size[1])
    fx = lens.fl_x or (lens.camera_angle_x and width / 2 / math.tan(lens.camera_angle_x / 2))
    if not fx:
        raise CrossgateError(f"{file} gives no focal length, as fl_x or as camera_angle_x.")
    model, distortion = _distortion(lens, file)
    centre = {"cx": lens.cx or width / 2, "cy": lens.cy or height / 2}
    focals = {"fx": fx, "fy": lens.fl_y or fx}
    return stated_lens(
        file, width=width, height=height, **focals, **centre, model=model, distortion=distortion
    )


def _distortion(lens: _Lens, file: Path) -> tuple[str, tuple[float, ...]]:
    """COLMAP's model for it, and that model's parameters."""
    given = lens.distortion_params or (lens.k1, lens.k2, lens.k3, lens.k4, lens.p1, lens.p2)
    k1, k2, k3, k4, p1, p2, *_ = (*(one or 0.0 for one in given), *[0.0] * 6)
    name = (lens.camera_model or "OPENCV").upper()
    if name in _FISHEYES or (lens.is_fisheye and name in _PERSPECTIVES):
        return "OPENCV_FISHEYE", (k1, k2, k3, k4)
    if name not in _PERSPECTIVES or k4:
        kind = f"{name[:40]} camera{' with a k4' if k4 else ''}"
        raise CrossgateError(f"{file} has a {kind}. Undistort its pictures first.")
    return "FULL_OPENCV", (k1, k2, p1, p2, k3, 0, 0, 0)


READER = NamedLayout(lambda path: holds(path, _FILE), read_nerfstudio)
