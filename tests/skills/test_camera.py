"""The camera's skills, on paths whose answers have a closed form."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from crossgate.context import Basis, Estimate
from crossgate.simulation import camera_pose
from tests.support import answered, filmed, injected, pose_text, thing

TIMES = np.arange(301) / 30
HOW = (
    "In this video clip, relative to its starting orientation and location, how is the "
    "observer's location moving?"
)


def facing(x, y, degrees, z=1.5):
    angle = math.radians(degrees)
    return camera_pose((x, y, z), (math.cos(angle), math.sin(angle), -0.2))


def circling(time):
    """Forward at 1 m/s, curving left on a radius of 4 m."""
    return facing(4 * math.sin(time / 4), 4 - 4 * math.cos(time / 4), math.degrees(time / 4))


@pytest.mark.parametrize(
    ("question", "truth"),
    [
        ("What is the camera's displacement?", 8 * math.sin(10 / 8)),
        ("How far did the camera travel, in feet?", 10 / 0.3048),
        ("How far did the camera travel in the first 4 seconds?", 4),
        ("What is the camera's average speed in km/h?", 3.6),
        ("What is the camera's average velocity between 2 s and 10 s?", math.sin(1)),
        ("What is the camera's acceleration at t=5 s?", 1 / 4),
        ("What is the camera's heading change?", math.degrees(10 / 4)),
    ],
)
def test_a_steady_curve(question, truth):
    assert float(injected(filmed(circling, TIMES), question)) == pytest.approx(truth, rel=0.01)


def test_a_word_that_could_mean_chord_or_arc_counts_only_on_a_straight_path():
    question = "How far did the camera move?"
    assert injected(filmed(lambda time: facing(time, 0, 0), TIMES), question) == "10.00"
    assert "could mean another" in answered(filmed(circling, TIMES), question).reason


def test_jitter_is_not_summed():
    random = np.random.default_rng(0)
    context = filmed(lambda time: facing(*random.normal((time / 10, 0), 0.005), 0), TIMES)
    places = np.array([view.T_world_camera[:3, 3] for view in context.trajectory])
    assert np.linalg.norm(np.diff(places, axis=0), axis=1).sum() > 2.5
    assert float(injected(context, "How far did the camera travel?")) == pytest.approx(1, rel=0.03)


def test_a_sparse_path_gives_a_displacement_but_no_length():
    context = filmed(circling, [0, 5, 10])
    assert injected(context, "What is the camera's displacement?") == "7.59"
    assert "too few times" in answered(context, "How far did the camera travel?").reason


@pytest.mark.parametrize(
    ("options", "question", "cause"),
    [
        ({"timed": False}, "How fast did the camera move?", "no times"),
        ({"timed": False}, "What is the camera's displacement from 1 s to 2 s?", "no times"),
        ({}, "What is the camera's displacement from 1 s to 20 s?", "at 20 s is not known"),
        ({}, "What is the camera's displacement from 5 s to 2 s?", "ends before"),
        ({"scale": Estimate(Basis.UNKNOWN, None, "")}, "How fast did the camera go?", "scale"),
    ],
)
def test_what_the_path_cannot_say(options, question, cause):
    row = answered(filmed(circling, TIMES, **options), question)
    assert (row.route, row.skill_answer, cause in row.reason) == ("video", None, True)


@given(st.floats(-180, 180), st.floats(20, 170), st.sampled_from([1, -1]))
def test_a_left_turn_is_positive_from_any_heading(start, turn, side):
    context = filmed(lambda time: facing(0, 0, start + side * turn * time / 10), TIMES[::10])
    found = float(injected(context, "What is the camera's change in heading?"))
    assert found == pytest.approx(side * turn, abs=0.06)


def test_options_in_degrees_wrap_around():
    context = filmed(lambda time: facing(0, 0, 18.2 * time), TIMES)
    options = ("179.00°", "-120.00°", "90.00°")
    assert injected(context, "What is the camera's heading change?", *options) == options[0]


@pytest.mark.parametrize("vehicle_axes", [False, True])
def test_a_displacement_is_rotated_into_the_askers_world(vehicle_axes):
    change, naming = np.eye(4), np.eye(4)
    change[:3] = np.c_[Rotation.from_euler("z", 2).as_matrix(), (9000, -700, 1)]
    if vehicle_axes:
        naming[:3, :3] = [[0, -1, 0], [0, 0, -1], [1, 0, 0]]
    start, end = (change @ circling(time) @ naming for time in (8, 3))
    unrotated = end.copy()
    unrotated[:3, 3] = start[:3, 3] + (circling(3) - circling(8))[:3, 3]
    options = [pose_text(pose) for pose in (start, unrotated, end)]
    question = f"Given the camera pose at t=8 s: {options[0]}, what is the camera pose at t=3 s?"
    assert injected(filmed(circling, TIMES), question, *options) == options[2]


@pytest.mark.parametrize(
    ("pose_at", "description"),
    [
        (lambda t: facing(0, t / 5, 90), "Moving forward"),
        (lambda t: facing(0, t / 5, 0), "Moving left"),
        (lambda t: facing(-t / 5, -t / 5, 0), "Moving backward-right"),
        (lambda t: facing(0, 0, 0, z=1 + t / 9), "Moving upward"),
        (lambda t: facing(0, 0, -6 * t), "Rotating clockwise"),
        (lambda t: circling(t / 2), "Moving forward and turning left"),
        (lambda t: facing(0, 0, 0), "Basically unchange"),
    ],
)
def test_direction_of_motion(pose_at, description):
    others = ("Moving right", "Moving backward", "Rotating counterclockwise")
    assert injected(filmed(pose_at, TIMES), HOW, *others, description) == description


def driving(time):
    """Ten metres east, a right turn on the spot, and six metres south."""
    turned = np.clip(time - 5, 0, 2) * 45
    return facing(2 * min(time, 5), -2 * max(time - 7, 0), -turned)


def test_a_trajectory_in_runs_and_turns():
    question = (
        "Which of the following options most accurately describes the camera's movement trajectory?"
    )
    truth = "move forward 10.0m, then turn right 90°, then move forward 6.0m"
    options = (truth.replace("right", "left"), "no significant movement", truth)
    assert injected(filmed(driving, TIMES), question) == truth
    assert injected(filmed(driving, TIMES), question, *options) == truth


def test_a_side_cameras_mounting_comes_from_its_motion():
    question = (
        "What is the orientation of the camera mounted on the moving car relative to the car's "
        "forward direction?"
    )
    options = ("Front", "Front-Left", "Front-Right", "Left", "Right")
    assert injected(filmed(lambda t: facing(0, t, 135), TIMES), question, *options) == "Front-Left"


@pytest.mark.parametrize(("x", "change"), [(20, "Get closer"), (5, "Remain unchanged")])
def test_how_a_range_changes(x, change):
    context = filmed(lambda time: facing(time, 0, 0), TIMES, thing("tree", (x, 3, 1.5)))
    question = "How does the distance between the observer and the tree change in this video?"
    options = ("Get closer", "Get farther", "Remain unchanged", "Cannot be determined")
    assert injected(context, question, *options) == change


def test_options_closer_together_than_the_error_are_not_matched():
    context, question = filmed(circling, TIMES), "How far did the camera travel?"
    assert injected(context, question, "10.02m", "12.00m") == "10.02m"
    assert "closer together" in answered(context, question, "10.02m", "9.95m").reason
