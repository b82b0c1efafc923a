import csv
import json
from dataclasses import asdict

import polars as pl
import pytest

from crossgate import Answer, CrossgateError
from crossgate.answering import Question
from crossgate.answering.reading import read_fallback_answers, read_questions
from crossgate.answering.writing import check_output, write_answers
from tests.support import write_jsonl


def row(**fields):
    return Answer(
        **{"id": 1, "scene": "s", "question": "q", "route": "video", "reason": "r"} | fields
    )


@pytest.mark.parametrize("field", ["scene", "scene_name", "video", "Scene "])
def test_a_scene_may_go_by_any_of_its_field_names(tmp_path, field):
    fields = {"id": 7.0, "scene": None, "question": "q", "options": None, "ground_truth": "4"}
    if field == "Scene ":
        del fields["scene"]
    path = write_jsonl(tmp_path / "q.jsonl", fields | {field: 41069025})
    assert read_questions(path) == [Question("41069025", "q", (), 7)]


def test_a_bad_row_becomes_an_error_in_its_place(tmp_path):
    path = write_jsonl(
        tmp_path / "q.jsonl", {"id": "a", "scene": "s"}, {"scene": "s", "question": "q"}
    )
    path.write_text(path.read_text() + '\n{"scene": "s", "quest')
    missing, good, cut = read_questions(path)
    assert (missing.id, missing.route, good.text) == ("a", "error", "q")
    assert "line 1: question" in missing.reason
    assert "line 4" in cut.reason


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("q.txt", "scene,question\nroom,How many chairs?\n", "read as JSON Lines"),
        ("q.csv", "scene,query\nroom,How many chairs?\n", "no header row with 'question'"),
        ("q.csv", "scene,question,Question\nroom,a,b\n", "two columns"),
        ("q.csv", "scene,question\n", "no rows"),
        ("q.csv", 'scene,question\nroom,"How many\n', "cut short"),
        ("q.csv", "scene,question\nroom,How many, in all?\n", "line 2 has more cells"),
        ("q.csv", "scene,question,options\nroom,Which?,left or right\n", "write them as a list"),
        ("q.json", '[{"scene": "room"', "cut short"),
        ("q.parquet", "not a table", "as Parquet"),
        ("q.xls", "", "Save it as .xlsx"),
        ("q.xlsx", "id,question", "not what its name says"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(CrossgateError, match=cause):
        read_questions(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("q.json", '[{"id": 7, "scene": "007", "question": "A, b?", "options": ["A. x", "B. y"]}]'),
        ("q.csv", 'id,scene,question,options\n7,007,"A, b?","[""A. x"", ""B. y""]"\n'),
        (
            "q.csv",
            "\ufeffTitle\r\n\r\nID;Scene;Question;Options;\r\n;;;\r\n7;007;A, b?;A. x | B. y;\r\n",
        ),
        ("q.tsv", "id\tscene\tquestion\toptions\n7\t007\tA, b?\t['A. x' 'B. y']\n"),
        ("q.csv", ",id,scene,question,options\n0,7,007,\"A, b?\",\"['A. x', 'B. y']\"\n"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert read_questions(tmp_path / name) == [Question("007", "A, b?", ("A. x", "B. y"), 7)]


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet", "a.csv"])
def test_answers_read_back_as_they_were_written(tmp_path, name):
    rows = [row(id="=1", prediction="-2.50", reasoning="x" * 200_000), row(id="b")]
    write_answers(rows, tmp_path / name)
    assert read_fallback_answers(tmp_path / name) == {"=1": "-2.50", "b": None}


def test_recorded_answers_are_keyed_by_text_and_may_not_disagree(tmp_path):
    rows = [{"id": 7, "prediction": 2.5}, {"id": "8", "prediction": None}]
    assert read_fallback_answers(write_jsonl(tmp_path / "a", *rows)) == {"7": "2.5", "8": None}
    with pytest.raises(CrossgateError, match="two different answers"):
        read_fallback_answers(write_jsonl(tmp_path / "a", *rows, {"id": "7", "prediction": "3"}))


@pytest.mark.parametrize("ids", [(1, None), ("a", "b")])
def test_jsonl_and_parquet_hold_the_same_rows(tmp_path, ids):
    rows = [row(id=ids[0], question="café\u2028"), row(id=ids[1], prediction="3", confidence=0.5)]
    for name in ("a.jsonl", "a.parquet"):
        write_answers(rows, tmp_path / "new" / name)
    lines = (tmp_path / "new/a.jsonl").read_text().splitlines()
    assert [json.loads(line) for line in lines] == [asdict(answer) for answer in rows]
    assert pl.read_parquet(tmp_path / "new/a.parquet").to_dicts() == list(map(asdict, rows))


def test_text_in_a_csv_cannot_become_a_formula(tmp_path):
    texts = ["=1+1", " +A1", "@SUM(A1)", "-2+3", "\tx", "-2.5", "a;=b\nc"]
    write_answers([row(question=text) for text in texts], tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(newline="") as file:
        cells = [line["question"] for line in csv.DictReader(file)]
    assert cells == [f"'{text}" for text in texts[:5]] + texts[5:]


@pytest.mark.parametrize(
    ("name", "cause"),
    [("q.jsonl", "also an input"), ("a.txt", "must end"), ("q.jsonl/a.csv", "folder")],
)
def test_a_bad_output_path_is_found_before_any_work(tmp_path, name, cause):
    questions = write_jsonl(tmp_path / "q.jsonl", {})
    with pytest.raises(CrossgateError, match=cause):
        check_output(tmp_path / name, [questions])


def test_an_id_that_was_saved_as_a_decimal_is_the_same_id(tmp_path):
    (tmp_path / "q.csv").write_text("id,scene,question\n7.0,a,Why?\n,a,Why?\n7.10,a,Why?\n")
    assert [row.id for row in read_questions(tmp_path / "q.csv")] == [7, None, "7.10"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("q.tsv", "index\tscene\tquestion\tA\tB\tC\tD\n1\ts\tq\t0\tNone\t2.1\t\n"),
        ("q.csv", "scene;question;Option A;Option B;Option C\ns;q;A. 0;B. None;C. 2.1\n"),
        ("q.jsonl", '{"scene": "s", "question": "q", "A": 0.0, "B": "None", "C": 2.1, "x": 1}'),
        ("q.jsonl", '{"scene": "s", "question": "q", "choices": ["A. 0", "B. None", "C. 2.1"]}'),
    ],
)
def test_options_may_be_choices_or_have_a_column_each(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert read_questions(tmp_path / name)[0].options == ("A. 0", "B. None", "C. 2.1")
