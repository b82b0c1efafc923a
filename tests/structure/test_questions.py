"""Walls, storeys and rooms, as the answers show them."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.structure.flats import flat, shell, standing, turned, two_rooms
from tests.support import answered, scene, thing

WALK = "How far is it to walk from the bed to the fridge?"
WHEELCHAIR = "Can a wheelchair get from the bed to the stove?"


def said(context, question):
    return answered(context, question).skill_answer


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.floats(3.4, 5), st.floats(3, 5), st.floats(4.5, 7), st.integers(0, 359), st.booleans())
def test_rooms_are_found_at_any_size_and_angle(left, right, depth, degrees, by_a_gap):
    context = scene(*turned(two_rooms(left + right, depth, left, by_a_gap=by_a_gap), degrees))
    assert said(context, "How many rooms are there?") == "2"
    assert said(context, "How many chairs are in the kitchen?") == "2"
    assert said(context, "Which room is the fridge in?") == "kitchen"
    area = float(said(context, "How big is the bedroom?"))
    assert area == pytest.approx((left - 0.1) * (depth - 0.1), rel=0.02)
    assert float(said(context, WALK)) > 2 * (depth - 3)
    assert said(context, "Is the fridge next to the bed?") == "no"
    assert said(context, WHEELCHAIR) == "yes"


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("How many beds are in the kitchen?", "0"),
        ("Is the fridge in the kitchen?", "yes"),
        ("Is there a stove in the bedroom?", "no"),
        ("What room is the bed in?", "bedroom"),
        ("How many bedrooms are there?", "1"),
        ("How wide is the kitchen?", "3.90"),
        ("Can I see the fridge from the bed?", "no"),
        ("Is the fridge within 1 m of the bed?", "yes"),
        ("Will a 6 m long shelf fit against a wall?", "no"),
        ("Will a 3.5 m long shelf fit against a wall?", "yes"),
        ("Can a 1 m wide cart get from the bed to the stove?", "no"),
        ("Where could I put a 6 m sofa?", "along no wall"),
        ("How many chairs are in the bathroom?", None),
        ("How high is the ceiling?", None),
    ],
)
def test_a_flat_of_two_rooms(question, answer):
    assert said(flat(), question) == answer


def test_the_doorway_is_the_narrowest_gap_and_may_stop_a_wheelchair():
    gap = said(flat(door=0.7), "What is the narrowest gap on the way from the bed to the stove?")
    assert float(gap) == pytest.approx(0.7, abs=0.02)
    assert said(flat(door=0.7), WHEELCHAIR) == "no"


def test_the_way_turns_through_the_door_and_the_other_way_back():
    there = said(flat(), "How do I get from the bed to the fridge?")
    back = said(flat(), "How do I get to the bed from the fridge?")
    assert ("right" in there, "left" in there) == (True, False)
    assert ("right" in back, "left" in back) == (False, True)


def test_there_is_no_way_into_a_sealed_room():
    assert said(flat(door=0), WALK) == "no path"
    assert said(flat(door=0), WHEELCHAIR) == "no"


def test_free_wall_is_what_no_furniture_or_door_takes():
    room = scene(
        *shell(4.1, 3.1),
        standing("sofa", 2.05, 0.5, (2, 0.9, 0.8)),
        standing("door", 2.05, 3.1, (1, 0.1, 2)),
    )
    assert float(said(room, "How much free wall is there?")) == pytest.approx(14 - 3, abs=0.1)
    assert said(room, "Where could I put a 2.5 m shelf?").startswith("along the wall between")


def test_heights_are_from_the_top_of_a_things_own_floor():
    house = scene(
        *shell(5, 4, slab=0.2),
        *shell(5, 4, floor=2.8, slab=0.2),
        standing("desk", 1, 1, (1.4, 0.7, 0.75)),
        thing("tv", (3, 3.9, 1.2), (1.2, 0.1, 0.7)),
        standing("bed", 1.2, 1.2, (2, 1.6, 0.6), floor=2.8),
        thing("mirror", (3, 3.9, 4.3), (0.5, 0.05, 0.2)),
    )
    assert said(house, "How tall is the desk?") == "0.75"
    assert said(house, "How high is the mirror off the floor?") == "1.40"
    assert said(house, "Is the bed on the floor?") == "yes"
    assert said(house, "What is under the bed?") == "nothing"
    assert said(house, "Can I see the tv from the bed?") == "no"
    assert said(house, "How far is it to walk from the bed to the desk?") is None


def test_with_nothing_that_stands_no_height_is_from_the_floor():
    hung = scene(thing("tv", (3, 4, 1.2), (1.2, 0.1, 0.7)), thing("cup", (2, 2, 0.45), (0.1,) * 3))
    hung = replace(hung, contract=replace(hung.contract, floor_found=False))
    assert said(hung, "How high is the tv off the floor?") is None
