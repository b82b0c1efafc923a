import json
import shlex
import shutil
from pathlib import Path

import fsspec
import pytest
import typer

import crossgate
from crossgate import CrossgateError
from crossgate.cli.commands import app
from tests.support import small_capture
from tests.test_docs import ROOT, blocks


def asking(*scenes, question="How many sofas are there?"):
    rows = ({"id": n, "scene": x, "question": question} for n, x in enumerate(scenes))
    return "\n".join(json.dumps(row | {"ground_truth": "1"}) for row in rows)


def predictions(s3):
    return [json.loads(line)["prediction"] for line in s3.get("answers.jsonl").splitlines()]


def test_the_manuals_nightly_job(s3, run, tmp_path):
    """Its blocks are marked `bash`, so that only this test, which has a server, runs them."""
    for day in ("day1", "day2"):
        s3.put_folder(f"videos/{day}/roomA", small_capture(tmp_path / day))
    s3.put("questions.jsonl", asking("day2--roomA", question="How many beds are there?"))
    script = "".join(blocks(ROOT / "docs/datasets.md", "bash")).replace("s3://lab", s3.url)
    (_, name, *words), *rest = map(shlex.split, script.splitlines())
    assert typer.main.get_command(app).commands[name].make_context(name, words).params["push"]
    for _, *words in rest:
        run(*words)
    assert predictions(s3) == ["1"] and s3.get("answers.jsonl.run/runs.jsonl")
    assert json.loads(s3.get("store/scenes/day2--roomA.json"))["corrections"]
    made = crossgate.load("day1--roomA", store="laptop").provenance
    assert made.input_path == f"{s3.url}/videos/day1/roomA"


def test_only_the_videos_that_are_asked_about_are_downloaded(s3, run, tmp_path):
    s3.put_folder("videos/den", small_capture(tmp_path / "capture"))
    s3.put("videos/other.mp4", b"junk")
    s3.put("q.jsonl", asking("den", "absent", f"{s3.url}/elsewhere.mp4"))
    s3.put("fallback.jsonl", json.dumps({"id": 0, "prediction": "7"}))
    questions, out = f"{s3.url}/q.jsonl", f"{s3.url}/answers.jsonl"
    given = {"videos": f"{s3.url}/videos", "fallback_answers": f"{s3.url}/fallback.jsonl"}
    rows = crossgate.answer(questions, out=out, **given)
    assert predictions(s3) == ["1", None, None] and "is a URL" in rows[2].reason
    assert not s3.take("GET", "other.mp4")
    scores = json.loads(run("score", questions, out, "--json"))
    assert scores["lines"][-1]["score"] == pytest.approx(100 / 3, abs=0.1)
    with pytest.raises(CrossgateError, match="also an input"):
        crossgate.answer(questions, out=questions)
    with pytest.raises(CrossgateError, match="does not exist"):
        crossgate.answer(questions, out="s3://absent/a.jsonl")
    assert not list(Path().glob("s3*"))


def test_another_machine_repeats_a_run_from_the_bucket(s3, run, vllm, room_store, monkeypatch):
    store = shutil.copytree(room_store, "first")
    crossgate.correct("room", "rename", "sofa", "bed", store=store)
    s3.put("q.jsonl", asked := asking("room", question="How many beds are there?"))
    vllm.say = lambda prompt: {"content": "1" if "is 1" in prompt else "0"}
    out, model = f"{s3.url}/answers.jsonl", crossgate.VlmSettings(vllm.url, frames=2)
    for is_new in (True, False):
        crossgate.answer(f"{s3.url}/q.jsonl", out=out, store=store, vlm=model)
        assert bool(s3.take("PUT", ".jpg")) == is_new
    for folder in (store, "cache"):
        shutil.rmtree(folder)
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("elsewhere").absolute()))
    s3.put("q.jsonl", f"{asked}\n")

    said = run("repeat", out, "--out", f"{s3.url}/again.jsonl", "--vlm", vllm.url)
    assert "0 of 1 answers differ" in said and "The file of questions changed" in said
    again = json.loads(s3.get("again.jsonl"))
    assert (again["prediction"], again["vlm_outcome"]) == ("1", "answered")


@pytest.mark.parametrize("name", ["q.jsonl", "answers.jsonl", "answers.jsonl.run/rows.jsonl"])
@pytest.mark.parametrize("kind", ["s3", "file"])
def test_a_repeat_overwrites_nothing_that_it_reads(s3, room_store, tmp_path, kind, name):
    url = s3.url if kind == "s3" else tmp_path.as_uri()
    s3.put("q.jsonl", asking("room"))
    Path("q.jsonl").write_text(asking("room"))
    crossgate.answer(f"{url}/q.jsonl", out=f"{url}/answers.jsonl", store=room_store)
    with pytest.raises(CrossgateError, match="also an input"):
        crossgate.repeat(f"{url}/answers.jsonl", out=f"{url}/{name}")
    assert s3.get("q.jsonl").decode() == Path("q.jsonl").read_text() == asking("room")


def test_a_runs_record_holds_no_corrections_of_an_earlier_run(s3, store):
    s3.put("q.jsonl", asking("room", question="How many chairs are there?"))
    questions, out = f"{s3.url}/q.jsonl", f"{s3.url}/answers.jsonl"
    crossgate.correct("room", "rename", "sofa", "chair", store=store)
    crossgate.answer(questions, out=out, store=store)
    for file in store.glob("scenes/room/corrections.*"):
        file.unlink()
    crossgate.answer(questions, out=out, store=store)
    shutil.rmtree("cache")
    again = crossgate.repeat(out, out="again.jsonl")
    assert (again.answers[0].skill_answer, again.differing) == ("3", ())


def test_one_file_is_read_from_a_client_that_lists_it_as_adlfs_does(s3, room_store, monkeypatch):
    url_to_fs = fsspec.url_to_fs

    def like_adlfs(url, **options):
        client, root = url_to_fs(url, skip_instance_cache=True, **options)
        find = client.find
        client.find = lambda path, **more: [path] if client.isfile(path) else find(path, **more)
        return client, root

    monkeypatch.setattr(fsspec, "url_to_fs", like_adlfs)
    s3.put("q.jsonl", asking("room"))
    assert crossgate.answer(f"{s3.url}/q.jsonl", store=room_store)[0].prediction == "1"
