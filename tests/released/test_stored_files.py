"""`11ec70a` holds a store, a bucket, a run and a gate of that release. It is never made again."""

import json
import shutil
from pathlib import Path

import pytest

import crossgate
from crossgate.answering.rows import Trace, viewer_from
from crossgate.context import Store
from crossgate.gating.gate import read_gate
from crossgate.pipeline.maintenance import upkeep
from crossgate.skills.catalog import default_skills
from tests.support import cli


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("11ec70a"), tmp_path / "files"))


def labels(store):
    return sorted(one.label for one in crossgate.load("den", store=store).instances)


def test_its_store_is_sound_and_its_corrections_apply():
    assert not upkeep.verify(Store("store"))
    assert [one.problem for one in crossgate.correct("den", store="store")] == [None] * 4
    assert {"bed", "vase"} <= {*labels("store")}


def test_its_gate_still_decides():
    row = crossgate.ask("den", "How long is the bed, in metres?", store="store", gate="gate.json")
    assert (float(row.prediction), row.confidence) == pytest.approx((1.95, 0.9858), abs=1e-3)


def test_its_bucket_is_pulled_and_merges_with_its_store():
    assert cli("store", "pull", "bucket", "--store", "new").returncode == 0
    assert labels("new") == labels("store")
    crossgate.correct("den", "rename", "bed", "bench", store="new")
    assert cli("store", "push", "bucket", "--store", "new").returncode == 0
    assert cli("store", "pull", "bucket", "--store", "store").returncode == 0
    assert [one.problem for one in crossgate.correct("den", store="store")] == [None] * 5
    assert "bench" in labels("store")


def test_its_run_is_repeated():
    runs = Path("a.jsonl.run/runs.jsonl")
    runs.write_text(runs.read_text().replace("/tmp/released", str(Path.cwd())))
    again = crossgate.repeat("a.jsonl", out="b.jsonl")
    assert ([row.prediction for row in again.answers], again.differing) == (["1", "1"], ())


def test_its_run_is_reported():
    crossgate.report("a.jsonl", out="a.html")
    assert "<svg" in Path("a.html").read_text()


def test_its_traces_say_what_today_s_would():
    """They have every field and quantity that has since been merged into another."""
    for line in Path("traces.jsonl").read_text().splitlines():
        row = json.loads(line)
        old = Trace.model_validate_json(row["trace"]).constraint
        new = default_skills().parse(row["question"], viewer=viewer_from(row["viewer"]))
        places = [x.asker and (x.asker.viewer, x.asker.moves, x.asker.cues[:1]) for x in (old, new)]
        assert places[0] == places[1]
        fields = {"quantity", "roles", "ranking", "bearing", "divisor", "tested", "sectors"}
        assert old.objective.model_dump(include=fields) == new.objective.model_dump(include=fields)
        assert old.objective.answers in (new.objective.answers, None)


def test_the_tasks_of_its_gates_have_today_s_names():
    fit = {"questions": 20, "intercept": 1, "weights": {}}
    kinds = {"annotated_boxes": {"fitted_on": "mine", "tasks": {"tally": fit}}}
    old = {"format": 2, "video_only": {"side": 0.99, "tally with options": 0.2}, "kinds": kinds}
    Path("old.json").write_text(json.dumps(old))
    gate = read_gate(Path("old.json"), default_skills())
    assert gate.video_only == {"direction from asker": 0.99, "count by relations with options": 0.2}
    assert gate.kinds["annotated_boxes"].tasks["count by relations"].intercept == 1
