"""A rendered capture, built and asked end to end. The camera circles, and a cart rolls by."""

import json
import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import crossgate
from crossgate.simulation import Furniture, Room, camera_pose, write_timed_capture
from tests.support import POSE_KEYS, answered, injected, pose_text

RADIUS, RATE, HEIGHT = 3.2, 0.15, 1.5
CART = Furniture("cart", (-0.9, -0.7, 0), (0.6, 0.5, 0.8), 20, (200, 60, 60), (0.12, 0.16, 0))
CRATE = Furniture("crate", (-1.5, 0.7, 0), (0.7, 0.7, 0.6), 0, (60, 160, 60))
STOOL = Furniture("stool", (0.9, 0.1, 0), (0.4, 0.4, 0.5), 0, (60, 60, 200))
ROOM = Room((8, 8, 2.6), (CART, CRATE, STOOL))


def pose_at(time):
    outward = np.array([math.cos(RATE * time), math.sin(RATE * time), 0])
    return camera_pose(RADIUS * outward + (0, 0, HEIGHT), -outward + (0, 0, -0.35))


@pytest.fixture(scope="module")
def context(tmp_path_factory):
    folder = tmp_path_factory.mktemp("timed")
    poses = {step / 10: pose_at(step / 10) for step in range(101)}
    write_timed_capture(ROOM, folder / "yard", poses, width=200)
    crossgate.build(folder / "yard", store=folder / "store", frames=21, profile="cpu")
    return crossgate.load("yard", store=folder / "store")


@pytest.mark.parametrize(
    ("question", "truth"),
    [
        ("What is the camera's displacement from 1 s to 9 s?", 2 * RADIUS * math.sin(4 * RATE)),
        ("What is the camera's path length from 1 s to 9 s?", 8 * RATE * RADIUS),
        ("How fast is the camera moving at 4.25 s, in cm/s?", 100 * RATE * RADIUS),
        ("What is the camera's average velocity?", 2 * RADIUS * math.sin(5 * RATE) / 10),
        ("What is the camera's acceleration at 5 s?", RATE**2 * RADIUS),
        ("What is the camera's change in heading from 2 s to 8 s?", math.degrees(6 * RATE)),
    ],
)
def test_the_cameras_motion(context, question, truth):
    assert float(answered(context, question).skill_answer) == pytest.approx(truth, rel=0.01)


def test_every_pose_of_the_capture_is_kept(context):
    assert [view.time for view in context.trajectory] == [step / 10 for step in range(101)]
    assert sum(view.image is not None for view in context.trajectory) == 21


def test_the_camera_orbits(context):
    options = ("Moving forward", "Orbiting clockwise", "Orbiting counterclockwise", "Moving left")
    assert injected(context, "Which way is the camera moving?", *options) == options[2]


def test_a_pose_follows_from_one_given_in_another_world(context):
    change = np.eye(4)
    change[:3] = np.c_[Rotation.from_euler("z", 2).as_matrix(), (40, -7, 1)]
    given = pose_text(change @ pose_at(0))
    question = f"Given the initial pose: {given}, what is the camera pose at t=7 s?"
    found = json.loads(injected(context, question))
    assert [found[key] for key in POSE_KEYS] == pytest.approx(
        (change @ pose_at(7))[:3].ravel(), abs=0.03
    )


def test_only_the_cart_moves_and_it_is_not_smeared(context):
    assert {i.label: i.moving for i in context.instances} == {
        "cart": True,
        "crate": False,
        "stool": False,
    }
    (cart,) = (instance for instance in context.instances if instance.moving)
    assert sorted(cart.box.size) == pytest.approx(sorted(CART.size), abs=0.08)
    # The crate and the stool are all that stands clear of the floor and the walls.
    middle = context.instances[0].box.center[:2]
    near = np.linalg.norm(context.cloud[:, :2] - middle, axis=1) < 2
    assert context.cloud[near, 2].max() < CRATE.size[2] + 0.05


@pytest.mark.parametrize(
    ("question", "truth"),
    [
        ("What is the displacement of the cart from 1 s to 9 s?", 8 * 0.2),
        ("What is the average speed of the cart?", 0.2),
        (
            "How far is the camera from the centre of the cart at 6 s?",
            math.dist(pose_at(6)[:3, 3], CART.at(6).box.center),
        ),
        (
            "How far is the camera from the stool at 0 s?",
            math.hypot(RADIUS - 1.1, HEIGHT - STOOL.size[2]),
        ),
        (
            "How far is the cart from the crate at 3 s, centre to centre?",
            math.dist(CART.at(3).box.center, CRATE.box.center),
        ),
    ],
)
def test_objects_in_time(context, question, truth):
    assert float(injected(context, question)) == pytest.approx(truth, rel=0.04)


def test_the_cameras_motion_is_not_taken_for_a_still_objects(context):
    assert float(answered(context, "What is the displacement of the crate?").skill_answer) == 0


def test_a_distance_to_what_moves_needs_a_time(context):
    row = answered(context, "How far is the cart from the crate?")
    assert (row.route, "gives no time" in row.reason) == ("video", True)


@pytest.mark.parametrize("piece", [CART, CRATE])
def test_a_box_in_the_cameras_frame(context, piece):
    question = (
        f"Given a randomly selected frame around t=8s, localize the 3D bounding box of a "
        f"{piece.label} in camera coordinates."
    )
    found = json.loads(injected(context, question))
    center = np.linalg.solve(pose_at(8), [*piece.at(8).box.center, 1])[:3]
    assert found["C_central_point"] == pytest.approx(center, abs=0.06)
    assert sorted(found["C_lwh"]) == pytest.approx(sorted(piece.size), abs=0.08)


def test_a_relation_is_as_the_camera_had_it_then(context):
    question = (
        "From {0} s to {0} s. What is the positional relationship of the cart relative to the "
        "crate?"
    ).format
    options = ("Left", "Right", "Front", "Back", "Up")
    assert injected(context, question(0), *options) == "Left"
    assert injected(context, question(10), *options) == "Left"


def test_what_needs_an_objects_front_falls_back(context):
    question = (
        "In this video clip, how is the cart's location moving in the 3D scene relative to "
        "his/her/its starting orientation and location?"
    )
    row = answered(context, question, "Moving forward", "Moving left")
    assert (row.route, "cart has no front" in row.reason) == ("video", True)
