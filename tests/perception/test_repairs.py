"""A capture that disagrees with itself is mended, or has wider intervals, or is not believed."""

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

import crossgate

SOFA = "How long is the sofa in metres?"


def with_poses(capture, change):
    for n in range(24):
        np.savetxt(file := capture / f"pose/{n}.txt", change(np.loadtxt(file), n))


def colour_late(capture):
    for n in reversed(range(24)):
        for name in ("color/{}.jpg", "masks/{}.png"):
            (capture / name.format(n)).rename(capture / name.format(n + 1))


def poses_late(capture):
    for n in reversed(range(24)):
        (capture / f"pose/{n}.txt").rename(capture / f"pose/{n + 1}.txt")


def poses_grown(capture):
    with_poses(capture, lambda pose, _: np.c_[pose[:, :3], [*1.3 * pose[:3, 3], 1]])


def jump(capture):
    move = np.eye(4)
    move[:3] = np.c_[Rotation.from_rotvec([0.02, 0.01, -0.03]).as_matrix(), [0.1, -0.2, 0.15]]
    with_poses(capture, lambda pose, n: move @ pose if n >= 9 else pose)


def narrower_depth(capture):
    for file in capture.glob("depth/*"):
        depth = Image.open(file)
        depth.resize(depth.size, Image.Resampling.NEAREST, (12, 9, 228, 171)).save(file)


def lengths(context):
    wanted = ("sofa", "table", "cabinet", "refrigerator")
    return [max(one.box.size) for name in wanted for one in context.instances if one.label == name]


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (colour_late, "depth of 1 frame(s) earlier"),
        (poses_late, "pose of 1 frame(s) later"),
        (poses_grown, "at 1.3 of the depth's scale"),
        (jump, "jumped at 9.jpg"),
        (narrower_depth, "zoomed by 0.9"),
    ],
)
def test_one_simple_fault_is_mended_and_named(capture, room_store, fault, said):
    fault(capture)
    crossgate.build(capture)
    mended, sound = crossgate.load("room"), crossgate.load("room", store=room_store)
    assert any(said in warning for warning in mended.contract.warnings), mended.contract.warnings
    assert lengths(mended) == pytest.approx(lengths(sound), rel=0.04)


def test_a_sound_capture_is_left_alone(room_store):
    contract = crossgate.load("room", store=room_store).contract
    assert not contract.warnings and contract.scale.error < 0.01


def shaken(capture, metres):
    random = np.random.default_rng(0)
    with_poses(
        capture, lambda pose, _: pose + np.c_[np.zeros((4, 3)), [*random.normal(0, metres, 3), 0]]
    )
    crossgate.build(capture)
    return crossgate.ask("room", SOFA)


def test_a_fault_that_no_simple_change_mends_widens_the_interval(capture):
    row = shaken(capture, 0.04)
    assert row.low < 2.1 < row.high and row.high - row.low > 0.2


def test_a_large_one_stops_it(capture):
    row = shaken(capture, 0.5)
    assert row.route == "video" and "views disagree" in row.reason


def test_the_largest_depth_means_unknown(capture, room_store):
    for file in capture.glob("depth/*"):
        depth = np.array(Image.open(file))
        depth[::7] = 65535
        Image.fromarray(depth).save(file)
    crossgate.build(capture)
    sound = crossgate.load("room", store=room_store)
    assert lengths(crossgate.load("room")) == pytest.approx(lengths(sound), rel=0.04)
