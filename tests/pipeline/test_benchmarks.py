"""Each benchmark's own files, with rows made up for the test."""

import json
import shutil

import numpy as np
import polars as pl
import pytest

import crossgate
from crossgate import CrossgateError
from crossgate.answering import Answerer
from crossgate.answering.reading import read_questions
from crossgate.context import Store
from crossgate.simulation import camera_pose, living_room, write_capture
from crossgate.vocabulary.names import worth_searching
from tests.support import filmed, python, scene, thing, write_jsonl

CHAIRS = thing("chair", (0, 4, 1.5)), thing("chair", (3, 4, 1.5))
DSI_QUESTION = (
    "In this video clip, relative to its starting orientation and location, how is the "
    "observer's location moving?"
)


def walking(name, speed=1):
    def pose_at(time):
        return camera_pose((speed * time, 0, 1.5), (0, 1, 0))

    return filmed(pose_at, np.arange(101) / 10, CHAIRS[0], name=name)


def test_vsi_bench_as_parquet_starts_no_prefect_for_stored_scenes(tmp_path):
    Store().save(scene(*CHAIRS, name="41069025"))
    question = {"id": 4, "dataset": "arkitscenes", "scene_name": "41069025", "options": None}
    question["question"] = "How many chair(s) are in this room?"
    pl.DataFrame([question]).write_parquet(tmp_path / "test.parquet")
    program = (
        "import sys, crossgate; (row,) = crossgate.answer(sys.argv[1]);"
        "print(row.id, row.prediction, 'prefect' in sys.modules)"
    )
    assert python("-c", program, tmp_path / "test.parquet").stdout == "4 2 False\n"


def test_revsi_keeps_each_subsets_video_apart(room_capture, tmp_path):
    # A capture folder stands in for each video, since it needs no model.
    for subset in ("16_frame", "all_frame"):
        shutil.copytree(room_capture, tmp_path / subset / "s1.mp4")
    labels = tmp_path / "16_frame/s1.mp4/masks/labels.json"
    labels.write_text(labels.read_text().replace("chair", "stool", 1))
    asked = {"scene_id": "s1", "question": "How many chair(s) are in the scene?"}
    questions = write_jsonl(tmp_path / "q.jsonl", *(asked | {"num_frames": n} for n in (16, "all")))
    assert "--videos" in crossgate.answer(questions)[0].reason
    assert [row.prediction for row in crossgate.answer(questions, videos=tmp_path)] == ["2", "3"]
    assert crossgate.scenes() == ["16_frame--s1", "all_frame--s1"]
    assert [row.prediction for row in crossgate.answer(questions)] == ["2", "3"]


def test_revsi_is_built_with_its_subsets_frames_unless_others_are_asked_for(tmp_path):
    write_capture(living_room(), tmp_path / "64_frame/s1.mp4", frames=64, width=48)
    asked = {"scene_id": "s1", "num_frames": 64, "question": "How many chair(s) are in the scene?"}
    questions = write_jsonl(tmp_path / "q.jsonl", asked)
    for frames, expected in ((None, 64), (8, 8)):
        crossgate.answer(questions, videos=tmp_path, frames=frames)
        assert sum(bool(v.image) for v in crossgate.load("64_frame--s1").trajectory) == expected
    assert "built with --frames 8, not 16" in crossgate.answer(questions, frames=16)[0].reason


def test_mindcube_is_scored_by_the_task_in_its_id(tmp_path):
    ids = ["among_group1_q1", "aroundnew_2_q1", "around_3_q1", "rotation_4_q1"]
    asked = {"question": "Where? A. left B. right", "images": ["a.jpg"], "gt_answer": "A"}
    questions = write_jsonl(tmp_path / "q.jsonl", *(asked | {"id": one} for one in ids))
    said = ({"id": one, "prediction": x} for one, x in zip(ids, "AABB", strict=True))
    scores = crossgate.score(questions, write_jsonl(tmp_path / "a.jsonl", *said))
    assert scores.tasks == {"among": 100, "around": 50, "rotation": 0}


@pytest.mark.parametrize(
    ("description", "label"),
    [
        ("A boat on a trailer.", "boat, trailer"),
        ("Dark van with bright lights at night.", "van"),
        ("A grey sedan parked across the street.", "sedan"),
        ("Cyclist crossing the road, wearing a red jacket.", "cyclist"),
        ("A red folding chair.", "folding chair"),
        ("This is a brown piano. It is by the wall.", "piano"),
    ],
)
def test_a_description_gives_a_label_to_search_for_and_only_resti_shows_it(
    tmp_path, description, label
):
    row = {"Video": "clip.mp4", "Prompt": f"Object description: {description}"}
    row |= {"Question": "What is the speed of the thing at t=8 s? (unit: m/s)"}
    row |= {"Candidates": {"A": "0.69m/s", "B": "0.58m/s"}}
    sti, resti = read_questions(write_jsonl(tmp_path / "q.jsonl", row, row | {"ReSTI ID": "r"}))
    assert description in resti.shown_text and description not in sti.shown_text
    for question in (sti, resti):
        names = Answerer(tmp_path).needs_of([question])
        assert ", ".join(sorted(name for name in names if worth_searching(name, ()))) == label


def test_imported_boxes_serve_any_subset(tmp_path):
    Store().save(scene(*CHAIRS, name="s1"))
    row = {"scene_id": "s1", "num_frames": 32, "question": "How many chair(s) are in the scene?"}
    assert crossgate.answer(write_jsonl(tmp_path / "q.jsonl", row))[0].prediction == "2"


@pytest.mark.parametrize("as_text", [False, True])
def test_sti_bench_takes_its_times_and_descriptions_from_beside_the_question(tmp_path, as_text):
    Store().save(walking("clip"))
    candidates = dict(zip("ABCDE", ("10.00m", "3.00m", "3.50m", "1.00m", "6.00m"), strict=True))
    common = {"Video": "clip.mp4", "ID": 1, "scene": "indoor", "Task": "t", "Prompt": ""}
    common["Candidates"] = json.dumps(candidates) if as_text else candidates
    moved = (
        "What is the most likely displacement (straight-line distance) of the camera between two "
        "frames?"
    )
    away = "What is the distance between the camera and the chair at the given frame?"
    rows = [
        common | {"Question": moved, "time_start": 2.0, "time_end": 5.0, "Answer": "B"},
        common | {"Question": away, "time_start": 0.0, "time_end": 0.0, "Answer": "C"},
    ]
    rows.append(rows[1] | {"Prompt": "Object description: A red chair."})
    pl.DataFrame(rows).write_parquet(tmp_path / "qa.parquet")
    answers = crossgate.answer(tmp_path / "qa.parquet", out=tmp_path / "a.csv")
    assert [(row.id, row.question, row.prediction) for row in answers] == [
        ("clip.mp4:1", moved, "B"),
        ("clip.mp4:1#2", away, "C"),
        ("clip.mp4:1#3", away, None),
    ]
    scores = crossgate.score(tmp_path / "qa.parquet", tmp_path / "a.csv")
    assert scores.average == pytest.approx(200 / 3)


@pytest.mark.parametrize(
    ("question", "options"),
    [
        (
            "What is the most appropriate trajectory length (total distance traveled) of the "
            "camera between t=1 s and t=7.5 s? (unit: m)",
            ["6.50m", "7.50m"],
        ),
        (
            "What is the camera's speed at t=7 s, measured over a 1-second window centered on "
            "that instant? (unit: m/s)",
            ["1.00m/s", "1.40m/s"],
        ),
        (
            "At t=4.5 s, what is the distance from the camera to the center of the chair? "
            "(unit: cm)",
            ["602.08cm", "531.51cm"],
        ),
    ],
)
def test_resti(tmp_path, question, options):
    Store().save(walking("clip"))
    row = {"Video": "clip.mp4", "ReSTI ID": "r:1", "ID": 3, "time_start": 0, "time_end": 0}
    row |= {"Question": question, "Candidates": {"A": options[1], "B": options[0]}}
    (answer,) = crossgate.answer(write_jsonl(tmp_path / "resti.jsonl", row))
    assert (answer.id, answer.prediction) == ("r:1", "B")


def test_dsi_bench_as_a_folder_of_four_variants(tmp_path):
    (tmp_path / "metadatas").mkdir()
    for variant, speed in {"std": 1, "hflip": -1, "reverse": -1, "reverse_hflip": 1}.items():
        # The last variant's context is wrong, which three right ones outweigh.
        Store().save(walking(f"{variant}--set--clip", -1 if variant == "reverse_hflip" else speed))
        (tmp_path / "metadatas" / f"{variant}.csv").write_text(
            "cate,relative_path,video_type,question,options,GT,others\n"
            f'2,set/clip.mp4,0,"{DSI_QUESTION}",'
            f"A: Moving left; B: Moving right; C: Basically unchange,{'AB'[speed > 0]},\n"
        )
    answers = crossgate.answer(tmp_path, out=tmp_path / "a.jsonl")
    assert [(row.id, row.prediction) for row in answers] == [
        ("std:0", "B"),
        ("hflip:0", "A"),
        ("reverse:0", "A"),
        ("reverse_hflip:0", "A"),
    ]
    lines = {
        line.name: line.score for line in crossgate.score(tmp_path, tmp_path / "a.jsonl").lines
    }
    assert (lines["average"], lines["group-wise average"]) == (75, 100)
    with pytest.raises(CrossgateError, match="also an input"):
        crossgate.answer(tmp_path, out=tmp_path / "metadatas/std.csv")
