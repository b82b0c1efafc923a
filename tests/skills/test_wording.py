"""Whole sets of questions. Those in wording/ are model-written, apart from the parser."""

import json
from pathlib import Path
from statistics import fmean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import crossgate
from crossgate.context.importers import read_contexts
from crossgate.query.options import label_options
from crossgate.skills.catalog import default_skills
from crossgate.skills.evidence import Refusal
from crossgate.vocabulary.names import plain_label
from tests.support import answered

WORDING = Path(__file__).parent / "wording"
(FLAT,) = read_contexts(WORDING / "flat.json", "vsi-meta")


def rows_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def injections(name):
    rows = rows_of(WORDING / name)
    answers = [(r, answered(FLAT, r["question"], *r.get("options", ()))) for r in rows]
    return [(r, a.prediction) for r, a in answers if a.route == "evidence"], len(rows)


def parses(row):
    try:
        return bool(default_skills().parse(row["question"], label_options(row["options"] or ())))
    except Refusal:
        return False


def test_most_rewordings_are_injected_and_all_of_those_are_right():
    injected, total = injections("rewordings.jsonl")
    assert len(injected) >= 0.7 * total
    for row, prediction in injected:
        if row.get("options"):
            assert prediction == row["ground_truth"], row
        else:
            assert float(prediction) == pytest.approx(float(row["ground_truth"]), rel=0.03), row


def test_look_alikes_are_not():
    injected, total = injections("lookalikes.jsonl")
    assert len(injected) <= 0.02 * total, injected


def test_a_frame_is_read_rightly_or_not_at_all():
    """A row without a frame is no direction in a fixed frame."""
    things, read = {"sofa", "bed", "desk", "tv", "door", "window", "lamp", "table"}, 0
    for row in filter(parses, rows_of(WORDING / "frames.jsonl")):
        constraint = default_skills().parse(row["question"], label_options(row["options"]))
        if constraint.objective.quantity != "direction":
            assert "frame" not in row, row
        elif constraint.asker and constraint.asker.moves:
            assert "turn" in row["question"], row
        elif constraint.asker:
            # The place is inferred from the same objects, in place of a frame.
            cued = {plain_label(cue.name) for cue in constraint.asker.cues}
            assert cued == set(row.get("frame", {}).values()), row
        elif things.issuperset(map(plain_label, constraint.names)):
            frame = constraint.frame.model_dump(mode="json", exclude_defaults=True)
            frame |= {key: plain_label(frame[key]) for key in frame.keys() - {"at", "compass"}}
            roles = list(map(plain_label, constraint.objective.roles))
            assert (frame, roles) == (row.get("frame"), row.get("roles")), row
            read += 1
    assert read >= 50


def test_the_wording_of_vsi_bench(data):
    rows = rows_of(data / "vsibench/questions.jsonl")
    routes = [parses(row) for row in rows if row["question_type"] == "route_planning"]
    others = [parses(row) for row in rows if row["question_type"] != "route_planning"]
    assert sum(routes) >= 0.85 * len(routes) > 0
    assert sum(others) >= 0.99 * len(others) > 0


def test_everyday_questions_are_measured_and_their_look_alikes_are_not(data):
    rooms = {one.scene: one for one in read_contexts(data / "vsibench/true_boxes.json", "vsi-meta")}

    def measured(rows):
        return fmean(bool(answered(rooms[r["scene"]], r["question"]).skill_answer) for r in rows)

    given = (data / "people/everyday.txt").read_text().splitlines()
    assert measured({"scene": "scene0608_00", "question": one} for one in given) >= 0.8
    assert measured(rows_of(WORDING / "everyday.jsonl")) >= 0.8
    assert measured(rows_of(WORDING / "everyday_lookalikes.jsonl")) <= 0.02


@pytest.mark.parametrize(
    ("kind", "placed", "share", "right"),
    [("sqa3d", True, 0.25, 0.8), ("sqa3d", False, 0.1, 0.75), ("beacon3d", False, 0.15, 0.8)],
)
def test_questions_that_people_wrote(data, kind, placed, share, right):
    rooms = {one.scene: one for one in read_contexts(data / "people/boxes.jsonl", "boxes")}
    rows = [r for r in rows_of(data / "people/questions.jsonl") if kind in r["question_type"]]
    rows = rows[:: 1 + len(rows) // 2000]
    answers = (
        crossgate.ask(rooms[r["scene"]], r["question"], viewer=r["viewer"] if placed else None)
        for r in rows
    )
    pairs = zip(answers, rows, strict=True)
    marks = [a.prediction == r["ground_truth"] for a, r in pairs if a.route == "evidence"]
    assert len(marks) >= share * len(rows)
    assert fmean(marks) >= right


QUESTIONS = [row["question"].split() for row in rows_of(WORDING / "rewordings.jsonl")]
OPTIONS = [(), ("left", "right"), ("1 m", "2 m"), ("bed", "tv"), ("{}", "Moving left")]


@settings(max_examples=400)
@given(st.data(), st.sampled_from(OPTIONS))
def test_questions_spliced_at_random_always_get_a_row(data, options):
    first, second = (data.draw(st.sampled_from(QUESTIONS)) for _ in range(2))
    head, tail = data.draw(st.integers(1, len(first))), data.draw(st.integers(0, len(second)))
    row = answered(FLAT, " ".join(first[:head] + second[tail:]), *options)
    assert (row.route == "evidence") == (row.prediction is not None)
