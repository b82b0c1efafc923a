"""What is asked about one scene, and what the answers are worth."""

import re
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path
from random import Random

import pytest

import crossgate
from crossgate import operators
from crossgate.answering import Answerer
from crossgate.context import Kind
from crossgate.generating.balancing import evenly
from crossgate.generating.examples import Examiner
from crossgate.generating.frames import Frames
from crossgate.generating.settings import DOUBT, Settings
from crossgate.generating.slots import Slots
from crossgate.generating.solutions import STEPS
from crossgate.generating.wordings import wordings
from crossgate.query.options import label_options
from crossgate.skills.catalog import default_skills
from crossgate.skills.spec import skill_named
from tests.generating.scenes import DRIVE, FLAT, HALL, STUDY
from tests.support import scene, thing

# One says only which object is meant, and the other is a VLM's own code. Neither has an answer.
# A way and a place are told in free words, which cannot be marked.
ANSWERING = sorted(default_skills().keys() - {"referent", "other", "way", "placement"})
WORDS = {
    **{"a": "sofa", "b": "coffee table", "c": "tv", "d": "lamp", "kinds": "chairs"},
    **{"length": "feet", "small": "inches", "area": "square feet", "speed": "feet per second"},
    **{"start": "2 s", "end": "5.5 s", "span": "from 2 s to 5.5 s", "moment": "2 s"},
    **{"width": "1.5 m", "way": "left"},
}
UNITS = {"length": "ft", "small": "in", "area": "ft2", "speed": "ft/s"}


@cache
def examples(context, *only, **settings):
    return list(Examiner(context, Answerer(Path()), Settings(only, **settings)).examples())


def right_text(row):
    return next(one.text for one in label_options(row.options) if one.letter == row.ground_truth)


@pytest.mark.parametrize("skill", ANSWERING)
def test_each_wording_is_read_as_it_is_meant(skill):
    for wording in wordings()[skill]:
        choices = label_options([one.format(**WORDS) for one in wording.options])
        (read,) = {default_skills().parse(text.format(**WORDS), choices) for text in wording.ask}
        (slots,) = {frozenset(re.findall(r"{(\w+)}", text)) for text in wording.ask}
        assert read.objective.quantity == skill_named(skill)
        named = {WORDS[slot] for slot in slots & {"a", "b", "c", "d", "kinds"}}
        assert set(read.names) - {"wall", "ceiling"} == named
        assert all(read.objective.unit == UNITS[slot] for slot in slots & UNITS.keys())
        if slots & {"span", "end"}:
            assert (read.objective.start.value, read.objective.end.value) == (2, 5.5)
        if "moment" in slots:
            assert (read.objective.start or read.frame.at).value == 2


@pytest.mark.parametrize("skill", ANSWERING)
def test_every_skill_gives_rows_whose_answer_is_that_of_ask(skill):
    own = {"mounting": DRIVE, "visible": HALL, "open way": HALL, "which room": FLAT}
    context = own.get(skill, STUDY)
    tries = (examples(context, skill, confidence=0, per_skill=2 + 8 * n, seed=n) for n in range(4))
    rows = next(filter(None, tries), None)
    assert rows
    for row in rows:
        asked = crossgate.ask(context, row.question, options=row.options)
        assert (asked.route, asked.prediction) == ("evidence", row.ground_truth)
        assert (asked.confidence, asked.trace) == (row.confidence, row.trace)
        assert row.question_type == skill
        assert len({one.text for one in label_options(row.options)}) == len(row.options)
        assert row.solution.endswith(f".\nAnswer: {row.ground_truth}")
        assert row.value in row.solution


def test_a_solution_gives_the_objects_the_steps_and_the_result():
    room = scene(thing("bed", (0, 0, 0.5)), thing("tv", (0, 4, 0.5)))
    rows = examples(room, "distance", per_skill=8)
    row = next(one for one in rows if "center" not in one.question)
    assert row.value == {"m": "3.00", "ft": "9.8"}[row.unit]
    assert (
        "Find the tv: a box of 1.00 x 1.00 x 1.00 m, centered at (0.00, 4.00, 0.50) m."
        in row.solution
    )
    assert "\n3. Measure the gap between the closest surfaces.\n" in row.solution


def test_every_operator_has_a_step():
    recorded = {
        name for name in operators.__all__ if hasattr(getattr(operators, name), "__wrapped__")
    }
    assert STEPS["operators"].keys() == recorded
    assert STEPS["skills"].keys() <= wordings().keys()


def test_answers_and_letters_are_even():
    rows = examples(STUDY, "whether", per_skill=12)
    assert Counter(map(right_text, rows)) == {"yes": 6, "no": 6}
    assert Counter(row.ground_truth for row in rows) == {"A": 6, "B": 6}
    sides = Counter(map(right_text, examples(STUDY, "direction", per_skill=16)))
    assert sides["left"] and sides["right"] and max(sides.values()) <= 3


def test_a_scene_with_only_one_answer_to_offer_gives_none():
    assert evenly([("no", n) for n in range(9)], 4, 2, Random(0)) == []
    assert sorted(evenly([("no", 1), ("no", 2), ("no", 3), ("yes", 4)], 4, 2, Random(0))) == [1, 4]


def test_the_right_amount_may_have_any_rank_among_its_options():
    rows = [row for row in examples(STUDY, "distance", per_skill=60) if row.options]
    ranks = Counter()
    for row in rows:
        amounts = sorted(float(one.split()[1]) for one in row.options)
        ranks[amounts.index(float(row.value))] += 1
        assert amounts[-1] < 6 * amounts[0]
    assert sorted(ranks) == [0, 1, 2, 3]
    assert max(ranks.values()) < len(rows) / 2


def test_a_wrong_name_is_of_something_elsewhere():
    rows = [
        row for row in examples(STUDY, "list", confidence=0, per_skill=16) if "desk" in row.question
    ]
    assert [right_text(row) for row in rows] == ["lamp"]
    assert not {"trash can", "window", "chair", "desk"} & {one[3:] for one in rows[0].options}


def test_only_confident_answers_are_kept():
    loose, strict = (
        examples(STUDY, "whether", "tally", confidence=c, per_skill=8) for c in (0, 0.99)
    )
    assert min(row.confidence for row in loose) < 0.99 < min(row.confidence for row in strict)


def test_a_doubtful_or_repeated_object_is_not_asked_about():
    room = scene(
        thing("door", (0, 0, 1), (0.9, 0.1, 2), score=0.99),
        thing("backpack", (1, 1, 0.2), (0.3, 0.3, 0.4), score=0.99),
        thing("desk", (3, 0, 0.4), (1.4, 0.7, 0.8), score=0.8),
        thing("sofa", (0, 3, 0.4), (2, 0.9, 0.8), score=0.99),
        thing("sofa", (4, 3, 0.4), (2, 0.9, 0.8), score=0.3),
        kind=Kind.DETECTED_BOXES,
    )

    def named(doubt):
        slots = Slots(room, Frames.of(room, Path(), None), doubt)
        return {draft.names[0] for draft in slots.drafts(wordings()["size"][0], 9, Random(0))}

    assert named(DOUBT) == {"door"}
    assert named(0.25) == {"door", "backpack", "desk"}


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        (Kind.DETECTED_BOXES, {"sofa", "backpack"}),
        (Kind.ANNOTATED_BOXES, {"sofa", "backpack", "pillow", "door"}),
    ],
)
def test_a_sure_detection_of_an_odd_size_or_within_another_is_not_asked_about(kind, expected):
    room = scene(
        thing("sofa", (0, 3, 0.4), (2, 0.9, 0.8)),
        thing("pillow", (0.5, 3, 0.55), (0.55, 0.4, 0.2)),
        thing("backpack", (3, 1, 0.2), (0.3, 0.3, 0.4)),
        thing("door", (0, 0, 0.5), (0.5, 0.1, 1)),
        kind=kind,
    )
    slots = Slots(room, Frames.of(room, Path(), None), DOUBT)
    assert {one.names[0] for one in slots.drafts(wordings()["size"][0], 9, Random(0))} == expected


def test_a_label_that_reads_as_markup_or_a_phrase_is_never_asked_about():
    labels = "bed", "<image>", "{a}", "lamp near the bed", "tv\nA. no", "007"
    room = scene(*(thing(label, (3 * n, 0, 0.5)) for n, label in enumerate(labels)))
    rows = examples(room, "size", "which", "closest", confidence=0, per_skill=16)
    assert any("bed" in row.question for row in rows)
    assert not any(label in str(vars(row)) for row in rows for label in ("<image>", "{a}", "lamp"))


def test_a_walkers_camera_is_not_said_to_be_on_a_car():
    walking = [replace(view, time=10 * view.time) for view in DRIVE.trajectory]
    assert examples(DRIVE, "mounting")
    assert not examples(replace(DRIVE, trajectory=tuple(walking)), "mounting", confidence=0)
