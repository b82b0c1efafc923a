import pytest

import crossgate
from tests.support import SMALL_VLM

pytestmark = pytest.mark.models


def test_a_real_sofa_is_measured_by_real_models(data):
    # One label spares SAM the frames without a sofa, and changes nothing about the sofa's masks.
    (scene,) = crossgate.build(data / "captures/scene0000_00", labels="sofa")
    question = "What is the sofa's longest dimension, in centimetres?"
    row = crossgate.ask(scene, question, vlm=SMALL_VLM)
    assert row.route == "evidence"
    assert float(row.prediction) == pytest.approx(282, rel=0.25)
