"""Sizes of the room and its things, fits, and ways round the furniture."""

import math

import pytest

from crossgate.query.selection import Viewer
from tests.skills.study import FACING_THE_TV, FURNITURE, SHELL, asked
from tests.support import scene, thing


@pytest.mark.parametrize(
    ("question", "right"),
    [
        ("How long is the room?", 6),
        ("How wide is the room, in feet?", 4 / 0.3048),
        ("How high is the ceiling?", 2.6),
        ("How deep is the sofa?", 0.9),
        ("What's the TV's diagonal in inches?", math.hypot(1.2, 0.7) / 0.0254),
        ("How high is the window sill off the floor?", 1),
        ("How high is the top of the picture?", 1.8),
        ("What is the area of the window?", 1.2),
        ("What is the area of the desk?", 0.98),
        ("How tall is the tallest plant?", 1.6),
        ("How tall is chair 2?", 0.9),
        ("How far is the plant in the corner from the tv?", 1.85),
        ("How much free floor space is there?", 24 - 1.8 - 0.5 - 0.5 - 0.98 - 0.41),
        ("How much clearance is there in front of the sofa?", 0.5),
        ("How much floor area does the sofa take up?", 1.8),
        ("How far is the coffee table from the nearest wall?", 1.45),
        ("How far apart are the two chairs?", 3.45),
        ("How much headroom is there above the desk?", 1.85),
        ("Can you tell me how deep the sofa is?", 0.9),
        ("How much of the floor is taken up by furniture?", 1.8 + 0.5 + 0.5 + 0.98 + 0.41),
        ("How many seats does the room have?", 5),
    ],
)
def test_amounts(question, right):
    row = asked(question)
    assert row.route == "evidence", row.reason
    assert float(row.prediction) == pytest.approx(right, rel=0.04)


@pytest.mark.parametrize(
    ("question", "right"),
    [
        ("Will a 2 m sofa fit along the wall by the window?", "no"),
        ("Will a 1 m shelf fit between the sofa and the door?", "yes"),
        ("Will a 3 m shelf fit between the sofa and the door?", "no"),
        ("Will a 70 cm wide cart fit through the door?", "yes"),
        ("Will a 120 cm wide cart fit through the door?", "no"),
        ("Will the coffee table fit through the door?", "yes"),
        ("Will a 2 m sofa fit through the door?", None),
        ("I found a shelf that is 2.8 m tall. Will it fit under the ceiling?", "no"),
        ("Is there enough wall for a 150 cm wardrobe?", "yes"),
        ("Is there room on the floor for a 190 x 90 cm mattress?", "yes"),
        ("Is there room for a rug, 4 by 3 m?", "no"),
        ("Will a 1 m shelf fit next to the sofa?", "yes"),
        ("Will a 3 m shelf fit next to the sofa?", "no"),
        ("Is the door wide enough for the coffee table?", "yes"),
        ("Will a piano fit through the door?", None),
    ],
)
def test_fits(question, right):
    assert asked(question).prediction == right


def test_what_is_moved_does_not_depend_on_the_order_of_the_words():
    room = scene(thing("door", (0, 0, 1), (0.08, 0.7, 2)), thing("piano", (3, 0, 0.5), (1.5, 1, 1)))
    assert asked("Will the piano fit through the door?", room).prediction == "no"
    assert asked("Is the door wide enough for the piano?", room).prediction == "no"


def test_a_walk_goes_round_what_is_in_the_way():
    ends = thing("bed", (0.5, 0.5, 0.3), (1, 1, 0.6)), thing("desk", (5.5, 0.5, 0.4), (1, 1, 0.8))
    screen = thing("shelf", (3, 1.5, 1), (0.2, 3, 2))
    question = "What is the walking distance from the bed to the desk?"
    straight, around = (asked(question, scene(*ends, *SHELL, *more)) for more in ([], [screen]))
    assert float(straight.prediction) == pytest.approx(4, rel=0.05)
    assert float(around.prediction) == pytest.approx(2 * math.hypot(1.9, 2.15) + 0.2, rel=0.08)


def test_no_walk_is_made_up_through_a_wall():
    ends = thing("bed", (0.5, 0.5, 0.3), (1, 1, 0.6)), thing("desk", (5.5, 0.5, 0.4), (1, 1, 0.8))
    room = scene(*ends, *SHELL, thing("wall", (3, 2, 1.3), (0.1, 4, 2.6)))
    assert (
        asked("What is the walking distance from the bed to the desk?", room).prediction
        == "no path"
    )


def test_a_wall_hides_what_is_behind_it():
    question = "Can the tv be seen from the sofa?"
    walls = (thing("wall", (3, y, 1.3), (4, 0.1, 2.6)) for y in (2.6, 3))
    assert asked(question).prediction == "yes"
    assert asked(question, scene(*FURNITURE, *SHELL, *walls)).prediction == "no"


def test_from_the_asker():
    away = asked("How far am I from the tv?", viewer=FACING_THE_TV)
    assert float(away.prediction) == pytest.approx(1.31, abs=0.05)
    viewers = Viewer(position=(2, 3), heading=0), Viewer(position=(2, 3.8), heading=90)
    assert [asked("Can I walk forward?", viewer=v).skill_answer for v in viewers] == ["yes", "no"]


STOOL, LAMP = (
    thing("stool", (1, 2, 0.25), (0.4, 0.4, 0.5)),
    thing("lamp", (5, 2, 0.8), (0.3, 0.3, 1.6)),
)
ON_THE_STOOL = "I am sitting on the stool, facing the lamp. Can I walk forward?"


@pytest.mark.parametrize("viewer", [None, Viewer(position=(0.85, 2), heading=0)])
def test_a_seat_does_not_block_the_way_of_whoever_sits_on_it(viewer):
    desk = thing("desk", (1.7, 2, 0.375), (0.6, 2, 0.75))
    assert asked(ON_THE_STOOL, scene(STOOL, LAMP, *SHELL), viewer).skill_answer == "yes"
    assert asked(ON_THE_STOOL, scene(STOOL, LAMP, desk, *SHELL), viewer).skill_answer == "no"


def test_a_seat_blocks_the_way_of_whoever_stands_behind_it():
    behind = Viewer(position=(0.5, 2), heading=0)
    assert asked("Can I walk forward?", scene(STOOL, LAMP, *SHELL), behind).skill_answer == "no"


def test_the_length_of_a_bed_is_no_room_to_walk():
    room = scene(thing("bed", (4.8, 2, 0.3), (2, 1.6, 0.6)), *SHELL)
    answers = (
        asked("Can I walk forward?", room, Viewer(position=(4.1, 2), heading=heading)).skill_answer
        for heading in (0, 180)
    )
    assert list(answers) == ["no", "yes"]


@pytest.mark.parametrize(
    ("thing_asked", "options", "right"),
    [
        ("desk", ("2 x 1 x 0.75", "1.45 x 0.7 x 0.72", "1 x 0.5 x 0.75"), "B"),
        ("desk", ("70 x 140 x 76 cm", "140 x 75 x 120 cm"), "A"),
        (
            "desk",
            (
                "2 m by 1 m by 75 cm",
                "1.4m \N{MULTIPLICATION SIGN} 0.7m \N{MULTIPLICATION SIGN} 74cm",
            ),
            "B",
        ),
        ("desk", ("1.40 x 0.70 x 0.75", "none of these"), "A"),
        ("desk", ("2 x 1 x 0.75", "1 x 0.5 x 0.4"), None),
        ("desk", ("1.4 x 0.7 x 0.75 square meters", "1.4 x 0.7"), None),
        ("desk", ("1.45 x 0.7 x 0.75", "0.7 x 1.45 x 0.75"), None),
        ("room", ("13 x 20 ft", "10 x 12 ft"), "A"),
        ("room", ("5 x 3", "6.2 x 3.9", "8 x 5"), "B"),
    ],
)
def test_dimensions_pick_the_option_that_is_near(thing_asked, options, right):
    row = asked(f"What are the dimensions of the {thing_asked}?", options=options)
    assert row.prediction == right, row.reason


def test_the_span_of_the_objects_is_not_injected_as_the_room():
    row = asked("How long is the room?", scene(*FURNITURE))
    assert row.route == "video" and row.skill_answer
    assert asked("How high is the ceiling?", scene(*FURNITURE)).skill_answer is None


def test_all_dimensions_at_once():
    assert asked("What are the dimensions of the desk in cm?").prediction == "140 x 70 x 75"
    assert asked("How long and how wide is the sofa?").prediction == "2.00 x 0.90 x 0.80"
    assert asked("What are the room's dimensions?").prediction == "6.00 x 4.00"


def test_how_high_up_a_large_thing_is_has_several_meanings():
    assert asked("How high is the tv mounted?").route == "video"
    assert asked("How far off the floor is the bottom of the tv?").prediction == "0.85"


def test_a_more_general_label_serves_with_less_confidence():
    room = scene(thing("lamp", (0, 0, 0.8), (0.3, 0.3, 1.6)))
    general, own = asked("How tall is the floor lamp?", room), asked("How tall is the lamp?", room)
    assert general.skill_answer == own.skill_answer and general.confidence < own.confidence
    assert asked("How tall is the toy lamp?", room).skill_answer is None


def test_a_list_names_each_kind_once():
    listed = asked("What's in this room?").prediction.split(", ")
    assert sorted(listed) == sorted({one["label"] for one in FURNITURE})


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What's the tallest piece of furniture?", "bed"),
        ("What's the tallest thing?", "door"),
        ("Which piece of furniture is closest to the lamp?", "bed"),
        ("What furniture is closest to the lamp?", "bed"),
        ("Is there any furniture within 1 m of the lamp?", "yes"),
        ("Is there any furniture within 0.5 m of the lamp?", "no"),
        ("What furniture is in the room?", "bed, filing cabinet"),
        ("List the furniture in the room.", "bed, filing cabinet"),
        ("How many file cabinets are there?", "1"),
    ],
)
def test_furniture_means_a_bed_and_not_a_door(question, answer):
    room = scene(
        thing("bed", (2, 0, 0.45), (2, 1.6, 0.9)),
        thing("filing cabinet", (5, 0, 0.35), (0.4, 0.6, 0.7)),
        thing("door", (0, 1, 1), (0.1, 0.9, 2)),
        thing("lamp", (0, 0, 0.3), (0.3, 0.3, 0.6)),
    )
    assert asked(question, room).skill_answer == answer
