"""The example package, installed by pip beside a package whose plug-ins are all broken."""

import json
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import crossgate
from tests.support import cli, python

EXAMPLE = Path(__file__).parents[2] / "examples/crossgate-example"
BROKEN = """
[crossgate.skills]
ruined = ruined:SKILL
[crossgate.readers]
ruined = ruined:Reader
[crossgate.segmenters]
ruined = ruined:Segmenter
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    offline = "--no-deps", "--no-index", "--no-build-isolation"
    done = python("-m", "pip", "install", *offline, "--target", folder, EXAMPLE)
    assert done.returncode == 0, done.stderr
    (folder / "ruined.py").write_text("raise RuntimeError('no licence')")
    (info := folder / "ruined-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: ruined\nVersion: 1\n")
    (info / "entry_points.txt").write_text(BROKEN)
    return {"PYTHONPATH": str(folder)}


@pytest.fixture
def scan(room_capture, tmp_path):
    folder = tmp_path / "scans/den"
    shutil.copytree(room_capture, folder / "files")
    frames = [
        {
            "color": f"files/color/{n}.jpg",
            "depth": f"files/depth/{n}.png",
            "T_world_camera": np.loadtxt(room_capture / f"pose/{n}.txt").tolist(),
        }
        for n in range(24)
    ]
    K = np.loadtxt(room_capture / "intrinsic/intrinsic_color.txt")[:3, :3].tolist()
    (folder / "scan.json").write_text(json.dumps({"K": K, "frames": frames}))
    return folder


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_its_reader_segmenter_and_skill_work_together(site, scan, prefect_server, workers):
    run = partial(cli, env=site)
    built = run(
        "build",
        scan.parent,
        "--segmenter",
        "paint",
        "--workers",
        workers,
        "--server",
        prefect_server,
    )
    assert (built.returncode, crossgate.scenes()) == (0, ["den"]), built.stderr
    assert "1 up to date" in run("build", scan.parent, "--segmenter", "paint").stderr
    asked = run("ask", "den", "How high is the top of the couch, in cm?", "--json")
    row = json.loads(asked.stdout)
    assert (row["route"], float(row["prediction"])) == ("evidence", pytest.approx(85, abs=4))
    for done, kind in ((built, "reader"), (asked, "skill")):
        assert f"The {kind} ruined cannot be imported (RuntimeError: no licence)" in done.stderr


def test_it_passes_the_check(site, scan):
    code = """
import sys
from crossgate.plugins import check_plugin
from crossgate_example import reader, segmenter, skill
check_plugin(reader.ScanJsonReader(), sys.argv[1])
check_plugin(segmenter.PaintSegmenter())
check_plugin(skill.TOP_HEIGHT, "How high does the tv reach?")
assert "torch" not in sys.modules
"""
    done = python("-c", code, scan, env=site)
    assert done.returncode == 0, done.stderr


def test_a_broken_one_is_an_error_only_if_it_is_chosen(site, scan):
    done = cli("build", scan, "--segmenter", "ruined", env=site)
    assert done.returncode == 1
    assert "no licence" in done.stderr and "Traceback" not in done.stderr
    lines = [line.split() for line in cli("doctor", env=site).stdout.splitlines()]
    states = [line[0] for line in lines if line[1] == "plug-ins"]
    assert sorted(states) == ["ok"] * 3 + ["warning"] * 3
