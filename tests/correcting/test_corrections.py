import shutil
from dataclasses import replace

import numpy as np
import pytest

import crossgate
from crossgate import CrossgateError, correct
from crossgate.context import Basis, Estimate, Kind, Store
from crossgate.context.rescaling import rescaled
from crossgate.operators import Pose
from tests.support import box, cli, contents, scene, thing, write_jsonl

COUNT = "How many chairs are there?"
IN_METRES = [
    "How far is the sofa from the fridge?",
    "How tall is the table?",
    "What is the camera's path length?",
]


def save(*things, key="k"):
    context = scene(*things, kind=Kind.DETECTED_BOXES, name="flat", key=key)
    Store().save(context, replace=True)


def flat_things():
    unsure = {"score": 0.7, "size_error": (0.05,) * 3}
    return [
        thing("chair", (0, 0, 0.45), (0.5, 0.5, 0.9), **unsure),
        thing("chair", (2, 0, 0.45), (0.5, 0.5, 0.9), **unsure),
        thing("sofa", (0, 3, 0.4), (1, 0.9, 0.8), **unsure),
        thing("sofa", (1.1, 3, 0.4), (1, 0.9, 0.8), **unsure),
        thing("toilet", (4, 0, 0.3), (0.4, 0.4, 0.6), **unsure),
    ]


@pytest.fixture
def flat():
    save(*flat_things())


def measured(question):
    return crossgate.ask("flat", question).skill_answer


@pytest.mark.usefixtures("flat")
def test_each_edit_changes_the_answer_and_undoing_restores_it():
    before = crossgate.ask("flat", COUNT)
    correct("flat", "rename", "toilet", "Chairs")
    assert measured(COUNT) == "3"
    correct("flat", "add", "chair", at="0.1, 0.1")
    assert measured(COUNT) == "4"
    correct("flat", "drop", 1)
    assert measured(COUNT) == "3"
    assert [str(one) for one in correct("flat", "undo", 2)] == [
        "1. rename toilet 4 to chair",
        "3. drop chair 1",
    ]
    assert measured(COUNT) == "2"
    correct("flat", "undo")
    assert correct("flat", "undo") == []
    assert crossgate.ask("flat", COUNT) == before


@pytest.mark.usefixtures("flat")
def test_merged_pieces_are_one_object_of_their_whole_length_and_are_trusted_more():
    question = "What is the longest dimension of the sofa?"
    before = crossgate.ask("flat", question)
    correct("flat", "merge", 2, "#3")
    after = crossgate.ask("flat", question)
    assert (measured("How many sofas?"), after.skill_answer) == ("1", "2.10")
    assert after.confidence > before.confidence + 0.1


@pytest.mark.usefixtures("flat")
def test_an_object_may_go_by_its_name_on_the_plan():
    correct("flat", "drop", "Chair 1")
    correct("flat", "scale", "couch", "3", "2 m")
    assert measured(COUNT) == "1" and measured("How tall is the chair?") == "1.80"
    with pytest.raises(CrossgateError, match="no object 'chair 2'"):
        correct("flat", "drop", "chair 2")


@pytest.mark.usefixtures("flat")
def test_an_added_object_keeps_its_metres_when_the_scale_is_set():
    correct("flat", "add", "grand piano", at=(4, 3), size="1.5 x 1.4 x 1")
    correct("flat", "scale", "toilet", "=", "120 cm")
    piano = crossgate.load("flat").instances[-1]
    assert piano.box.size == pytest.approx((1.5, 1.4, 1))
    assert piano.box.center[:2] == pytest.approx((8, 6))
    with pytest.raises(CrossgateError, match="was not measured"):
        correct("flat", "scale", f"{piano.id}=2m")


def test_a_known_length_rescales_every_answer_and_narrows_it(room_store):
    guess = Estimate(Basis.PRIOR, 0.2, "guessed")
    Store().save(rescaled(crossgate.load("room", store=room_store), 1.25, guess))
    questions = [*IN_METRES, "What is the floor area of the room?"]
    before = [crossgate.ask("room", question) for question in questions]
    factor = 2.1 / float(crossgate.ask("room", "How long is the sofa?").skill_answer)
    correct("room", "scale", "sofa=2.1m")
    for question, old, power in zip(questions, before, (1, 1, 1, 2), strict=True):
        new = crossgate.ask("room", question)
        value, was = float(new.skill_answer), float(old.skill_answer)
        assert value / was == pytest.approx(factor**power, rel=0.015)
        assert (new.high - new.low) / value < 0.6 * (old.high - old.low) / was
        assert new.confidence > old.confidence
    given = crossgate.ask("room", "How long is the sofa?")
    assert (given.prediction, given.low, given.high) == ("2.10", 2.1, 2.1)
    correct("room", "undo")
    assert [crossgate.ask("room", question) for question in questions] == before


def test_corrections_follow_their_objects_into_a_rebuilt_world(room_capture, store, caplog):
    where = {"store": store}
    objects = {one.label: one for one in crossgate.load("room", **where).instances}
    above = objects["table"].box.center + np.array([0, 0, 1])
    correct("room", "rename", objects["chair"].id, "stool", **where)
    correct("room", "drop", "tv", **where)
    correct("room", "add", "lamp", at=above, size=(0.1, 0.1, 0.1), **where)
    gaps = ["How far is the stool from the fridge?", "How far is the lamp from the sofa?"]
    before = [float(crossgate.ask("room", gap, **where).skill_answer) for gap in gaps]

    labels = ["chair", "sofa", "fridge"]
    crossgate.build(room_capture, frames=16, labels=labels, known_length="sofa=4.2m", **where)
    assert "2. drop tv" in caplog.text
    gone = f"The tv that was number {objects['tv'].id} is gone."
    assert [one.problem for one in correct("room", **where)] == [None, gone, None]
    after = [float(crossgate.ask("room", gap, **where).skill_answer) for gap in gaps]
    assert after == pytest.approx([2 * gap for gap in before], rel=0.04)
    assert crossgate.ask("room", COUNT, **where).prediction == "2"


def test_an_object_is_found_in_a_world_with_another_origin_and_heading(room_store):
    built = crossgate.load("room", store=room_store)
    Store().save(built)
    chair = next(one for one in built.instances if one.label == "chair")
    correct("room", "rename", chair.id, "stool")
    before = crossgate.ask("room", "How far is the stool from the fridge, centre to centre?")
    move = Pose(
        box((0, 0, 0), yaw=70).R_world_box, np.array([3.0, -2, 0]), built.frame, built.frame
    )
    instances = [replace(i, id=99 - i.id, box=move.apply(i.box)) for i in built.instances]
    path = [
        replace(v, T_world_camera=move.as_matrix() @ v.T_world_camera) for v in built.trajectory
    ]
    made = replace(built.provenance, key="other")
    Store().save(replace(built, instances=instances, trajectory=path, provenance=made))
    assert crossgate.ask("room", before.question).prediction == before.prediction


@pytest.mark.usefixtures("flat")
def test_an_object_is_found_under_its_new_number_and_never_taken_for_its_neighbour():
    correct("flat", "drop", 0)
    correct("flat", "rename", 4, "bin")
    save(*reversed(flat_things()[1:]), key="again")
    first, second = correct("flat")
    assert "is gone" in first.problem and second.problem is None
    assert (measured(COUNT), measured("How many bins?")) == ("1", "1")
    assert "not applied" in crossgate.load("flat").contract.warnings[0]


def test_corrections_are_not_applied_to_another_recording(room_store):
    built = crossgate.load("room", store=room_store)
    Store().save(built)
    correct("room", "scale", "sofa=3m")
    poses = [view.T_world_camera for view in built.trajectory]
    path = [replace(v, T_world_camera=poses[7 * v.frame % 24]) for v in built.trajectory]
    Store().save(replace(built, trajectory=path, provenance=replace(built.provenance, key="other")))
    assert "path has changed" in correct("room")[0].problem


@pytest.mark.usefixtures("flat")
def test_a_batch_does_not_keep_rows_from_before_a_correction(tmp_path):
    questions = write_jsonl(tmp_path / "q.jsonl", {"scene": "flat", "question": COUNT})
    assert crossgate.answer(questions, out=tmp_path / "a.csv")[0].skill_answer == "2"
    correct("flat", "drop", 0)
    assert crossgate.answer(questions, out=tmp_path / "a.csv")[0].skill_answer == "1"


@pytest.mark.usefixtures("flat")
@pytest.mark.parametrize(
    ("words", "options", "cause"),
    [
        (["paint", "1"], {}, "Unknown action"),
        (["rename", "1"], {}, "rename OBJECT LABEL"),
        (["rename", "chair", "stool"], {}, "numbers 0, 1"),
        (["rename", "1", "a\x1b[2J"], {}, "printable"),
        (["drop", "99"], {}, "no object '99'"),
        (["merge", "1", "1"], {}, "different objects"),
        (["add", "lamp"], {"at": "1,2"}, "give --size"),
        (["add", "chair"], {"at": "1,5,2,5"}, "points for decimals"),
        (["add", "chair"], {"at": "nan,1"}, "2 or 3 numbers"),
        (["add", "chair"], {"at": "1,1", "size": "1,0,1"}, "above zero"),
        (["scale", "sofa=2"], {}, "a unit"),
        (["scale", "piano=2m"], {}, "No 'piano'"),
        (["front", "toilet"], {"toward": "toilet"}, "cannot face"),
        (["undo"], {}, "no correction"),
    ],
)
def test_a_bad_correction_is_refused_and_stores_nothing(words, options, cause):
    before = contents(Store().root / "scenes")
    with pytest.raises(CrossgateError, match=cause):
        correct("flat", *words, **options)
    assert contents(Store().root / "scenes") == before


@pytest.mark.usefixtures("flat")
@pytest.mark.parametrize(("text", "cause"), [('{"format": 4}', "Upgrade"), ('{"form', "Restore")])
def test_a_file_that_cannot_be_read_is_named_and_kept(text, cause):
    (path := Store().corrections_path("flat")).write_text(text)
    for use in (lambda: measured(COUNT), lambda: correct("flat", "drop", 0)):
        with pytest.raises(CrossgateError, match=cause):
            use()
    assert path.read_text() == text


@pytest.mark.usefixtures("flat")
def test_the_command_and_a_moved_store(tmp_path):
    assert cli("correct", "flat", "add", "chair", "--at", "-1,-2").stdout == "1. add chair\n"
    moved = shutil.move(Store().root, tmp_path / "moved")
    assert crossgate.ask("flat", COUNT, store=moved).skill_answer == "3"
