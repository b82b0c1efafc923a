"""A COLMAP model, as text or binary, beside the folder of its pictures."""

from pathlib import Path
from typing import Any

import numpy as np

from crossgate._errors import CrossgateError
from crossgate.perception.colmap_process import ask_colmap
from crossgate.perception.conventions import PoseConvention
from crossgate.perception.layouts import NamedLayout, natural_order
from crossgate.perception.lenses import Lens
from crossgate.perception.readers.capture import Capture, View
from crossgate.perception.readers.numbers import stated_lens
from crossgate.perception.readers.poses import rigid

# Where COLMAP's mapper, its undistorter and nerfstudio put a model.
_PLACES = ("sparse/[0-9]*", "sparse", "colmap/sparse/[0-9]*", ".")


def _models_in(path: Path) -> list[Path]:
    for place in _PLACES:
        files = (one for form in ("bin", "txt") for one in path.glob(f"{place}/cameras.{form}"))
        if models := natural_order({file.parent for file in files}):
            return models
    return []


def read_colmap(path: Path) -> Capture:
    if not (models := _models_in(path)):
        raise CrossgateError(f"{path} holds no COLMAP model, as in sparse/0/cameras.bin.")
    placed = {one: ask_colmap("poses", one, doing=f"to read the model in {one}") for one in models}
    # The mapper numbers its models as it finds them, and they share no world.
    model = max(models, key=lambda one: len(placed[one]))
    images = {path / "images" / image["name"]: image for image in placed[model]}
    views = [
        View(color, None, pose, lens=_lens(images[color]["lens"], model))
        for color in natural_order(images)
        if color.is_file() and (pose := rigid(np.array(images[color]["pose"]))) is not None
    ]
    if not views:
        raise CrossgateError(f"{path / 'images'} holds none of the pictures that {model} places.")
    chosen = f"Of {len(models)} COLMAP models, {model.relative_to(path)} places the most pictures."
    return Capture.of_lenses(
        path,
        views,
        len(images),
        warnings=(chosen,) if models[1:] else (),
        in_metres=False,
        pose_convention=PoseConvention.OPENCV_W2C,
    )


def _lens(fields: dict[str, Any], model: Path) -> Lens:
    return stated_lens(model, **fields | {"distortion": tuple(fields["distortion"])})


READER = NamedLayout(
    lambda path: (path / "images").is_dir() and bool(_models_in(path)), read_colmap
)
