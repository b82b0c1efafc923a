import json

import numpy as np
import polars as pl
import pytest

import crossgate
from crossgate import CrossgateError
from crossgate.context import Kind
from tests.support import box, contents, write_jsonl

ROW = {"scene": "flat", "label": "sofa", "center": [0, 0, 0.4], "size": [2, 0.9, 0.8]}
TURN = box((0, 0, 0), yaw=30).R_world_box


def imported(path, file_format="boxes"):
    (name,) = crossgate.import_boxes(path, format=file_format)
    return crossgate.load(name)


def test_boxes_keep_their_axes_in_columns(tmp_path):
    context = imported(write_jsonl(tmp_path / "b.jsonl", {**ROW, "rotation": TURN.tolist()}))
    assert context.instances[0].box.R_world_box == pytest.approx(TURN)
    assert context.contract.kind is Kind.ANNOTATED_BOXES


def test_vsi_meta_keeps_its_axes_in_rows(tmp_path):
    sofa = {"centroid": [0, 0, 0], "axesLengths": [2, 1, 1], "normalizedAxes": TURN.T.tolist()}
    meta = {"object_bbox": {"sofa": [sofa]}, "object_counts": {"sofa": 2}, "room_size": 20}
    context = imported(write_jsonl(tmp_path / "meta.json", {"flat": meta}), "vsi-meta")
    assert context.instances[0].box.R_world_box == pytest.approx(TURN)
    assert context.contract.floor_area == 20
    assert "counts 2 of 'sofa' but gives 1" in context.contract.warnings[0]


def test_scored_boxes_are_a_detectors_and_carry_an_error(tmp_path):
    context = imported(write_jsonl(tmp_path / "b.jsonl", {**ROW, "score": 0.9}))
    assert context.contract.kind is Kind.DETECTED_BOXES
    assert min(context.instances[0].size_error) > 0


SIN, COS = np.sin(np.pi / 12), np.cos(np.pi / 12)


@pytest.mark.parametrize(
    "turn",
    [
        {"yaw": np.pi / 6},
        {"Heading": np.pi / 6},
        {"rotation_z": np.pi / 6},
        {"yaw_rad": np.pi / 6 + 4 * np.pi},
        {"yaw_deg": 30},
        {"heading_degrees": "30"},
        {"quaternion": [0, 0, SIN, COS]},
        {"quaternion": [COS, 0, 0, SIN]},
        {"rotation": [COS, 0, 0, SIN]},
        {"quat_wxyz": [COS, 0, 0, SIN]},
        {"quaternion_xyzw": [0, 0, -SIN, -COS]},
        {"orientation": {"w": COS, "x": 0, "y": 0, "z": SIN}},
        {"qw": COS, "qx": 0, "qy": 0, "qz": SIN},
        {"rotation_matrix": TURN.tolist()},
        {"angle": np.pi / 6},
        {"theta": np.pi / 6},
        {"yawDeg": 30},
        {"Yaw (deg)": 30},
        {"rotation": np.pi / 6},
        {"orientation": np.pi / 6},
        {"rotation": [0, 0, np.pi / 6]},
        {"rotation": {"x": 0, "y": 0, "z": np.pi / 6}},
        {"euler_deg": [0, 0, 30]},
    ],
)
def test_a_turn_is_read_under_its_usual_names(tmp_path, turn):
    context = imported(write_jsonl(tmp_path / "b.jsonl", {**ROW, **turn}))
    assert context.instances[0].box.R_world_box == pytest.approx(TURN)
    assert not any("not read" in warning for warning in context.contract.warnings)


@pytest.mark.parametrize(
    ("up", "turn"),
    [
        ("y", {"yaw": np.pi / 6}),
        ("-y", {"yaw": np.pi / 6}),
        ("-y", {"rotation_y": -np.pi / 6}),
        ("y", {"quaternion": [0, SIN, 0, COS]}),
        ("y", {"quaternion": [COS, 0, SIN, 0]}),
    ],
)
def test_a_turn_is_about_the_files_own_up(tmp_path, up, turn):
    crossgate.import_boxes(write_jsonl(tmp_path / "b", {**ROW, **turn}), format="boxes", up=up)
    assert crossgate.load("flat").instances[0].box.R_world_box[:, 0] == pytest.approx(TURN[:, 0])


@pytest.mark.parametrize("name", ["confidence", "Conf", "probability"])
def test_a_score_is_read_under_its_usual_names(tmp_path, name):
    context = imported(write_jsonl(tmp_path / "b.jsonl", {**ROW, name: 0.01}))
    assert (context.contract.kind, context.instances[0].score) == (Kind.DETECTED_BOXES, 0.01)


@pytest.mark.parametrize(
    "row",
    [
        {"x": 0, "y": 1, "z": 0.4, "dx": 2, "dy": 0.9, "dz": 0.8},
        {"cx": 0, "cy": 1, "cz": 0.4, "Length": 2, "Width": 0.9, "Height": 0.8},
        {"center.x": 0, "center.y": 1, "center.z": 0.4, "sizeX": 2, "sizeY": 0.9, "sizeZ": 0.8},
        {"x": "0", "y": "1,0", "z": "0,400", "dx": "2", "dy": "0,9", "dz": "0,8"},
        {"center": {"z": 0.4, "y": 1, "x": 0}, "size": {"X": 2, "Y": 0.9, "Z": 0.8}},
    ],
)
def test_a_centre_and_a_size_may_be_given_axis_by_axis(tmp_path, row):
    context = imported(write_jsonl(tmp_path / "b", {"sceneId": "flat", "name": "sofa", **row}))
    (sofa,) = context.instances
    assert [*sofa.box.center, *sofa.box.size] == [0, 1, 0.4, 2, 0.9, 0.8]
    assert (sofa.label, context.contract.warnings) == ("sofa", ())


def test_a_word_where_other_tools_have_a_number_is_named_and_not_read(tmp_path):
    row = {**ROW, "confidence": "high", "orientation": "north"}
    assert imported(write_jsonl(tmp_path / "b", row)).contract.warnings == tuple(
        f"The field {name!r} is not read." for name in ("confidence", "orientation")
    )


def test_every_field_that_is_not_read_is_named(tmp_path, caplog):
    more = {"score": 0.9, "confidence": 0.1, "yaw": 0, "pitch": 0.2, "rx": 0.1}
    context = imported(write_jsonl(tmp_path / "b.jsonl", {**ROW, **more}))
    expected = tuple(f"The field {name!r} is not read." for name in ("confidence", "pitch", "rx"))
    assert context.contract.warnings == expected
    assert all(warning in caplog.text for warning in expected)


def test_repeated_rows_count_once_and_the_others_keep_their_numbers(tmp_path):
    again = {**ROW, "label": "Sofa", "center": [0.0, 0.0, 0.4], "yaw": 0}
    context = imported(write_jsonl(tmp_path / "b.jsonl", ROW, again, ROW, {**ROW, "yaw": 1}))
    assert [instance.id for instance in context.instances] == [0, 3]
    assert context.contract.warnings == ("2 row(s) that repeat an earlier one were left out.",)


@pytest.mark.parametrize("suffix", ["csv", "json", "parquet"])
def test_boxes_may_come_in_any_kind_of_table(tmp_path, suffix):
    row = {"scene_id": "flat", "category": "sofa", "centre": "[0, 0, 0.4]", "size": "[2, 1, 0.8]"}
    getattr(pl.DataFrame([row]), f"write_{suffix}")(tmp_path / f"b.{suffix}")
    (instance,) = imported(tmp_path / f"b.{suffix}").instances
    assert (instance.label, instance.box.size.tolist()) == ("sofa", [2, 1, 0.8])


def test_a_scene_whose_accent_is_written_in_two_ways_is_one_scene(tmp_path):
    rows = {**ROW, "scene": "caf\u00e9"}, {**ROW, "scene": "cafe\u0301", "label": "bed"}
    assert len(imported(write_jsonl(tmp_path / "b.jsonl", *rows)).instances) == 2


def test_a_byte_order_mark_blank_lines_and_capitals_change_nothing(tmp_path):
    line = json.dumps({key.upper(): value for key, value in ROW.items()})
    (tmp_path / "b.jsonl").write_bytes(f"\ufeff\r\n{line}\r\n\r\n".encode())
    (instance,) = imported(tmp_path / "b.jsonl").instances
    assert (instance.label, instance.box.size.tolist()) == ("sofa", [2, 0.9, 0.8])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"size": [1, -1, 1]}, "line 2: size"),
        ({"center": [0, float("nan"), 0]}, "line 2: center"),
        ({"center": [0, 0]}, "line 2: center"),
        ({"score": 7}, "line 2: score"),
        ({"rotation": np.ones((3, 3)).tolist()}, "right angles"),
        ({"confidence": 90}, "line 2: score.*'confidence' is read as its score"),
        ({"yaw": 90}, "line 2: yaw is 90.*yaw_degrees"),
        ({"euler": [0.5, 0, 0.5]}, "line 2: euler turns the box about a level axis"),
        ({"yaw": "1,571"}, "line 2: the comma in '1,571' may mark decimals or thousands"),
        ({"yaw": float("inf")}, "line 2: yaw"),
        ({"quaternion": [0, 0, 0, 0]}, "length of 1"),
        ({"quaternion": [0.5, 0.5, 0.5, 0.5]}, "either order.*quaternion_xyzw"),
        ({"scene": "../up"}, "cannot name a scene"),
    ],
)
def test_one_bad_row_is_named_and_nothing_is_stored(tmp_path, change, cause):
    path = write_jsonl(tmp_path / "b.jsonl", ROW, {**ROW, **change})
    with pytest.raises(CrossgateError, match=cause):
        crossgate.import_boxes(path, format="boxes")
    assert list(contents(tmp_path)) == [str(path)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ('{"scene": "a", ', "cut short"),
        ('{"a":' * 10**5, "too deep"),
        ("[\n{}]", "JSON list"),
    ],
)
@pytest.mark.parametrize("file_format", ["boxes", "vsi-meta"])
def test_a_broken_file_says_why(tmp_path, text, cause, file_format):
    (tmp_path / "b").write_text(text)
    with pytest.raises(CrossgateError, match=cause):
        crossgate.import_boxes(tmp_path / "b", format=file_format)


@pytest.mark.parametrize(
    "extent",
    [
        {"center": [1, 2, 0.4], "half_extents": [1, 0.45, 0.4]},
        {"bottom_center": [1, 2, 0], "size": [2, 0.9, 0.8]},
        {"x": 1, "y": 2, "z_bottom": 0, "hx": 1, "hy": 0.45, "hz": 0.4},
        {"min": [0, 1.55, 0], "max": [2, 2.45, 0.8]},
        {"Xmin": 0, "Ymin": 1.55, "Zmin": 0, "Xmax": 2, "Ymax": 2.45, "Zmax": "0,8", "yaw": 0},
    ],
)
def test_a_box_by_its_corners_halves_or_bottom(tmp_path, extent):
    context = imported(write_jsonl(tmp_path / "b.jsonl", {"scene": "s", "label": "sofa"} | extent))
    assert context.instances[0].box.center == pytest.approx([1, 2, 0.4])
    assert context.instances[0].box.size == pytest.approx([2, 0.9, 0.8])


@pytest.mark.parametrize(
    ("extent", "cause"),
    [
        ({"min": [0, 0, 1], "max": [2, 1, 0]}, "min is above max"),
        ({"min": [0, 0, 0], "max": [2, 1, 1], "yaw": 1}, "corners of a turned box"),
        ({"min": [0, 0, 0]}, "center is missing"),
    ],
)
def test_corners_that_make_no_box_are_refused(tmp_path, extent, cause):
    with pytest.raises(CrossgateError, match=cause):
        imported(write_jsonl(tmp_path / "b.jsonl", {"scene": "s", "label": "sofa"} | extent))
