import json

import pytest

import crossgate
from crossgate import CrossgateError
from tests.support import cli, write_jsonl

SIDES = ["A. left", "B. right"]


def case(truth, prediction, kind="t", **fields):
    options = SIDES if truth in ("A", "B") else None
    row = {"scene": "s", "question": "q", "options": options, "ground_truth": truth}
    return row | {"question_type": kind} | fields, prediction


@pytest.fixture
def scored(tmp_path):
    def score(*cases, against=None):
        rows = [{"id": n, **row} for n, (row, _) in enumerate(cases)]
        files = [
            write_jsonl(tmp_path / name, *({"id": n, "prediction": p} for n, p in enumerate(run)))
            for name, run in (("a", [said for _, said in cases]), ("b", against or []))
        ]
        questions = write_jsonl(tmp_path / "q", *rows)
        return crossgate.score(questions, files[0], against=against and files[1])

    return score


@pytest.mark.parametrize(
    ("truth", "prediction", "score", "unparsed"),
    [
        ("2", "2.1", 100, 0),
        ("2", "2.2 meters", 90, 0),
        ("2", "3.", 10, 0),
        ("2", "3.1", 0, 0),
        ("-90", "-81", 90, 0),
        ("0", "0", 100, 0),
        ("2", "about 2", 0, 1),
        ("2", "nan", 0, 1),
        ("B", "b. right", 100, 0),
        ("B", "A", 0, 0),
        ("B", "right", 0, 1),
        ("blue", "Blue.", 100, 0),
    ],
)
def test_one_answer(scored, truth, prediction, score, unparsed):
    line = scored(case(truth, prediction)).lines[-1]
    assert (line.score, line.unparsed, line.interval) == (pytest.approx(score), unparsed, None)


def test_forms_of_a_task_weigh_the_same_and_then_tasks_do(scored):
    scores = scored(
        *[case("A", "A", "object_rel_direction_easy")] * 3,
        case("A", "B", "object_rel_direction_hard"),
        case("2", "2", "object_counting"),
    )
    assert scores.tasks == {"object_counting": 100, "object_rel_direction": 50}
    assert [line.score for line in scores.lines[2:]] == [75, 87.5]


def test_sti_bench_pools_questions_and_finds_a_letter_in_a_sentence(tmp_path):
    row = {"Video": "v.mp4", "Question": "q", "Candidates": {"A": "1", "B": "2"}, "Answer": "B"}
    said = ["I would pick (B) here", "Answer: b", "B", "none of these"]
    rows = [row | {"ReSTI ID": f"r{n}", "Task": "x" if n < 3 else "y"} for n in range(4)]
    answers = [{"id": f"r{n}", "prediction": text} for n, text in enumerate(said)]
    scores = crossgate.score(
        write_jsonl(tmp_path / "q", *rows), write_jsonl(tmp_path / "a", *answers)
    )
    assert (scores.average, scores.tasks, scores.lines[-1].unparsed) == (75, {"x": 100, "y": 0}, 1)


def test_an_interval_counts_scenes_and_not_questions(scored):
    def width(scenes):
        cases = [case("A", "AB"[n % 2], scene=str(n % scenes)) for n in range(200)]
        low, high = scored(*cases).lines[-1].interval
        return high - low

    assert width(200) == pytest.approx(2 * 1.96 * 50 / 200**0.5, rel=0.1)
    assert width(20) == pytest.approx(2 * 1.96 * 50 / 20**0.5, rel=0.15)


def test_a_gain_is_paired(scored):
    # Scenes differ widely, but in each the first run is better by the same ten points.
    cases = [case("100", str(103 + 5 * (n % 9)), scene=str(n)) for n in range(18)]
    line = scored(*cases, against=[str(int(said) + 5) for _, said in cases]).lines[-1]
    assert line.interval[1] - line.interval[0] > 15
    assert (line.score - line.baseline, *line.gain_interval) == pytest.approx((10, 10, 10))


@pytest.mark.parametrize(
    ("question", "answers", "cause"),
    [
        ({"ground_truth": None}, [{"id": 1}], "line 1: ground_truth"),
        ({"ground_truth": "2,5"}, [{"id": 1}], "bare number"),
        ({"options": SIDES}, [{"id": 1}], "not one option's letter"),
        ({}, [{"id": 2}], "No id"),
        ({"id": None}, [{}, {}], "one row for each"),
    ],
)
def test_files_that_do_not_fit_are_refused(tmp_path, question, answers, cause):
    questions = write_jsonl(tmp_path / "q", case("2", "")[0] | {"id": 1} | question)
    with pytest.raises(CrossgateError, match=cause):
        crossgate.score(
            questions, write_jsonl(tmp_path / "a", *({"prediction": 2} | a for a in answers))
        )


def test_the_command_counts_what_was_not_read_and_what_was_not_answered(tmp_path):
    questions = write_jsonl(tmp_path / "q", *(case("2", "")[0] | {"id": n} for n in range(4)))
    answers = write_jsonl(
        tmp_path / "a",
        {"id": "1", "prediction": None, "vlm_outcome": "cut_off"},
        {"id": "0", "prediction": "2", "route": "evidence"},
        {"id": "2", "prediction": None},
    )
    result = cli("score", questions, answers)
    assert result.stdout.splitlines()[2].split() == ["average", "4", "25.0", "-", "1", "2"]
    assert "no row for 1 of 4" in result.stderr
    scores = json.loads(cli("score", questions, answers, "--json").stdout)
    assert (scores["coverage"], scores["score_when_injected"]) == (25, 100)


def test_annotated_boxes_answer_vsi_bench(data, tmp_path):
    crossgate.import_boxes(data / "vsibench/true_boxes.json", format="vsi-meta")
    questions = data / "vsibench/box_questions.jsonl"
    crossgate.answer(questions, out=tmp_path / "a.parquet")
    scores = crossgate.score(questions, tmp_path / "a.parquet")
    assert scores.average >= 97
    assert (len(scores.tasks), min(scores.tasks.values()) >= 94) == (6, True)
