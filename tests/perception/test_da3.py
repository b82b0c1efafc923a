"""The makers' own DA3 networks with random weights. This says nothing about accuracy."""

import os
import shutil
import sys
from contextlib import contextmanager

import numpy as np
import pytest
import torch

from crossgate import CrossgateError
from crossgate._devices import device
from crossgate.context import Basis
from crossgate.perception.geometry import da3
from crossgate.perception.geometry.da3 import Da3Geometry
from crossgate.perception.images import resample
from crossgate.perception.interfaces import Frame
from tests.support import noise, python
from tests.tiny_models import da3_api

# The sides are resized by different factors, to 112 by 70.
IMAGES = noise(3, (90, 160))


def estimate(folder, *names, timed=True):
    geometry = Da3Geometry(8, ",".join(str(folder / name) for name in names))
    geometry.load()
    views = list(
        geometry.estimate(Frame(n, n if timed else None, image) for n, image in enumerate(IMAGES))
    )
    return views, geometry.summary()


def makers(folder, name, **options):
    model = da3_api().from_pretrained(folder / name)
    # Their own `forward` differs only in forcing half precision.
    model.forward = lambda *arguments: torch.inference_mode()(model.model)(*arguments)
    return model.inference(IMAGES, process_res=112, **options)


@pytest.mark.parametrize(("name", "timed"), [("da3-small", False), ("tinynested", True)])
def test_da3_matches_the_makers_inference_with_poses_inverted(da3_folder, name, timed, capsys):
    views, summary = estimate(da3_folder, name, timed=timed)
    assert capsys.readouterr().out == ""
    expected = makers(da3_folder, name, **{"ref_view_strategy": "middle"} if timed else {})
    assert len(views) == 3
    for view, depth, K, T_camera_world in zip(
        views, expected.depth, expected.intrinsics, expected.extrinsics, strict=True
    ):
        assert T_camera_world @ view.T_world_camera == pytest.approx(np.eye(4)[:3], abs=1e-3)
        shares = (K[0, 0] / 112, K[1, 1] / 70, K[0, 2] / 112, K[1, 2] / 70)
        assert view.intrinsics == pytest.approx(shares)
        # The nested model's scale is already in its depth, and must not be applied again.
        metres = view.depth * summary.metres_per_unit
        np.testing.assert_allclose(metres, resample(depth, view.depth.shape), rtol=1e-3)
    assert summary.scale.basis is (Basis.MODEL if name == "tinynested" else Basis.UNKNOWN)


def test_da3_gives_rigid_poses_and_like_depth_in_a_gpus_half_precision(da3_folder, monkeypatch):
    full, _ = estimate(da3_folder, "tinynested")

    @contextmanager
    def halved(*_, **__):
        with torch.inference_mode(), torch.autocast(device(), torch.bfloat16):
            yield

    monkeypatch.setattr(da3, "inference", halved)
    for view, expected in zip(estimate(da3_folder, "tinynested")[0], full, strict=True):
        rotation = view.T_world_camera[:3, :3]
        assert rotation @ rotation.T == pytest.approx(np.eye(3), abs=1e-4)
        assert np.median(view.depth) == pytest.approx(np.median(expected.depth), rel=0.02)


def test_da3_pose_and_metric_models_give_metres_by_the_processed_focal_length(da3_folder):
    views, summary = estimate(da3_folder, "da3-small", "tinymetric")
    K = makers(da3_folder, "da3-small", ref_view_strategy="middle").intrinsics[0]
    metres = makers(da3_folder, "tinymetric").depth * (K[0, 0] + K[1, 1]) / 2 / 300
    found = np.median([view.depth for view in views]) * summary.metres_per_unit
    assert found == pytest.approx(np.median(metres), rel=0.02)
    assert summary.scale.basis is Basis.MODEL


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["tinymetric"], "gives no poses"),
        (["da3-small", "tinymono"], "no metric model"),
        (["missing"], "no folder of weights"),
    ],
)
def test_da3_refuses_checkpoints_that_cannot_do_the_job(da3_folder, names, cause):
    with pytest.raises(CrossgateError, match=cause):
        estimate(da3_folder, *names)


def test_da3_refuses_weights_that_lack_even_one_tensor(da3_folder, tmp_path):
    from safetensors.torch import load_file, save_file

    (tmp_path / "odd").mkdir()
    shutil.copy(da3_folder / "da3-small/config.json", tmp_path / "odd")
    weights = load_file(da3_folder / "da3-small/model.safetensors")
    del weights[min(weights)]
    save_file(weights, tmp_path / "odd/model.safetensors")
    with pytest.raises(CrossgateError, match="not the weights of da3-small"):
        estimate(tmp_path, "odd")


def test_da3_drops_frames_with_an_absurd_focal_length(da3_folder, monkeypatch):
    run = da3._run
    absurd = np.array([1, 4e7, 1])[:, None, None]
    monkeypatch.setattr(
        da3,
        "_run",
        lambda *a, **k: (out := run(*a, **k)) | {"intrinsics": out["intrinsics"] * absurd},
    )
    views, summary = estimate(da3_folder, "da3-small")
    assert [view.index for view in views] == [0, 2]
    assert "Only 2 of 3" in summary.warnings[0]


def test_da3_takes_the_middle_frame_as_reference_only_in_a_video(da3_folder, monkeypatch):
    run, asked = da3._run, []
    monkeypatch.setattr(da3, "_run", lambda *a, **k: asked.append(k["reference"]) or run(*a, **k))
    for timed in (True, False):
        estimate(da3_folder, "da3-small", timed=timed)
    assert asked == ["middle", "saddle_balanced"]


def test_da3_gives_no_point_under_three_quarters_of_the_mean_confidence(da3_folder, monkeypatch):
    run, ramp = da3._run, np.broadcast_to(np.linspace(1, 11, 112, dtype=np.float32), (3, 70, 112))
    monkeypatch.setattr(da3, "_run", lambda *a, **k: run(*a, **k) | {"depth_conf": ramp})
    for view in estimate(da3_folder, "da3-small")[0]:
        assert (view.depth == 0).mean() == pytest.approx(0.75 / 2, abs=0.01)


def test_da3_chooses_its_chunk_from_the_free_memory_and_says_so(da3_folder, monkeypatch):
    a_frame = da3._BYTES_A_PIXEL["vits"] * 112 * 63
    monkeypatch.setattr(da3, "free_gpu_memory", lambda: (da3._FRAMES_A_RUN + 6) * a_frame)
    geometry = Da3Geometry(120, str(da3_folder / "da3-small"))
    identity = geometry.identity
    list(geometry.estimate(Frame(n, n, image) for n, image in enumerate(noise(8, (90, 160)))))
    assert [join.frame for join in geometry.summary().joins] == [6]
    assert "chunks hold 6 frames" in geometry.summary().warnings[0]
    assert geometry.identity == identity


def test_da3_full_size_networks_need_only_the_documented_packages():
    # In a fresh process, where none of DA3's modules has been replaced by a stand-in.
    done = python(
        "-c",
        "import importlib, re\n"
        "from crossgate.perception.geometry.da3 import network_config\n"
        "for name in ('da3-base', 'da3-giant', 'da3metric-large', 'da3nested-giant-large'):\n"
        "    for module in re.findall(r'depth_anything_3[.\\w]+', str(network_config(name))):\n"
        "        print(importlib.import_module(module).__name__)",
        env={"PYTHONPATH": os.pathsep.join(sys.path)},
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("model.dualdpt") == 3


def test_da3_not_installed_gives_the_command(monkeypatch):
    monkeypatch.setattr(da3, "_PACKAGES", ("no_such_package",))
    with pytest.raises(CrossgateError, match=r"pip install --no-deps .*@2c21ea8"):
        Da3Geometry(8).load()
