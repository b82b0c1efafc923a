import math
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import crossgate
from crossgate.perception.agreement import thumbnail
from crossgate.perception.geometry.diagnosis import repairs_of_depth
from crossgate.perception.geometry.repairs import Repairs
from crossgate.perception.masks.sam2_siglip import Sam2Siglip
from crossgate.perception.readers import open_input
from crossgate.skills.catalog import default_skills
from tests.support import SMALL_VLM

pytestmark = pytest.mark.models


@pytest.mark.slow
def test_a_real_sofa_is_measured_by_real_models(data):

    (scene,) = crossgate.build(data / "captures/scene0000_00")
    question = "What is the sofa's longest dimension, in centimetres?"
    row = crossgate.ask(scene, question, vlm=SMALL_VLM)
    assert row.route == "evidence"
    assert float(row.prediction) == pytest.approx(282, rel=0.25)


def test_the_cameras_skills_agree_with_a_real_captures_own_poses(data):
    folder = data / "captures/rgbd_dataset_freiburg3_cabinet"
    context = crossgate.load(*crossgate.build(folder, frames=2))
    # These two depth maps disagree by 8%. The errors below are to be those of the path alone.
    scale = replace(context.contract.scale, error=0.01)
    context = replace(context, contract=replace(context.contract, scale=scale))
    # The file has a pose for each frame and one between each two, which the build never reads.
    rows = np.loadtxt(folder / "groundtruth.txt")
    times, places = rows[:, 0] - rows[0, 0], rows[:, 1:4]
    x, y, _ = Rotation.from_quat(rows[:, 4:]).apply((0, 0, 1)).T
    for a, b in ((0, 56), (0, 20), (11, 33), (30, 45)):
        length = np.linalg.norm(np.diff(places[a : b + 1], axis=0), axis=1).sum()
        turn = math.remainder(math.degrees(math.atan2(y[b], x[b]) - math.atan2(y[a], x[a])), 360)
        for quantity, truth, tolerance in (
            ("displacement", math.dist(places[a], places[b]), 0.01),
            ("path length", length, 0.02 * length),
            ("average speed in cm/s", 100 * length / (times[b] - times[a]), 1),
            ("heading change", turn, 1),
        ):
            question = f"What is the camera's {quantity} from {times[a]:.2f} s to {times[b]:.2f} s?"
            evidence = default_skills().measure(context, default_skills().parse(question, ()))
            if a % 2 or b % 2:
                # Between two frames the place is not known, and the stated error must say so.
                assert abs(evidence.number - truth) < 2 * evidence.error < 0.1 * abs(truth)
            else:
                assert evidence.number == pytest.approx(truth, abs=tolerance), question


def test_any_name_is_found_in_real_frames_after_the_input_is_gone(data, tmp_path):
    folder = shutil.copytree(data / "captures/scene0378_00", tmp_path / "office")
    (scene,) = crossgate.build(folder, frames=8)
    shutil.rmtree(folder)
    # The scan's blackboard is 133 cm high. "Chalkboard" is in no table of ours.
    for name in ("blackboard", "chalkboard"):
        row = crossgate.ask(scene, f"How tall is the {name}, in centimetres?")
        assert float(row.skill_answer) == pytest.approx(133, rel=0.25)
    for name in ("bathtub", "saxophone"):
        assert crossgate.ask(scene, f"How tall is the {name}?").route == "video"
    crossgate.report(scene, out=tmp_path / "page.html")
    outlines = re.findall(r' d="(M[^"]*)"', (tmp_path / "page.html").read_text())
    assert outlines and all(len(one.split()) > 8 for one in outlines)


def test_with_labels_only_those_objects_are_kept_and_another_needs_no_model(data, monkeypatch):
    folder = data / "captures/scene0378_00"
    context = crossgate.load(*crossgate.build(folder, frames=3, labels="Desks"))
    assert {instance.label for instance in context.instances} == {"desk"}
    assert not context.has_open_vocabulary
    monkeypatch.setattr(Sam2Siglip, "segment", lambda *_: pytest.fail("it ran"))
    assert crossgate.ask(folder, "How many chairs are there?").skill_answer is not None


@pytest.mark.parametrize("count", [2, 6, 16])
def test_one_bad_frame_is_no_jump_and_is_left_out_if_others_show_it(data, count):
    capture = open_input(data / "captures/rgbd_dataset_freiburg3_cabinet")
    chosen = np.linspace(0, len(capture.views) - 1, count).round().astype(int).tolist()
    views = [thumbnail(capture.geometry(index)) for index in chosen]
    assert repairs_of_depth(capture, views) == Repairs(left_out=(0,) if count > 2 else ())
