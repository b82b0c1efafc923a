"""Each layout is written here from its published description, as a phone held any way would."""

import json
import shutil
import zipfile

import imagecodecs
import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

import crossgate
from crossgate import CrossgateError
from crossgate.perception.readers import open_input
from crossgate.perception.readers.capture import Capture
from crossgate.simulation import living_room
from crossgate.simulation.render import camera_matrix, render, walk
from tests.support import write_video

WIDTH, COUNT, START = 128, 12, 5000.0
ROOM = living_room()
POSES = walk(ROOM, COUNT)
VIEWS = [render(ROOM, pose, WIDTH) for pose in POSES]
K = camera_matrix(WIDTH)
Y_UP = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1.0]])


def as_the_sensor_lies(turns):
    """Each frame's colour, depth and pose, and `K`, with the picture turned clockwise."""
    roll = np.eye(4)
    roll[:3, :3] = Rotation.from_euler("z", -90 * turns, degrees=True).as_matrix()
    frames = [
        (np.rot90(view.color, -turns).copy(), np.rot90(view.depth, -turns).copy(), pose @ roll)
        for view, pose in zip(VIEWS, POSES, strict=True)
    ]
    height, width = frames[0][1].shape
    return frames, np.array([[K[0, 0], 0, (width - 1) / 2], [0, K[1, 1], (height - 1) / 2], K[2]])


def save(values, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(values).save(path)


def millimetres(depth):
    return np.rint(1000 * depth).astype(np.uint16)


def xyzw(pose):
    return Rotation.from_matrix(pose[:3, :3]).as_quat().tolist()


def stray(folder, turns=0, lost=()):
    frames, lens = as_the_sensor_lies(turns)
    lines = [
        "timestamp, frame, x, y, z, qx, qy, qz, qw, fx, fy, cx, cy, distortion_x, distortion_y"
    ]
    for n, (_, depth, pose) in enumerate(frames):
        save(millimetres(depth), folder / f"depth/{n:06d}.png")
        save(np.full(depth.shape, 2, np.uint8), folder / f"confidence/{n:06d}.png")
        numbers = [np.nan] * 7 if n in lost else [*(Y_UP @ pose)[:3, 3], *xyzw(Y_UP @ pose)]
        numbers += [*lens.diagonal()[:2], *lens[:2, 2], "", ""]
        lines.append(", ".join(map(str, [START + n / 2, f"{n:06d}", *numbers])))
    (folder / "odometry.csv").write_text("\n".join(lines))
    np.savetxt(folder / "camera_matrix.csv", lens, delimiter=", ")
    write_video(folder / "rgb.mp4", [color for color, _, _ in frames], codec="libx265")
    return folder


def unpacked_record3d(folder, turns=0, lost=()):
    frames, lens = as_the_sensor_lies(turns)
    poses = []
    for n, (color, depth, pose) in enumerate(frames):
        save(color, folder / f"rgbd/{n}.jpg")
        for suffix, grid in (("depth", depth.astype("<f4")), ("conf", np.ones(depth.shape, "u1"))):
            (folder / f"rgbd/{n}.{suffix}").write_bytes(imagecodecs.lzfse_encode(grid.tobytes()))
        opengl = Y_UP @ pose @ np.diag([1, -1, -1, 1])
        poses.append([0] * 7 if n in lost else [*xyzw(opengl), *opengl[:3, 3]])
    height, width = depth.shape
    sizes = {"w": width, "h": height, "dw": width, "dh": height}
    metadata = {"K": lens.T.ravel().tolist(), "poses": poses, "fps": 2, **sizes}
    (folder / "metadata").write_text(json.dumps(metadata))
    return folder


def zipped(folder):
    archive = shutil.make_archive(folder, "zip", folder)
    shutil.rmtree(folder)
    return shutil.move(archive, folder.with_suffix(".r3d"))


def record3d(folder, turns=0, lost=()):
    return zipped(unpacked_record3d(folder, turns, lost))


def arkitscenes(folder, turns=0, lost=()):
    frames, lens = as_the_sensor_lies(turns)
    inner, lines = folder / "41_frames", []
    (inner / "lowres_wide_intrinsics").mkdir(parents=True)
    for n, (color, depth, pose) in enumerate(frames):
        name = f"41_{START + n / 2:.3f}"
        save(color, inner / f"lowres_wide/{name}.png")
        save(millimetres(depth), inner / f"lowres_depth/{name}.png")
        camera = [*depth.shape[::-1], lens[0, 0], lens[1, 1], *lens[:2, 2]]
        np.savetxt(inner / f"lowres_wide_intrinsics/{name}.pincam", [camera])
        inverse = np.linalg.inv(pose) * (np.nan if n in lost else 1)
        turn = [np.nan] * 3 if n in lost else Rotation.from_matrix(inverse[:3, :3]).as_rotvec()
        lines.append([START + n / 2 + 0.003, *turn, *inverse[:3, 3]])
    np.savetxt(inner / "lowres_wide.traj", lines)
    return folder


LAYOUTS = [stray, record3d, unpacked_record3d, arkitscenes]


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("write", LAYOUTS)
def test_a_phone_held_any_way_gives_upright_frames_and_true_geometry(tmp_path, write, turns):
    capture = open_input(write(tmp_path / "scan", turns))
    world = np.eye(4) if write is arkitscenes else Y_UP
    frames = list(capture.frames(COUNT))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(COUNT) / 2)
    for frame, view, pose in zip(frames, VIEWS, POSES, strict=True):
        geometry = capture.geometry(frame.index)
        assert np.abs(frame.image - view.color.astype(int)).mean() < 6
        assert geometry.T_world_camera == pytest.approx(world @ pose, abs=1e-6)
        assert geometry.intrinsics == pytest.approx((K[0, 0] / 128, K[1, 1] / 96, 0.5, 0.5))
        np.testing.assert_allclose(geometry.depth, view.depth, atol=1e-3)


@pytest.mark.parametrize("write", LAYOUTS)
def test_lost_poses_are_counted_and_the_other_frames_keep_their_pictures(tmp_path, write):
    capture = open_input(write(tmp_path / "scan", lost=(2, 3)))
    assert "2 frames" in capture.warnings[0]
    third = list(capture.frames(COUNT))[2]
    assert third.time == pytest.approx(2)
    assert np.abs(third.image - VIEWS[4].color.astype(int)).mean() < 6


@pytest.mark.parametrize(
    ("write", "names"),
    [
        (stray, "depth/000000.png depth/000001.png confidence/000002.png"),
        (unpacked_record3d, "rgbd/0.jpg rgbd/1.depth rgbd/2.conf"),
        (arkitscenes, "*/lowres_wide/*5000.000.png */lowres_depth/*5000.500.png */*/*1.000.pincam"),
    ],
)
def test_frames_that_lack_a_picture_or_depth_are_skipped_and_counted(tmp_path, write, names):
    folder = write(tmp_path / "scan")
    for name in names.split():
        next(folder.glob(name)).unlink()
    capture = open_input(folder)
    assert "2 frames" in capture.warnings[0]
    assert np.abs(next(capture.frames(COUNT)).image - VIEWS[2].color.astype(int)).mean() < 6
    np.testing.assert_allclose(capture.geometry(0).depth, VIEWS[2].depth, atol=1e-3)


@pytest.mark.parametrize("write", [stray, arkitscenes])
def test_a_phones_depth_may_be_floats_in_metres(tmp_path, write):
    folder = write(tmp_path / "scan")
    for png in folder.glob("**/*depth/*.png"):
        np.save(png.with_suffix(".npy"), np.asarray(Image.open(png)) / 1000)
        png.unlink()
    np.testing.assert_allclose(open_input(folder).geometry(3).depth, VIEWS[3].depth, atol=1e-3)


def test_the_frame_that_strays_edit_list_hides_keeps_its_place(tmp_path):
    folder, colors = stray(tmp_path / "scan"), [view.color for view in VIEWS]
    times = [100 * n for n in range(-1, COUNT - 1)]
    video = write_video(folder / "rgb.mp4", colors, times_ms=times, codec="libx265")
    assert len(list(open_input(video).frames(COUNT))) == COUNT - 1
    capture = open_input(folder)
    assert not capture.warnings
    for frame, color in zip(capture.frames(COUNT), colors, strict=True):
        assert np.abs(frame.image - color.astype(int)).mean() < 6


def front_camera(folder, shape, step=0.1):
    """An older recording, which states no size for its depth."""
    for n in range(3):
        save(np.full((640, 480, 3), 80 * n, np.uint8), folder / f"rgbd/{n}.jpg")
        depth = np.tile(np.linspace(0.4, 0.6, shape[1], dtype="<f4"), (shape[0], 1))
        (folder / f"rgbd/{n}.depth").write_bytes(imagecodecs.lzfse_encode(depth.tobytes()))
    poses = [[0, 0, 0, 1, step * n, 0, 0] for n in range(3)]
    metadata = {"K": [480, 0, 0, 0, 480, 0, 240, 320, 1], "w": 480, "h": 640, "fps": 2}
    (folder / "metadata").write_text(json.dumps({**metadata, "poses": poses}))
    return zipped(folder)


@pytest.mark.parametrize("shape", [(640, 480), (256, 192)])
def test_depth_of_no_stated_size_is_that_of_either_camera(tmp_path, shape):
    depth = open_input(front_camera(tmp_path / "scan", shape)).geometry(1).depth
    np.testing.assert_allclose(depth, np.tile(np.linspace(0.4, 0.6, 240), (320, 1)), atol=2e-3)


def test_identity_poses_are_no_path_so_the_recording_is_a_plain_video(tmp_path):
    source = open_input(front_camera(tmp_path / "scan", (640, 480), step=0))
    assert not isinstance(source, Capture) and "records no poses" in source.warnings[0]
    assert [(f.time, f.image.mean()) for f in source.frames(3)] == [(0, 0), (0.5, 80), (1, 160)]
    assert source.focal_35mm == 27


def test_odometry_that_a_spreadsheet_saved_gives_the_same_poses(tmp_path):
    folder = stray(tmp_path / "scan")
    poses, file = (
        [view.T_world_camera for view in open_input(folder).views],
        folder / "odometry.csv",
    )
    rows = (reversed(line.split(", ")) for line in file.read_text().upper().splitlines())
    file.write_text("Scan 1\n\n" + "\n".join(";".join(f'"{c}"' for c in row) for row in rows))
    assert np.array_equal([view.T_world_camera for view in open_input(folder).views], poses)


def test_depth_that_arkit_does_not_trust_is_unknown(tmp_path):
    folder = stray(tmp_path / "scan")
    save(np.tile(np.uint8([0] * 64 + [1] * 64), (96, 1)), folder / "confidence/000000.png")
    depth = open_input(folder).geometry(0).depth
    assert not depth[:, :64].any() and depth[:, 64:].all()


def test_a_portrait_scan_is_measured(tmp_path):
    folder = stray(tmp_path / "scan", turns=1)
    for n, view in enumerate(VIEWS):
        save(np.rot90(view.objects, -1).astype(np.uint8), folder / f"masks/{n:06d}.png")
    labels = {number: piece.label for number, piece in enumerate(ROOM.furniture, start=1)}
    (folder / "masks/labels.json").write_text(json.dumps(labels))
    row = crossgate.ask(folder, "How tall is the fridge, in metres?")
    assert float(row.skill_answer) == pytest.approx(ROOM.all("refrigerator")[0].size[2], rel=0.05)


@pytest.mark.parametrize("content", [b"", b"bvx2junk", imagecodecs.lzfse_encode(bytes(10**7))])
def test_depth_that_is_damaged_or_expands_too_far_is_named(tmp_path, content):
    folder = unpacked_record3d(tmp_path / "scan")
    (folder / "rgbd/0.depth").write_bytes(content)
    with pytest.raises(CrossgateError, match=r"scan\.r3d/rgbd/0\.depth is damaged"):
        open_input(zipped(folder)).check()


def test_an_archive_that_is_cut_short_or_expands_too_far_is_refused(tmp_path):
    path = record3d(tmp_path / "scan")
    whole = path.read_bytes()
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("rgbd/99.depth", b"")
        archive.getinfo("rgbd/99.depth").file_size = 2**30
    with pytest.raises(CrossgateError, match="expand past the limit"):
        open_input(path)
    path.write_bytes(whole[:5000])
    with pytest.raises(CrossgateError, match="truncated"):
        open_input(path)


def test_a_frame_whose_lens_file_is_empty_is_skipped_and_counted(tmp_path):
    min(arkitscenes(tmp_path / "scan").glob("*/lowres_wide_intrinsics/*")).write_text("")
    assert open_input(tmp_path / "scan").skipped == 1
