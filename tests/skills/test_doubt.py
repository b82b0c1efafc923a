"""What skills make of a detector's boxes, where any one may be a ghost or misnamed."""

import pytest

from crossgate.context import Basis, Estimate, Kind
from crossgate.skills.catalog import default_skills
from crossgate.skills.evidence import QualityFlag, Refusal
from tests.support import scene, thing

GAP = "How far is the sofa from the table?"
SOFA = thing("sofa", (0, 0, 0))


def measured(question, *things, kind=Kind.DETECTED_BOXES, **options):
    return default_skills().measure(
        scene(*things, kind=kind, **options), default_skills().parse(question)
    )


def width(evidence):
    return evidence.interval[1] - evidence.interval[0]


def test_a_weak_rival_widens_the_interval_and_only_a_strong_one_takes_over():
    far = thing("table", (5, 0, 0), score=0.9)
    alone, weak, strong = (
        measured(GAP, SOFA, far, *(thing("table", (0, 2, 0), score=s) for s in scores))
        for scores in ((), (0.3,), (0.95,))
    )
    assert (alone.number, weak.number, strong.number) == pytest.approx((4, 4, 1))
    assert weak.agreement < alone.agreement == 1
    assert width(weak) > width(alone)


def test_the_errors_of_extent_and_scale_both_reach_the_interval():
    table = thing("table", (5, 0, 0), size_error=(0.3 * 2**0.5, 9, 9))
    evidence = measured(GAP, SOFA, table, scale=Estimate(Basis.MODEL, 0.1, ""))
    assert evidence.interval == pytest.approx((4 - 1.645 * 0.5, 4 + 1.645 * 0.5))


def test_a_detectors_desk_may_be_the_table_but_an_annotators_is_not():
    desk = thing("desk", (3, 0, 0))
    evidence = measured(GAP, SOFA, desk)
    assert (evidence.number, evidence.existence < 1) == (pytest.approx(2), True)
    assert QualityFlag.STAND_IN in evidence.flags
    with pytest.raises(Refusal):
        measured(GAP, SOFA, desk, kind=Kind.ANNOTATED_BOXES)
    with pytest.raises(Refusal):
        measured("How far is the desk from the table?", SOFA, desk)
