"""The layouts of scanning apps and SLAM data sets, and any capture in a zip."""

import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import crossgate
from crossgate import CrossgateError
from crossgate.perception.camera import unproject
from crossgate.perception.readers import open_input
from crossgate.simulation import living_room
from crossgate.simulation.render import camera_matrix, render, walk

K = camera_matrix(120)
LENS = {"fx": K[0, 0], "fy": K[1, 1]}
Y_UP = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


@pytest.fixture(scope="module")
def shots():
    return [(Y_UP @ pose, render(living_room(), pose, 120)) for pose in walk(living_room(), 24)[:4]]


def save(view, color, depth, units=1000):
    for path, grid in ((color, view.color), (depth, np.rint(view.depth * units).astype("u2"))):
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(grid).save(path)


def polycam(folder, shots):
    (frames := folder / "keyframes").joinpath("cameras").mkdir(parents=True)
    for n, (pose, view) in enumerate(shots):
        stamp = 91_000_000 + 500_000 * n
        save(view, frames / f"images/{stamp}.jpg", frames / f"depth/{stamp}.png")
        entries = {f"t_{r}{c}": x for (r, c), x in np.ndenumerate(pose[:3] * [1, -1, -1, 1])}
        camera = LENS | {"cx": 60, "cy": 45, "width": 120, "height": 90} | entries
        (frames / f"cameras/{stamp}.json").write_text(json.dumps(camera))
    return folder


def scanner_app(folder, shots):
    for n, (pose, view) in enumerate(shots):
        save(view, folder / f"frame_{n:05d}.jpg", folder / f"depth_{n:05d}.png")
        flat = (pose * [1, -1, -1, 1]).ravel().tolist()
        record = {"cameraPoseARFrame": flat, "intrinsics": K.ravel().tolist(), "time": 7 + n / 2}
        (folder / f"frame_{n:05d}.json").write_text(json.dumps(record))
    return folder


def replica(folder, shots):
    for n, (_, view) in enumerate(shots):
        save(
            view, folder / f"results/frame{n:06d}.jpg", folder / f"results/depth{n:06d}.png", 6553.5
        )
    np.savetxt(folder / "traj.txt", [pose.ravel() for pose, _ in shots])
    camera = LENS | {"w": 120, "h": 90, "cx": 59.5, "cy": 44.5, "scale": 6553.5}
    (folder / "cam_params.json").write_text(json.dumps({"camera": camera}))
    return folder


def seven_scenes(folder, shots):
    for n, (pose, view) in enumerate(shots):
        save(view, folder / f"frame-{n:06d}.color.png", folder / f"frame-{n:06d}.depth.png")
        np.savetxt(folder / f"frame-{n:06d}.pose.txt", pose, delimiter="\t")
    np.savetxt(folder / "camera-intrinsics.txt", K)
    return folder


def zipped(folder, shots):
    polycam(folder / "Scan 1", shots)
    (folder / "__MACOSX").mkdir()
    return Path(shutil.make_archive(folder, "zip", folder))


@pytest.mark.parametrize("write", [polycam, scanner_app, replica, seven_scenes, zipped])
def test_each_puts_the_rooms_points_where_they_are(tmp_path, shots, write):
    capture = open_input(write(tmp_path / "scan", shots))
    assert len(list(capture.frames(4))) == 4 and not capture.warnings
    pose, view = shots[2]
    rows, columns = np.indices(view.depth.shape).reshape(2, -1)
    local = np.linalg.solve(K, [columns, rows, np.ones(len(rows))]) * view.depth.ravel()
    found = capture.geometry(2)
    assert unproject(found, found.depth > 0) == pytest.approx(
        (pose[:3, :3] @ local + pose[:3, 3:]).T, abs=2e-3
    )


@pytest.mark.parametrize(
    ("write", "file"),
    [(polycam, "keyframes/cameras/91500000.json"), (scanner_app, "frame_00001.json")],
)
def test_a_frame_with_an_empty_camera_file_is_skipped_and_counted(tmp_path, shots, write, file):
    (write(tmp_path / "scan", shots) / file).write_text("")
    capture = open_input(tmp_path / "scan")
    assert ([view.time for view in capture.views], capture.skipped) == ([0, 1, 1.5], 1)


def test_a_zip_is_built_under_its_own_name_and_only_once(room_capture, tmp_path):
    archive = shutil.make_archive(tmp_path / "flat", "zip", room_capture)
    crossgate.build(archive)
    key = crossgate.load("flat").provenance
    assert crossgate.ask("flat", "How many chairs are there?").prediction == "3"
    crossgate.build(archive)
    assert crossgate.load("flat").provenance == key


def test_a_zip_that_is_cut_short_is_named(tmp_path, shots):
    archive = zipped(tmp_path / "scan", shots)
    archive.write_bytes(archive.read_bytes()[:-100])
    with pytest.raises(CrossgateError, match=r"scan\.zip"):
        open_input(archive)


def test_a_zip_cannot_name_a_picture_outside_itself(tmp_path, room_capture):
    frame = {"file_path": str(room_capture / "color/0.jpg"), "transform_matrix": np.eye(4).tolist()}
    with zipfile.ZipFile(tmp_path / "scan.zip", "w") as archive:
        archive.writestr("transforms.json", json.dumps({"fl_x": 150, "frames": [frame]}))
    with pytest.raises(CrossgateError, match="outside it"):
        open_input(tmp_path / "scan.zip")


def test_the_real_seven_scenes_kitchen_agrees_with_itself(data):
    from crossgate.perception.agreement import agreement_of, thumbnail

    capture = open_input(data / "captures/seven_scenes_kitchen")
    assert agreement_of([thumbnail(capture.geometry(n)) for n in range(0, 50, 2)]).residual < 0.04
