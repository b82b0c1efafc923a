import json

import pytest

import crossgate
from crossgate import CrossgateError, VlmSettings
from crossgate.answering import Answerer
from crossgate.pipeline.batch.journal import open_journal
from tests.strict_vllm import MODEL, Rejected
from tests.support import write_jsonl


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture
def run(vllm, store, tmp_path):
    def run(*things, vlm=vllm.url):
        rows = ({"scene": "room", "question": f"How many {name}?"} for name in things)
        vllm.seen.clear()
        questions = write_jsonl(tmp_path / "q.jsonl", *rows)
        answers = crossgate.answer(questions, out=tmp_path / "a.csv", vlm=vlm, store=store)
        asked = [name for name in things if any(name in s["parts"][-1] for s in vllm.seen)]
        return asked, [row.prediction for row in answers]

    return run


def test_a_rerun_asks_only_what_failed_or_is_new(run, vllm, tmp_path):
    def no_dogs(prompt):
        if "dogs" in prompt:
            raise Rejected("no dogs")
        return {"content": "1"}

    vllm.say = no_dogs
    assert run("cats", "dogs")[1] == ["1", None]
    with (tmp_path / "a.csv.run/rows.jsonl").open("a") as journal:
        journal.write('{"key": "half a li')
    vllm.say = lambda prompt: {"content": "2"}
    assert run("owls", "cats", "dogs") == (["owls", "dogs"], ["2", "1", "2"])
    assert run("owls", "cats", "dogs") == ([], ["2", "1", "2"])


def test_a_row_is_not_kept_across_other_settings_or_another_context(run, vllm, room_capture, store):
    run("cats")
    assert run("cats", vlm=VlmSettings(vllm.url, frames=2))[0] == ["cats"]
    assert run("cats")[0] == []
    crossgate.build(room_capture, store=store, frames=4)
    assert run("cats")[0] == ["cats"]


def test_a_run_keeps_its_settings_models_frames_and_prompts(
    run, vllm, store, tmp_path, monkeypatch
):
    monkeypatch.setenv("VLLM_API_KEY", "secret-key")
    run("chairs", vlm=VlmSettings(vllm.url, frames=3))
    folder = tmp_path / "a.csv.run"
    (settings,), (scene,), (row,) = (
        lines(folder / f"{n}.jsonl") for n in ("runs", "scenes", "rows")
    )
    assert (settings["vlm"]["model"], settings["mode"]) == (MODEL, "skills")
    assert scene["made_with"]["segmenter"] == "supplied"
    assert [(store / frame["image"]).is_file() for frame in scene["frames"]] == [True] * 3
    assert (row["row"]["prompt"], row["context"]) == (vllm.seen[0]["parts"][-1], scene["context"])
    assert not any(b"secret-key" in file.read_bytes() for file in folder.rglob("*.*"))


def test_two_runs_do_not_share_an_output(run, store, tmp_path):
    with (
        open_journal(Answerer(store), tmp_path / "a.csv"),
        pytest.raises(CrossgateError, match="Another run is writing"),
    ):
        run("cats")


def test_a_batch_builds_what_is_missing_and_a_bad_video_spoils_only_its_rows(dataset, tmp_path):
    (dataset / "bad.mp4").write_text("junk")
    rows = ({"scene": s, "question": "How many sofas?"} for s in ("a", "bad", "more/c", "./a"))
    answers = crossgate.answer(write_jsonl(tmp_path / "q.jsonl", *rows), videos=dataset)
    assert [row.prediction for row in answers] == ["1", None, "1", "1"]
    assert "bad.mp4 is truncated" in answers[1].reason
    assert crossgate.scenes() == ["a", "c"]


def test_a_batch_adds_the_labels_it_needs_and_the_next_build_keeps_them(dataset, tmp_path):
    crossgate.build(dataset / "a", labels="chair")
    rows = ({"scene": "a", "question": f"How many {name}?"} for name in ("couches", "pianos"))
    sofas, pianos = crossgate.answer(write_jsonl(tmp_path / "q.jsonl", *rows), videos=dataset)
    assert (sofas.prediction, pianos.route) == ("1", "video")
    crossgate.build(dataset / "a", labels="chair")
    assert crossgate.load("a").contract.searched == ("chair", "sofa")


@pytest.mark.parametrize("part", ["version", "code_digest"])
def test_a_row_is_not_kept_across_an_upgrade(run, monkeypatch, part):
    run("cats")
    monkeypatch.setattr(f"crossgate.pipeline.batch.journal.{part}", lambda: "later")
    assert run("cats")[0] == ["cats"]


def test_a_row_that_cannot_be_saved_stops_the_run_and_writes_no_output(run, monkeypatch, tmp_path):
    def full(*_):
        raise CrossgateError("No space left on device")

    monkeypatch.setattr("crossgate.pipeline.batch.journal.Journal.keep_rows", full)
    with pytest.raises(CrossgateError, match="No space"):
        run("cats")
    assert not (tmp_path / "a.csv").exists()
