"""Ranking, searching, exporting and answering over every scene of a store."""

import json
import os
import signal
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import crossgate
from crossgate import CrossgateError
from crossgate.context import Basis, Estimate, Kind, Store
from crossgate.pipeline.batch import cores, finding
from tests.support import SENSED, cli, filmed, flip_a_bit, scene, thing, write_jsonl

NEAR = "a crib within 1 m of a window"
NO_SCALE = Estimate(Basis.UNKNOWN, None, "not measured")


def nursery(name, gap, score=0.95, **options):
    crib = thing("crib", (gap + 0.65, 0, 0.45), (1.2, 0.7, 0.9), score=score)
    window = thing("window", (0, 0, 1.2), (0.1, 1, 1), score=0.95)
    Store().save(scene(crib, window, name=name, kind=Kind.DETECTED_BOXES, **options))


@pytest.fixture
def nurseries():
    nursery("near", 0.3)
    nursery("unsure", 0.3, score=0.7)
    nursery("far", 3)
    nursery("unscaled", 0.3, scale=NO_SCALE)
    Store().save(scene(thing("window", (0, 0, 1)), name="empty", also_searched=["crib"]))
    Store().save(scene(thing("window", (0, 0, 1)), name="unsearched"))


@pytest.mark.usefixtures("nurseries")
def test_find_gives_the_confidence_of_ask_and_counts_apart_those_that_cannot_tell():
    found = crossgate.find(NEAR)
    assert [(one.scene, one.objects) for one in found.matches] == [("near", (0,)), ("unsure", (0,))]
    for one in found.matches:
        assert one.probability == crossgate.ask(one.scene, f"Is there {NEAR}?").confidence
    assert found.without == 2 and found.cannot_tell.keys() == {"unscaled", "unsearched"}
    done = cli("find", NEAR, "--json")
    assert [row["scene"] for row in json.loads(done.stdout)] == ["near", "unsure"]
    assert "2 cannot tell" in done.stderr and "not searched for 'crib'" in done.stderr
    crossgate.correct("near", "move", "crib", at=(5, 0))
    assert [one.scene for one in crossgate.find(NEAR).matches] == ["unsure"]


@pytest.mark.usefixtures("nurseries")
@pytest.mark.parametrize(
    ("phrase", "scenes"),
    [
        (" Cribs within 100 cm of a window. ", {"near", "unsure"}),
        ("Is the crib within 1 m of the window?", {"near", "unsure"}),
        ("a crib and a window", {"near", "unsure", "far", "unscaled"}),
    ],
)
def test_find_takes_other_wordings(phrase, scenes):
    assert {one.scene for one in crossgate.find(phrase).matches} == scenes


@pytest.mark.usefixtures("nurseries")
@pytest.mark.parametrize("phrase", ["", "how long is the crib", "a crib to my left", "x " * 500])
def test_find_refuses_what_it_cannot_test(phrase):
    with pytest.raises(CrossgateError, match="is not understood"):
        crossgate.find(phrase)


@pytest.mark.usefixtures("nurseries")
def test_find_gives_the_same_on_several_cores(monkeypatch):
    alone = crossgate.find(NEAR)
    monkeypatch.setattr(cores, "usable_cores", lambda: 2)
    monkeypatch.setattr(finding, "_SCENES_A_WORKER", 2)
    monkeypatch.setattr(finding, "_SCENES_A_JOB", 2)
    assert crossgate.find(NEAR) == alone
    with pytest.raises(CrossgateError, match="not yes or no"):
        crossgate.find("Is the number of cribs odd or even?")


def test_scenes_are_ranked_and_those_to_film_again_are_told_how():
    sofa = thing("sofa", (0, 3, 0.4), (2, 0.9, 0.8))
    ghost = thing("bed", (3, 3, 0.3), (2, 1.4, 0.6), score=0.2)
    good = filmed(lambda time: np.eye(4), range(10), sofa, name="good", kind=Kind.DENSE_DEPTH)
    lost = filmed(lambda time: np.eye(4) if time < 3 else None, range(10), sofa, name="lost")
    warned = replace(
        lost.contract, warnings=("Few frames were placed. When filming, turn slowly.",)
    )
    doubtful = scene(sofa, ghost, name="doubtful", kind=Kind.DETECTED_BOXES, scale=SENSED)
    for context in (good, replace(lost, contract=warned), doubtful):
        Store().save(context)
    rows = crossgate.quality()
    assert [(one.scene, one.placed, one.doubtful, one.film_again) for one in rows] == [
        ("lost", 0.3, 0, "Film it again: turn slowly."),
        ("doubtful", None, 0.5, None),
        ("good", 1, 0, None),
    ]
    assert cli("store", "list").stdout.endswith("\nlost: Film it again: turn slowly.\n")
    crossgate.correct("doubtful", "drop", "bed")
    assert crossgate.quality()[1].quality == rows[2].quality


@pytest.mark.usefixtures("nurseries")
@pytest.mark.parametrize(
    ("name", "read"), [("a.parquet", pl.read_parquet), ("a.json", pl.read_json)]
)
def test_one_table_holds_every_scenes_objects_as_corrected(tmp_path, name, read):
    crossgate.relabel("crib", "cot bed")
    crossgate.correct("empty", "drop", "window")
    assert cli("export", "--out", tmp_path / name).returncode == 0
    table = read(tmp_path / name)
    assert dict(table["label"].value_counts().rows()) == {"cot bed": 4, "window": 5}
    assert table["corrected"].sum() == 4 and table["scene"].n_unique() == 5
    flip_a_bit(Store().tables("near") / "instances.parquet")
    with pytest.raises(CrossgateError, match=r"near.*damaged"):
        crossgate.export(out=tmp_path / name)
    assert read(tmp_path / name).equals(table)
    with pytest.raises(CrossgateError, match="must end in"):
        crossgate.export(out=tmp_path / "all.glb")


@pytest.mark.usefixtures("nurseries")
@pytest.mark.parametrize("is_killed", [False, True])
def test_a_large_batch_gives_the_same_rows_on_several_cores(tmp_path, monkeypatch, is_killed):
    texts = [f"Is there {NEAR}?", "How long is the crib?", "How many windows?", "Is it cosy?"]
    asked = [
        {"scene": name, "question": text} for name in ("near", "far", "gone") for text in texts
    ]
    alone = crossgate.answer(write_jsonl(tmp_path / "few.jsonl", *asked))
    jobs, wait = [], cores.Cores.wait

    def watched(self, *given):
        jobs.extend(self._jobs)
        for process in [*self._pool._processes.values()] if is_killed and self._jobs else ():
            with suppress(ProcessLookupError):
                os.kill(process.pid, signal.SIGKILL)
        wait(self, *given)

    monkeypatch.setattr(cores.Cores, "wait", watched)
    monkeypatch.setattr(cores, "usable_cores", lambda: 2)
    many, out = write_jsonl(tmp_path / "many.jsonl", *asked * 260), tmp_path / "out.jsonl"
    assert crossgate.answer(many, out=out) == alone * 260
    assert jobs and any(job.result.exception() for job in jobs) == is_killed
    jobs.clear()
    assert crossgate.answer(many, out=out) == alone * 260 and not jobs
