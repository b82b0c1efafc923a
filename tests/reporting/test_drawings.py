import math

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

import crossgate
from crossgate import CrossgateError
from crossgate.answering.rows import Trace
from crossgate.context import Basis, Estimate, Store
from crossgate.reporting.evidence import draw_evidence
from crossgate.reporting.plan import backdrop, floor_plan
from tests.skills.study import FACING_THE_TV, STUDY, asked
from tests.support import answered, cli, route_question, scene, thing

NO_SCALE = Estimate(Basis.UNKNOWN, None, "not measured")
FLAT = scene(thing("bed", (0, 0, 0)), thing("tv", (0, 4, 0)), thing("desk", (-3, 3, 0)))


def drawn(question, *options):
    """Each style's shapes in the world's x and y, and the words."""
    trace = Trace.of(answered(FLAT, question, *options))
    sketch = draw_evidence(FLAT, trace, backdrop(FLAT, 400, faint=True))
    shapes = {}
    for shape in sketch.shapes:
        places = shape.points / (sketch.scale, -sketch.scale) + sketch.corner
        shapes.setdefault(shape.style, []).append(places)
    return shapes, [label.text for label in sketch.labels if label.style == "evidence"]


def test_a_gap_is_a_segment_of_its_length():
    shapes, words = drawn("How far is the bed from the desk?")
    assert words == ["2.83 m"]
    assert shapes["evidence"][0] == pytest.approx(np.array([(-0.5, 0.5), (-2.5, 2.5)]), abs=0.01)


def test_a_facing_is_an_arrow_with_its_sectors():
    shapes, words = drawn("Standing by the bed and facing the tv, where is the desk?")
    start, end = shapes["evidence"][0]
    assert (*start, end[0]) == pytest.approx((0, 0, 0)) and end[1] > 0
    assert (words, len(shapes["sector"])) == (["front-left"], 3)
    assert (shapes["chosen"][0] * (-1, 1) > -1e-6).all()


def test_the_plan_marks_only_a_front_that_is_sure():
    flat = scene(thing("sofa", (0, 0, 0), front=(0.0, -1.0)), thing("fridge", (4, 0, 0)))
    plan = floor_plan(flat, 400)
    (mark,) = (shape.points for shape in plan.shapes if shape.style == "front")
    assert (mark[0] + mark[2]) / 2 == pytest.approx(plan.pixels([0, -0.5]))
    assert mark[1, 1] > mark[0, 1]


@pytest.mark.parametrize(
    "question",
    [
        "What is on the coffee table?",
        "What's in this room?",
        "Where is the lamp?",
        "Is there a lamp on the sofa?",
        "How many chairs are on my left?",
        "I am sitting on the sofa. Is the door on my left or right?",
        "Is the sofa taller than the door?",
        "Are the two chairs the same height?",
        "What are the dimensions of the desk?",
        "What are the room's dimensions?",
        "How much free floor is there?",
        "How many seats are there?",
        "Is there room for a 2 by 1 m rug?",
        "How far is the desk from the nearest wall?",
        "What is the walking distance from the door to the desk?",
        "How much clearance is there in front of the sofa?",
        "Can I walk forward?",
    ],
)
def test_an_answer_on_relations_is_written_on_the_plan(question):
    row = asked(question, viewer=FACING_THE_TV if " I " in question or "my" in question else None)
    sketch = draw_evidence(STUDY, Trace.of(row), backdrop(STUDY, 400, faint=True))
    (words,) = (label.text for label in sketch.labels if label.style == "evidence")
    assert words.startswith(row.skill_answer[:20])


def test_a_route_has_its_turns():
    options = ("Turn Right, Turn Left", "Turn Left, Turn Right")
    shapes, words = drawn(route_question("desk", "tv"), *options)
    assert words == ["turn left", "turn right"]
    assert [tuple(leg[0].round(6)) for leg in shapes["evidence"]] == [(0, 0), (-3, 3)]


@pytest.mark.parametrize(
    "question",
    [
        "How many chairs?",
        "What is the floor area of the room?",
        "What is the camera's path length?",
        "Which is closest to the sofa, the tv or the fridge?",
        "Sitting on the sofa, where is the table?",
        r"Is $\frac{$ a colour?",
    ],
)
def test_any_question_can_be_plotted(room_store, tmp_path, question):
    row = crossgate.ask("room", question, store=room_store, plot=tmp_path / "new/plot.png")
    pixels = np.asarray(Image.open(tmp_path / "new/plot.png")).astype(int)
    is_orange = (np.abs(pixels - (0xD9, 0x48, 0x0F)).sum(axis=2) < 30).any()
    assert is_orange == (row.route == "evidence")


def test_ask_tells_a_person_the_interval_or_what_would_help(room_store):
    said = cli("ask", "room", "How far is the sofa from the fridge?", "--store", room_store).stdout
    assert "(90% interval 2.2" in said and "to help" not in said
    assert (
        "adding piano to --labels"
        in crossgate.ask("room", "How tall is the piano?", store=room_store).advice
    )
    unscaled = scene(thing("bed", (0, 0, 0)), scale=NO_SCALE)
    assert "Set the scale" in answered(unscaled, "How tall is the bed?").advice


def test_the_cloud_and_the_path_are_exported(room_store, tmp_path):
    context = crossgate.load("room", store=room_store)
    for name in ("cloud.PLY", "path.tum"):
        crossgate.export("room", out=tmp_path / name, store=room_store)
    header, _, body = (tmp_path / "cloud.PLY").read_bytes().partition(b"end_header\n")
    vertices = np.frombuffer(body, [("xyz", "<f4", 3), ("rgb", "u1", 3), ("instance", "<i4")])
    assert f"element vertex {len(vertices)}\n".encode() in header
    assert vertices["xyz"][vertices["instance"] == 2] == pytest.approx(context.instances[2].points)
    for row, view in zip(np.loadtxt(tmp_path / "path.tum"), context.trajectory, strict=True):
        assert row[0] == view.frame and math.dist(row[1:4], view.T_world_camera[:3, 3]) < 1e-5
        turn = Rotation.from_quat(row[4:]).as_matrix()
        assert turn == pytest.approx(view.T_world_camera[:3, :3], abs=1e-5)


def test_rerun_reads_back_the_objects_and_a_timeline(room_store, tmp_path):
    from rerun.chunk import RrdReader

    crossgate.export("room", out=tmp_path / "room.rrd", store=room_store)
    chunks = list(RrdReader(tmp_path / "room.rrd").stream())
    assert {"/world/cloud", "/world/objects/7", "/world/path"} <= {c.entity_path for c in chunks}
    poses = [chunk for chunk in chunks if chunk.entity_path == "/world/camera"]
    assert sum(chunk.num_rows for chunk in poses) == 24 and "frame" in poses[0].timeline_names


@pytest.mark.parametrize(("name", "cause"), [("a.ply", "no points"), ("a.tum", "no path")])
def test_what_imported_boxes_lack_is_not_exported(tmp_path, name, cause):
    Store().save(FLAT)
    with pytest.raises(CrossgateError, match=cause):
        crossgate.export("scene", out=tmp_path / name)
    assert not (tmp_path / name).exists()
