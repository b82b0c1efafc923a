"""Ranks, routes, order of appearance and floor area."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from crossgate.context import Basis, Estimate, Kind, Observation
from crossgate.perception.fusion import fuse
from crossgate.perception.interfaces import FrameGeometry, GeometrySummary
from crossgate.simulation import Furniture, Room, camera_pose
from crossgate.simulation.render import render
from tests.support import SENSED, answered, box, filmed, injected, route_question, scene, thing

LANDMARKS = {"bed": (0, 0), "tv": (0, 4), "desk": (-3, 0), "door": (-3, 4), "sink": (-3, -4)}
AREA = "What is the floor area of the room?"
MAIN_AREA = "What is the floor area of the main room?"


def landmarks(yaw=0, mirror=1):
    turn = Rotation.from_euler("z", yaw, degrees=True)
    return scene(*(thing(n, turn.apply([mirror * x, y, 0])) for n, (x, y) in LANDMARKS.items()))


@given(st.floats(0, 360))
def test_each_turn_is_from_the_heading_that_the_walk_has_by_then(yaw):
    question = route_question("desk", "door", "sink")
    assert injected(landmarks(yaw), question) == "turn left, turn right, turn back"
    assert injected(landmarks(yaw, mirror=-1), question) == "turn right, turn left, turn back"


def test_a_route_is_matched_to_options_and_needs_every_landmark():
    options = ("Turn Left, Turn Left", "Turn Left, Turn Right", "Turn Left")
    assert injected(landmarks(), route_question("desk", "door"), *options) == options[1]
    row = answered(landmarks(), route_question("desk", "hallway"), *options)
    assert (row.route, "not searched for 'hallway'" in row.reason) == ("video", True)


def test_ranks_go_by_surfaces_unless_centres_are_asked_for_and_need_no_scale():
    things = thing("lamp", (0, 0, 0)), thing("bed", (4, 0, 0), (6, 1, 1)), thing("tv", (-3, 0, 0))
    context = scene(*things, scale=Estimate(Basis.UNKNOWN, None, ""))
    assert injected(context, "Which is closer to the lamp, the bed or the tv?") == "bed"
    assert injected(context, "Which is farthest from the lamp?", "bed", "tv") == "tv"
    assert injected(context, "Which is closest to the lamp, centre to centre?", "bed", "tv") == "tv"
    assert answered(context, "Which is closest to the lamp?", "bed", "tv", "cat").route == "video"


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("How many beds and doors are there in total?", "2"),
        ("How many doors and doors are there?", "1"),
        ("How wide is the bed?", "1.40"),
        ("How wide is the door?", "0.90"),
        ("How far is the bed from the door, centre to centre?", "5.00"),
        ("Standing at the bed with my back to the door, which side is the tv on?", "left"),
    ],
)
def test_variants_of_the_skills(question, text):
    bed, door = thing("bed", (0, 0, 1), (2, 1.4, 0.5)), thing("door", (3, 4, 1), (0.9, 0.05, 2))
    assert injected(scene(bed, door, thing("tv", (3, 0, 1))), question) == text


@pytest.mark.parametrize(("frames", "order"), [((9, 0, 4), "tv, desk, bed"), ((0, 0, 4), None)])
def test_order_of_first_appearance(frames, order):
    seen = [
        Observation(instance, frame + later, "", 1, (0, 0, 1, 1), (0, 0, 0), 9, False)
        for instance, frame in enumerate(frames)
        for later in (20 - 2 * frame, 0)
    ]
    question = (
        "What will be the first-time appearance order of the following categories in the video: "
        "bed, tv, desk?"
    )
    assert answered(replace(landmarks(), observations=tuple(seen)), question).prediction == order
    assert "when its objects were seen" in answered(landmarks(), question).reason


def scanned(room, *spots, headings=range(0, 360, 30)):
    """The context of a camera that looks all round from each spot."""
    poses = [
        camera_pose((*spot, 1.4), (np.cos(angle), np.sin(angle), pitch))
        for spot in spots
        for angle in np.radians(headings)
        for pitch in (-0.8, -0.1)
    ]
    views = [
        FrameGeometry(n, pose, (0.8, 0.8 / 0.75, 0.5, 0.5), render(room, pose, 64).depth)
        for n, pose in enumerate(poses)
    ]
    result = fuse(views.copy, GeometrySummary(SENSED, dense=True), (), {}.get)
    context = filmed(lambda n: result.views[n].T_world_camera, range(len(views)))
    return replace(context, cloud=result.cloud)


def test_an_l_shaped_room_is_its_floor_and_not_its_envelope():
    wardrobe = Furniture("wardrobe", (-2.7, -1, 0), (0.6, 1.5, 1.2), 0, (0, 0, 0))
    room = Room((6, 6, 2.6), (wardrobe,), walls=(box((1.5, 1.5, 1.3), (3, 3, 2.6)),))
    context = scanned(room, (-1.2, -1.5), (1.5, -1.5), (-1.5, 1.5))
    assert float(injected(context, AREA)) == pytest.approx(27, rel=0.04)


def test_the_main_room_ends_at_its_doorway():
    walls = tuple(box((1, y, 1.3), (0.1, 1.55, 2.6)) for y in (-1.225, 1.225))
    context = scanned(Room((8, 4, 2.6), (), walls), (-2.5, 0), (-0.5, 0.5), (2.5, 0))
    assert float(injected(context, AREA)) == pytest.approx(32, rel=0.04)
    assert float(injected(context, MAIN_AREA)) == pytest.approx(20, rel=0.06)
    bed = thing("bed", context.trajectory[-1].T_world_camera[:3, 3])
    next_door = replace(context, instances=scene(bed).instances)
    assert answered(next_door, MAIN_AREA).high == answered(context, MAIN_AREA).high


def test_objects_beyond_the_outline_put_its_area_in_doubt():
    context = scanned(Room((4, 4, 2.6), ()), (0, 0))

    def with_chairs_at(*xs):
        chairs = scene(*(thing("chair", (x, 0, 0.5)) for x in xs)).instances
        return answered(replace(context, instances=chairs), AREA)

    inside, outside = with_chairs_at(-1.9, 0, 1, 1.9), with_chairs_at(-1.9, 0, 4, 5)
    assert (inside.route, inside.high) == ("evidence", answered(context, AREA).high)
    assert (outside.route, "too little of the floor" in outside.reason) == ("video", True)
    assert outside.skill_answer == inside.skill_answer
    assert outside.high > 1.5 * inside.high


def test_part_of_a_floor_or_a_span_of_boxes_is_no_area():
    glimpse = scanned(Room((8, 8, 2.6), ()), (0, 0), headings=(0, 30, 60))
    assert "too little of the floor" in answered(glimpse, AREA).reason
    boxes = replace(landmarks(), contract=replace(landmarks().contract, kind=Kind.DETECTED_BOXES))
    assert answered(boxes, AREA).skill_answer is None
