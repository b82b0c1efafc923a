from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import lsq_linear
from scipy.spatial.distance import cdist

from crossgate.operators import (
    Cloud,
    Point,
    aggregate_geometry,
    clean_geometry,
    oriented_extent,
    surface_distance,
)
from tests.operators.strategies import boxes, poses, vectors
from tests.support import box


def filled(*solids, count=4000):
    shares = np.random.default_rng(0).uniform(-0.5, 0.5, (count, 3))
    return Cloud(np.vstack([s.center + (shares * s.size) @ s.R_world_box.T for s in solids]))


def gap(a, b):
    return surface_distance(a, b).value


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (box((3, 0, 0)), 2),
        (box((4, 5, 0)), 5),
        (box((3, 0, 0), yaw=45), 2.5 - 0.5**0.5),
        (box((0.5, 0.5, 0)), 0),
        (box((0, 0, 0), (0.1, 0.1, 0.1)), 0),
        (box((0, 0, 2), (1, 1, 0)), 1.5),
        (Point(np.array([3.5, 4.5, 0])), 5),
    ],
)
def test_the_gap_is_between_surfaces_and_not_centres(other, expected):
    assert gap(box((0, 0, 0)), other) == pytest.approx(expected, abs=1e-9)


@given(boxes, boxes)
def test_the_gap_between_boxes_is_the_least_over_all_their_points(a, b):
    halves = np.r_[a.size, b.size] / 2
    axes = np.hstack([a.R_world_box, -b.R_world_box])
    least = lsq_linear(axes, b.center - a.center, (-halves, halves), tol=1e-14, max_iter=500)
    assert gap(a, b) == pytest.approx(np.linalg.norm(least.fun), abs=1e-5)


@given(*[st.tuples(*[st.integers(0, 4)] * 3)] * 3, st.sampled_from([0, 90, 180]))
def test_parallel_and_flat_boxes_are_apart_by_their_gaps_along_each_axis(center, size, other, yaw):
    turned = box(center, (other[1], other[0], other[2]) if yaw == 90 else other, yaw)
    along = np.maximum(np.subtract(center, np.add(size, other) / 2), 0)
    assert gap(box((0, 0, 0), size), turned) == pytest.approx(np.linalg.norm(along), abs=1e-9)


@given(boxes, boxes, poses(), st.floats(0.01, 100))
def test_a_gap_survives_moving_and_swapping_and_grows_with_scale(a, b, motion, factor):
    moved = [
        motion.apply(replace(c, center=c.center * factor, size=c.size * factor)) for c in (b, a)
    ]
    assert gap(*moved) / factor == pytest.approx(gap(a, b), abs=1e-6)


@given(boxes, boxes)
def test_the_quick_search_between_points_agrees_with_comparing_every_pair(a, b):
    p, q = filled(a, count=1100), filled(b, count=7)
    distances = cdist(p.xyz, q.xyz)
    assert gap(p, q) == pytest.approx(max(np.sort(distances.min(axis=1))[2], distances.min()))


@pytest.mark.parametrize("other", [box((3, 0, 0)), filled(box((3, 0, 0)))])
def test_a_stray_point_does_not_close_the_gap(other):
    strayed = Cloud(np.vstack([filled(box((0, 0, 0))).xyz, [[2.45, 0, 0]]]))
    assert gap(strayed, other) == pytest.approx(2, abs=0.03)


@given(st.floats(0, 180), vectors)
def test_extent_is_the_same_at_any_heading(yaw, center):
    found = oriented_extent(filled(box(center, (2, 0.8, 0.5), yaw)))
    assert sorted(found.size) == pytest.approx([0.5, 0.8, 2], abs=0.04)


def test_an_l_shape_is_boxed_along_its_arms():
    found = oriented_extent(
        filled(box((1.5, 0.15, 0), (3, 0.3, 1)), box((0.15, 1, 0), (0.3, 2, 1)))
    )
    assert sorted(found.size) == pytest.approx([1, 2, 3], abs=0.05)


def test_cleaning_drops_a_small_far_piece():
    whole, piece = filled(box((0, 0, 0))), filled(box((3, 0, 0), (0.2, 0.2, 0.2)), count=100)
    cleaned = clean_geometry(Cloud(np.vstack([whole.xyz, piece.xyz])), gap=0.2)
    assert np.array_equal(cleaned.xyz, whole.xyz)


def test_aggregating_a_cloud_with_itself_adds_nothing():
    cloud = filled(box((0, 0, 0)))
    once, often = (aggregate_geometry([cloud] * count, 0.25).xyz for count in (1, 60))
    assert len(once) == 64
    assert often == pytest.approx(once)
