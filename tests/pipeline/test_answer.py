import json
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest

import crossgate
from crossgate import CrossgateError
from crossgate.context import Provenance, Store
from crossgate.pipeline.batch.scenes import locate
from tests.support import python, scene, write_jsonl


def test_rows_keep_their_order_and_a_bad_one_spoils_no_other(store, tmp_path):
    questions = write_jsonl(
        tmp_path / "q.jsonl",
        {"id": 1, "scene": "room", "question": "How many chairs are there?", "ground_truth": "9"},
        {"id": 2, "scene": "attic", "question": "How many chairs are there?"},
        {"id": 3, "scene": "room"},
        {"id": 4, "scene_name": "room", "question": "How many pianos are there?"},
        {"id": 5, "scene": "room", "question": "What colour is the sofa?"},
    )
    recorded = write_jsonl(tmp_path / "r.jsonl", {"id": 4, "prediction": "0"})
    out = tmp_path / "a.jsonl"
    crossgate.answer(questions, out=out, fallback_answers=recorded, store=store)
    rows = map(json.loads, out.read_text().splitlines())
    assert [(row["id"], row["route"], row["prediction"]) for row in rows] == [
        (1, "evidence", "3"),
        (2, "error", None),
        (3, "error", None),
        (4, "video", "0"),
        (5, "video", None),
    ]


def test_a_scene_that_is_not_stored_is_built_from_the_videos_folder(room_capture, tmp_path):
    questions = write_jsonl(tmp_path / "q.jsonl", {"video": "room", "question": "How many sofas?"})
    (row,) = crossgate.answer(questions, videos=room_capture.parent)
    assert (row.prediction, crossgate.scenes()) == ("1", ["room"])


def test_a_context_outlives_its_video_but_never_stands_in_for_another():
    made_from = Provenance("key", "/gone/flats/hall.mp4", "digest", {})
    Store().save(replace(scene(name="hall"), provenance=made_from))
    assert {locate(name, Store()) for name in (" hall", "hall.mp4", "flats/hall.mp4")} == {"hall"}
    with pytest.raises(CrossgateError, match="does not exist"):
        locate("offices/hall.mp4", Store())


def test_a_video_is_found_by_its_stem_unless_two_share_it(tmp_path):
    (tmp_path / "scannet").mkdir()
    for name in ("scannet/a[1].MP4", "a[1].json", "a1.mp4"):
        (tmp_path / name).touch()
    assert locate("a[1]", Store(), tmp_path) == tmp_path / "scannet/a[1].MP4"
    (tmp_path / "a[1].webm").touch()
    with pytest.raises(CrossgateError, match="could be"):
        locate("a[1]", Store(), tmp_path)


@pytest.mark.parametrize("name", ["a.csv", "a.parquet", "a.html", "a.ply", "a.rrd", "a.png"])
def test_a_full_disk_names_the_output(room_store, tmp_path, monkeypatch, name):
    @contextmanager
    def on_a_full_disk(target, scratch):
        yield Path("/dev/full")

    question = {"scene": "room", "question": "How many chairs?"}
    write = {
        ".csv": partial(crossgate.answer, write_jsonl(tmp_path / "q.jsonl", question)),
        ".html": partial(crossgate.report, "room"),
        ".ply": partial(crossgate.export, "room"),
        ".png": lambda out, store: crossgate.ask(**question, plot=out, store=store),
    }
    write |= {".parquet": write[".csv"], ".rrd": write[".ply"]}
    monkeypatch.setattr("crossgate._files.atomic", on_a_full_disk)
    with pytest.raises(CrossgateError, match=f"Cannot write .*{name}: No space"):
        write[Path(name).suffix](out=tmp_path / name, store=room_store)


def test_a_batch_on_stored_scenes_imports_no_decoder_model_or_prefect(room_store, tmp_path):
    questions = write_jsonl(tmp_path / "q.jsonl", {"scene": "room", "question": "How many sofas?"})
    code = (
        "import sys, crossgate\n"
        "(row,) = crossgate.answer(sys.argv[1], store=sys.argv[2])\n"
        "print(row.prediction, *{'av', 'prefect', 'torch'} & set(sys.modules))"
    )
    done = python("-c", code, questions, room_store)
    assert done.stdout.split() == ["1"], done.stderr
