"""`11ec70a` holds a store, a bucket, a run and a gate of that release. It is never made again."""

import shutil
from pathlib import Path

import pytest

import crossgate
from crossgate.context import Store
from crossgate.pipeline import maintenance
from tests.support import cli


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("11ec70a"), tmp_path / "files"))


def labels(store):
    return sorted(one.label for one in crossgate.load("den", store=store).instances)


def test_its_store_is_sound_and_its_corrections_apply():
    assert not maintenance.verify(Store("store"))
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
