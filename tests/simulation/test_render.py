import numpy as np
import pytest

from crossgate.simulation import Furniture, Room
from crossgate.simulation.render import render


def test_a_block_has_the_right_depth_and_side_and_hides_what_is_behind_it():
    near = Furniture("near", (2, 0.5, 0), (1, 1, 2), 0, (255, 0, 0))
    hidden = Furniture("hidden", (3.5, 0.9, 0.8), (0.2, 0.2, 0.4), 0, (0, 255, 0))
    behind_us = Furniture("behind", (-2, 0, 0), (1, 1, 2), 0, (0, 0, 255))
    facing_x = np.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 1], [0, 0, 0, 1.0]])
    view = render(Room((8, 8, 3), (near, hidden, behind_us)), facing_x, 80)
    assert set(view.objects.ravel()) == {0, 1}
    assert (view.objects[30, 30], view.objects[30, 50]) == (1, 0)
    assert (view.depth[30, 30], view.depth[30, 50]) == pytest.approx((1.5, 4))
