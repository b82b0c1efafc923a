"""What is said around a question, and words that look like others. The room is in study.py."""

import json

import pytest

import crossgate
from crossgate.context.importers import read_contexts
from crossgate.query.lengths import metres_of, with_plain_lengths
from tests.skills.study import FACING_THE_TV, asked


@pytest.mark.parametrize(
    ("written", "metres"),
    [
        ("1,200 mm", 1.2),
        ("1,5 m", 1.5),
        ("12 ft 11 in", 3.937),
        ("5'11\"", 1.8034),
        ("3 m 95", 3.95),
        ("twenty-five feet", 7.62),
        ("one and a half metres", 1.5),
        ("half a metre", 0.5),
        ("2 1/2 inches", 0.0635),
    ],
)
def test_a_length_is_read_whole_wherever_it_stands(written, metres):
    assert metres_of(with_plain_lengths(f"a shelf {written} wide")) == [pytest.approx(metres)]
    for question in (
        f"Will a shelf that is {written} wide fit through the door?",
        f"I found a shelf that is {written} wide. Will it fit through the door?",
        f"My new shelf is {written} wide. Will it fit through the door?",
    ):
        assert asked(question).prediction == ("yes" if metres < 0.8 else "no")


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("I'm sitting on the sofa with the window to my right. What's behind me?", "picture"),
        ("Is the tv in front of the sofa?", "yes"),
        ("Are the two chairs next to the desk?", "no"),
        ("Are the two plants on the floor?", "yes"),
        ("Is every chair near the desk?", "no"),
        ("Is there only a book on the coffee table?", "yes"),
        ("Is there anything on the desk besides the lamp?", "no"),
        ("Is there anything other than a book on the coffee table?", "no"),
        ("How many plants are there besides the one in the corner?", "1"),
        ("What is the total height of the two plants?", "2.20"),
        ("What is the combined length of the sofa and the desk?", "3.40"),
        ("I'm working in feet. How far is the sofa from the tv?", "9.7"),
        ("How tall is the desk? Use centimetres.", "75"),
        ("I stand at the sofa facing the tv, then turn around. Is the desk left or right?", "left"),
    ],
)
def test_what_is_said_is_measured(question, answer):
    assert asked(question).prediction == answer


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("I turn to my left. Is the door in front of me?", "yes"),
        ("I turned around. Is the tv in front of me?", "no"),
        ("Now I face the other way. Is the tv in front of me?", "no"),
        ("How many chairs are left?", "2"),
        ("Is there a book left on the coffee table?", "yes"),
    ],
)
def test_a_given_place_is_where_the_asker_starts(question, answer):
    assert asked(question, viewer=FACING_THE_TV).prediction == answer


@pytest.mark.parametrize(
    ("move", "metres"),
    [
        ("I step back 1 m.", 2.3),
        ("I move half a metre forward.", 0.8),
        ("I sit down on the sofa.", 3.4),
    ],
)
def test_a_step_moves_the_asker(move, metres):
    row = asked(f"{move} How far am I from the tv?", viewer=FACING_THE_TV)
    assert float(row.prediction) == pytest.approx(metres, abs=0.15)


@pytest.mark.parametrize(
    "question",
    [
        "Will a 1.200 mm wide shelf fit through the door?",
        "Will a box 20 cm wider than the sofa fit through the door?",
        "Will three 1 m shelves fit between the sofa and the tv?",
        "Are the three chairs next to the desk?",
        "How tall are the chairs?",
        "What is the average height of the chairs?",
        "I rotate 45 degrees. Is the tv in front of me?",
        "I take two steps back. How far am I from the tv?",
        "I was sitting on the sofa but now I'm at the door. Where is the lamp?",
        "I am sitting on the sofa. My sister has one of the chairs. How many chairs are there?",
        "I am pushing the sofa against the tv. How far is the sofa from the tv?",
        "In my other flat, the tv is north of the sofa. Where is the desk from the sofa?",
    ],
)
def test_anything_else_goes_to_the_video(question):
    assert asked(question, viewer=FACING_THE_TV).route == "video"


def test_questions_that_are_easily_misread(data):
    (room,) = read_contexts(data / "faults/wording/room.jsonl", "boxes")
    rows = [*map(json.loads, (data / "faults/wording/questions.jsonl").read_text().splitlines())]
    answers = [crossgate.ask(room, row["question"], viewer=row.get("viewer")) for row in rows]
    injected = [
        (a.prediction, r["expected"]) for a, r in zip(answers, rows, strict=True) if a.prediction
    ]
    assert len(injected) >= len(rows) / 2
    for given, expected in injected:
        assert given == expected or float(given) == pytest.approx(float(expected), rel=0.05)
