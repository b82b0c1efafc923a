import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from crossgate.context import Basis, Estimate, Kind
from crossgate.query.options import label_options
from crossgate.skills.catalog import default_skills
from crossgate.skills.choosing import choose_option
from crossgate.skills.evidence import Obstacle, QualityFlag, Refusal
from tests.support import scene, thing

WHERE = "If I am standing by the bed and facing the tv, where is the lamp?"
GAP = "How far is the sofa from the tv?"
SOFA = thing("couch", (0, 0, 0.4), (2, 1, 0.8))
TV = thing("tv", (0, 3, 0.6), (1, 0.2, 1.2))
places = st.tuples(st.floats(-5, 5), st.floats(-5, 5), st.floats(0, 2)).map(np.array)


def measured(question, *things, **options):
    return default_skills().measure(scene(*things, **options), default_skills().parse(question))


def where(bed, tv, lamp):
    return measured(WHERE, thing("bed", bed), thing("tv", tv), thing("lamp", lamp))


@pytest.mark.parametrize(
    ("question", "text"),
    [
        (GAP, "2.40"),
        ("How far is the sofa from the tv in feet?", "7.9"),
        ("How long is the sofa in cm?", "200"),
        ("How tall is the sofa in inches?", "31"),
        ("How long is the tv in mm?", "1000"),
        ("What is the longest dimension of the tv?", "1.20"),
        ("How many sofas are there?", "1"),
    ],
)
def test_values_come_in_the_asked_unit(question, text):
    assert measured(question, SOFA, TV).text == text


@pytest.mark.parametrize(
    ("lamp", "sector"),
    [((-1, 1, 0), "front-left"), ((1, 1, 2), "front-right"), ((-1, -1, 0), "back-left")],
)
def test_directions_when_facing_north(lamp, sector):
    assert where((0, 0, 0), (0, 3, 1), lamp).value == sector


@given(places, places, places, st.floats(0, 360), places)
def test_moving_a_room_changes_no_direction_and_mirroring_swaps_sides(bed, tv, lamp, yaw, shift):
    assume(min(np.linalg.norm((other - bed)[:2]) for other in (tv, lamp)) > 0.1)
    original = where(bed, tv, lamp)
    assume(original.margin > 0.01)
    turn = Rotation.from_euler("z", yaw, degrees=True)
    assert where(*(turn.apply([bed, tv, lamp]) + shift)).value == original.value
    ahead, side = original.value.split("-")
    mirrored = where(*(place * (-1, 1, 1) for place in (bed, tv, lamp)))
    assert mirrored.value == f"{ahead}-{'left' if side == 'right' else 'right'}"


def test_a_detectors_repeats_and_weak_boxes_are_not_counted():
    chairs = [
        thing("chair", (x, 0, 0), score=score)
        for x, score in ((0, 0.9), (0.1, 0.8), (2, 0.9), (4, 0.2))
    ]
    assert measured("How many chairs?", *chairs, kind=Kind.DETECTED_BOXES).value == 2


def test_among_several_the_nearest_counts_with_a_warning():
    near = thing("tv", (0, -2, 0.6), (1, 0.2, 1.2))
    evidence = measured(GAP, SOFA, TV, near)
    assert (evidence.text, evidence.bindings["tv"]) == ("1.40", (2,))
    assert (evidence.flags, evidence.existence) == ((QualityFlag.NEAREST_OF_SEVERAL,), 1)
    assert measured(GAP, SOFA, TV, near, kind=Kind.DENSE_DEPTH).agreement < 1


@pytest.mark.parametrize(
    ("question", "obstacle"),
    [
        ("How many pianos are there?", Obstacle.NOT_SEARCHED),
        ("How many beds are there?", Obstacle.NOT_FOUND),
        ("How many red sofas are there?", Obstacle.NOT_TOLD_APART),
        ("How far is the sofa from the couch?", Obstacle.DEGENERATE),
    ],
)
def test_what_cannot_be_measured_gets_a_typed_reason_and_never_a_zero(question, obstacle):
    with pytest.raises(Refusal) as refusal:
        measured(question, SOFA, also_searched=["bed"])
    assert refusal.value.obstacle is obstacle


def test_without_scale_there_are_counts_but_no_metres():
    unknown = Estimate(Basis.UNKNOWN, None, "")
    assert measured("How many sofas?", SOFA, scale=unknown).value == 1
    with pytest.raises(Refusal) as refusal:
        measured(GAP, SOFA, TV, scale=unknown)
    assert refusal.value.obstacle is Obstacle.NO_SCALE


def test_options_are_matched_in_their_own_units_and_letters():
    options = label_options(["(c) 1 m", "(d) 240 cm", "(e) 12 feet"])
    assert (
        choose_option(measured(GAP, SOFA, TV), options, default_skills()["distance"])[0].letter
        == "D"
    )


@pytest.mark.parametrize("options", [["10", "20"], ["2.4", "none of these"]])
def test_no_option_is_picked_merely_for_being_the_least_wrong(options):
    with pytest.raises(Refusal) as refusal:
        choose_option(measured(GAP, SOFA, TV), label_options(options), default_skills()["distance"])
    assert refusal.value.obstacle is Obstacle.NO_MATCHING_OPTION
