import pytest

from crossgate.operators import (
    Amount,
    MismatchError,
    Unit,
    cardinality,
    deduplicate,
    match_candidate,
    rank_with_margin,
    reduce_set,
)
from tests.support import box


def metres(*values):
    return [Amount(value, Unit.METRE) for value in values]


def test_repeats_and_parts_are_dropped_and_neighbours_kept():
    boxes = [box((0, 0, 0)), box((0.1, 0, 0)), box((1, 0, 0)), box((0, 0, 0), (0.3, 0.3, 0.3))]
    assert deduplicate(boxes) == [0, 2]


def test_a_count_is_only_as_sure_as_its_members():
    assert cardinality([1, 1, 0]) == (2, 0)
    assert cardinality([1, 0.5]) == (2, pytest.approx(0.5**0.5))


def test_amounts_are_compared_as_lengths_and_not_as_numbers():
    lengths = [Amount(1, Unit.METRE), Amount(90, Unit.CENTIMETRE), Amount(4, Unit.FOOT)]
    assert reduce_set(lengths, "min").value == pytest.approx(0.9)
    assert reduce_set(lengths, "sum").value == pytest.approx(3.1192)
    order, lead = rank_with_margin(lengths, largest_first=True)
    assert (order, lead.value) == ([2, 0, 1], pytest.approx(0.2192))


@pytest.mark.parametrize("unit", [Unit.SQUARE_METRE, Unit.RELATIVE, Unit.METRE_PER_SECOND])
def test_amounts_of_two_kinds_do_not_mix(unit):
    with pytest.raises(MismatchError):
        reduce_set([*metres(1), Amount(1, unit)], "max")


@pytest.mark.parametrize(("error", "decisive"), [(0.29, True), (0.31, False)])
def test_a_match_needs_a_margin_beyond_the_error(error, decisive):
    match = match_candidate(*metres(1.2), metres(3, 1, 2), *metres(error))
    assert (match.nearest, match.margin.value, match.decisive) == (1, pytest.approx(0.3), decisive)


def test_two_equal_candidates_are_no_match():
    assert not match_candidate(*metres(1.2), metres(1, 1), *metres(0)).decisive


def test_angles_are_matched_around_the_turn():
    value, error, *offered = (Amount(angle, Unit.DEGREE) for angle in (178, 1, 150, -179))
    assert match_candidate(value, offered, error).nearest == 1
