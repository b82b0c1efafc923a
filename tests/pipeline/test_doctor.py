import shutil
from types import SimpleNamespace

from crossgate import VlmSettings
from crossgate.context import Store
from crossgate.pipeline.doctor import examine
from crossgate.pipeline.settings import BuildSettings
from tests.support import contents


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
