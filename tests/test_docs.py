"""The manual's commands and Python, run page by page in a folder that has the files they name."""

import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import typer

import crossgate
from crossgate.cli.commands import app
from crossgate.perception.geometry import da3
from crossgate.simulation import living_room
from crossgate.simulation.render import trace, walk
from tests.support import SMALL_VLM, python, small_capture, write_jsonl

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
# These serve for ever, or need a GPU, a cluster or vLLM's own program. Their options are checked
# here, and other tests run them.
ONLY_PARSED = re.compile(
    r"^crossgate (schedule|serve|mcp|doctor)|--(workers|ray|profile paper|solver)|mypkg|results:"
)


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [line for line in lines if line.startswith("crossgate ")]


@pytest.fixture(scope="module")
def prepared(room_capture, tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    for name in ("room", "scene0000_00", "my-room"):
        shutil.copytree(room_capture, folder / name)
    for name in ("videos/a", "more/b/scan1", "c"):
        small_capture(folder / name)
    (folder / "tonight.csv").write_text("path\nc\n")
    crossgate.build(folder / "room", name="crossgate-demo", store=folder / "crossgate-store")
    (asked,) = blocks(ROOT / "docs/commands.md", "json")
    (folder / "questions.jsonl").write_text(asked)
    rows = [json.loads(line) for line in asked.splitlines()]
    rows = [{**row, "ground_truth": truth} for row, truth in zip(rows, "3B", strict=True)]
    write_jsonl(folder / "labelled.jsonl", *rows)
    pl.DataFrame(rows).write_parquet(folder / "test.parquet")
    axes = {"axesLengths": [2, 1, 0.8], "normalizedAxes": np.eye(3).tolist()}
    boxes = {"object_bbox": {"sofa": [{"centroid": [0, 0, 0.4], **axes}]}}
    (folder / "true_boxes.json").write_text(json.dumps({"crossgate-demo": boxes}))
    return folder


def arrays():
    poses, y_up = walk(living_room(), 8), np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])
    hits = [trace(living_room(), pose, 128) for pose in poses]
    return {
        "points": [one.points.transpose(1, 2, 0) @ y_up.T for one in hits],
        "poses": [y_up @ pose[:3] for pose in poses],
        "sofa_masks": [one.objects == 1 for one in hits],
        "tv_masks": [one.objects == 3 for one in hits],
    }


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run(page, prepared, tmp_path, monkeypatch, vllm, capsys):
    monkeypatch.chdir(shutil.copytree(prepared, tmp_path / "work"))
    monkeypatch.delenv("CROSSGATE_STORE")
    program = typer.main.get_command(app)
    # A capture stands in for the video, and a server with no model for each VLM.
    stand_ins = dict.fromkeys(("URL", "http://localhost:8000/v1", SMALL_VLM), vllm.url)
    stand_ins["my-room.mp4"] = "my-room"
    for settings in blocks(page, "toml")[: page.name == "benchmarks.md"]:
        Path("paper.toml").write_text(settings.replace("http://localhost:8000/v1", vllm.url))
    for line in commands(page):
        name, *words = (stand_ins.get(word, word) for word in shlex.split(line, comments=True)[1:])
        if ONLY_PARSED.search(line):
            assert program.commands[name].make_context(name, words).params
        else:
            assert not program.main([name, *words], standalone_mode=False), line
    for code in blocks(page, "python"):
        capsys.readouterr()
        exec(code, arrays() if "from_arrays" in code else {})
        assert capsys.readouterr().out.strip()


def test_every_link_leads_somewhere():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), (page, file)
            titles = re.findall("^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]


def test_the_manual_and_the_error_give_one_command_for_da3():
    assert f"{da3.INSTALL}\n" in blocks(ROOT / "docs/models.md", "sh")


def test_the_operators_example_prints_what_its_comments_say(capsys):
    code = blocks(ROOT / "docs/operators.md", "python")[0]
    exec(code, {})
    assert capsys.readouterr().out.split() == re.findall("# (.*)", code)


def test_the_example_questions_are_answered_rightly(prepared):
    rows = crossgate.answer(prepared / "questions.jsonl", store=prepared / "crossgate-store")
    assert [row.prediction for row in rows] == ["3", "B"]


def test_the_api_reference_is_what_make_api_writes():
    assert python(ROOT / "docs/generate_api.py").stdout == (ROOT / "docs/api.md").read_text()
