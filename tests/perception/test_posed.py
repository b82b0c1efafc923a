"""Inputs with poses and no depth: the rendered room, written in each form."""

import json
import shutil

import numpy as np
import pytest
import torch
from PIL import ExifTags, Image
from scipy.spatial.transform import Rotation

import crossgate
from crossgate import CrossgateError
from crossgate.context import Basis
from crossgate.perception.fusion import fuse
from crossgate.perception.geometry import monocular
from crossgate.perception.geometry.monocular import MonocularGeometry, fit_depth
from crossgate.perception.geometry.posed import StereoGeometry
from crossgate.perception.images import resample
from crossgate.perception.readers import open_input
from crossgate.pipeline.build.backends import resolve
from crossgate.pipeline.build.settings import BuildSettings
from crossgate.simulation import living_room
from crossgate.simulation.render import LENS, render, walk
from tests.support import likely_labels, python
from tests.tiny_models import save_depth_anything

WIDTH, HEIGHT = 240, 180
POSES = walk(living_room(), 60)[6:18]
OPENGL = np.diag([1, -1, -1, 1])


@pytest.fixture(scope="module")
def rendered():
    return [render(living_room(), pose, WIDTH) for pose in POSES]


@pytest.fixture
def folder(rendered, tmp_path):
    (tmp_path / "scan/images").mkdir(parents=True)
    for number, view in enumerate(rendered):
        Image.fromarray(view.color).save(tmp_path / f"scan/images/{number}.png")
    return tmp_path / "scan"


def scaled(pose, factor):
    return pose * np.where(np.arange(16).reshape(4, 4) % 4 == 3, [[factor]] * 3 + [[1]], 1)


def as_nerfstudio(folder, factor=1, name="images/{}.png", **changes):
    frames = [
        {"file_path": name.format(n), "transform_matrix": (scaled(pose, factor) @ OPENGL).tolist()}
        for n, pose in enumerate(POSES)
    ]
    lens = {"fl_x": LENS[0] * WIDTH, "cx": WIDTH / 2, "cy": HEIGHT / 2, "w": WIDTH, "h": HEIGHT}
    listed = {**lens, "frames": frames[::-1], **changes}
    (folder / "transforms.json").write_text(json.dumps(listed))
    return folder


def as_colmap(folder, camera="SIMPLE_PINHOLE {0} {1} {2} {3} {4}"):
    (model := folder / "sparse/0").mkdir(parents=True)
    lens = camera.format(WIDTH, HEIGHT, LENS[0] * WIDTH, WIDTH / 2, HEIGHT / 2)
    (model / "cameras.txt").write_text(f"1 {lens}\n")
    (model / "points3D.txt").touch()
    with (model / "images.txt").open("w") as file:
        for number, pose in enumerate(map(np.linalg.inv, POSES)):
            wxyz = Rotation.from_matrix(pose[:3, :3]).as_quat(scalar_first=True)
            print(99 - number, *wxyz, *pose[:3, 3], 1, f"{number}.png", "\n", sep=" ", file=file)
    return folder


def as_binary_colmap(folder):
    model = as_colmap(folder) / "sparse/0"
    program = "import pycolmap, sys; pycolmap.Reconstruction(sys.argv[1]).write_binary(sys.argv[1])"
    assert python("-c", program, model).returncode == 0
    for file in model.glob("*.txt"):
        file.unlink()
    return folder


@pytest.mark.parametrize(
    "write",
    [
        as_nerfstudio,
        as_colmap,
        as_binary_colmap,
        lambda folder: as_nerfstudio(folder, name=".\\images\\{}"),
        lambda folder: as_nerfstudio(
            folder, fl_x=None, camera_angle_x=2 * np.arctan(0.5 / LENS[0])
        ),
        lambda folder: as_nerfstudio(folder, fl_x=LENS[0] * 960, w=960, h=720, cx=480, cy=360),
    ],
    ids=["nerfstudio", "colmap", "binary", "windows", "angle", "shrunk"],
)
def test_each_form_gives_the_same_cameras(folder, write):
    capture = open_input(write(folder))
    views = [capture.geometry(index) for index in range(len(POSES))]
    np.testing.assert_allclose([view.T_world_camera for view in views], POSES, atol=1e-6)
    assert (views[0].intrinsics, views[0].depth) == (pytest.approx(LENS), None)
    chosen = (resolve(BuildSettings(profile=p), capture)[0].geometry for p in ("cpu", "paper"))
    assert [name.partition(":")[0] for name in chosen] == ["stereo", "da3"]


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda folder: as_nerfstudio(folder, camera_model="FISHEYE624"), "Undistort"),
        (lambda folder: as_nerfstudio(folder, fl_x=None), "no focal length"),
        (lambda folder: as_nerfstudio(folder, fl_x="wide"), "not valid at fl_x"),
        (lambda folder: as_nerfstudio(folder, w=HEIGHT, h=WIDTH), "turned or cropped"),
        (lambda folder: as_nerfstudio(folder, name="elsewhere/{}.png"), "no picture that exists"),
        (lambda folder: as_nerfstudio(folder, frames=[]), "not valid at frames"),
        (lambda folder: as_colmap(folder, "NO_SUCH {0} {1}"), "COLMAP failed to read the model"),
    ],
)
def test_a_bad_one_names_its_cause(folder, write, cause):
    with pytest.raises(CrossgateError, match=cause):
        open_input(write(folder)).check()


def test_of_several_colmap_models_the_largest_is_read(folder):
    first = as_colmap(folder) / "sparse/0"
    shutil.copytree(first, folder / "sparse/1")
    (first / "images.txt").write_text(
        "".join((first / "images.txt").read_text().splitlines(True)[:6])
    )
    assert len(open_input(folder).views) == len(POSES)


def test_colmaps_distortion_is_taken_out_of_the_pictures(folder):
    ideal = open_input(as_nerfstudio(folder)).geometry(0)
    (folder / "transforms.json").unlink()
    capture = open_input(as_colmap(folder, "SIMPLE_RADIAL {0} {1} {2} {3} {4} -0.2"))
    assert capture.is_undistorted and capture.geometry(0).intrinsics[0] < 0.98 * ideal.intrinsics[0]


def test_nerfstudios_own_masks_are_no_objects(folder):
    (folder / "masks").mkdir()
    Image.new("L", (WIDTH, HEIGHT), 255).save(folder / "masks/mask.png")
    assert len(list(open_input(as_nerfstudio(folder)).frames(12))) == len(POSES)


def test_nerfstudios_depth_is_used_where_it_has_any(folder, rendered):
    listed = json.loads((as_nerfstudio(folder) / "transforms.json").read_text())
    for frame, view in zip(listed["frames"][::-1], rendered, strict=True):
        frame["depth_file_path"] = frame["file_path"].replace(".png", "-depth.png")
        Image.fromarray((1000 * view.depth).astype(np.uint16)).save(
            folder / frame["depth_file_path"]
        )
    (folder / "transforms.json").write_text(json.dumps(listed))
    capture = open_input(folder)
    assert resolve(BuildSettings(profile="cpu"), capture)[0].geometry == "sensor"
    np.testing.assert_allclose(capture.geometry(3).depth, rendered[3].depth, atol=0.002)


def test_photographs_that_lie_on_their_side_are_turned_with_their_poses(folder):
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 6
    Image.open(folder / "images/0.png").save(folder / "images/0.png", exif=exif)
    capture = open_input(as_nerfstudio(folder))
    assert next(capture.frames(4)).image.shape == (WIDTH, HEIGHT, 3)
    # A quarter turn clockwise brings the picture's top to its right.
    np.testing.assert_allclose(capture.geometry(0).T_world_camera[:3, 0], -POSES[0][:3, 1])


def estimated(folder, backend=StereoGeometry, *arguments):
    capture = open_input(folder)
    geometry = backend(capture, *arguments)
    return list(geometry.estimate(capture.frames(6))), geometry.summary()


def errors(views, rendered, factor=1):
    pairs = [(view.depth, rendered[view.index].depth) for view in views if view.depth is not None]
    return np.concatenate([np.abs(own / factor / true - 1)[own > 0] for own, true in pairs])


@pytest.mark.parametrize(("factor", "basis"), [(1, Basis.MODEL), (40, Basis.PRIOR)])
def test_stereo_finds_depth_in_whatever_unit_the_poses_have(folder, rendered, factor, basis):
    views, summary = estimated(as_nerfstudio(folder, factor))
    found = errors(views, rendered, factor)
    assert len(found) > 0.3 * 6 * WIDTH * HEIGHT
    assert np.median(found) < 0.02
    assert fuse(views.copy, summary, set(), lambda index: []).scale.basis is basis


def test_a_camera_that_only_turns_gets_no_depth_and_is_told_why(folder):
    views, summary = estimated(as_nerfstudio(folder, factor=0))
    assert all(view.depth is None for view in views)
    assert "walk sideways" in summary.warnings[0]


def test_a_capture_whose_depth_was_left_out_is_built_by_stereo(capture):
    shutil.rmtree(capture / "depth")
    context = crossgate.load(*crossgate.build(capture, profile="cpu"))
    assert context.contract.scale.basis is Basis.SENSOR
    assert {"sofa", "table"} <= set(likely_labels(context))
    with pytest.raises(CrossgateError, match="has no depth"):
        crossgate.build(capture, geometry="sensor")


@pytest.mark.parametrize(
    "form", [lambda z: 3 * z + 1, lambda z: 7 / z + 2], ids=["depth", "inverse"]
)
def test_a_stand_in_for_a_depth_model_is_fitted_to_stereo(folder, rendered, monkeypatch, form):
    def stand_in(self, frame):
        return form(rendered[frame.index].depth)

    monkeypatch.setattr(monocular.MonocularGeometry, "_predict", stand_in)
    views, summary = estimated(as_nerfstudio(folder), MonocularGeometry)
    found = errors(views, rendered)
    assert summary.dense and len(found) > 0.95 * 6 * WIDTH * HEIGHT
    assert np.quantile(found, 0.9) < 0.03


def test_a_guess_that_is_nothing_like_the_depth_is_not_used(rendered):
    noise = np.random.default_rng(0).random((45, 60), np.float32)
    assert fit_depth(noise, resample(rendered[0].depth, noise.shape)) is None


def test_a_real_depth_model_with_random_weights_runs_and_is_not_believed(folder, tmp_path):
    weights = save_depth_anything(tmp_path / "weights")
    _, summary = estimated(as_nerfstudio(folder), MonocularGeometry, str(weights))
    assert not summary.dense
    assert "disagreed with stereo" in summary.warnings[0]


def test_da3_is_given_the_poses_as_its_makers_give_them(folder, da3_folder):
    from crossgate.perception.geometry.da3 import Da3Geometry, _load
    from tests.tiny_models import da3_api

    capture = open_input(as_nerfstudio(folder, 3))
    geometry, given = Da3Geometry(4, str(da3_folder / "da3-small"), capture), []
    encoder = _load(geometry._checkpoints[0]).cam_enc
    hook = encoder.register_forward_pre_hook(lambda _, inputs: given.append(inputs))
    views = list(geometry.estimate(list(capture.frames(12))[:5]))
    hook.remove()
    poses = np.array([view.T_world_camera for view in capture.views[:5]])
    np.testing.assert_allclose([view.T_world_camera for view in views], poses)
    assert all(view.depth.any() for view in views)
    extrinsics, intrinsics, (height, width) = given[0]
    makers = da3_api()._normalize_extrinsics(None, torch.tensor(np.linalg.inv(poses[:4]))[None])
    np.testing.assert_allclose(extrinsics, makers, atol=1e-4)
    np.testing.assert_allclose(
        intrinsics[0, 0].diagonal()[:2] / np.r_[width, height], LENS[:2], 1e-4
    )
