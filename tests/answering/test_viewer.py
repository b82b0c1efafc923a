"""The asker's place, in each way that it can be given."""

import json

import pytest

import crossgate
from crossgate import CrossgateError
from crossgate.context import Store
from tests.skills.study import STUDY
from tests.support import cli, write_jsonl

QUESTION = "Is the desk on my left or right?"
NORTH, SOUTH = ({"position": [3, 2.6], "heading": heading} for heading in (90, -90))


@pytest.fixture
def store(tmp_path):
    Store(tmp_path / "store").save(STUDY)
    return tmp_path / "store"


@pytest.mark.parametrize(
    "viewer",
    [
        NORTH,
        json.dumps(NORTH),
        "3,2.6,90",
        " 3; 2.6; 450",
        "3 2.6 90",
        NORTH | {"position": [3, 2.6, 1.5]},
    ],
)
def test_each_spelling_gives_the_same_answer(viewer):
    assert crossgate.ask(STUDY, QUESTION, viewer=viewer).prediction == "right"


@pytest.mark.parametrize(
    ("viewer", "cause"),
    [
        ("3,2,6,90", "X,Y,HEADING"),
        ("3,2.6,north", "heading"),
        ({"position": [3, 2.6]}, "heading"),
        (NORTH | {"heading": float("nan")}, "heading"),
        (NORTH | {"yaw": 0}, "yaw"),
    ],
)
def test_a_bad_one_names_its_cause(viewer, cause):
    with pytest.raises(CrossgateError, match=cause):
        crossgate.ask(STUDY, QUESTION, viewer=viewer)


def test_the_command_line_and_measure(store):
    said = cli("ask", "scene", QUESTION, "--viewer", "3,2.6,-90", "--json", "--store", store)
    assert json.loads(said.stdout)["prediction"] == "left"
    assert crossgate.measure(STUDY, "side", "desk", viewer=NORTH).prediction == "right"


def test_each_row_has_its_own_and_a_rerun_sees_a_change(store, tmp_path):
    def answers(*viewers):
        rows = ({"scene": "scene", "question": QUESTION, "viewer": one} for one in viewers)
        questions = write_jsonl(tmp_path / "questions.jsonl", *rows)
        found = crossgate.answer(questions, out=tmp_path / "answers.jsonl", store=store)
        return [row.prediction or row.route for row in found]

    assert answers(NORTH, SOUTH, None, "here") == ["right", "left", "video", "error"]
    assert answers(SOUTH) == ["left"]


def test_a_cell_of_a_table(store, tmp_path):
    (path := tmp_path / "questions.csv").write_text(
        f"Scene;Question;Viewer\nscene;{QUESTION};3, 2.6, 90\nscene;{QUESTION};\n"
    )
    rows = crossgate.answer(path, out=tmp_path / "answers.csv", store=store)
    assert [(row.prediction, row.route) for row in rows] == [("right", "evidence"), (None, "video")]
