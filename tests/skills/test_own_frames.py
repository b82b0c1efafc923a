"""Directions by an object's own front, a camera's view and a compass."""

from dataclasses import replace

import numpy as np
import pytest

import crossgate
from benchmarks.accuracy.fronts import results
from crossgate.context import Observation
from crossgate.simulation import camera_pose
from crossgate.skills.catalog import default_skills
from crossgate.skills.evidence import Refusal
from crossgate.skills.fronts import fronts_of
from tests.support import answered, filmed, injected, scene, thing

SIDES = ("front", "left", "behind", "right")
POINTS = ("North", "East", "South", "West")
FLAT = scene(
    thing("bed", (0, 0, 0)),
    thing("window", (4, 0, 0)),
    thing("desk", (0, 3, 0)),
    thing("sofa", (-3, -3, 0), front=(0.0, 1.0)),
)
OWN = "In this video clip, how is the car's location moving in the 3D scene relative to "
OWN += "his/her/its starting orientation and location?"
AROUND = "In this video, how does the observer's position change relative to the car's own "
AROUND += "orientation?"


@pytest.fixture(scope="module")
def room(room_store):
    return crossgate.load("room", store=room_store)


@pytest.mark.parametrize(
    ("question", "side"),
    [
        ("Sitting on the sofa, where is the fridge?", "right"),
        ("If I'm seated on the couch, where would the TV be?", "front"),
        ("For someone sitting on the sofa, in which direction is the fridge?", "right"),
        ("Sitting on the sofa and looking straight ahead, where is the fridge?", "right"),
        ("A person is sitting on the sofa. Where is the TV from their point of view?", "front"),
        ("From the perspective of someone sitting on the sofa, where is the TV?", "front"),
        ("In the sofa's own frame of reference, where is the fridge?", "right"),
        ("From the TV's point of view, where is the table?", "left"),
        ("From the perspective of the cabinet, where is the sofa?", "front"),
    ],
)
def test_an_objects_own_sides(room, question, side):
    assert injected(room, question, *SIDES) == side


def test_rendered_rooms_with_known_fronts():
    for _, covered, right, _ in results(range(500, 506), severity=0).values():
        assert covered >= 0.6 and right >= 0.95


def test_a_cupboard_on_the_side_that_it_was_seen_from_is_no_wall():
    oven = thing("microwave", (0, 0, 1), (0.4, 0.55, 0.3))
    kitchen = filmed(lambda _: camera_pose((2, 0, 1.4), (-1, 0, 0)), range(2), oven)
    kitchen = replace(
        kitchen,
        cloud=np.array([(0.3, y, 1.6) for y in np.linspace(-1, 1, 50)]),
        observations=[Observation(0, 0, "", 1, (0, 0, 1, 1), (0, 0, 1), 99, False)],
    )
    assert fronts_of(kitchen, kitchen.instances[0])[0].direction == pytest.approx([1, 0])


def test_an_unsure_front_is_not_injected_until_it_is_corrected(store):
    question = "From the fridge's point of view, where is the sofa?"
    row = crossgate.ask("room", question, options=SIDES, store=store)
    assert row.route == "video" and "not sure which way" in row.reason and "front" in row.advice
    crossgate.correct("room", "front", "fridge", toward="sofa", store=store)
    after = crossgate.ask("room", question, options=SIDES, store=store)
    assert (after.prediction, after.confidence > row.confidence + 0.4) == ("A", True)
    assert (
        "no front" in crossgate.ask("room", question.replace("fridge", "table"), store=store).reason
    )


@pytest.mark.parametrize(
    ("question", "point"),
    [
        ("The window is north of the bed. Where is the desk relative to the bed?", "West"),
        ("If the window is to the east of the bed, which way is the desk from the bed?", "North"),
        (
            "Which direction is the bed from the desk, given that the bed is west of the window?",
            "South",
        ),
        ("The window lies south of the bed. From the window, where is the bed?", "North"),
        ("The sofa faces east. In which direction is the window from the bed?", "South"),
        ("The window is north of the bed. Which way do I walk from the desk to the bed?", "East"),
        ("The window is north of the bed. On which side of the bed is the desk?", "West"),
        ("The window is north of the bed. Standing by the desk, where is the bed?", "East"),
        (
            "North is the direction from the window to the bed. Where's the desk from the bed?",
            "East",
        ),
        ("I stand by the bed facing the desk, which is south. Where is the window?", "West"),
    ],
)
def test_a_compass(question, point):
    assert injected(FLAT, question, *POINTS) == point


def test_a_compass_with_eight_points_or_two():
    premise = "The window is north-west of the bed. "
    assert injected(FLAT, premise + "Where is the desk from the bed?") == "south-west"
    assert injected(FLAT, premise + "Is the desk east or west of the bed?") == "west"
    row = answered(FLAT, premise + "Where is the sofa from the bed?", "northeast", "Southeast")
    assert row.route == "video"
    some = ("Due north", "Southwest", "East")
    assert injected(FLAT, premise + "Where is the desk from the bed?", *some) == "Southwest"


@pytest.mark.parametrize(
    "question",
    [
        "Where is the desk relative to the bed?",
        "The window is not north of the bed. Where is the desk relative to the bed?",
        "The window is north of the bed. Where is the desk?",
        "The window is north of the bed. Is the desk left or right of the bed?",
        "Is the cat sitting on the sofa to the left or right?",
        "Where is the desk from the camera?",
        "In image 2, where is the desk?",
        "In image 2, is the desk to their left or right?",
        "Standing by the bed and facing the desk, is the sofa to its left or right?",
        "From the sofa's point of view and facing forward, where is the desk north of the bed?",
    ],
)
def test_a_frame_that_is_not_fixed_is_not_guessed(question):
    with pytest.raises(Refusal):
        default_skills().measure(FLAT, default_skills().parse(question))


def test_a_cameras_own_sides_in_a_still_and_never_between_two():
    def pose(index):
        return camera_pose((0, 0, 1), (np.cos(index * np.pi / 2), np.sin(index * np.pi / 2), 0))

    stills = filmed(pose, range(3), thing("bed", (3, 0, 0)), timed=False)
    question = "In {}, where is the bed relative to the camera?"
    assert injected(stills, question.format("image 1"), *SIDES) == "front"
    assert injected(stills, question.format("the second picture"), *SIDES) == "right"
    for worded, side in {
        "From the viewpoint presented in image 2, where is the bed?": "right",
        "When you took the last photo, where was the bed relative to you?": "behind",
        "In image 1, which way is the bed from me?": "front",
    }.items():
        assert injected(stills, worded, *SIDES) == side
    lost = [replace(v, T_world_camera=None) if v.frame == 1 else v for v in stills.trajectory]
    assert answered(replace(stills, trajectory=lost), question.format("image 2")).route == "video"


def test_the_way_that_the_camera_went_between_two_stills():
    poses = [camera_pose((0, -2, 1), (0, 1, 0)), camera_pose((-2, 0, 1), (1, 0, 0))]
    stills = filmed(poses.__getitem__, range(2), timed=False)
    # MindCube's wording.
    question = "Based on these two views showing the same scene: in which direction did I move "
    question += "from the first view to the second view?"
    ways = [
        f"{how} {side}" for how in ("Diagonally forward and", "Directly") for side in SIDES[1::2]
    ]
    assert injected(stills, question, *ways) == "Diagonally forward and left"


def test_a_compass_that_the_camera_fixes():
    things = thing("bed", (0, 0, 0)), thing("window", (4, 0, 0))
    stills = filmed(lambda _: camera_pose((0, 0, 1), (0, 1, 0)), range(2), *things, timed=False)
    question = "In image 1, the camera faces west. Where is the window relative to the bed?"
    assert injected(stills, question, *POINTS) == "North"


def driving(place_at, **fields):
    car = thing("car", place_at(0), (4, 1.8, 1.5), moving=True, **fields)
    context = filmed(lambda time: camera_pose((8, -8, 1), (0, 1, 0)), range(11), car)
    seen = [Observation(0, n, "car", 1, (0, 0, 1, 1), place_at(n), 99, False) for n in range(11)]
    return replace(context, observations=tuple(seen))


def test_motion_along_an_objects_own_front():
    def curve(time):
        return 16 * np.sin(time / 8), 16 - 16 * np.cos(time / 8), 0

    turning = [f"Moving forward and turning {side}" for side in ("left", "right")]
    assert injected(driving(curve), OWN, *turning, "Basically unchange") == turning[0]

    # That it goes the way it faces is only a habit, so the car may be reversing.
    straight, options = lambda time: (1.6 * time, 0, 0), ("Moving forward", "Moving backward")
    row = answered(driving(straight), OWN, *options)
    assert (row.skill_answer, row.confidence < 0.8, "not sure which way" in row.reason) == (
        "A",
        True,
        True,
    )
    assert injected(driving(straight, front=(-1.0, 0.0)), OWN, *options) == "Moving backward"


def test_the_side_of_an_object_that_the_camera_passes():
    passing = driving(lambda time: (4 * time - 12, -4, 0), front=(1.0, 0.0))
    options = ("from car's front to back", "from car's back to front", "from 's left to right")
    assert injected(passing, AROUND, *options) == options[0]


def test_a_length_along_the_heading_needs_only_the_axis():
    question = "What is the most likely width of the car? Length, width and height are the box "
    question += "dimensions along its heading, across it, and vertically."
    assert injected(scene(thing("car", (0, 0, 0), (1.8, 4, 1.5), yaw=30)), question) == "1.80"


CHAIRS = scene(
    thing("bed", (0, 0, 0)),
    thing("tv", (0, 5, 0)),
    thing("chair", (-2, 3, 0), (0.5, 0.5, 0.8)),
    thing("chair", (2, 3, 0), (0.5, 0.5, 1.2)),
    thing("lamp", (3, 3, 0), (0.3, 0.3, 1.5)),
)


@pytest.mark.parametrize(
    ("name", "side"),
    [
        ("leftmost chair", "left"),
        ("chair on the right", "right"),
        ("tallest chair", "right"),
        ("chair next to the lamp", "right"),
    ],
)
def test_geometry_tells_like_objects_apart(name, side):
    frame = {"frame": "facing", "anchor": "bed", "toward": "tv"}
    row = crossgate.measure(CHAIRS, "direction", name, **frame)
    assert (row.route, row.prediction) == ("evidence", f"front-{side}")


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("How tall is the chair closest to the lamp?", "1.20"),
        ("How tall is the chair that is furthest from the lamp?", "0.80"),
        ("Standing by the bed and facing the tv, where is the chair by the lamp?", "front-right"),
    ],
)
def test_a_question_may_tell_an_object_by_its_neighbour(question, value):
    assert injected(CHAIRS, question) == value


@pytest.mark.parametrize("name", ["leftmost chair", "red chair", "chair leg"])
def test_what_geometry_cannot_tell_is_not_measured(name):
    assert crossgate.measure(CHAIRS, "size", name).skill_answer is None


def test_a_tie_between_objects_of_different_sizes_is_not_injected():
    assert crossgate.measure(CHAIRS, "size", "lowest chair").route == "video"


def test_leftmost_without_a_frame_is_as_the_pictures_show_it():
    def seen(frame, *lefts):
        boxes = ((left, 0, left + 0.1, 1) for left in lefts)
        return [
            Observation(n, frame, "", 1, box, (0, 0, 0), 9, False) for n, box in enumerate(boxes, 2)
        ]

    question = "How tall is the rightmost chair?"
    assert injected(replace(CHAIRS, observations=seen(0, 0.2, 0.6)), question) == "1.20"
    from_both_sides = replace(CHAIRS, observations=seen(0, 0.2, 0.6) + seen(1, 0.6, 0.2))
    assert answered(from_both_sides, question).route == "video"
