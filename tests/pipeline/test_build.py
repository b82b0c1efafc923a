import shutil

import numpy as np
import pytest

import crossgate
from crossgate import CrossgateError
from crossgate.perception.masks import detr_sam2
from crossgate.perception.masks.supplied import SuppliedMasks
from crossgate.vocabulary.tables import PRIORS
from tests.support import contents, noise, python, stamps, write_video

HEAVY = "{'prefect', 'torch', 'transformers', 'pycolmap'}"


def test_building_again_and_asking_start_no_prefect_and_no_model(room_capture, store):
    before = contents(store)
    done = python(
        "-c",
        "import sys, crossgate\n"
        "print(crossgate.ask('room', 'How many chairs?', store=sys.argv[2]).prediction)\n"
        "assert 'av' not in sys.modules\n"
        "print(*crossgate.build(sys.argv[1], store=sys.argv[2]))\n"
        f"print(*{HEAVY} & set(sys.modules))",
        room_capture,
        store,
    )
    assert done.stdout.split() == ["3", "room"], done.stderr
    assert contents(store) == before


def test_a_copy_of_an_input_is_the_same_input(capture, store):
    before = contents(store)
    crossgate.build(capture, store=store)
    assert crossgate.ask(capture, "How many chairs?", store=store).prediction == "3"
    assert contents(store) == before


def test_a_new_label_reruns_only_the_segmenter_and_only_for_that_label(
    capture, tmp_path, monkeypatch
):
    asked, segment = [], SuppliedMasks.segment
    monkeypatch.setattr(
        SuppliedMasks,
        "segment",
        lambda self, frames, labels: asked.append(labels) or segment(self, frames, labels),
    )
    store = tmp_path / "store"
    crossgate.build(capture, store=store, frames=8, labels="Couches, piano")
    assert "cannot search for 'piano'" in crossgate.load("room", store=store).contract.warnings[0]
    assert "not searched" in crossgate.ask("room", "How many chairs?", store=store).reason
    stamps = {path: path.stat().st_mtime_ns for path in store.glob("stages/*/*/*")}

    crossgate.build(capture, store=store, frames=8, labels=["sofa", "chair"])
    assert asked == [["sofa"], ["chair"]]
    assert {path: path.stat().st_mtime_ns for path in stamps} == stamps
    assert crossgate.ask("room", "How many chairs?", store=store).prediction == "3"


def test_a_changed_input_is_built_again(capture):
    crossgate.build(capture, frames=4)
    labels = capture / "masks/labels.json"
    labels.write_text(labels.read_text().replace("sofa", "bench"))
    assert crossgate.ask(capture, "How many benches?").prediction == "1"
    assert sum(view.image is not None for view in crossgate.load("room").trajectory) == 4


def test_a_stored_scene_does_not_pass_for_another_profiles(room_store):
    with pytest.raises(CrossgateError, match="built with --profile cpu"):
        crossgate.ask("room", "How many chairs?", profile="paper", store=room_store)


def test_two_inputs_with_one_name_never_overwrite_each_other(room_capture, capture, store):
    (capture / "color/0.jpg").unlink()
    before = contents(store)
    with pytest.raises(CrossgateError, match="--replace"):
        crossgate.build(capture, store=store)
    with pytest.raises(CrossgateError, match="would both be") as raised:
        crossgate.build(room_capture, capture, store=store, replace=True)
    assert list(raised.value.failures) == [str(capture)]
    assert contents(store) == before
    crossgate.build(capture, store=store, name="other", frames=2)
    assert crossgate.scenes(store=store) == ["other", "room"]


def test_deleted_stages_are_made_again(room_capture, store):
    shutil.rmtree(store / "stages")
    crossgate.build(room_capture, store=store)
    assert (store / crossgate.load("room", store=store).trajectory[0].image).is_file()


def test_a_damaged_frame_leaves_no_trace(capture, tmp_path):
    (capture / "depth/20.png").write_bytes(b"")
    with pytest.raises(CrossgateError, match=r"20\.png"):
        crossgate.build(capture, store=tmp_path / "store")
    assert {path.name for path in (tmp_path / "store").rglob("*")} == {
        "work",
        "room",
        "lock",
        ".lock",
    }


def test_a_detector_that_cannot_be_loaded_leaves_no_trace(room_capture, tmp_path, monkeypatch):
    monkeypatch.setattr(detr_sam2, "DETR", (str(tmp_path), "main"))
    with pytest.raises(CrossgateError, match="Cannot load the model"):
        crossgate.build(room_capture, store=tmp_path / "store", segmenter="detr-sam2")
    assert not (tmp_path / "store").exists()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"geometry": "colmap:model"}, "takes no argument"),
        ({"segmenter": "sam3:./nowhere"}, "no folder of weights"),
        ({"geometry": "sensor"}, "needs depth and poses"),
        ({"segmenter": "supplied"}, "needs a masks/ folder"),
        ({"geometry": "lidar"}, "Unknown geometry"),
        ({"frames": 0}, "from 1 to"),
        ({"labels": "piano", "segmenter": "detr-sam2"}, "cannot search for 'piano'"),
        ({"labels": "wall"}, "cannot search for 'wall'"),
        ({"labels": " , "}, "names no label"),
    ],
)
def test_an_explicit_choice_never_degrades_silently(tmp_path, settings, cause):
    with pytest.raises(CrossgateError, match=cause):
        crossgate.build(write_video(tmp_path / "v.mp4", noise(2)), **settings)


@pytest.mark.models
def test_a_video_with_no_geometry_is_stored_so_that_questions_fall_back(tmp_path):
    video = write_video(tmp_path / "dark.mp4", [np.zeros((48, 64, 3), np.uint8)] * 3)
    row = crossgate.ask(video, "How many chairs are there?")
    assert (row.route, row.skill_answer) == ("video", None)
    assert "no geometry" in crossgate.ask(video, "How tall is the chair?").reason
    assert all(view.image for view in crossgate.load("dark").trajectory)


def test_an_edit_of_the_usual_sizes_reruns_fusion_and_nothing_else(
    room_capture, store, monkeypatch
):
    def stages():
        return {path: stamp for path, stamp in stamps(store).items() if "stages" in path.parts}

    key, before = crossgate.load("room", store=store).provenance.key, stages()
    monkeypatch.setitem(PRIORS["sizes"], "sofa", {"longest": [3.0, 0.1]})
    crossgate.build(room_capture, store=store)
    assert crossgate.load("room", store=store).provenance.key != key
    assert stages() == before


def test_a_warning_about_a_label_comes_and_goes_with_that_label(capture):
    for labels, count in (("sofa", 0), ("sofa, piano", 1), ("sofa", 0)):
        crossgate.build(capture, frames=2, labels=labels)
        assert len(crossgate.load("room").contract.warnings) == count
