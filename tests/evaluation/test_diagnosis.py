import json
import math

import numpy as np
import pytest

import crossgate
from crossgate.context import Store
from crossgate.simulation import camera_pose
from tests.support import cli, filmed, pose_text, route_question, thing, write_jsonl

THINGS = thing("bed", (0, 0, 0)), thing("tv", (4, 0, 0)), thing("desk", (1, 3, 0))
GAP = "How far is the bed from the tv?"
WHERE = "If I am standing by the bed and facing the tv, where is the desk?"
QUADRANTS = ["front-left", "front-right", "back-left", "back-right"]
TURNS = ["Turn Left, Turn Right", "Turn Right, Turn Left", "Turn Back, Turn Right"]


def pose_at(time):
    return camera_pose((time, 0, 1.5), (math.cos(time / 4), math.sin(time / 4), 0))


def pose_options():
    start, end = pose_at(0), pose_at(4)
    ego, unrotated = np.linalg.solve(start, end), end.copy()
    unrotated[:3, 3] = start[:3, 3] + ego[:3, 3]
    return [pose_text(pose) for pose in (end, ego, unrotated, start)]


POSE = f"Given the initial pose: {pose_text(pose_at(0))}, what is the camera pose at t=4 s?"


@pytest.fixture
def files(tmp_path):
    Store().save(filmed(pose_at, range(5), *THINGS))

    def write(question, options, truth, on_true, on_predicted):
        row = {"id": 1, "scene": "scene", "question": question, "options": options}
        return (
            write_jsonl(tmp_path / "q", row | {"ground_truth": truth}),
            write_jsonl(tmp_path / "t", {"id": 1, "prediction": on_true}),
            write_jsonl(tmp_path / "p", {"id": 1, "prediction": on_predicted}),
        )

    return write


@pytest.mark.parametrize(
    ("question", "options", "truth", "said", "source", "rule"),
    [
        (GAP, None, "3", "3", "perception", "right on the true context"),
        (GAP, None, "3", "4.1", "wrong measurement", "centre distance"),
        (GAP, ["300 cm", "400 cm"], "A", "B", "wrong measurement", "centre distance"),
        (GAP, None, "3", "4.3", "unexplained", "no rule matches"),
        ("How many cats?", None, "1", "2", "missing information", "not searched for 'cats'"),
        ("Is it cosy?", None, "yes", "no", "unexplained", "no skill covers"),
        (WHERE, QUADRANTS, "A", "B", "wrong frame or state", "left-right mirror"),
        (WHERE, QUADRANTS, "A", "D", "wrong frame or state", "reversed facing"),
        (WHERE, QUADRANTS, "A", "C", "unexplained", "no rule matches"),
        (
            "If I am standing by the tv and facing away from the bed, where is the desk?",
            QUADRANTS,
            "C",
            "A",
            "wrong frame or state",
            "fixed scene axes",
        ),
        (route_question("desk", "tv"), TURNS, "A", "B", "wrong frame or state", "turn swaps"),
        (route_question("desk", "tv"), TURNS, "A", "C", "unexplained", "no rule matches"),
        (POSE, pose_options(), "A", "B", "wrong frame or state", "ego-as-world"),
        (POSE, pose_options(), "A", "C", "wrong frame or state", "unrotated displacement"),
        (POSE, pose_options(), "A", "D", "wrong frame or state", "initial pose"),
    ],
)
def test_each_error_gets_its_source(files, question, options, truth, said, source, rule):
    questions, true, predicted = files(question, options, truth, said, "99")
    (finding,) = crossgate.diagnose(questions, true=true, predicted=predicted)
    assert (finding.source, rule in finding.rule) == (source, True)


def test_the_command(files):
    questions, true, predicted = files(GAP, None, "3", "4", "3")
    command = ("diagnose", questions, "--true", true, "--predicted", predicted)
    assert "centre distance matches 1 of 1 errors" in cli(*command).stdout
    assert json.loads(cli(*command, "--json").stdout)["source"] == "wrong measurement"
    files(GAP, None, "3", "3", "3")
    assert cli(*command).stdout == "Neither run has an error.\n"


@pytest.mark.parametrize(
    ("row", "source"),
    [
        ({"route": "video", "skill_answer": "3"}, "refused by the gate"),
        ({"route": "evidence", "skill_answer": "3", "followed": False}, "ignored by the VLM"),
        ({"route": "video", "skill_answer": "7"}, "perception"),
    ],
)
def test_a_right_measurement_that_was_lost_is_not_blamed_on_perception(files, row, source):
    questions, true, predicted = files(GAP, None, "3", "3", "9")
    write_jsonl(predicted, {"id": 1, "prediction": "9"} | row)
    (finding,) = crossgate.diagnose(questions, true=true, predicted=predicted)
    assert finding.source == source
