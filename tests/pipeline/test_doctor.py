import re
import shutil
from types import SimpleNamespace

import pytest

from crossgate import CrossgateError, VlmSettings
from crossgate.context import Store
from crossgate.pipeline.build.settings import BuildSettings
from crossgate.pipeline.maintenance.doctor import examine
from crossgate.pipeline.maintenance.model_check import check_models
from tests.support import SMALL_VLM, cli, contents


def problems(sam3, da3, vlm, **more):
    settings = BuildSettings(segmenter=f"sam3:{sam3}", geometry=f"da3:{da3}", **more)
    findings = list(examine(settings, VlmSettings(vlm), Store()))
    assert {"device", "packages", "weights", "server", "disk"} <= {f.topic for f in findings}
    return [(f.topic, f.text) for f in findings if f.status == "problem"]


def test_doctor_passes_sam3_da3_and_vllm_when_all_are_here(sam3_folder, da3_folder, vllm, tmp_path):
    assert problems(sam3_folder, da3_folder / "da3-small", vllm.url) == []
    assert not contents(tmp_path)


def test_doctor_gives_the_fix_for_every_problem_at_once(vllm, tmp_path, monkeypatch):
    vllm.key = "another key"
    monkeypatch.setattr("crossgate.perception.geometry.da3._PACKAGES", ("no_such_package",))
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=1000))
    found = problems(tmp_path, tmp_path / "missing", vllm.url)
    fixes = [
        ("packages", "pip install"),
        ("weights", "no folder"),
        ("weights", "Copy the weights"),
        ("server", "VLLM_API_KEY"),
        ("disk", "--store"),
        ("disk", "HF_HOME"),
    ]
    assert [topic for topic, _ in found] == [topic for topic, _ in fixes]
    assert all(fix in text for (_, text), (_, fix) in zip(found, fixes, strict=True))


@pytest.mark.parametrize(
    ("limit", "settings", "cause"),
    [
        ({"max_images": 32}, {}, "too many images"),
        ({"max_model_len": 32768}, {"decoding": "paper"}, "max_model_len"),
        ({}, {"form": "video"}, "--trust-request-mm-kwargs"),
    ],
)
def test_doctor_fails_a_server_that_would_refuse_every_request(vllm, limit, settings, cause):
    vars(vllm).update(limit)
    findings = examine(BuildSettings(), VlmSettings(vllm.url, **settings), Store())
    (server,) = (one for one in findings if one.topic == "server")
    assert server.status == "problem" and cause in server.text


def trial(path, vlm="none", **parts):
    return {
        one.topic: one for one in check_models(path, BuildSettings.asked(parts), VlmSettings(vlm))
    }


def test_a_trial_measures_the_errors_of_a_backend(room_capture, vllm):
    from dataclasses import replace

    from crossgate.context import Basis, Estimate
    from crossgate.perception.interfaces import FrameMasks, GeometrySummary
    from crossgate.perception.readers import open_input

    capture = open_input(room_capture)

    class Oracle:
        """Right but for its scale, which is a tenth too large."""

        def estimate(self, frames):
            views = (capture.geometry(frame.index) for frame in frames)
            return (replace(view, depth=view.depth.copy()) for view in views)

        def summary(self):
            return GeometrySummary(Estimate(Basis.MODEL, 0.05, "known"), True, (), 1.1)

        def labels_for(self, names):
            return capture.mask_labels.values() if names is None else ()

        def segment(self, frames, labels):
            return (FrameMasks(f.index, capture.masks(f.index)) for f in frames if f.is_key)

    vllm.say = lambda prompt: {"content": "3"}
    found = trial(room_capture, vllm.url, geometry=Oracle(), segmenter=Oracle())
    assert [one for one in found.values() if one.status != "ok"] == []
    assert "off by 0.000 m and 0.0 degrees" in found["pose"].text
    assert "+10.0%" in found["scale"].text and "3 chair" in found["objects"].text
    for stage in ("frames", "geometry", "masks", "fusion", "vlm"):
        assert re.match(r"[\d.]+ s, [\d.]+ GiB", found[stage].text)


def test_a_trial_fails_with_random_weights(room_capture, sam3_folder, da3_folder, monkeypatch):
    monkeypatch.setattr("crossgate.perception.masks.sam3.USUAL_LABELS", ("chair",))
    monkeypatch.setattr("crossgate.pipeline.maintenance.model_check._FRAMES", 8)
    parts = {"geometry": f"da3:{da3_folder / 'tinynested'}", "segmenter": f"sam3:{sam3_folder}"}
    found = trial(room_capture, **parts)
    assert [found[topic].status for topic in ("pose", "objects")] == ["problem"] * 2


def test_a_trial_needs_depth_to_check_against(room_capture):
    with pytest.raises(CrossgateError, match="no RGB-D capture"):
        trial(room_capture / "color")


@pytest.mark.slow
@pytest.mark.models
def test_the_cpu_profile_passes_its_trial_on_a_real_capture(data):
    capture = data / "captures/scene0378_00"
    done = cli("doctor", "--run", capture, "--profile", "cpu", "--vlm", SMALL_VLM)
    assert done.returncode == 0, done.stdout + done.stderr
