from dataclasses import replace

import numpy as np
import pytest
from PIL import ExifTags, Image
from scipy.ndimage import map_coordinates
from scipy.spatial.distance import pdist

from crossgate.context import Basis
from crossgate.perception.camera import project, unproject
from crossgate.perception.fusion import fuse
from crossgate.perception.geometry import colmap
from crossgate.perception.geometry.colmap import (
    ColmapGeometry,
    Model,
    best_piece,
    stated_focal,
    summarise,
)
from crossgate.perception.interfaces import Frame, GeometrySummary
from crossgate.perception.readers import open_input
from crossgate.simulation import living_room
from crossgate.simulation.render import render, walk


def test_a_rendered_walk_is_recovered_upright_and_roughly_to_scale():
    room = living_room()
    poses = walk(room, 90)[10:34]
    geometry = ColmapGeometry()
    frames = (
        Frame(i, i / 3, render(room, pose, 480).color, i % 3 == 0) for i, pose in enumerate(poses)
    )
    views = list(geometry.estimate(frames))
    assert len(views) == len(poses)
    assert (views[0].intrinsics[0], views[0].radial) == (pytest.approx(0.8, rel=0.05), 0)

    result = fuse(views.copy, geometry.summary(), set(), lambda index: [])
    assert result.floor_found
    assert result.scale.basis is Basis.PRIOR
    path = np.array([view.T_world_camera[:3, 3] for view in result.views.values()])
    assert np.ptp(path[:, 2]) < 0.1
    assert pdist(path) == pytest.approx(pdist([pose[:3, 3] for pose in poses]), rel=0.1, abs=0.05)


def test_the_same_frames_give_the_same_path():
    room = living_room()
    poses = walk(room, 90)[10:18]
    frames = [Frame(i, i / 3, render(room, pose, 400).color, False) for i, pose in enumerate(poses)]
    first, second = ([v.T_world_camera for v in ColmapGeometry().estimate(frames)] for _ in "12")
    assert len(first) == len(poses) and np.array_equal(first, second)


def test_frames_with_nothing_to_match_give_no_path_and_say_why():
    geometry = ColmapGeometry()
    blank = (Frame(i, i, np.zeros((120, 160, 3), np.uint8)) for i in range(6))
    assert list(geometry.estimate(blank)) == []
    assert "No camera path" in geometry.summary().warnings[0]


SOUND = Model([{"points": [0] * 300}] * 20, focal=0.8, parallax=8, error=0.7)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"focal": 1.62}, "field of view of 34°"),
        ({"parallax": 0.9}, "0.9° apart"),
        ({"error": 2.4}, "miss their pixels"),
        ({"views": [{"points": [0] * 50}] * 20}, "only 50 matched points"),
    ],
)
def test_a_flawed_reconstruction_gives_no_metres_and_says_why(change, cause):
    assert summarise(SOUND, 20, repaired=False) == GeometrySummary(None, dense=False)
    summary = summarise(replace(SOUND, **change), 20, repaired=False)
    assert (summary.distorted, summary.scale.error) == (True, None)
    assert cause in summary.warnings[0]


@pytest.mark.slow
@pytest.mark.parametrize(("plausible", "usual"), [((0.82, 1.3), 0.83), ((1.5, 1.7), 1.6)])
def test_an_assumed_focal_length_is_kept_only_if_it_fits_as_well(monkeypatch, plausible, usual):
    # The rendered lens is 0.8, so neither range holds it, and only the first guess is near it.
    monkeypatch.setattr(colmap, "_PLAUSIBLE_FOCAL", plausible)
    monkeypatch.setattr(colmap, "_USUAL_FOCAL", usual)
    room, geometry = living_room(), ColmapGeometry()
    poses = enumerate(walk(room, 90)[10:22])
    views = list(geometry.estimate(Frame(i, i, render(room, p, 480).color) for i, p in poses))
    near = usual < 1
    assert views[0].intrinsics[0] == pytest.approx(usual if near else 0.8, abs=0.02)
    assert geometry.summary().distorted is not near
    assert ("a usual one is assumed" in geometry.summary().warnings[0]) is near


def test_a_sound_piece_is_kept_over_a_somewhat_larger_flawed_one():
    flawed = replace(SOUND, views=SOUND.views * 2, parallax=0.5)
    assert best_piece([flawed, SOUND]) is SOUND
    assert best_piece([flawed, replace(SOUND, views=SOUND.views[:5])]) is flawed


@pytest.mark.parametrize(("stated", "focal"), [(27, 0.75), (200, None), (None, None)])
def test_a_pictures_own_lens_is_read_if_it_is_plausible(tmp_path, stated, focal):
    exif = Image.Exif()
    if stated:
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = stated
    Image.new("RGB", (64, 48)).save(tmp_path / "0.jpg", exif=exif)
    assert stated_focal(open_input(tmp_path)) == focal


def test_a_wide_lens_is_found_in_plain_video_and_the_path_keeps_its_shape():
    room, geometry = living_room(), ColmapGeometry()
    poses = walk(room, 90)[10:26]
    x, y = np.meshgrid(np.arange(480) - 239.5, np.arange(360) - 179.5)
    stretch = 0.8 * 640 / 450 / (1 - 0.3 * (x * x + y * y) / 450**2)
    places = [y * stretch + 239.5, x * stretch + 319.5]

    def filmed(pose):
        planes = np.moveaxis(render(room, pose, 640).color, 2, 0)
        return np.dstack([map_coordinates(one, places, order=1, mode="nearest") for one in planes])

    views = list(geometry.estimate(Frame(i, i, filmed(p), i % 4 == 0) for i, p in enumerate(poses)))
    assert (views[0].intrinsics[0], views[0].radial) == pytest.approx((450 / 480, -0.3), rel=0.1)
    found, true = (pdist(np.array(p)[:, :3, 3]) for p in ([v.T_world_camera for v in views], poses))
    assert found * true.mean() / found.mean() == pytest.approx(true, abs=0.03)
    assert np.mean(views[8].depth > 0) > 0.3
    points = unproject(views[8], views[8].depth > 0)
    pixels = np.argwhere(views[8].depth > 0)[:, ::-1] + 0.5
    assert project(views[8], points)[0] * views[8].depth.shape[::-1] == pytest.approx(pixels)
