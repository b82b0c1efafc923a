"""Prompts, records and tables, as someone who writes a paper uses them."""

import csv
import errno
import json
import os
import threading
import zipfile
from pathlib import Path

import pytest

import crossgate
from crossgate import CrossgateError, VlmSettings
from crossgate.answering.rows import route_counts
from crossgate.context import Store
from tests.support import cli, python, scene, small_capture, thing, write_jsonl

ASKED = [
    {"id": 1, "scene": "room", "question": "How many chairs?"},
    {"id": 2, "scene": "room", "question": "Is it {evidence}?", "options": ["yes", "no"]},
]


@pytest.fixture
def questions(tmp_path):
    return write_jsonl(tmp_path / "q.jsonl", *ASKED)


def test_a_template_shapes_the_prompt_and_the_users_text_stays_text(vllm, room_store, tmp_path):
    (template := tmp_path / "t.txt").write_text(
        'Q: {question}\n{options}\nHint: {evidence}\n\nThink. Say {"answer": 1} or \\boxed{}.\n'
    )
    options = {"vlm": VlmSettings(vllm.url, frames=1), "prompt": template, "store": room_store}
    row = crossgate.ask("room", ASKED[1]["question"], options=["yes", "no"], **options)
    end = '\n\nThink. Say {"answer": 1} or \\boxed{}.'
    assert row.prompt == vllm.seen[0]["parts"][-1] == f"Q: Is it {{evidence}}?\nA. yes\nB. no{end}"
    row = crossgate.ask("room", "How many chairs?", **options)
    assert row.prompt == f"Q: How many chairs?\nHint: {row.evidence}{end}"
    assert "structured_outputs" not in vllm.seen[1]["body"]
    for text, cause in (("{question} {options}", "must have {evidence}"), ("{qestion}", "not one")):
        template.write_text(text)
        with pytest.raises(CrossgateError, match=cause):
            crossgate.ask("room", "How many chairs?", **options)


def test_a_run_is_repeated_from_its_own_contexts_and_says_what_changed(
    vllm, questions, store, room_capture, tmp_path
):
    vllm.say = lambda prompt: {"content": "3" if " 3" in prompt else "A"}
    (template := tmp_path / "t.txt").write_text("{question} {options} {evidence}")
    out, vlm = tmp_path / "a.parquet", VlmSettings(vllm.url, frames=2)
    rows = crossgate.answer(questions, out=out, vlm=vlm, prompt=template, store=store)
    assert [(row.prompt_tokens, row.completion_tokens) for row in rows] == [(3, 1)] * 2
    assert all(row.seconds > 0 for row in rows)
    record = json.loads((runs := tmp_path / "a.parquet.run/runs.jsonl").read_text())
    assert record["dependencies"]["numpy"] and record["digests"].keys() == {"questions", "prompt"}
    assert crossgate.repeat(out, out=tmp_path / "b.csv", vlm=vllm.url).changes == ()

    template.unlink()
    crossgate.build(room_capture, store=store, labels="sofa", frames=4)
    assert cli("store", "prune", "--store", store).returncode == 0
    record["dependencies"]["numpy"] = "1.0"
    runs.write_text(json.dumps(record) + "\n")
    again = crossgate.repeat(out, out=tmp_path / "c.jsonl", vlm=vllm.url)
    assert (list(again.answers), again.differing) == (rows, ())
    assert vllm.seen[-1]["body"] in [seen["body"] for seen in vllm.seen[:2]]
    assert [change.split(",")[0] for change in again.changes] == ["numpy changed", "1 scene(s)"]

    write_jsonl(questions, ASKED[0] | {"question": "How many sofas?"}, ASKED[1])
    done = cli("repeat", out, "--out", tmp_path / "d.jsonl", "--vlm", "none")
    for words in ("The VLM changed", "The file of questions changed", "2 of 2 answers differ"):
        assert words in done.stdout
    with pytest.raises(CrossgateError, match="also an input"):
        crossgate.repeat(out, out=out, vlm="none")
    with pytest.raises(CrossgateError, match="no full record"):
        crossgate.repeat(questions, out=tmp_path / "e.jsonl")


def test_a_server_that_only_a_record_names_is_sent_nothing(vllm, questions, room_store, tmp_path):
    out = tmp_path / "a.jsonl"
    crossgate.answer(questions, out=out, vlm=VlmSettings(vllm.url, frames=1), store=room_store)
    vllm.seen.clear()
    with pytest.raises(CrossgateError, match=f"{vllm.url}.*--vlm"):
        crossgate.repeat(out, out=tmp_path / "b.jsonl")
    assert not vllm.seen


def test_a_run_in_which_nothing_could_answer_says_so(vllm, questions, tmp_path):
    Store().save(scene(thing("chair", (0, 0, 0)), name="room"))
    done = cli(
        "answer", questions, "--out", tmp_path / "a.csv", "--mode", "video", "--vlm", vllm.url
    )
    assert done.returncode == 1
    assert "No question got an answer" in done.stderr and "frames" in done.stderr


@pytest.mark.parametrize(
    ("ids", "cause"), [((1, 1), "Two questions have the id '1'"), (("a", "b"), "No id in")]
)
def test_fallback_answers_must_each_be_of_one_question(room_store, tmp_path, ids, cause):
    rows = (row | {"id": key} for row, key in zip(ASKED, ids, strict=True))
    fallback = write_jsonl(tmp_path / "f.jsonl", {"id": 1, "prediction": "A"})
    with pytest.raises(CrossgateError, match=cause):
        questions = write_jsonl(tmp_path / "q.jsonl", *rows)
        crossgate.answer(questions, fallback_answers=fallback, store=room_store)


@pytest.fixture
def arms(tmp_path):
    asked = {"question": "Which?", "options": ["x", "y"], "ground_truth": "A", "task": "a_task"}
    rows = (asked | {"id": n, "scene": f"s{n // 2}"} for n in range(8))
    files = [write_jsonl(tmp_path / "q.jsonl", *rows)]
    for name, right in (("ours", 8), ("=50%_off", 4), ("video", 2)):
        said = ({"id": n, "prediction": "AB"[n >= right]} for n in range(8))
        files.append(write_jsonl(tmp_path / f"{name}.jsonl", *said))
    return ["score", *files[:2], "--against", files[2], "--against", files[3]]


def test_every_arm_is_in_one_table_with_paired_intervals(arms):
    table = [line.split() for line in cli(*arms).stdout.splitlines()]
    assert table[0][2:] == ["ours", "=50%_off", "video"]
    assert ["average", "8", "100.0", "50.0", "25.0"] in table
    assert ["gain", "of", "ours", "+50.0", "+75.0"] in table
    rows = list(csv.DictReader(cli(*arms, "--format", "csv").stdout.splitlines()))
    assert [row["arm"] for row in rows[::2]] == ["ours", "'=50%_off", "video"]
    pair = crossgate.score(arms[1], arms[2], against=arms[-1]).lines[-1]
    assert (float(rows[-1]["gain_low"]), float(rows[-1]["gain_high"])) == pair.gain_interval
    latex = cli(*arms, "--format", "latex").stdout
    assert r"=50\%\_off & 50.0" in latex and r"ours & \textbf{100.0}" in latex
    assert len(json.loads(cli(*arms, "--format", "json").stdout)["arms"]) == 3


def test_settings_come_from_one_file_and_flags_outrank_it(vllm, store, tmp_path):
    (config := tmp_path / "paper.toml").write_text(
        f'store = "store"\nvlm = "{vllm.url}"\nformalise = false\nlabels = ["a", "b"]\n'
        '[ask]\nvlm_frames = 2\nmode = "video"\n[answer]\nvlm-frames = 3\n'
    )
    done = cli("ask", "room", "How many chairs?", "--config", config, "--mode", "skills", "--json")
    assert json.loads(done.stdout)["route"] == "evidence"
    assert vllm.seen[0]["parts"].count("image_url") == 2
    assert "room" in cli("store", "list", env={"CROSSGATE_CONFIG": str(config)}).stdout
    for text, cause in (("vlm-frams = 2", "Did you mean vlm-frames"), ("vlm = ", "not valid TOML")):
        config.write_text(text)
        done = cli("show", "--config", config)
        assert done.returncode == 1 and cause in done.stderr


def test_table_11_is_made_from_a_download_in_one_command(vllm, tmp_path):
    # Capture folders stand in for the videos, since they need no model.
    (download := tmp_path / "VSI-Bench").mkdir()
    with zipfile.ZipFile(download / "scannet.zip", "w") as archive:
        for file in small_capture(tmp_path / "s1").rglob("*.*"):
            archive.write(file, file.relative_to(tmp_path))
    row = {"id": 0, "dataset": "scannet", "scene_name": "s1", "question_type": "object_counting"}
    row |= {"question": "How many chair(s) are in this room?", "ground_truth": "3"}
    write_jsonl(download / "test.jsonl", row)
    vllm.trusts_options = True
    vllm.say = lambda prompt: {"content": "3" if "Measured" in prompt else "9"}
    recipe = Path(__file__).parents[2] / "examples/table11.py"
    options = ["--vlm", vllm.url, "--profile", "cpu", "--frames", 6, "--out", tmp_path / "out"]
    done = python(recipe, download, *options)
    assert done.returncode == 0, done.stderr
    table = [line.split() for line in done.stdout.splitlines()]
    assert table[0][2:] == ["cross", "direct", "half-frame-context", "context", "screened"]
    assert ["average", "1", "100.0", "0.0", "0.0", "0.0", "0.0"] in table
    assert {seen["body"]["temperature"] for seen in vllm.seen} == {1}


def test_table_2_pairs_true_boxes_with_their_video(vllm, tmp_path):
    small_capture(tmp_path / "videos/s1")
    row = {"id": 0, "dataset": "scannet", "scene_name": "s1", "question_type": "object_counting"}
    row |= {"question": "How many chair(s) are in this room?", "ground_truth": "2"}
    chairs = (
        {"scene": "s1", "label": "chair", "center": [x, 0, 0.4], "size": [0.5, 0.5, 0.8]}
        for x in (0, 2)
    )
    boxes = ["--boxes", write_jsonl(tmp_path / "boxes.jsonl", *chairs), "--format", "boxes"]
    vllm.trusts_options = True
    vllm.say = lambda prompt: {"content": "2" if "is 2." in prompt else "9"}
    options = ["--vlm", vllm.url, "--profile", "cpu", "--videos", tmp_path / "videos", *boxes]
    recipe = Path(__file__).parents[2] / "examples/table2.py"
    done = python(
        recipe, write_jsonl(tmp_path / "q.jsonl", row), *options, "--out", tmp_path / "out"
    )
    assert done.returncode == 0, done.stderr
    assert ["average", "1", "0.0", "0.0", "0.0", "0.0", "100.0"] in map(
        str.split, done.stdout.splitlines()
    )
    assert json.loads((tmp_path / "out/true-cross.jsonl").read_text())["followed"] is True


@pytest.mark.parametrize(("decides", "prediction"), [(False, "3"), (True, "17")])
def test_a_sure_measurement_stands_unless_the_vlm_is_to_decide(
    vllm, room_store, decides, prediction
):
    vllm.say = lambda prompt: {"content": "17"}
    row = crossgate.ask(
        "room", "How many chairs?", vlm=VlmSettings(vllm.url, decides=decides), store=room_store
    )
    assert (row.prediction, row.reply, row.followed) == (prediction, "17", False)
    assert "followed 0 of 1" in route_counts([row])


def test_questions_and_a_prompt_may_come_through_named_pipes(vllm, room_store, tmp_path):
    asked, template = tmp_path / "q.jsonl", tmp_path / "t.txt"
    for pipe, text in (
        (asked, json.dumps(ASKED[0])),
        (template, "Q: {question} {options} {evidence}"),
    ):
        os.mkfifo(pipe)
        threading.Thread(target=pipe.write_text, args=[text], daemon=True).start()
    options = {"vlm": VlmSettings(vllm.url, frames=1), "prompt": template, "store": room_store}
    (row,) = crossgate.answer(asked, out=tmp_path / "a.jsonl", **options)
    assert row.prompt.startswith("Q: How many chairs?")


def test_a_full_disk_under_a_runs_own_copies_is_said_once(room_store, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("crossgate.pipeline.batch.context_copies._link_or_copy", full)
    questions = write_jsonl(tmp_path / "q.jsonl", ASKED[0])
    with pytest.raises(CrossgateError, match=r"store: \[Errno 28\] No space left on device$"):
        crossgate.answer(questions, out=tmp_path / "a.jsonl", store=room_store)
