"""Input that cannot be true is named as such, and options put it right."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import crossgate
from crossgate import CrossgateError
from crossgate.context import Kind
from crossgate.gating import contradiction_in
from tests.support import answered, cli, filmed, thing, write_jsonl

HEIGHT = "How tall is the fridge, in cm?"
FLIP = np.diag([1.0, -1, -1, 1])


def rewrite(capture, pose=None, depth=1.0):
    for file in capture.glob("pose/*.txt") if pose else ():
        np.savetxt(file, pose(np.loadtxt(file)))
    for file in capture.glob("depth/*.png"):
        Image.fromarray(np.rint(np.asarray(Image.open(file)) * depth).astype(np.uint16)).save(file)


@pytest.mark.parametrize(
    ("fault", "remedy"),
    [
        ({"pose": lambda pose: pose @ FLIP}, {"pose_convention": "opengl"}),
        ({"depth": 5}, {"depth_unit": "0.2mm"}),
        (
            {"pose": np.linalg.inv, "depth": 0.1},
            {"pose_convention": "opencv-w2c", "depth_unit": "cm"},
        ),
    ],
)
def test_another_convention_is_named_and_its_option_gives_the_true_length(capture, fault, remedy):
    rewrite(capture, **fault)
    crossgate.build(capture)
    assert not any(one.moving for one in crossgate.load("room").instances)
    for question in (HEIGHT, "How many chairs are there?", "How big is the room?"):
        row = crossgate.ask("room", question)
        assert (row.route, "moved" in row.reason) == ("video", False)
        assert all(f"--{k.replace('_', '-')} {v}" in row.reason for k, v in remedy.items())
    crossgate.build(capture, **remedy)
    assert float(crossgate.ask("room", HEIGHT).prediction) == pytest.approx(180, abs=5)


def test_poses_of_other_frames_are_a_contradiction_that_no_option_mends(capture):
    poses = [file.read_text() for file in sorted(capture.glob("pose/*.txt"))]
    for file, place in zip(
        sorted(capture.glob("pose/*.txt")),
        np.random.default_rng(0).permutation(len(poses)),
        strict=True,
    ):
        file.write_text(poses[place])
    assert "do not belong together" in cli("build", capture).stdout


@pytest.mark.parametrize(
    "option", [{"depth_unit": "5000"}, {"depth_unit": "0mm"}, {"pose_convention": "blender"}]
)
def test_a_convention_that_is_not_understood_is_refused(room_capture, option):
    with pytest.raises(CrossgateError, match="must be"):
        crossgate.build(room_capture, **option)


@pytest.mark.parametrize(
    ("center", "size", "remedy"),
    [
        ([0, 0, 90], [70, 60, 180], {"unit": "cm"}),
        ([0, 0, 900], [700, 600, 1800], {"unit": "mm"}),
        ([0, 0.9, 0], [0.7, 1.8, 0.6], {"up": "y"}),
    ],
)
def test_boxes_in_other_units_or_axes(tmp_path, center, size, remedy):
    box = {"scene": "flat", "label": "fridge", "center": center, "size": size}
    file = write_jsonl(tmp_path / "boxes.jsonl", box)
    crossgate.import_boxes(file, format="boxes")
    row, ((option, value),) = crossgate.ask("flat", HEIGHT), remedy.items()
    assert (row.route, f"--{option} {value}" in row.reason) == ("video", True)
    crossgate.import_boxes(file, format="boxes", **remedy)
    assert crossgate.ask("flat", HEIGHT).prediction == "180"


FURNITURE = {
    "fridge": (0.7, 0.6, 1.8),
    "bed": (2, 1.5, 0.55),
    "desk": (1.3, 0.7, 0.75),
    "wardrobe": (1.2, 0.6, 2),
    "chair": (0.5, 0.5, 0.9),
    "nightstand": (0.5, 0.4, 0.5),
}


def on_the_floor(scene, labels, center="center", size="size", share=1):
    return [
        {"scene": scene, "label": one, center: [2.5 * n, 0, 0]}
        | {size: np.multiply(FURNITURE[one], share).tolist()}
        for n, one in enumerate(labels)
    ]


def test_bottoms_given_as_centers_are_named_even_in_a_scene_too_bare_to_prove_it(tmp_path):
    def imported(center):
        rows = on_the_floor("flat", FURNITURE, center) + on_the_floor(
            "bare", ["fridge", "desk"], center
        )
        crossgate.import_boxes(write_jsonl(tmp_path / "boxes.jsonl", *rows), format="boxes")
        return [crossgate.ask(scene, HEIGHT) for scene in ("flat", "bare")]

    assert all(row.route == "video" and "bottom_center" in row.reason for row in imported("center"))
    assert [row.prediction for row in imported("bottom_center")] == ["180", "180"]


def test_half_extents_given_as_sizes_are_named(tmp_path):
    def imported(size):
        rows = on_the_floor("flat", FURNITURE, size=size, share=0.5)
        for row in rows:
            row["center"][2] = row[size][2]
        crossgate.import_boxes(write_jsonl(tmp_path / "boxes.jsonl", *rows), format="boxes")
        return crossgate.ask("flat", HEIGHT)

    assert "half_extents" in imported("size").reason
    assert imported("half_extents").prediction == "180"


@pytest.mark.parametrize("size", [(0, 0, 0), (70, 60, 180)])
def test_one_impossible_object_spoils_only_its_own_questions(size):
    things = [thing("fridge", (0, 0, 1), size), thing("sofa", (3, 0, 0.4), (2, 1, 0.8))]
    context = filmed(lambda _: np.eye(4), [0], *things, thing("bed", (6, 0, 0.3), (2, 1.6, 0.6)))
    assert answered(context, HEIGHT).route == "video"
    assert answered(context, "How long is the sofa in cm?").prediction == "200"


def test_furniture_that_all_moves_is_a_contradiction():
    chairs = (thing("chair", (x, 0, 0.4), moving=True) for x in (0, 2, 4))
    context = filmed(lambda _: np.eye(4), [0], *chairs, kind=Kind.DENSE_DEPTH)
    assert "seems to move" in answered(context, "How many chairs are there?").reason
    assert not contradiction_in(replace(context, instances=context.instances[:1]))


def test_no_real_room_is_taken_for_a_contradiction(data):
    from crossgate.context.importers import read_contexts

    contexts = read_contexts(data / "vsibench/true_boxes.json", "vsi-meta")
    contexts += read_contexts(data / "people/predicted_boxes.jsonl", "boxes")
    assert [one.scene for one in contexts if contradiction_in(one)] == []
