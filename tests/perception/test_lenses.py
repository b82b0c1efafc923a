"""A lens that a file states gives the lengths that an ideal one would."""

import json

import numpy as np
import pytest
from PIL import Image

import crossgate
from crossgate import CrossgateError
from crossgate.perception.agreement import agreement_of, thumbnail
from crossgate.perception.readers import open_input
from crossgate.simulation import living_room
from crossgate.simulation.render import camera_matrix, render, walk
from tests.support import cli

ROOM = living_room()
WIDE, WIDTH, HEIGHT = 480, 200, 150
APART = "What is the distance between the sofa and the cabinet in meters?"


@pytest.fixture(scope="module")
def ideal():
    return [(pose, render(ROOM, pose, WIDE)) for pose in walk(ROOM, 24)]


def straight(radii):
    return radii


def barrel(radii):
    """The radius at which a pinhole has what k1 = -0.25 and k2 = 0.08 put at these."""
    ideal = np.linspace(0, 2, 999)
    return np.interp(radii, ideal * (1 - 0.25 * ideal**2 + 0.08 * ideal**4), ideal)


def through(grid, focal, unbend):
    x, y = np.meshgrid(np.arange(WIDTH) + 0.5 - WIDTH / 2, np.arange(HEIGHT) + 0.5 - HEIGHT / 2)
    stretch = unbend(np.hypot(x, y) / focal) / np.hypot(x, y) * camera_matrix(WIDE)[0, 0]
    return grid[(y * stretch + len(grid) / 2).astype(int), (x * stretch + WIDE / 2).astype(int)]


def filmed(folder, ideal, focals, unbend, **stated):
    for name in ("images", "depth", "masks"):
        (folder / name).mkdir(parents=True)
    frames = []
    for n, (pose, view) in enumerate(ideal):
        focal = focals[n % len(focals)]
        grids = view.color, np.rint(view.depth * 1000).astype("u2"), view.objects.astype("u1")
        for name, grid in zip(("images", "depth", "masks"), grids, strict=True):
            Image.fromarray(through(grid, focal, unbend)).save(folder / name / f"{n}.png")
        files = {"file_path": f"images/{n}.png", "depth_file_path": f"depth/{n}.png"}
        frames.append(files | {"fl_x": focal, "transform_matrix": (pose * [1, -1, -1, 1]).tolist()})
    labels = {n: piece.label for n, piece in enumerate(ROOM.furniture, start=1)}
    (folder / "masks/labels.json").write_text(json.dumps(labels))
    (folder / "transforms.json").write_text(json.dumps({"frames": frames, **stated}))
    return folder


def residual(folder):
    capture = open_input(folder)
    return agreement_of([thumbnail(capture.geometry(n)) for n in range(24)]).residual


@pytest.mark.parametrize(
    ("focals", "unbend", "stated"),
    [
        ([190], barrel, {"k1": -0.25, "k2": 0.08}),
        ([190], np.tan, {"camera_model": "OPENCV_FISHEYE"}),
        ([190], np.tan, {"is_fisheye": True}),
        ([162, 200], straight, {}),
    ],
)
def test_a_stated_lens_gives_the_true_distance(tmp_path, ideal, focals, unbend, stated):
    folder = filmed(tmp_path / "room", ideal, focals, unbend, **stated)
    crossgate.build(folder)
    assert float(crossgate.ask("room", APART).prediction) == pytest.approx(3.475, rel=0.02)
    assert not crossgate.load("room").contract.warnings


def test_views_agree_far_better_once_their_distortion_is_stated(tmp_path, ideal):
    stated = filmed(tmp_path / "a", ideal, [190], barrel, k1=-0.25, k2=0.08)
    assert 2 * residual(stated) < residual(filmed(tmp_path / "b", ideal, [190], barrel))


def test_a_picture_that_is_two_pixels_off_the_rest_is_read(capture):
    Image.open(capture / "color/3.jpg").resize((238, 179)).save(capture / "color/3.jpg")
    assert {frame.image.shape for frame in open_input(capture).frames(24)} == {(180, 240, 3)}


def test_a_picture_of_another_shape_is_refused_by_a_dry_run_too(capture):
    Image.open(capture / "color/3.jpg").resize((180, 240)).save(capture / "color/3.jpg")
    assert "3.jpg is 180x240" in (said := cli("build", capture, "--dry-run")).stdout + said.stderr


def test_a_panorama_is_refused(tmp_path, ideal):
    folder = filmed(tmp_path / "room", ideal[:2], [170], straight, camera_model="EQUIRECTANGULAR")
    with pytest.raises(CrossgateError, match="EQUIRECTANGULAR camera"):
        open_input(folder)
