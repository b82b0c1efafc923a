"""The folder that `generate` writes."""

import json
from dataclasses import replace
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq
import pytest
import typer
import yaml
from PIL import Image

import crossgate
from crossgate import CrossgateError
from crossgate.cli.commands import app
from crossgate.context import Store
from crossgate.generating.formats import SplitWriter
from tests.generating.scenes import STUDY
from tests.skills.study import FURNITURE
from tests.support import contents, scene, thing

QUICK = "size,distance,dimensions,direction"


def save(store, *names):
    for name in names:
        Store(store).save(scene(*FURNITURE, name=name))


def save_filmed(store):
    """Every tenth frame has a picture. Each object is seen in one of those 13."""
    views = [
        replace(view, image=None if view.frame % 10 else f"frames/{view.frame}.jpg")
        for view in STUDY.trajectory
    ]
    seen = (replace(one, frame=10 * (one.instance % 13)) for one in STUDY.observations)
    Store(store).save(replace(STUDY, trajectory=tuple(views), observations=tuple(seen)))
    Store(store).manifest_path(STUDY.scene).touch()
    with Store(store).writing(store / "frames", STUDY.scene) as draft:
        draft.mkdir()
        for view in views[::10]:
            Image.new("RGB", (4, 4)).save(draft / f"{view.frame}.jpg")


def table(folder):
    rows = [
        row | {"split": path.stem}
        for path in folder.glob("*.parquet")
        for row in pl.read_parquet(path).to_dicts()
    ]
    return sorted(rows, key=lambda row: row["id"])


def chats(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture
def boxes(tmp_path):
    save(tmp_path / "store", "007", "den")
    return {"store": tmp_path / "store", "out": tmp_path / "set", "only": QUICK, "test_share": 0}


def test_a_scenes_rows_and_split_depend_only_on_it_and_the_seed(boxes):
    boxes["test_share"] = 0.5
    crossgate.generate(**boxes)
    before = table(boxes["out"])
    save(boxes["store"], *"abcdef")
    summary = crossgate.generate(**boxes)
    after = table(boxes["out"])
    assert [row for row in after if row["scene"] in ("007", "den")] == before
    assert len({(row["scene"], row["split"]) for row in after}) == 8
    assert summary.scenes["train"] and summary.scenes["test"]
    assert summary.rows.total() == len({row["id"] for row in after}) == len(after)
    crossgate.generate("007", "den", seed=1, **boxes)
    assert {row["id"] for row in table(boxes["out"])} != {row["id"] for row in before}


def test_the_parquet_is_a_file_of_labelled_questions(boxes, tmp_path):
    crossgate.generate(**boxes)
    questions, answers = boxes["out"] / "train.parquet", tmp_path / "answers.jsonl"
    rows = crossgate.answer(questions, out=answers, store=boxes["store"])
    made = pl.read_parquet(questions)
    assert [row.prediction for row in rows] == made["ground_truth"].to_list()
    assert set(made["scene"]) == {"007", "den"}
    assert crossgate.score(questions, answers).average == 100


def test_the_chats_have_each_trainers_form(boxes):
    save_filmed(boxes["store"])
    summary, out = crossgate.generate(**boxes), boxes["out"]
    (info,) = json.loads((out / "dataset_info.json").read_text()).values()
    assert (info["formatting"], info["tags"]["role_tag"]) == ("sharegpt", "role")
    rows = pl.read_parquet(out / "train.parquet").to_dicts()
    assert [len(rows[n]["frames"]) for n in (0, -1)] == [13, 0]
    assert summary.without_frames == sum(not row["frames"] for row in rows)
    files = chats(out / "train.trl.jsonl"), chats(out / info["file_name"])
    for row, trl, factory in zip(rows, *files, strict=True):
        (asked,), (reply,) = trl["prompt"], trl["completion"]
        assert (asked["role"], reply) == (
            "user",
            {"role": "assistant", "content": row["ground_truth"]},
        )
        assert "\n".join([row["question"], *row["options"]]) in asked["content"]
        assert ("taken at 0, 1, 2," in asked["content"]) == bool(row["frames"])
        assert "Measured in 3D" not in asked["content"] and "<image>" not in asked["content"]
        assert (
            factory["messages"][0]["content"] == "<image>" * len(row["frames"]) + asked["content"]
        )
        assert trl["images"] == factory["images"] == row["frames"]
        assert all(Path(path).is_absolute() and Path(path).is_file() for path in row["frames"])


def test_with_fewer_frames_nothing_is_asked_of_what_they_do_not_show(tmp_path):
    save_filmed(tmp_path / "store")
    only = "size", "order of appearance", "displacement"
    crossgate.generate(
        out=tmp_path / "set", store=tmp_path / "store", only=only, frames=3, per_skill=20
    )
    rows = table(tmp_path / "set")
    assert {tuple(row["times"]) for row in rows} == {(0, 6, 12)}
    assert {row["question_type"] for row in rows} == {"size", "displacement"}
    objects = [json.loads(row["trace"])["objects"] for row in rows]
    assert {n % 13 for one in objects for numbers in one.values() for n in numbers} <= {0, 6, 12}


def test_corrections_are_applied(boxes):
    crossgate.correct("den", "rename", "desk", "piano", store=boxes["store"])
    crossgate.generate("den", per_skill=20, **boxes | {"only": "size"})
    asked = " ".join(row["question"] for row in table(boxes["out"]))
    assert "piano" in asked and "desk" not in asked


def test_rows_are_written_as_they_come(boxes, monkeypatch):
    monkeypatch.setattr("crossgate.generating.formats._ROW_GROUP", 1)
    crossgate.generate(**boxes)
    assert pq.ParquetFile(boxes["out"] / "train.parquet").num_row_groups == 2


def test_a_failure_midway_leaves_the_earlier_set(boxes, monkeypatch, tmp_path):
    crossgate.generate(**boxes)
    before, write = contents(tmp_path), SplitWriter.write

    def fill_the_disk(writer, examples):
        write(writer, examples)
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(SplitWriter, "write", fill_the_disk)
    with pytest.raises(CrossgateError, match="No space"):
        crossgate.generate(seed=1, **boxes)
    assert contents(tmp_path) == before


def test_each_trainers_settings_keep_a_row_whole_and_learn_the_answer_alone(boxes):
    crossgate.generate(**boxes)
    trl, factory = (
        yaml.safe_load((boxes["out"] / f"{name}.yaml").read_text())
        for name in ("trl", "llamafactory")
    )
    assert (trl["max_length"], trl["completion_only_loss"]) == (None, True)
    assert "messages" not in chats(Path(trl["datasets"][0]["data_files"]))[0]
    assert factory["cutoff_len"] > 999 * 768 and not factory["train_on_prompt"]
    assert factory["dataset"] in json.loads(
        Path(factory["dataset_dir"], "dataset_info.json").read_text()
    )


@pytest.mark.parametrize("name", ["notes.txt", "test.parquet", "dataset_info.json", "trl.yaml"])
def test_a_folder_with_other_or_edited_files_is_left_alone(boxes, name):
    crossgate.generate(**boxes)
    (boxes["out"] / name).write_text("mine")
    before = contents(boxes["out"])
    with pytest.raises(CrossgateError, match="did not write"):
        crossgate.generate(**boxes)
    assert contents(boxes["out"]) == before


def test_the_command_names_a_scene_whose_frames_are_lost_and_writes_the_rest(boxes, capsys):
    save_filmed(boxes["store"])
    (boxes["store"] / "frames/10.jpg").unlink()
    words = [f"--{name.replace('_', '-')}={value}" for name, value in boxes.items()]
    with pytest.raises(CrossgateError, match=r"1 scene.*10\.jpg is missing"):
        typer.main.get_command(app).main(["generate", "--worked", *words], standalone_mode=False)
    assert "distance" in capsys.readouterr().out
    assert {row["scene"] for row in table(boxes["out"])} == {"007", "den"}
    chat = chats(boxes["out"] / "train.trl.jsonl")[0]
    assert chat["completion"][0]["content"] == chat["solution"]


@pytest.mark.parametrize(
    ("scenes", "given", "message"),
    [
        (["dem"], {}, "Did you mean 'den'"),
        ([], {"only": "colour"}, "No questions are made for 'colour'"),
        ([], {"confidence": 85}, "--confidence"),
        ([], {"doubt": float("nan")}, "--doubt"),
        ([], {"test_share": -1}, "--test-share"),
        ([], {"per_skill": 0}, "--per-skill"),
        ([], {"frames": 0}, "--frames"),
        ([], {"out": __file__}, "is a file"),
        ([], {"store": "nowhere"}, "has no scenes"),
        (["bare"], {"only": "distance"}, "No question had an answer"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(boxes, scenes, given, message):
    Store(boxes["store"]).save(scene(thing("bed", (0, 0, 0)), name="bare"))
    with pytest.raises(CrossgateError, match=message):
        crossgate.generate(*scenes, **boxes | given)
    assert [path.name for path in boxes["out"].parent.iterdir()] == ["store"]
