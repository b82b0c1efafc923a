"""A COLMAP model, as text or binary, beside the folder of its pictures."""

from pathlib import Path

import numpy as np

from crossgate._errors import CrossgateError
from crossgate.perception.colmap_process import ask_colmap
from crossgate.perception.conventions import PoseConvention
from crossgate.perception.images import open_image
from crossgate.perception.layouts import NamedLayout, natural_order
from crossgate.perception.readers.capture import MILLIMETRES, Capture, View
from crossgate.perception.readers.numbers import check_camera_model, resized_intrinsics
from crossgate.perception.readers.poses import rigid

# Where COLMAP's mapper, its undistorter and nerfstudio put a model.
_PLACES = ("sparse/0", "sparse", "colmap/sparse/0", ".")


def _model_in(path: Path) -> Path | None:
    files = (path / place / f"cameras.{form}" for place in _PLACES for form in ("bin", "txt"))
    return next((file.parent for file in files if file.is_file()), None)


def read_colmap(path: Path) -> Capture:
    if (model := _model_in(path)) is None:
        raise CrossgateError(f"{path} holds no COLMAP model, as in sparse/0/cameras.bin.")
    listed = ask_colmap("poses", model, doing=f"to read the model in {model}")
    images = {path / "images" / image["name"]: image for image in listed}
    views = [
        View(color, None, pose)
        for color in natural_order(images)
        if color.is_file() and (pose := rigid(np.array(images[color]["pose"]))) is not None
    ]
    if not views:
        raise CrossgateError(f"{path / 'images'} holds none of the pictures that {model} places.")
    size, lenses = open_image(views[0].color).size, []
    for image in (images[view.color] for view in views):
        check_camera_model(image["model"], str(model))
        lenses.append(resized_intrinsics(image["K"], image["size"], size, str(model)))
    K, skipped = np.median(lenses, axis=0), len(images) - len(views)
    return Capture(
        path,
        views,
        skipped,
        K,
        None,
        MILLIMETRES,
        in_metres=False,
        pose_convention=PoseConvention.OPENCV_W2C,
    )


READER = NamedLayout(
    lambda path: (path / "images").is_dir() and _model_in(path) is not None, read_colmap
)
