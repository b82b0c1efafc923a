"""Fusing regions that have no names. Each one's embedding is that of its true name."""

import numpy as np
import pytest

from crossgate.context import Basis, Estimate
from crossgate.perception.fusion import fuse
from crossgate.perception.interfaces import UNNAMED, GeometrySummary, Region
from crossgate.perception.readers import open_input
from crossgate.simulation import living_room
from crossgate.vocabulary.matching import VOCABULARY
from crossgate.vocabulary.name_vectors import vector_of
from tests.support import likely_labels

METRIC = GeometrySummary(Estimate(Basis.SENSOR, 0.01, "sensor"), dense=True)
LABELS = sorted(piece.label for piece in living_room().furniture)


@pytest.fixture(scope="module")
def capture(room_capture):
    return open_input(room_capture)


def region(name, pixels, score=0.9):
    return Region(UNNAMED, score, pixels, embedding=vector_of(name))


def fused(capture, regions_of=lambda index, mask: [region(mask.label, mask.pixels)]):
    def masks_of(index):
        masks = capture.masks(index)
        rest = ~np.any([mask.pixels for mask in masks] or [capture.geometry(0).depth < 0], axis=0)
        return [region("wall", rest), *(one for mask in masks for one in regions_of(index, mask))]

    views = [capture.geometry(index) for index in range(24)]
    return fuse(views.copy, METRIC, set(range(24)), masks_of, names=VOCABULARY)


def longest(result, label):
    (found,) = (one for one in result.instances if one.label == label and one.score >= 0.5)
    return found.box.size.max()


def true_longest(label):
    return pytest.approx(max(living_room().all(label)[0].size), abs=0.1)


def test_objects_are_named_and_the_background_is_dropped(capture):
    result = fused(capture)
    assert likely_labels(result) == LABELS
    assert longest(result, "sofa") == true_longest("sofa")
    assert all(one.appearance.objectness >= one.score for one in result.instances)


def upper_part(capture, index, mask, share=0.5):
    rows = np.flatnonzero(mask.pixels.any(axis=1))
    return mask.pixels & (np.arange(len(mask.pixels))[:, None] < np.quantile(rows, share))


def test_a_part_that_is_outlined_within_its_whole_adds_nothing(capture):
    def with_part(index, mask):
        part = upper_part(capture, index, mask, 0.3)
        return [region(mask.label, mask.pixels), region(mask.label, part, 0.99)]

    result = fused(capture, with_part)
    assert likely_labels(result) == LABELS
    assert longest(result, "refrigerator") == true_longest("refrigerator")


def test_an_object_that_is_only_ever_outlined_in_parts_is_joined(capture):
    def in_two(index, mask):
        if mask.label != "refrigerator":
            return [region(mask.label, mask.pixels)]
        upper = upper_part(capture, index, mask)
        return [region(mask.label, upper), region(mask.label, mask.pixels & ~upper)]

    result = fused(capture, in_two)
    assert likely_labels(result) == LABELS
    assert longest(result, "refrigerator") == true_longest("refrigerator")


def test_what_one_view_takes_in_of_the_floor_is_outvoted(capture):
    def area(index):
        return sum(mask.pixels.sum() for mask in capture.masks(index) if mask.label == "table")

    sloppy = max(range(24), key=area)

    def spilling(index, mask):
        spills = index == sloppy and mask.label == "table"
        below = np.maximum.accumulate(mask.pixels, axis=0)
        return [region(mask.label, below if spills else mask.pixels)]

    clean, spilt = (
        next(one.box.size for one in result.instances if one.label == "table")
        for result in (fused(capture), fused(capture, spilling))
    )
    assert sorted(spilt) == pytest.approx(sorted(clean), abs=0.1)
