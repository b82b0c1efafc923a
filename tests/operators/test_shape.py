import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from crossgate.operators import (
    Box,
    aggregate_geometry,
    clean_geometry,
    oriented_extent,
    surface_distance,
)
from tests.support import box

vectors = st.tuples(*[st.floats(-5, 5)] * 3).map(np.array)
sizes = st.tuples(*[st.floats(0.1, 3)] * 3).map(np.array)
turns = vectors.map(lambda vector: Rotation.from_rotvec(vector).as_matrix())
boxes = st.builds(Box, vectors, sizes, turns)


def filled(solid, count=4000):
    shares = np.random.default_rng(0).uniform(-0.5, 0.5, (count, 3))
    return solid.center + (shares * solid.size) @ solid.R_world_box.T


@pytest.mark.parametrize(
    ("other", "gap"),
    [
        (box((3, 0, 0)), 2),
        (box((4, 5, 0)), 5),
        (box((3, 0, 0), yaw=45), 2.5 - 0.5**0.5),
        (box((0.5, 0.5, 0)), 0),
        (box((0, 0, 0), (0.1, 0.1, 0.1)), 0),
        (box((0, 0, 2), (1, 1, 0)), 1.5),
    ],
)
def test_the_gap_is_between_surfaces_and_not_centres(other, gap):
    assert surface_distance(box((0, 0, 0)), other) == pytest.approx(gap, abs=1e-6)


@given(boxes, boxes, turns, vectors)
def test_moving_or_swapping_two_boxes_keeps_their_gap(a, b, turn, shift):
    moved = [Box(turn @ c.center + shift, c.size, turn @ c.R_world_box) for c in (b, a)]
    assert surface_distance(*moved) == pytest.approx(surface_distance(a, b), abs=1e-5)


@given(boxes, boxes)
def test_no_points_inside_two_boxes_are_closer_than_their_gap(a, b):
    assert surface_distance(a, b) <= surface_distance(filled(a, 200), filled(b, 200)) + 1e-6


@given(boxes, boxes)
def test_the_quick_search_between_points_agrees_with_comparing_every_pair(a, b):
    p, q = filled(a, 1100), filled(b, 7)
    distances = cdist(p, q)
    expected = max(np.sort(distances.min(axis=1))[2], distances.min())
    assert surface_distance(p, q) == pytest.approx(expected)


def test_a_stray_point_does_not_close_the_gap():
    a = np.vstack([filled(box((0, 0, 0))), [[2.45, 0, 0]]])
    assert surface_distance(a, filled(box((3, 0, 0)))) == pytest.approx(2, abs=0.03)


@given(st.floats(0, 180), vectors)
def test_extent_is_the_same_at_any_heading(yaw, center):
    found = oriented_extent(filled(box(center, (2, 0.8, 0.5), yaw)))
    assert sorted(found.size) == pytest.approx([0.5, 0.8, 2], abs=0.04)


def test_an_l_shape_is_boxed_along_its_arms():
    arms = [box((1.5, 0.15, 0), (3, 0.3, 1)), box((0.15, 1, 0), (0.3, 2, 1))]
    found = oriented_extent(np.vstack([filled(arm) for arm in arms]))
    assert sorted(found.size) == pytest.approx([1, 2, 3], abs=0.05)


def test_cleaning_drops_a_small_far_piece():
    points = np.vstack([filled(box((0, 0, 0))), filled(box((3, 0, 0), (0.2, 0.2, 0.2)), 100)])
    assert clean_geometry(points, gap=0.2).tolist() == [True] * 4000 + [False] * 100


def test_aggregating_a_cloud_with_itself_adds_nothing():
    points = filled(box((0, 0, 0)))
    once, often = (aggregate_geometry([points] * count, 0.25) for count in (1, 60))
    assert len(once) == 64
    assert often == pytest.approx(once)
