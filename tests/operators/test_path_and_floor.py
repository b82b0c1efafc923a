import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossgate.operators import (
    Cloud,
    Frame,
    MismatchError,
    Path,
    Unit,
    endpoint_displacement,
    floor_polygon,
    interval_rate,
    path_integral,
    polygon_area,
)
from tests.operators.strategies import poses, yaws

GRID = np.mgrid[0:4.01:0.2, 0:4.01:0.2, 0:1].reshape(3, -1).T
L_SHAPE = GRID[(GRID[:, 0] < 2.01) | (GRID[:, 1] < 2.01)]


def circle(seconds, rate, jitter=0.0, speed=0.5):
    times = np.arange(seconds * rate + 1) / rate
    places = np.column_stack([np.cos(speed * times), np.sin(speed * times), 0 * times])
    return Path(times, places + np.random.default_rng(0).normal(0, jitter, places.shape))


@pytest.mark.parametrize(("rate", "jitter"), [(1, 0), (30, 0), (3, 0.01), (30, 0.01)])
def test_a_path_is_neither_cut_short_by_few_samples_nor_lengthened_by_jitter(rate, jitter):
    length = path_integral(circle(20, rate, jitter), 2, 18, max_jitter=0.02)
    assert length.to(Unit.METRE) == pytest.approx(8, rel=0.01)


def test_a_camera_that_only_shakes_travels_next_to_nothing():
    path = circle(10, 30, 0.005, speed=0)
    assert np.linalg.norm(np.diff(path.xyz, axis=0), axis=1).sum() > 3
    assert path_integral(path, 0, 10, max_jitter=0.01).value < 0.05


def test_half_a_circle_ends_a_diameter_away():
    step = endpoint_displacement(circle(8, 30), 0, 2 * np.pi)
    assert step.xyz == pytest.approx([-2, 0, 0], abs=1e-3)
    speed = interval_rate(step.length, 0, 4)
    assert speed.to(Unit.KILOMETRE_PER_HOUR) == pytest.approx(1.8, abs=1e-3)
    assert interval_rate(speed, 0, 2).unit is Unit.METRE_PER_SECOND_SQUARED


def test_a_path_is_never_extrapolated():
    with pytest.raises(ValueError, match="outside"):
        endpoint_displacement(circle(2, 3), 0, 2.5)


@given(poses(), st.floats(0.1, 10))
def test_a_path_keeps_its_length_when_moved_and_scales_with_its_size(motion, factor):
    path = circle(6, 2)
    moved = Path(path.times, motion.apply(Cloud(path.xyz * factor)).xyz)
    assert path_integral(moved, 1, 5).value == pytest.approx(2 * factor, rel=1e-3)


@given(poses(rotations=yaws), st.floats(0.1, 10))
def test_a_floor_follows_a_concave_room_and_its_area_scales_as_a_square(motion, factor):
    floor = floor_polygon(motion.apply(Cloud(L_SHAPE * factor)), gap=0.3 * factor)
    # Its envelope is 16, and its convex hull 14.
    assert polygon_area(floor).to(Unit.SQUARE_METRE) / factor**2 == pytest.approx(12, abs=0.03)


def test_a_floor_leaves_out_a_hole_and_keeps_an_island_in_it():
    from_middle = np.abs(GRID[:, :2] - 2).max(axis=1)
    floor = floor_polygon(Cloud(GRID[(from_middle < 0.5) | (from_middle > 1.3)]), 0.3)
    # The gap bridges half a cell at each of the hole's corners.
    ring = 4**2 - 2.8**2 + 4 * 0.2**2 / 2
    assert sorted(part.area for part in floor.shape.geoms) == pytest.approx([0.8**2, ring])


def test_an_area_is_in_the_square_of_its_frames_unit():
    in_feet, unscaled = (
        polygon_area(floor_polygon(Cloud(GRID, Frame("plan", unit)), 0.3))
        for unit in (Unit.FOOT, Unit.RELATIVE)
    )
    assert in_feet.to(Unit.SQUARE_FOOT) == pytest.approx(16)
    with pytest.raises(MismatchError):
        unscaled.to(Unit.SQUARE_METRE)


@pytest.mark.parametrize("points", [GRID[:0], GRID[:2], GRID[:9], GRID[::50]])
def test_too_few_points_cover_nothing(points):
    assert polygon_area(floor_polygon(Cloud(points), 0.3)).value == 0
