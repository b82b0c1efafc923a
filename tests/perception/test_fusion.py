"""Fusion of rendered views. The masks carry no tracks, as a detector's do not."""

import tempfile
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from crossgate.context import Basis, Estimate
from crossgate.perception import stage_files
from crossgate.perception.fusion import fuse
from crossgate.perception.fusion.lift import lift
from crossgate.perception.fusion.options import OPTIONS
from crossgate.perception.interfaces import FrameGeometry, FrameMasks, GeometrySummary, Mask
from crossgate.perception.readers import open_input
from crossgate.simulation import Furniture, Room, camera_pose, living_room
from crossgate.simulation.render import LENS, render
from tests.support import likely_labels

METRIC = GeometrySummary(Estimate(Basis.SENSOR, 0.01, "sensor"), dense=True)
RELATIVE = GeometrySummary(None, dense=True)
LABELS = sorted(piece.label for piece in living_room().furniture)


@pytest.fixture(scope="module")
def views(room_capture):
    capture = open_input(room_capture)
    return [capture.geometry(index) for index in range(24)]


@pytest.fixture(scope="module")
def masks(room_capture):
    capture = open_input(room_capture)
    return {i: [replace(mask, track=None) for mask in capture.masks(i)] for i in range(24)}


def fused(views, masks, summary=METRIC):
    return fuse(list(views).copy, summary, set(masks), masks.get)


def likely(result, label=None):
    return [i for i in result.instances if i.score >= 0.5 and label in (None, i.label)]


def moved(views, turn, scale=1.0):
    change = np.eye(4)
    change[:3, :3] = Rotation.from_rotvec(turn).as_matrix()
    for view in views:
        pose = change @ view.T_world_camera
        pose[:3, 3] = pose[:3, 3] * scale + 50
        yield replace(view, T_world_camera=pose, depth=view.depth * scale)


@pytest.mark.parametrize("turn", [(0, 0, 0), (3.1, 0, 0), (1, -2, 0.5)])
def test_the_room_is_recovered_whatever_the_inputs_axes(views, masks, turn):
    result = fused(moved(views, turn), masks)
    assert likely_labels(result) == LABELS
    for label in ("sofa", "table", "refrigerator", "tv"):
        (found,), (true,) = likely(result, label), living_room().all(label)
        assert sorted(found.box.size) == pytest.approx(sorted(true.size), abs=0.08)
        assert found.box.center[2] == pytest.approx(true.center[2], abs=0.04)
    assert result.floor_found
    heights = [view.T_world_camera[2, 3] for view in result.views.values()]
    assert heights == pytest.approx([1.45] * 24, abs=0.02)


def test_relative_geometry_gets_a_guessed_scale_that_says_so(views, masks):
    result = fused(moved(views, (1, 0, 0), scale=37), masks, RELATIVE)
    assert result.scale.basis is Basis.PRIOR
    assert "not measured" in result.scale.method
    assert max(likely(result, "sofa")[0].box.size) == pytest.approx(2.1 * 1.4 / 1.45, abs=0.08)


def test_without_a_floor_relative_lengths_are_not_metres(views):
    horizon = np.arange(views[0].depth.shape[0])[:, None] < 25
    result = fused([replace(v, depth=v.depth * horizon) for v in views], {0: []}, RELATIVE)
    assert not result.floor_found
    assert (result.up.basis, result.scale.basis) == (Basis.PRIOR, Basis.UNKNOWN)


def test_every_detection_is_kept_as_an_observation(views, masks):
    result = fused(views, masks)
    (sofa,) = likely(result, "sofa")
    frames = {seen.frame for seen in result.observations if seen.instance == sofa.id}
    large = {i for i in masks for m in masks[i] if m.label == "sofa" and m.pixels.sum() > 200}
    assert frames >= large
    assert sofa.views == len(frames)


def test_views_outvote_a_wrong_label_and_a_ghost(views, masks):
    frame = max(masks, key=lambda i: sum(m.pixels.sum() for m in masks[i] if m.label == "sofa"))
    wall = np.zeros_like(masks[frame][0].pixels)
    wall[:20, 100:140] = True
    wrong = [replace(m, label="bed") if m.label == "sofa" else m for m in masks[frame]]
    result = fused(views, {**masks, frame: [*wrong, Mask("clock", 0.99, wall)]})
    assert likely_labels(result) == LABELS


def test_an_object_cut_in_two_in_one_frame_is_still_one(views, masks):
    frame = max(masks, key=lambda i: sum(m.pixels.sum() for m in masks[i] if m.label == "sofa"))
    (sofa,) = (mask for mask in masks[frame] if mask.label == "sofa")
    left = np.arange(sofa.pixels.shape[1]) < np.median(np.nonzero(sofa.pixels)[1])
    halves = [replace(sofa, pixels=sofa.pixels & side) for side in (left, ~left)]
    result = fused(views, {**masks, frame: halves})
    assert [instance.label for instance in result.instances].count("sofa") == 1


def test_an_object_that_always_ran_off_the_frame_is_marked_truncated(views, masks):
    (whole,) = likely(fused(views, masks), "sofa")
    assert not any(whole.truncated)
    (part,) = (i for i in fused(views, {0: masks[0]}).instances if i.label == "sofa")
    assert any(part.truncated)


def test_a_retracted_track_is_dropped_from_earlier_frames(tmp_path):
    pixels = np.eye(4, dtype=bool)
    stream = [
        FrameMasks(0, [Mask("a/b", 0.9, pixels, track=1), Mask("a/b", 0.8, ~pixels, track=2)]),
        FrameMasks(1, [], retracted=frozenset({2})),
    ]
    for label, table in stage_files.mask_tables(stream, ["a/b", "unseen"]).items():
        stage_files.write_masks(table, stage_files.label_folder(tmp_path, label))
    (kept,) = stage_files.StoredMasks.of(tmp_path, ["a/b", "unseen"])(0)
    assert (kept.track, kept.pixels.tolist()) == (1, pixels.tolist())


def test_nothing_in_a_still_room_moves_for_all_the_error_in_its_poses(views, masks):
    random = np.random.default_rng(0)
    shaken = []
    for view in views:
        shake = np.eye(4)
        shake[:3, :3] = Rotation.from_rotvec(random.normal(0, 0.01, 3)).as_matrix()
        shake[:3, 3] = random.normal(0, 0.02, 3)
        shaken.append(replace(view, T_world_camera=view.T_world_camera @ shake))
    result = fused(shaken, masks)
    assert len(result.instances) >= len(LABELS)
    assert not any(instance.moving for instance in result.instances)


def test_a_person_who_walks_by_is_one_moving_instance_even_without_tracks():
    person = Furniture("person", (-0.8, 0, 0), (0.5, 0.3, 1.2), 0, (0, 0, 0), (0.2, 0, 0))
    room, pose = Room((6, 8, 2.6), (person,)), camera_pose((0, -3, 1.5), (0, 1, -0.3))
    pictures = [render(room.at(frame / 2), pose, 200) for frame in range(17)]
    views = [FrameGeometry(n, pose, LENS, picture.depth) for n, picture in enumerate(pictures)]
    result = fused(views, {n: [Mask("person", 0.9, p.objects > 0)] for n, p in enumerate(pictures)})
    (found,) = result.instances
    assert (found.moving, found.score > 0.9) == (True, True)
    assert found.box.size[:2].max() == pytest.approx(0.5, abs=0.06)
    places = np.array([seen.center for seen in result.observations])
    assert places[:, 0] == pytest.approx(np.linspace(-0.8, 0.8, 17), abs=0.04)


def still_views(room, *eyes):
    """Views of the origin, and each one's masks."""
    poses = [camera_pose(eye, np.subtract((0, 0, 0.4), eye)) for eye in eyes]
    pictures = [render(room, pose, 200) for pose in poses]
    views = [FrameGeometry(n, poses[n], LENS, p.depth) for n, p in enumerate(pictures)]
    return views, {
        n: [Mask(f.label, 0.9, p.objects == k) for k, f in enumerate(room.furniture, start=1)]
        for n, p in enumerate(pictures)
    }


EYES = [(x, -2.5, 1.5) for x in np.linspace(-1.5, 1.5, 8)]


def test_things_seen_apart_stay_apart_even_if_they_overlap_or_one_mask_covers_both():
    crates = (Furniture("crate", (x, x, 0), (1, 1, 0.8 + x), 0, (0, 0, 0)) for x in (-0.15, 0.15))
    views, masks = still_views(Room((6, 6, 2.6), tuple(crates)), *EYES)
    masks[3] = [Mask("crate", 0.9, masks[3][0].pixels | masks[3][1].pixels)]
    result = fused(views, masks)
    assert likely_labels(result) == ["crate", "crate"]
    assert len({(o.instance, o.frame) for o in result.observations}) == len(result.observations)


def test_a_ghost_that_the_other_views_contradict_is_dropped():
    crate = Furniture("crate", (0, 0, 0), (1, 1, 0.8), 0, (0, 0, 0))
    views, masks = still_views(Room((6, 6, 2.6), (crate,)), *EYES)
    floor = np.zeros_like(masks[4][0].pixels)
    floor[125:140, 90:110] = True
    masks[4].append(Mask("book", 0.99, floor & ~masks[4][0].pixels))
    result = fused(views, masks)
    assert [instance.label for instance in result.instances] == ["crate"]
    assert {seen.label for seen in result.observations} == {"crate"}
    assert "book" in [i.label for i in fused(views[4:5], {4: masks[4]}).instances]


def test_depth_that_bleeds_in_at_a_masks_rim_does_not_stretch_a_small_object():
    depth = np.full((240, 320), 2.5, np.float32)
    depth[110:130, 150:170] = 2
    spilled = np.zeros(depth.shape, bool)
    spilled[106:134, 146:174] = True
    view = FrameGeometry(0, np.eye(4), LENS, depth)
    with tempfile.TemporaryFile() as spool:
        ((_, detection),) = lift(view, [Mask("cup", 0.9, spilled)], OPTIONS.dense, spool)
        assert detection.points[:, 2] == pytest.approx(2)
