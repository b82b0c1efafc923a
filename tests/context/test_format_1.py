"""`format-1` is a store as format 1 was released. It is never made again."""

import shutil
from pathlib import Path

import pytest

import crossgate
from crossgate.context import Store
from crossgate.pipeline.maintenance import upkeep


@pytest.fixture
def store(tmp_path):
    return shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "store")


def test_its_contexts_open_whole(store):
    assert crossgate.scenes(store=store) == ["flat", "room"]
    room = crossgate.load("room", store=store)
    sofa, fridge = room.instances
    assert (sofa.label, fridge.label) == ("sofa", "refrigerator")
    assert sofa.box.size == pytest.approx([0.6759, 1.9247, 0.6888], abs=1e-4)
    parts = sofa.points, fridge.points, room.cloud, room.observations, room.trajectory
    assert list(map(len, parts)) == [516, 249, 11059, 4, 4]
    assert (room.contract.scale.error, room.contract.floor_found) == (0.01, True)
    assert all((store / view.image).is_file() for view in room.trajectory)


def test_it_is_sound_and_loses_nothing_to_pruning(store):
    assert not upkeep.verify(Store(store))
    assert upkeep.prune(Store(store)) == (0, 0)


def test_its_gate_still_decides(store):
    question = "How long is the bed, in metres?"
    row = crossgate.ask("flat", question, store=store, gate=store / "gate.json")
    assert (float(row.prediction), row.confidence) == (2, 0.5)


def test_its_corrections_still_apply(store):
    saved = Path(__file__).with_name("corrections-format-1.json")
    shutil.copy(saved, store / "scenes/room/corrections.json")
    assert [one.problem for one in crossgate.correct("room", store=store)] == [None] * 7
    bench, lamp = crossgate.load("room", store=store).instances
    assert (bench.label, lamp.label, bool(bench.front)) == ("bench", "lamp", True)
    assert bench.box.size.max() == pytest.approx(2)
