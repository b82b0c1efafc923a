"""Each kind of plug-in, passed as an object or named as `module:Name`."""

import json
import math
import re
import sys
from dataclasses import replace

import numpy as np
import pytest

import crossgate
from crossgate import BuildError, CrossgateError, VlmSettings
from crossgate._registry import passed
from crossgate.operators import Unit
from crossgate.plugins import Evidence, FrameMasks, Mask, Refusal, check_plugin
from tests.plugins.parts import (
    CRASHING,
    DIAGONAL,
    Blue,
    Halved,
    NpyReader,
    Parrot,
    Raising,
    Unplaced,
)
from tests.support import noise, scene, stamps, thing, write_jsonl

PARTS = "tests.plugins.parts"
ASKED = "What is the diagonal of the fridge, in cm?"


def longest(name):
    return max(one.box.size.max() for one in crossgate.load(name).instances)


def test_a_segmenter_object_builds_and_keys_the_cache(room_capture, tmp_path):
    sofas, store = Blue(), tmp_path / "default-store"
    for _ in range(2):
        crossgate.build(room_capture, segmenter=sofas, frames=8)
    assert (sofas.runs, longest("room")) == (1, pytest.approx(2.1, abs=0.1))
    geometry = {path: stamp for path, stamp in stamps(store).items() if "geometry" in path.parts}
    crossgate.build(room_capture, segmenter=Blue("bench"), frames=8)
    assert crossgate.load("room").contract.searched == ("bench",)
    assert geometry.items() < stamps(store).items()


def test_a_scene_outlives_the_object_that_built_it(room_capture, caplog):
    crossgate.build(room_capture, segmenter=Blue(), frames=8)
    passed.clear()
    assert crossgate.ask(room_capture, "How many sofas?").skill_answer == "1"
    assert "not searched" in crossgate.ask(room_capture, "How many pianos?").reason
    assert "was passed in Python" in caplog.text


def test_an_edit_of_a_plugins_file_makes_its_stage_again(room_capture, tmp_path, monkeypatch):
    code = f"from {PARTS} import Blue\nclass Mine(Blue):\n    pass\n"
    for text in (code, f"{code}    threshold = 2\n"):
        (tmp_path / "mine.py").write_text(text)
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.delitem(sys.modules, "mine", raising=False)
        crossgate.build(room_capture, frames=2, segmenter="mine:Mine:cot")
    assert len(list(tmp_path.glob("default-store/stages/masks/*/cot-*"))) == 2


def test_a_geometry_backend_gets_the_source(room_capture):
    crossgate.build(room_capture, geometry=f"{PARTS}:Halved", labels="sofa", frames=8)
    assert longest("room") == pytest.approx(1.05, abs=0.05)


def test_a_reader_finds_and_opens_its_own_files(tmp_path):
    (tmp_path / "in").mkdir()
    np.save(tmp_path / "in/clip.npy", noise(3))
    (tmp_path / "in/other.mp4").write_text("not for this reader")
    parts = {"reader": NpyReader(), "geometry": Unplaced, "segmenter": Blue}
    assert crossgate.build(tmp_path / "in", **parts) == ["clip"]
    assert [view.time for view in crossgate.load("clip").trajectory] == [0, 0.5, 1]
    assert "NpyReader" in crossgate.load("clip").provenance.settings["reader"]


def test_a_vlm_gets_the_frames_and_the_evidence(room_store):
    parrot = Parrot("3")
    row = crossgate.ask("room", "How many chairs?", vlm=parrot, store=room_store)
    assert (row.prediction, row.vlm_outcome, parrot.seen) == ("3", "answered", [(8, row.prompt)])
    assert "the number of chairs in the whole scene is 3" in row.prompt
    named = VlmSettings(f"{PARTS}:Parrot:green")
    assert crossgate.ask("room", "What colour?", vlm=named, store=room_store).prediction == "green"


@pytest.mark.parametrize("skill", [DIAGONAL, f"{PARTS}:DIAGONAL"])
def test_a_skill_is_read_measured_gated_and_told(room_store, tmp_path, skill):
    row = crossgate.ask("room", ASKED, skills=[skill], store=room_store, plot=tmp_path / "a.png")
    assert float(row.prediction) == pytest.approx(100 * math.hypot(0.7, 0.7, 1.8), rel=0.04)
    told = f"Measured in 3D: the diagonal of the fridge is {row.prediction} centimeters."
    assert row.evidence == told
    assert json.loads(row.trace)["operators"] == ["oriented_extent"]
    without = json.loads(crossgate.ask("room", ASKED, store=room_store).trace)
    assert without["constraint"]["objective"]["quantity"] == "size"
    direct = crossgate.measure(
        "room", "diagonal", "fridge", unit="cm", skills=[skill], store=room_store
    )
    assert direct.skill_answer == row.skill_answer


def test_a_vlm_is_told_of_a_skill_and_can_ask_for_it(room_store):
    class Formaliser(Parrot):
        def reply(self, pictures, prompt, schema):
            self.seen.append((schema, prompt))
            return '{"quantity": "diagonal", "objects": ["fridge"]}'

    vlm, question = Formaliser(), "Corner to corner, what is the fridge?"
    row = crossgate.ask("room", question, vlm=vlm, skills=[DIAGONAL], store=room_store)
    assert float(row.skill_answer) == pytest.approx(2.05, abs=0.1)
    schema, prompt = vlm.seen[0]
    assert "diagonal" in schema["properties"]["quantity"]["enum"]
    assert "- diagonal: one object, from corner to corner" in prompt


def test_a_skill_can_be_calibrated_and_its_gate_then_needs_it(room_store, tmp_path):
    rows = [{"scene": "room", "question": ASKED, "ground_truth": 205}] * 12
    questions, gate = write_jsonl(tmp_path / "q.jsonl", *rows), tmp_path / "gate.json"
    crossgate.calibrate(questions, out=gate, skills=[DIAGONAL], store=room_store)
    row = crossgate.ask("room", ASKED, skills=[DIAGONAL], gate=gate, store=room_store)
    assert row.route == "evidence" and "uncalibrated" not in row.reason
    with pytest.raises(CrossgateError, match=r"diagonal.*--skill"):
        crossgate.ask("room", ASKED, gate=gate, store=room_store)


@pytest.mark.parametrize(
    ("measure", "cause"),
    [
        (CRASHING.measure, "ZeroDivisionError"),
        (lambda context, constraint: 2.0, "must return Evidence"),
        (lambda context, constraint: Evidence(constraint, math.nan, 0), "finite"),
        (lambda context, constraint: Evidence(constraint, "long", 0), "words with a margin"),
        (lambda context, constraint: Evidence(constraint, None, 0, margin=1), "finite number"),
        (lambda context, constraint: Evidence(constraint, 1, 0, margin=math.nan), "margin"),
        (lambda context, constraint: Refusal("no floor", "none was seen"), "not a valid Obstacle"),
        (lambda context, constraint: Evidence(constraint, 1, 0, {"a": (99,)}), "ids"),
    ],
)
def test_a_skill_that_fails_costs_only_its_evidence(room_store, tmp_path, measure, cause):
    rows = ({"scene": "room", "question": text} for text in (ASKED, "How many chairs?"))
    questions, skill = write_jsonl(tmp_path / "q.jsonl", *rows), replace(DIAGONAL, measure=measure)
    broken, sound = crossgate.answer(questions, skills=[skill], store=room_store)
    assert (broken.route, broken.skill_answer, sound.prediction) == ("video", None, "3")
    assert "the skill 'diagonal'" in broken.reason and cause in broken.reason


def test_rows_are_not_resumed_across_a_change_of_skill(room_store, tmp_path):
    questions = write_jsonl(tmp_path / "q.jsonl", {"scene": "room", "question": ASKED})
    options = {"out": tmp_path / "a.jsonl", "store": room_store}
    assert crossgate.answer(questions, skills=[CRASHING], **options)[0].route == "video"
    assert crossgate.answer(questions, skills=[DIAGONAL], **options)[0].route == "evidence"
    reworded = replace(DIAGONAL, sentence="corner to corner it is {value}")
    assert (
        "corner to corner" in crossgate.answer(questions, skills=[reworded], **options)[0].evidence
    )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"name": "Diagonal!"}, "lower-case"),
        ({"sentence": "it is {amount}"}, "amount"),
        ({"wording": ["what (is the <a>"]}, "unterminated"),
        ({"wording": "what is the <a>"}, "wording: 'str' instances are not allowed"),
        ({"wording": [re.compile("what")]}, "wording must be"),
        ({"wording": ["from the <a> to the <b>"]}, "1 to 1 objects"),
        ({"roles": 1}, "roles must be"),
        ({"unit": Unit.CENTIMETRE}, "SI"),
        ({"unit": Unit.ONE}, "None for a ratio"),
        ({"cues": "(", "wording": []}, "unterminated"),
        ({"needs": ("colour",)}, "colour"),
    ],
)
def test_a_faulty_declaration_is_refused_at_once(change, cause):
    with pytest.raises(CrossgateError, match=cause):
        replace(DIAGONAL, **change)


def test_a_skill_cannot_take_anothers_name(room_store):
    with pytest.raises(CrossgateError, match="Two skills are called 'count'"):
        crossgate.ask("room", ASKED, skills=[replace(DIAGONAL, name="count")], store=room_store)


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        ("no_such_package.det:Yolo", "No module named 'no_such_package'"),
        (f"{PARTS}:Yolo", "has no attribute 'Yolo'"),
        (f"{PARTS}:Parrot", "no method labels_for or segment"),
        ("os:abort", "is no segmenter"),
        ("yolo", "Unknown segmenter.*detr-sam2.*module:Name"),
        (3, "The int that was given is no segmenter"),
    ],
)
def test_what_is_no_segmenter_is_refused_before_anything_is_stored(
    capture, tmp_path, choice, cause
):
    with pytest.raises(CrossgateError, match=cause):
        crossgate.build(capture, segmenter=choice, store=tmp_path / "store")
    assert not (tmp_path / "store").exists()


def test_a_segmenter_that_fails_on_one_input_stops_no_other(dataset):
    with pytest.raises(BuildError, match=f"{PARTS}:Raising raised KeyError") as raised:
        crossgate.build(dataset, segmenter=Raising(KeyError("weights")))
    assert raised.value.scenes == ["b", "c"]


def test_the_check_passes_sound_plugins():
    for plugin, example in ((Blue(), None), (Halved, None), (Parrot(), None), (DIAGONAL, ASKED)):
        assert check_plugin(plugin, example) is None


def viewing(**changes):
    def estimate(self, frames):
        return (replace(view, **changes) for view in Halved.estimate(self, frames))

    return type("Odd", (Halved,), {"estimate": estimate})


def yielding(make):
    return type("Odd", (Blue,), {"segment": lambda self, frames, labels: map(make, frames)})()


@pytest.mark.parametrize(
    ("plugin", "example", "cause"),
    [
        (yielding(lambda frame: []), None, "must give a FrameMasks"),
        (yielding(lambda frame: FrameMasks(99, [])), None, "index of the frame"),
        (type("Odd", (Blue,), {"labels_for": lambda *_: "sofa"})(), None, "list of labels"),
        (viewing(intrinsics=(128, 128, 80, 60)), None, "not pixels"),
        (viewing(T_world_camera=np.full((4, 4), np.nan)), None, "finite"),
        (yielding(lambda f: FrameMasks(f.index, [Mask("sofa", 1, f.image)])), None, r"\(h, w\)"),
        (yielding(lambda f: FrameMasks(f.index, [f.image])), None, "must give a Mask"),
        (Parrot(None), None, "must return a string"),
        (DIAGONAL, "How many chairs?", "did not answer"),
        (CRASHING, ASKED, "ZeroDivisionError"),
        (NpyReader(), "clip.mp4", "does not recognise"),
        (object(), None, "A plug-in is"),
    ],
)
def test_the_check_says_what_is_wrong(plugin, example, cause):
    with pytest.raises(CrossgateError, match=cause):
        check_plugin(plugin, example)


def giving(value, options=(), question="What is the diagonal of the bed?", **declared):
    def measure(context, constraint):
        return Evidence(constraint, value, np.float32(0.02), margin=1 if value is True else None)

    skill = replace(DIAGONAL, measure=measure, **{"unit": None, **declared})
    return crossgate.ask(scene(thing("bed", (0, 0, 0))), question, options=options, skills=[skill])


def test_a_skill_may_give_a_ratio_a_negative_amount_or_a_truth_value():
    assert giving(np.float32(1.23456)).prediction == "1.235"
    assert giving(1.21, ["0.5", "1.2", "3"]).prediction == "B"
    assert (giving(True).prediction, giving(True, ["No", "Yes"]).prediction) == ("yes", "B")
    below = giving(-1.2, unit=Unit.METRE)
    assert below.low < -1.2 < below.high < 0
    assert giving(True, ["No", "Yes"], spelling=lambda text: 1 / 0).route == "video"


def test_a_skill_gets_the_questions_time():
    asked = "What is the diagonal of the bed from 1 s to 2.5 s, in cm?"
    row = giving(1.0, question=asked, needs=("interval",), unit=Unit.METRE)
    objective = json.loads(row.trace)["constraint"]["objective"]
    assert (objective["start"]["value"], objective["end"]["value"], row.unit) == (1, 2.5, "cm")


def test_two_vlms_of_one_class_are_kept_apart(room_store):
    class Echo:
        def __init__(self, text):
            self.reply = lambda *_: text

    first, _ = VlmSettings(Echo("red")), VlmSettings(Echo("green"))
    assert crossgate.ask("room", "What colour?", vlm=first, store=room_store).prediction == "red"


def test_an_argument_keys_the_cache_with_no_identity(room_capture, tmp_path):
    for argument in ("1.8", "100"):
        crossgate.build(room_capture, frames=8, segmenter=f"{PARTS}:Bluer:{argument}")
        assert bool(crossgate.load("room").instances) == (argument == "1.8")
