"""From `build` to Parquet through the real SAM3 and DA3 classes, with tiny random weights."""

import shutil

import polars as pl
import pytest

import crossgate
from crossgate.context import Basis
from crossgate.perception.geometry import da3
from crossgate.perception.masks import sam3
from crossgate.pipeline.build import backends
from crossgate.simulation import living_room
from crossgate.simulation.render import render, walk
from tests.support import contents, write_jsonl, write_video


@pytest.fixture
def video(tmp_path):
    images = [render(living_room(), pose, 160).color for pose in walk(living_room(), 10)]
    return write_video(tmp_path / "walk.mp4", images, times_ms=[400 * n for n in range(10)])


@pytest.fixture
def paper_weights(sam3_folder, da3_folder, monkeypatch):
    monkeypatch.setattr(sam3, "DEFAULT_MODEL", str(sam3_folder))
    monkeypatch.setattr(sam3, "USUAL_LABELS", ("chair", "sofa"))
    monkeypatch.setattr(da3, "PAPER_MODELS", (str(da3_folder / "tinynested"),))


@pytest.fixture
def searches(monkeypatch):
    asked, segment = [], sam3.Sam3.segment
    monkeypatch.setattr(
        sam3.Sam3,
        "segment",
        lambda self, frames, labels: asked.append(labels) or segment(self, frames, labels),
    )
    return asked


def test_sam3_and_da3_from_folders_build_parquet_and_load_once(
    video, sam3_folder, da3_folder, tmp_path
):
    for module in (sam3, da3):
        module._load.cache_clear()
    second = write_video(
        tmp_path / "second.mp4", [render(living_room(), walk(living_room(), 1)[0], 160).color]
    )
    crossgate.build(
        video,
        second,
        store=tmp_path / "store",
        frames=5,
        chunk=4,
        labels="couch, sofa, chairs",
        geometry=f"da3:{da3_folder / 'da3-small'},{da3_folder / 'tinymetric'}",
        segmenter=f"SAM3:{sam3_folder}",
    )
    assert (sam3._load.cache_info().misses, da3._load.cache_info().misses) == (1, 2)
    assert crossgate.scenes(store=tmp_path / "store") == ["second", "walk"]

    def table(name):
        return pl.read_parquet(tmp_path / f"store/scenes/walk/*/{name}.parquet")

    (contract,) = table("contract").to_dicts()
    assert (contract["kind"], contract["scale"]["basis"]) == ("dense_depth", "model")
    assert contract["searched"] == ["chair", "sofa"]
    assert [join["frame"] for join in contract["joins"]] == [4, 6, 8]
    assert "tinymetric@" in contract["settings"]
    assert table("trajectory").drop_nulls("T_world_camera")["frame"].to_list() == list(range(10))
    assert len(table("instances")) > 0
    assert set(table("observations")["label"]) <= {"chair", "sofa"}


def test_da3_without_a_metric_model_never_gives_metres(capture, da3_folder):
    crossgate.build(capture, frames=4, geometry=f"da3:{da3_folder / 'da3-small'}")
    assert crossgate.load("room").contract.scale.basis is Basis.UNKNOWN
    row = crossgate.ask("room", "How long is the sofa?")
    assert (row.route, row.skill_answer) == ("video", None)
    assert "scale was not measured" in row.reason


def test_sam3_searches_for_what_questions_name_and_only_once(
    video, paper_weights, searches, tmp_path
):
    crossgate.ask(video, "How far is the couch from the piano?", profile="paper")
    store = tmp_path / "default-store"
    geometry = contents(store / "stages/geometry")
    texts = ["How many pianos?", "How many red chairs?", "How many harps?", "How many red harps?"]
    texts += ["How long is the piano bench?"]
    rows = [{"scene": "walk", "question": text} for text in texts]
    questions = write_jsonl(tmp_path / "q.jsonl", *rows)
    assert "not searched" in crossgate.answer(questions)[2].reason
    for _ in range(2):
        crossgate.answer(questions, videos=tmp_path)
    assert searches == [["chair", "piano", "sofa"], ["harps", "piano bench"]]
    searched = crossgate.load("walk").contract.searched
    assert searched == ("chair", "harps", "piano", "piano bench", "sofa")
    assert contents(store / "stages/geometry") == geometry


@pytest.mark.parametrize(
    "then",
    [
        lambda video: crossgate.ask(video, "How many chairs?"),
        lambda video: crossgate.ask("walk", "How many chairs?"),
        lambda video: crossgate.build(video, profile="paper"),
    ],
)
def test_a_question_on_the_camera_puts_off_the_search_for_objects(
    video, paper_weights, searches, then
):
    for _ in range(2):
        crossgate.ask(video, "How far did the camera travel?", profile="paper")
    assert searches == []
    then(video)
    crossgate.ask(video, "How far did the camera travel?")
    assert searches == [["chair", "sofa"]]
    assert crossgate.load("walk").contract.searched == ("chair", "sofa")


def test_sam3_takes_fewer_labels_at_a_time_when_the_gpu_is_full(
    capture, paper_weights, searches, monkeypatch, caplog
):
    import torch

    step = sam3._step

    def two_at_most(processor, model, session, *rest):
        if len(session.prompts) > 2:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return step(processor, model, session, *rest)

    monkeypatch.setattr(sam3, "_step", two_at_most)
    crossgate.build(capture, frames=2, segmenter="sam3", labels="a, b, c, d")
    assert searches == [["a", "b", "c", "d"], ["a", "b"], ["c", "d"]]
    assert "2 label(s) at a time" in caplog.text

    monkeypatch.setattr(sam3, "_step", lambda *_: (_ for _ in ()).throw(torch.OutOfMemoryError()))
    with pytest.raises(crossgate.BuildError, match="SAM3 ran out"):
        crossgate.build(capture, frames=2, segmenter="sam3", labels="e")


def test_auto_takes_sam3_and_da3_on_a_gpu_and_a_laptop_keeps_the_result(
    video, paper_weights, monkeypatch, tmp_path
):
    with monkeypatch.context() as gpu:
        gpu.setattr(shutil, "which", lambda name: name)
        gpu.setattr(backends, "device", lambda: "cuda")
        crossgate.build(video, frames=2)
    assert crossgate.load("walk").provenance.settings["segmenter"].startswith("sam3")
    before = contents(tmp_path)
    monkeypatch.setattr(backends, "device", lambda: "cpu")
    crossgate.build(video, frames=2)
    assert contents(tmp_path) == before
