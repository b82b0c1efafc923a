import math

import numpy as np
import pytest
from hypothesis import assume, given

from crossgate import operators
from crossgate.operators import (
    WORLD,
    Axes,
    Cloud,
    Frame,
    MismatchError,
    Point,
    Pose,
    Sectors,
    Unit,
    Vector,
    advance_agent,
    aggregate_geometry,
    build_ego_basis,
    classify_sector,
    compose_se3,
    floor_polygon,
    pose_distance,
    project_local,
    relative_se3,
    relative_vector,
    surface_distance,
)
from tests.operators.strategies import ELSEWHERE, points, poses, yaws
from tests.support import box

CAMERA = Frame("camera", axes=Axes.OPENCV)
ORIGIN = Point(np.zeros(3))
NORTH = build_ego_basis(ORIGIN, Vector(np.array([0, 5, 3.0])))
STILL = Pose(np.eye(3), np.zeros(3), WORLD, CAMERA)


def bearing(origin, toward, target):
    stance = build_ego_basis(origin, relative_vector(origin, toward))
    return project_local(relative_vector(origin, target), stance).bearing.value


def test_all_22_operators_are_public_and_documented():
    functions = [getattr(operators, name) for name in operators.__all__ if name.islower()]
    assert len(functions) == 22
    assert all(function.__doc__ for function in functions)


def test_facing_north_puts_west_on_the_left():
    assert project_local(Vector(np.array([-1, 2, 0.5])), NORTH).xyz == pytest.approx([2, 1, 0.5])


def test_looking_straight_up_gives_no_heading():
    with pytest.raises(ValueError, match="no heading"):
        build_ego_basis(ORIGIN, Vector(np.array([0, 0, 1.0])))


@pytest.mark.parametrize(
    ("degrees", "sectors", "name", "margin"),
    [
        (10, Sectors.SIDES, "left", 10),
        (-170, Sectors.SIDES, "right", 10),
        (130, Sectors.SIDES_AND_BACK, "left", 5),
        (-140, Sectors.SIDES_AND_BACK, "back", 5),
        (-100, Sectors.QUADRANTS, "back-right", 10),
        (45, Sectors.QUADRANTS, "front-left", 45),
        (-40, Sectors.FOUR_WAYS, "front", 5),
    ],
)
def test_sectors_and_their_margins(degrees, sectors, name, margin):
    angle = math.radians(degrees)
    found = classify_sector(
        Vector(np.array([math.cos(angle), math.sin(angle), 0]), NORTH.child), sectors
    )
    assert (found[0], found[1].value) == (name, pytest.approx(margin))


@given(points, points, points, poses(rotations=yaws))
def test_a_rigid_motion_keeps_a_bearing_and_a_mirror_negates_it(origin, toward, target, motion):
    assume(all(math.dist(origin.xyz[:2], other.xyz[:2]) > 0.1 for other in (toward, target)))
    angle = bearing(origin, toward, target)
    moved = bearing(*map(motion.apply, (origin, toward, target)))
    mirrored = bearing(*(Point(p.xyz * (-1, 1, 1)) for p in (origin, toward, target)))
    assert math.remainder(moved - angle, 360) == pytest.approx(0, abs=1e-6)
    assert math.remainder(mirrored + angle, 360) == pytest.approx(0, abs=1e-6)


def test_walking_round_a_square_turns_left_each_time():
    stance, turns = NORTH, []
    for corner in ((0, 2), (-2, 2), (-2, 0), (0, 0)):
        stance, step = advance_agent(stance, Point(np.array([*corner, 0.0])))
        turns.append(step.bearing.value)
    assert turns == pytest.approx([0, 90, 90, 90])


@given(poses(), poses(WORLD, CAMERA), points)
def test_poses_compose_and_invert(T_else_world, T_world_camera, point):
    seen = Point(point.xyz, CAMERA)
    T_else_camera = compose_se3(T_else_world, T_world_camera)
    twice = T_else_world.apply(T_world_camera.apply(seen))
    assert T_else_camera.apply(seen).xyz == pytest.approx(twice.xyz)
    assert compose_se3(T_else_camera, T_else_camera.inverse()).as_matrix() == pytest.approx(
        np.eye(4), abs=1e-9
    )
    assert relative_se3(T_else_world, T_else_camera).as_matrix() == pytest.approx(
        T_world_camera.as_matrix(), abs=1e-9
    )


@given(poses(WORLD, CAMERA), poses(WORLD, CAMERA), poses())
def test_the_distance_between_poses_is_the_same_in_any_world(a, b, motion):
    before = [amount.value for amount in pose_distance(a, b)]
    after = pose_distance(compose_se3(motion, b), compose_se3(motion, a))
    assert [amount.value for amount in after] == pytest.approx(before, abs=1e-5)
    assert before[0] == pytest.approx(math.dist(a.translation, b.translation))


@given(poses(WORLD, CAMERA))
def test_renaming_a_cameras_axes_keeps_where_it_looks(pose):
    renamed = pose.with_axes(Axes.VEHICLE)
    assert renamed.forward.xyz == pytest.approx(pose.forward.xyz)
    assert renamed.rotation[:, 2] == pytest.approx(-pose.rotation[:, 1])
    assert renamed.with_axes(Axes.OPENCV).rotation == pytest.approx(pose.rotation)


def test_a_mirrored_matrix_is_no_pose():
    with pytest.raises(ValueError, match="right-handed"):
        Pose.from_matrix(np.diag([-1, 1, 1, 1]), WORLD, CAMERA)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: relative_vector(ORIGIN, Point(np.ones(3), ELSEWHERE)),
        lambda: relative_vector(ORIGIN, Point(np.ones(3), Frame("world", Unit.FOOT))),
        lambda: surface_distance(box((0, 0, 0)), Point(np.ones(3), CAMERA)),
        lambda: aggregate_geometry([Cloud(np.eye(3)), Cloud(np.eye(3), CAMERA)], 1),
        lambda: floor_polygon(Cloud(np.eye(3), CAMERA), 1),
        lambda: compose_se3(STILL, STILL),
        lambda: pose_distance(STILL, STILL.with_axes(Axes.VEHICLE)),
        # A direction in the scene's fixed axes, and a step that was never rotated into the world.
        lambda: classify_sector(Vector(np.ones(3)), Sectors.SIDES),
        lambda: project_local(Vector(np.ones(3), CAMERA), NORTH),
        # A vector of the stance before.
        lambda: advance_agent(NORTH, Point(np.ones(3)))[0].apply(Vector(np.ones(3), NORTH.child)),
    ],
)
def test_mixing_frames_is_an_error_and_not_a_number(mistake):
    with pytest.raises(MismatchError):
        mistake()
