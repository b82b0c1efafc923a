import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import trimesh

import crossgate
from crossgate.cli import checking
from crossgate.cli import store as store_commands
from crossgate.context import Basis, Estimate, Kind, Store
from tests.support import box, cli, scene, thing

NO_SCALE = Estimate(Basis.UNKNOWN, None, "unknown")


def y_up(points):
    return np.asarray(points)[:, [0, 2, 1]] * (1, 1, -1)


def placed(loaded, name):
    pose, geometry = loaded.graph[name]
    return trimesh.transform_points(loaded.geometry[geometry].vertices, pose)


def same_points(a, b):
    apart = np.linalg.norm(a[:, None] - b[None], axis=2)
    return max(apart.min(axis=0).max(), apart.min(axis=1).max()) < 1e-5


@pytest.fixture
def flat():
    things = [thing("chair", (x, 0, 0.5), score=score) for x, score in ((0, 0.9), (0.05, 0.8))]
    things += [thing("chair", (3, 0, 0.5), score=0.2), thing("bed", (0, 4, 0.3), (2, 1, 0.6), 30)]
    Store().save(scene(*things, thing("tv", (5, 5, 1)), kind=Kind.DETECTED_BOXES, name="flat"))
    crossgate.correct("flat", "rename", "bed", "canapé")
    crossgate.correct("flat", "drop", "tv")
    crossgate.correct("flat", "front", 0, toward=(9, 0))
    return crossgate.load("flat")


def test_the_corrected_objects_are_the_same_in_parquet_json_and_show(flat, tmp_path):
    for name in ("objects.parquet", "objects.JSON"):
        crossgate.export("flat", out=tmp_path / name)
    rows = pl.read_parquet(tmp_path / "objects.parquet").to_dicts()
    shown = json.loads(cli("show", "flat", "--json").stdout)
    assert rows == json.loads((tmp_path / "objects.JSON").read_bytes()) == shown["objects"]
    assert [row["label"] for row in rows] == ["chair", "chair", "chair", "canapé"]
    assert [row["counted"] for row in rows] == [True, False, False, True]
    assert (rows[3]["corrected"], rows[2]["corrected"], rows[3]["unit"]) == (True, False, "m")
    assert rows[0]["front"] == pytest.approx([1, 0]) and rows[3]["size"] == [2, 1, 0.6]
    assert np.reshape(rows[3]["R_world_box"], (3, 3)) == pytest.approx(box(0, 0, 30).R_world_box)
    asked = crossgate.ask("flat", "How many chairs are there?").skill_answer
    assert shown["counts"]["chair"] == {"count": int(asked), "at_least": False}


def test_a_built_scenes_rows_extend_its_stored_table(room_store, tmp_path, capsys):
    crossgate.export("room", out=tmp_path / "objects.parquet", store=room_store)
    stored = pl.read_parquet(Store(room_store).tables("room") / "instances.parquet")
    assert pl.read_parquet(tmp_path / "objects.parquet").select(stored.columns).equals(stored)
    checking.show("room", room_store, json=True)
    shown = json.loads(capsys.readouterr().out)
    assert (shown["frames_placed"], shown["counts"]["chair"]["count"]) == (24, 3)
    assert shown["floor"]["area"] > 0 and shown["scale"]["basis"] == "sensor"


def test_the_lists_are_json_even_when_empty_or_damaged(capsys):
    checking.show(json=True)
    assert json.loads(capsys.readouterr().out) == []
    for name in ("a", "b"):
        Store().save(scene(thing("bed", (0, 0, 0)), name=name))
    (Store().tables("b") / "instances.parquet").unlink()
    checking.show(json=True)
    store_commands.list_scenes(store_commands._Order.NAME, json=True)
    names, (a, b) = map(json.loads, capsys.readouterr().out.splitlines())
    assert names == ["a", "b"] and (b["kind"], b["objects"]) == ("damaged", None)
    assert (a["scene"], a["objects"], a["input"]) == ("a", 1, "/inputs/k") and a["size"] > 0


@pytest.mark.parametrize("suffix", [".glb", ".gltf"])
def test_gltf_loads_back_with_y_up(room_store, tmp_path, suffix):
    room, out = crossgate.load("room", store=room_store), tmp_path / "out" / f"room{suffix}"
    crossgate.export("room", out=out, store=room_store)
    assert list(out.parent.iterdir()) == [out]
    loaded = trimesh.load_scene(out)
    for one in room.instances:
        name = f"{one.label} {one.id}"
        assert same_points(placed(loaded, name), y_up(one.box.corners))
        assert placed(loaded, f"{name} points") == pytest.approx(y_up(one.points), abs=1e-5)
        assert loaded.geometry[name].metadata["instance"] == one.id
    assert placed(loaded, "cloud") == pytest.approx(y_up(room.cloud), abs=1e-5)
    path = [view.T_world_camera[:3, 3] for view in room.trajectory]
    assert same_points(placed(loaded, "camera path"), y_up(path))


def test_gltf_holds_corrected_doubtful_mirrored_and_flat_boxes(flat, tmp_path):
    *chairs, bed = flat.instances
    odd = replace(bed.box, R_world_box=bed.box.R_world_box * (1, -1, 1), size=np.array([2, 1, 0.0]))
    crossgate.export(
        replace(flat, instances=(*chairs, replace(bed, box=odd))), out=tmp_path / "a.glb"
    )
    loaded = trimesh.load_scene(tmp_path / "a.glb")
    assert set(loaded.geometry) == {"chair 0", "chair 1", "chair 2 (doubtful)", "canapé 3"}
    assert same_points(placed(loaded, "canapé 3"), y_up(odd.corners))
    assert np.linalg.det(loaded.graph["canapé 3"][0]) == pytest.approx(1)


def test_a_scene_with_no_object_or_no_scale_says_so(tmp_path):
    crossgate.export(scene(), out=tmp_path / "none.parquet")
    assert pl.read_parquet(tmp_path / "none.parquet").shape == (0, 15)
    with pytest.raises(crossgate.CrossgateError, match="no objects, points or path"):
        crossgate.export(scene(), out=tmp_path / "none.glb")
    crossgate.export(scene(thing("bed", (0, 0, 0)), scale=NO_SCALE), out=tmp_path / "bed.json")
    assert json.loads((tmp_path / "bed.json").read_text())[0]["unit"] is None
