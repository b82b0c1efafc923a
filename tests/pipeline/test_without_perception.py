"""A failure of perception costs only the evidence, and `--mode video` needs none."""

import json

import pytest

import crossgate
from crossgate._errors import SetupError
from tests.support import cli, noise, write_jsonl, write_video

COUNT = "How many chairs are there?"


@pytest.fixture
def videos(tmp_path):
    (tmp_path / "videos").mkdir()
    write_video(tmp_path / "videos/hall.mp4", noise(6))
    (tmp_path / "videos/broken.mp4").write_text("no video")
    return tmp_path / "videos"


@pytest.fixture
def no_models(monkeypatch):
    tried = []

    def fail(self, *given):
        tried.append(self)
        raise SetupError("The weights are not there.")

    monkeypatch.setattr(
        "crossgate._registry.Loaded.load",
        lambda self, *given: fail(self) if hasattr(self.part, "labels_for") else None,
    )
    return tried


def questions(folder, *scenes):
    rows = ({"id": name, "scene": name, "question": COUNT} for name in scenes)
    return write_jsonl(folder / "q.jsonl", *rows)


def test_the_vlm_answers_from_the_frames_and_a_rerun_tries_again(vllm, videos, no_models, tmp_path):
    options = {"videos": videos, "vlm": vllm.url, "out": tmp_path / "a.jsonl", "profile": "cpu"}
    for attempt in (1, 2):
        hall, broken = crossgate.answer(questions(tmp_path, "hall", "broken"), **options)
        assert len(no_models) == attempt
    assert (hall.route, hall.prediction, hall.has_failed) == ("video", "42", True)
    assert "The weights are not there" in hall.reason
    assert "image_url" in vllm.seen[-1]["parts"]
    assert (broken.route, crossgate.scenes()) == ("error", [])


def test_one_question_falls_back_only_if_there_is_a_vlm(vllm, videos, no_models):
    assert crossgate.ask(videos / "hall.mp4", COUNT, vlm=vllm.url).prediction == "42"
    with pytest.raises(crossgate.BuildError, match="weights"):
        crossgate.ask(videos / "hall.mp4", COUNT)


def test_the_command_counts_such_rows_and_fails(videos, tmp_path):
    recorded = write_jsonl(tmp_path / "r.jsonl", {"id": "hall", "prediction": "2"})
    out, offline = tmp_path / "a.jsonl", {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    given = "--videos", videos, "--fallback-answers", recorded, "--out", out
    done = cli("answer", questions(tmp_path, "hall"), *given, env=offline)
    assert done.returncode == 1
    assert "1 went to the video because perception failed" in " ".join(done.stderr.split())
    row = json.loads(out.read_text())
    assert (row["route"], row["prediction"]) == ("video", "2")


def test_the_video_mode_loads_no_model_and_measures_only_what_is_stored(
    vllm, videos, no_models, store, room_capture, tmp_path
):
    asked = questions(tmp_path, str(videos / "hall.mp4"), "room", str(room_capture))
    rows = crossgate.answer(asked, vlm=vllm.url, mode="video", store=store)
    assert [(row.prediction, row.skill_answer) for row in rows] == [
        ("42", None),
        ("42", "3"),
        ("42", "3"),
    ]
    assert not (no_models or any(row.has_failed for row in rows))
    assert crossgate.scenes(store=store) == ["room"]
