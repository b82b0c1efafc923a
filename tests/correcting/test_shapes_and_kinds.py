"""Corrections of an object's box, and of a whole kind."""

from dataclasses import replace

import numpy as np
import pytest

import crossgate
from crossgate import CrossgateError, correct
from crossgate.context import Appearance, Kind, Store
from crossgate.vocabulary.matching import THINGS
from crossgate.vocabulary.name_vectors import vector_of
from tests.support import SENSED, cli, scene, thing

COUNT, CHAIR = "How many chairs are there?", (0.5, 0.5, 0.9)


def save(*things, name="flat", key="k"):
    """As the open vocabulary leaves it, from a plain video."""
    seen = [
        {**one, "size_error": (0.1,) * 3, "appearance": looks_of(one["label"], one["score"])}
        for one in things
    ]
    options = {"kind": Kind.SPARSE_POINTS, "scale": SENSED, "also_searched": THINGS}
    Store().save(scene(*seen, name=name, key=key, **options), replace=True)


def looks_of(label, score):
    return Appearance(vector_of(label).astype(float), score)


def room():
    chairs = [thing("chair", (x, 0, 0.45), CHAIR, score=0.52) for x in range(4)]
    ghosts = [thing("chair", (x, 5, 0.45), CHAIR, score=0.48) for x in range(3)]
    sofa = thing("sofa", (0, 3, 0.4), (0.9, 2.0, 0.8), yaw=90, score=0.9)
    return [*chairs, *ghosts, sofa, thing("table", (4, 3, 0.35), (1, 1, 0.7), score=0.9)]


def asked(question, name="flat"):
    return crossgate.ask(name, question)


def test_once_all_the_chairs_are_confirmed_their_count_is_injected():
    save(*room())
    assert asked(COUNT).confidence < 0.7
    assert "chair 0 and chair 1 and chair 2 and chair 3" in str(
        *correct("flat", "confirm-all", "Chairs")
    )
    row = asked(COUNT)
    assert (row.prediction, row.route, row.confidence > 0.9) == ("4", "evidence", True)
    assert asked("Is the number of chairs even?").prediction == "yes"
    assert asked("How many sofas are there?").confidence < 0.9
    correct("flat", "drop", 0)
    assert asked(COUNT).prediction == "3"
    correct("flat", "add", "chair", at=(9, 9))
    assert asked(COUNT).prediction == "4" and "4 chair" in cli("show", "flat").stdout


def test_the_confirmed_ones_can_be_listed_and_there_may_be_none():
    save(*room())
    correct("flat", "confirm-all", "chair", 0, 5, "table")
    assert asked(COUNT).prediction == "3"
    assert asked("What is closest to chair 0?").skill_answer == "sofa"
    correct("flat", "confirm-all", "beds")
    assert asked("How many beds are there?").prediction == "0"
    assert asked("Is there a bed?").prediction == "no"
    assert asked("How long is the bed?").skill_answer is None


def test_a_kind_is_no_longer_complete_once_a_rebuild_loses_one_of_it():
    save(*room())
    correct("flat", "confirm-all", "chair")
    save(*reversed(room()), key="again")
    assert asked(COUNT).prediction == "4"
    save(*room()[1:], key="without")
    assert asked(COUNT).confidence < 0.7 and "is gone" in correct("flat")[0].problem


def test_a_resized_box_has_those_sides_and_keeps_its_place():
    save(*room())
    correct("flat", "resize", "sofa", size="3 x 1 x 1.2")
    assert asked("How long is the sofa?").prediction == "3.00"
    assert asked("How tall is the sofa?").prediction == "1.20"
    assert asked("How far is the sofa from the table?").skill_answer == "2.00"
    assert crossgate.load("flat").instances[7].box.center == pytest.approx([0, 3, 0.6])
    with pytest.raises(CrossgateError, match="was not measured"):
        correct("flat", "scale", "7=2m")
    correct("flat", "scale", "table=1.1m")
    assert asked("How long is the sofa?").prediction == "3.00"


def test_a_moved_object_takes_its_points_along():
    *others, table = room()
    save(*others, {**table, "points": table["box"].corners})
    correct("flat", "move", "table", at="6,3")
    assert asked("How far is the sofa from the table?").skill_answer == "4.50"
    assert crossgate.load("flat").instances[8].box.center == pytest.approx([6, 3, 0.35])


@pytest.mark.parametrize(("at", "lengths"), [(None, [1, 1]), ("0.5,9", [0.5, 1.5])])
def test_a_box_is_split_across_its_long_side(at, lengths):
    save(*room())
    correct("flat", "split", "sofa", at=at)
    parts = [one for one in crossgate.load("flat").instances if one.label == "sofa"]
    assert sorted(one.box.reach(np.eye(3)[0]) for one in parts) == pytest.approx(lengths)
    assert asked("How many sofas are there?").skill_answer == "2"
    correct("flat", "rename", parts[1].id, "bench")
    save(*reversed(room()), key="again")
    assert not any(one.problem for one in correct("flat"))
    assert asked("How many benches are there?").skill_answer == "1"


def test_points_are_split_where_there_is_a_gap():
    points = np.random.default_rng(0).uniform((-1, -0.3, 0), (1, 0.3, 0.9), (2000, 3))
    apart = points[np.abs(points[:, 0] - 0.3) > 0.1]
    save(thing("chair", (0, 0, 0.45), (2, 0.6, 0.9), score=0.6, points=apart))
    correct("flat", "split", 0)
    widths = sorted(np.ptp(one.points[:, 0]) for one in crossgate.load("flat").instances)
    assert widths == pytest.approx([0.6, 1.2], abs=0.02)


@pytest.mark.parametrize(
    ("words", "options", "message"),
    [
        (("split", "sofa"), {"at": "5,3"}, "does not part"),
        (("resize", "sofa"), {"size": "1,0,1"}, "above zero"),
        (("resize", "sofa"), {}, "is written as"),
        (("move", "table"), {"at": "1,1"}, "moves"),
        (("relabel", "piano", "organ"), {}, "has no object"),
    ],
)
def test_what_cannot_be_done_stores_nothing(words, options, message):
    *others, table = room()
    save(*others, {**table, "moving": True})
    with pytest.raises(CrossgateError, match=message):
        correct("flat", *words, **options)
    assert correct("flat") == []


def test_a_label_is_changed_in_every_scene_without_vouching_for_any_object():
    for name in ("a", "b"):
        save(*room(), name=name)
    save(*room()[7:], name="c")
    before = crossgate.load("a").instances
    assert crossgate.relabel("Chairs", "stool") == ["a", "b"]
    assert crossgate.relabel("chair", "stool") == []
    assert [one.score for one in crossgate.load("a").instances] == [one.score for one in before]
    assert asked("How many stools are there?", "b").skill_answer == "4"
    assert asked(COUNT, "b").prediction is None

    moved = [{**one, "box": replace(one["box"], center=one["box"].center + 9)} for one in room()]
    save(*moved[1:], name="b", key="elsewhere")
    assert asked("How many stools are there?", "b").skill_answer == "3"
    assert cli("relabel", "chair", "stool", "--undo").stdout.split() == ["a", "b"]
    assert correct("a") == []


def test_a_complete_kind_stays_so_under_a_new_name_unless_it_joins_another():
    save(*room())
    correct("flat", "confirm-all", "chair")
    crossgate.relabel("chair", "stool")
    assert asked("How many stools are there?").prediction == "4"
    crossgate.relabel("stool", "table")
    assert crossgate.load("flat").contract.complete == ()
