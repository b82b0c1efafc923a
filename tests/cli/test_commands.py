import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support import cli, contents, noise, python, write_jsonl, write_video

ROOT = Path(__file__).parents[2]


def test_ask_prints_one_json_row_and_nothing_else(room_store):
    question = "If I am standing by the sofa and facing the TV, where is the fridge?"
    options = ["--option", "left", "--option", "right"]
    done = cli("ask", "room", question, *options, "--json", "--store", room_store)
    row = json.loads(done.stdout)
    assert (row["route"], row["prediction"], row["skill_answer"]) == ("evidence", "B", "B")
    assert (row["id"], row["scene"], row["question"]) == (None, "room", question)
    assert (done.returncode, done.stderr) == (0, "")


def test_labels_are_shown_as_text(tmp_path):
    label = "[bold]sofa\x1b[2J"
    box = {"scene": "flat", "label": label, "center": [0, 0, 0], "size": [2, 1, 1]}
    assert cli("import", write_jsonl(tmp_path / "b", box), "--format", "boxes").stdout == "flat\n"
    assert cli("show").stdout == "flat\n"
    shown = cli("show", "flat").stdout
    assert re.search(r"\[bold\]sofa\\x1b\[2J .* 2.00 x 1.00 x 1.00", shown)
    assert "\x1b" not in shown


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["build", "missing.mp4"], "does not exist"),
        (["build", "empty.mp4"], "is empty"),
        (["build", "cut.mkv"], "truncated"),
        (["build", "notes"], "not a known capture"),
        (["demo", "cut.mkv"], "truncated"),
        (["ask", "missing.mp4", "Why?"], "does not exist"),
        (["ask", "attic", "Why?"], "no scene 'attic'"),
        (["ask", "room", "Why?", "--vlm", "hf:./no-model-here"], "Cannot load the model"),
        (["show", "attic"], "no scene 'attic'"),
        (["import", "empty.mp4", "--format", "boxes"], "is empty"),
        (["answer", "missing.jsonl", "--out", "a.jsonl"], "Cannot read"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(store, tmp_path, arguments, cause):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "notes").mkdir()
    video = write_video(tmp_path / "cut.mkv", noise(30))
    video.write_bytes(video.read_bytes()[:30_000])
    before = contents(tmp_path)
    done = cli(*arguments, "--store", store, cwd=tmp_path)
    (message,) = (line for line in done.stderr.splitlines() if not line.startswith("Loading"))
    assert cause in message
    assert (done.returncode, done.stdout) == (1, "")
    assert contents(tmp_path) == before


def test_a_flow_is_quiet_and_keeps_out_of_the_users_own_prefect(room_store, tmp_path):
    for name in ("home", "tmp"):
        (tmp_path / name).mkdir()
    own = {
        "HOME": str(tmp_path / "home"),
        "TMPDIR": str(tmp_path / "tmp"),
        "PREFECT_API_URL": "not-a-server",
        "PREFECT_API_DATABASE_CONNECTION_URL": f"sqlite+aiosqlite:///{tmp_path}/home/own.db",
        "PREFECT_LOGGING_LEVEL": "DEBUG",
    }
    rows = [{"scene": scene, "question": "How many chairs?"} for scene in ("room", "attic")]
    questions, out = write_jsonl(tmp_path / "q.jsonl", *rows), tmp_path / "a.csv"
    done = cli("answer", questions, "--out", out, "--store", room_store, env=own)
    assert (done.returncode, done.stdout) == (1, "")
    assert [line.split()[0] for line in done.stderr.splitlines()] == [
        "Measuring,",
        "Wrote",
        "crossgate:",
    ]
    assert len(out.read_text().splitlines()) == 3
    assert not contents(tmp_path / "home") | contents(tmp_path / "tmp")


@pytest.mark.slow
def test_two_builds_of_one_scene_at_once_both_finish_quietly(room_capture):
    with ThreadPoolExecutor(2) as pool:
        runs = list(pool.map(lambda _: cli("build", room_capture, "--frames", 8), range(2)))
    for done in runs:
        assert done.returncode == 0, done.stderr
        assert "3 chair" in done.stdout
        assert "Traceback" not in done.stderr


@pytest.mark.slow
def test_a_terminated_build_cleans_up_after_itself(room_capture, tmp_path):
    (tmp_path / "tmp").mkdir()
    command = [sys.executable, "-m", "crossgate", "build", room_capture]
    env = {**os.environ, "TMPDIR": str(tmp_path / "tmp")}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=env) as build:
        next(line for line in build.stderr if "Reading frames" in line)
        build.terminate()
        # Prefect's server shares this pipe, so it closes only if the server has stopped too.
        _, last_words = build.communicate(timeout=120)
    assert "Traceback" not in last_words
    assert build.returncode == 143
    assert not contents(tmp_path / "tmp")
    assert not list(tmp_path.rglob(".partial-*"))


@pytest.mark.parametrize(
    "vlm", [["--vlm", "none"], pytest.param([], marks=[pytest.mark.models, pytest.mark.slow])]
)
def test_the_demo_runs_from_a_wheel_outside_the_checkout(tmp_path, vlm):
    site = tmp_path / "site"
    built = python("-m", "pip", "install", "--no-deps", "--target", site, ROOT)
    assert built.returncode == 0, built.stderr
    where = {"env": {"PYTHONPATH": os.fspath(site)}, "cwd": tmp_path}
    assert str(site) in python("-c", "import crossgate; print(crossgate.__file__)", **where).stdout

    done = cli("demo", *vlm, **where)
    assert done.returncode == 0, done.stderr
    assert cli("report", "crossgate-demo", "--out", "demo.html", **where).returncode == 0
    assert "supplied with the capture" in done.stdout
    cases = re.findall(r"answer: +(\S+).*\n +truth: +(\S+).*\n +route: +(\w+)", done.stdout)
    assert [route for _, _, route in cases] == ["evidence"] * 4 + ["video"] * 2
    for answer, truth, _ in cases[:4]:
        assert answer == truth or float(answer) == pytest.approx(float(truth), rel=0.05)
