import json
from dataclasses import replace

import numpy as np
import pytest

import crossgate
from crossgate import CrossgateError
from crossgate.context import Basis, Kind
from crossgate.simulation import living_room
from crossgate.simulation.detector import detect
from crossgate.simulation.faults import faults_at
from crossgate.simulation.filming import Filming
from crossgate.simulation.render import trace
from crossgate.simulation.sensing import sense
from crossgate.simulation.staging import room_around, tour
from tests.support import answered, cli, contents, likely_labels, scene, thing, write_jsonl

ROOM = living_room()
# Off the origin and above it, as a scan's own frame is.
TRUTH = scene(
    *(
        thing(p.label, p.box.center + np.array([9, -4, 2]), p.size, p.yaw_degrees)
        for p in ROOM.furniture
    )
)
LABELS = likely_labels(TRUTH)


def only(**rates):
    return faults_at(0, rates)


def number(context, question):
    return float(answered(context, question).skill_answer)


@pytest.fixture(scope="module")
def poses():
    return tour(ROOM, 24, np.random.default_rng(0))


@pytest.fixture(scope="module")
def frames(poses):
    return [trace(ROOM, pose, 64) for pose in poses]


@pytest.mark.parametrize("like", ["paper", "rgbd"])
def test_without_faults_the_boxes_and_the_floor_come_back(like):
    truth = replace(TRUTH, contract=replace(TRUTH.contract, floor_area=32))
    context = Filming(only(), like).film(truth)
    assert (context.contract.kind, likely_labels(context)) == (Kind.DENSE_DEPTH, LABELS)
    for question in ("How long is the sofa in m?", "How far is the fridge from the tv?"):
        assert number(context, question) == pytest.approx(number(TRUTH, question), abs=0.08)
    assert context.contract.floor_area is None
    assert number(context, "How big is the room in square meters?") == pytest.approx(32, rel=0.1)


def test_missed_views_lower_the_confidence_in_what_was_found():
    clean, poor = (
        answered(Filming(only(missed=rate), "paper").film(TRUTH), "How many chairs are there?")
        for rate in (0, 0.5)
    )
    assert poor.skill_answer and poor.confidence < clean.confidence - 0.1


def test_fusion_sees_through_the_usual_faults_of_single_views():
    faults = only(depth_noise=0.01, drift=0.03, split=0.3)
    assert likely_labels(Filming(faults, "rgbd").film(TRUTH)) == LABELS
    assert likely_labels(Filming(faults, "paper").film(TRUTH)) == LABELS


def test_ghosts_are_believed_less_than_real_objects():
    real = Filming(only(), "rgbd").film(TRUTH).instances
    kept, ghosts = [], []
    for instance in Filming(only(ghost=1), "rgbd").film(TRUTH).instances:
        twins = [
            true for true in real if np.allclose(true.box.center, instance.box.center, atol=0.02)
        ]
        # A scrap that is doubted even without ghosts is neither.
        if not twins or twins[0].score >= 0.5:
            (kept if twins else ghosts).append(instance.score)
    assert len(kept) == len(LABELS)
    assert np.mean(ghosts) < 0.8 < 0.95 < min(kept)


def test_plain_video_gets_sparse_points_and_a_guessed_scale():
    context = Filming(only(), "video").film(TRUTH)
    scale = context.contract.scale
    assert (context.contract.kind, scale.basis) == (Kind.SPARSE_POINTS, Basis.PRIOR)
    height = number(context, "How tall is the fridge in m?")
    assert height == pytest.approx(1.8, rel=2 * scale.error)


def test_a_small_floor_area_cuts_empty_corners_and_no_furniture():
    room = room_around(replace(TRUTH, contract=replace(TRUTH.contract, floor_area=23.5)))
    cut = sum(wall.size[:2].prod() for wall in room.walls)
    assert (cut > 0, np.prod(room.size[:2]) - cut) == (True, pytest.approx(23.5))
    assert not any(wall.overlap(piece.box) for wall in room.walls for piece in room.furniture)


def test_each_fault_of_masks_does_what_it_says(frames):
    def seen(**rates):
        masks = detect(ROOM, frames, only(**rates), np.random.default_rng(1), tracked=True)
        flat = [mask for own in masks for mask in own]
        return len(flat), len({m.track for m in flat}), len({(m.track, m.label) for m in flat})

    masks, tracks, named = seen()
    assert tracks == named == len(LABELS)
    assert seen(missed=0.5)[0] < 0.6 * masks
    assert seen(split=0.5)[1] > 2 * tracks
    assert seen(merged=1)[1] == tracks - 1
    assert seen(ghost=1)[1] > tracks + 2
    assert seen(wrong_label=0.5)[1] == tracks < seen(wrong_label=0.5)[2] - 3


def test_each_fault_of_geometry_does_what_it_says(frames, poses):
    def errors(**rates):
        views = sense(frames, poses, only(**rates), np.random.default_rng(1), sparse=False)[0]
        ratios = np.log([view.depth / hits.depth for view, hits in zip(views, frames, strict=True)])
        shifts = np.array([view.T_world_camera for view in views]) - poses
        return ratios, np.linalg.norm(shifts[:, :3, 3], axis=1)

    assert np.std(errors(depth_noise=0.02)[0]) == pytest.approx(0.02, rel=0.3)
    biased = errors(scale_bias=0.3)[0]
    assert np.ptp(biased) < 1e-5 < 0.01 < abs(biased.mean())
    ratios, shifts = errors(drift=0.2)
    assert np.abs(ratios).max() < 1e-5
    assert shifts[:3].mean() < shifts[-3:].mean() < 0.5


@pytest.fixture
def boxes(tmp_path):
    rows = [
        {"scene": "flat", "label": label, "center": [x, 0, 0.5], "size": [1, 1, 1]}
        for x, label in ((0, "crate"), (3, "safe"))
    ]
    crossgate.import_boxes(write_jsonl(tmp_path / "boxes.jsonl", *rows), format="boxes")


@pytest.mark.usefixtures("boxes")
def test_the_command_fills_another_store_and_is_repeatable(tmp_path):
    done = cli("simulate", "--out", tmp_path / "a", "--severity", 0, "--fault", "Depth-Noise=0.01")
    assert (done.returncode, done.stdout) == (0, "flat\n")
    crossgate.simulate(out=tmp_path / "b", severity=0, faults={"depth_noise": 0.01})
    a, b = (crossgate.load("flat", store=tmp_path / name) for name in "ab")
    assert (a.cloud == b.cloud).all()
    assert "simulated" in a.contract.warnings[0]
    assert json.loads(a.provenance.settings["simulation"])["faults"]["depth_noise"] == 0.01


@pytest.mark.usefixtures("boxes")
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"severity": float("nan")}, "--severity"),
        ({"faults": {"fog": 1}}, "Unknown fault"),
        ({"faults": {"missed": 2}}, "from 0 to 1"),
        ({"like": "lidar"}, "--like"),
        ({"out": "default-store"}, "another store"),
        ({"out": "copy"}, "another input"),
    ],
)
def test_bad_options_are_refused_and_no_true_scene_is_lost(tmp_path, options, cause):
    crossgate.import_boxes(tmp_path / "boxes.jsonl", format="boxes", store=tmp_path / "copy")
    before = contents(tmp_path)
    with pytest.raises(CrossgateError, match=cause):
        crossgate.simulate(**options | {"out": tmp_path / options.get("out", "new")})
    assert contents(tmp_path) == before
