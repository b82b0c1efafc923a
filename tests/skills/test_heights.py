import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from crossgate.operators import Box
from tests.support import answered, injected, scene, thing


@pytest.mark.parametrize("question", ["How tall is the counter?", "How high is the counter?"])
def test_a_worktop_is_as_tall_as_its_top(question):
    assert injected(scene(thing("counter", (0, 0, 0.97), (2, 0.6, 0.3))), question) == "1.12"


def test_what_may_or_may_not_be_measured_from_the_floor_is_not_injected():
    context = scene(
        thing("sink", (0, 0, 0.8), (0.6, 0.4, 0.2)), thing("tv", (2, 0, 1.2), (1, 0.1, 0.6))
    )
    assert answered(context, "How tall is the sink?").route == "video"
    assert injected(context, "How tall is the tv?") == "0.60"


def test_a_slab_with_no_floor_to_go_by_is_not_injected():
    context = scene(thing("counter", (0, 0, 0.05), (2, 0.6, 0.1)))
    assert answered(context, "How tall is the counter?").route == "video"


@given(st.floats(3, 87), st.tuples(*[st.floats(0.3, 2)] * 3))
def test_a_tilted_box_is_no_taller_than_it_is_long_and_says_that_it_is_unsure(tilt, size):
    axes = Rotation.from_euler("x", tilt, degrees=True).as_matrix()
    crate = thing("crate", (0, 0, 1)) | {"box": Box(np.array([0, 0, 1.0]), np.array(size), axes)}
    row = answered(scene(crate), "How tall is the crate, in mm?")
    assert row.low < float(row.skill_answer) <= round(1000 * max(size))
    assert row.low < row.high
