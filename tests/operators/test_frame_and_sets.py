import math

import numpy as np
import pytest

from crossgate.operators import (
    Sectors,
    build_ego_basis,
    cardinality,
    classify_sector,
    deduplicate,
    match_candidate,
    project_local,
)
from tests.support import box


def test_facing_north_puts_west_on_the_left():
    R_world_ego = build_ego_basis(np.array([0, 5, 3.0]))
    assert project_local(np.array([-1, 2, 0.5]), R_world_ego) == pytest.approx([2, 1, 0.5])


def test_looking_straight_up_gives_no_heading():
    with pytest.raises(ValueError, match="no heading"):
        build_ego_basis(np.array([0, 0, 1.0]))


@pytest.mark.parametrize(
    ("bearing", "sectors", "name", "margin"),
    [
        (10, Sectors.SIDES, "left", 10),
        (-170, Sectors.SIDES, "right", 10),
        (130, Sectors.SIDES_AND_BACK, "left", 5),
        (-140, Sectors.SIDES_AND_BACK, "back", 5),
        (-100, Sectors.QUADRANTS, "back-right", 10),
        (45, Sectors.QUADRANTS, "front-left", 45),
    ],
)
def test_sectors_and_their_margins(bearing, sectors, name, margin):
    local = np.array([math.cos(math.radians(bearing)), math.sin(math.radians(bearing)), 0])
    assert classify_sector(local, sectors) == (name, pytest.approx(margin))


def test_repeats_and_parts_are_dropped_and_neighbours_kept():
    boxes = [box((0, 0, 0)), box((0.1, 0, 0)), box((1, 0, 0)), box((0, 0, 0), (0.3, 0.3, 0.3))]
    assert deduplicate(boxes) == [0, 2]


def test_a_count_is_only_as_sure_as_its_members():
    assert cardinality([1, 1, 0]) == (2, 0)
    assert cardinality([1, 0.5]) == (2, pytest.approx(0.5**0.5))


def test_a_match_reports_how_near_the_next_candidate_is():
    assert match_candidate(1.2, [3, 1, 2]) == (1, pytest.approx(0.3))
    assert match_candidate(1.2, [1, 1])[1] == 0
