import json

import numpy as np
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
