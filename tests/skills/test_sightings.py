"""Questions that single frames can answer when no camera could be placed."""

from dataclasses import replace

import numpy as np
import pytest

from crossgate.context import Basis, Estimate, Kind, Provenance, Store, Viewpoint
from crossgate.gating import facts_of
from crossgate.perception.fusion import fuse
from crossgate.perception.geometry.colmap import Model, summarise
from crossgate.perception.interfaces import UNNAMED, Mask, Region
from crossgate.skills.catalog import default_skills
from crossgate.vocabulary.matching import THINGS, VOCABULARY
from crossgate.vocabulary.name_vectors import vector_of
from tests.support import answered, scene, thing

ORDER = "What will be the first-time appearance order of the following categories in the video: {}?"
SHOWN = [["door"], [], ["sofa"], ["sofa", "chair", "chair"], [], ["lamp", "chair"]]


def masks_of(frame, as_regions):
    for place, name in enumerate(SHOWN[frame]):
        pixels = np.arange(4)[None].repeat(4, axis=0) == place
        named = Mask(name, 0.9, pixels, track=frame + place)
        yield Region(UNNAMED, 0.9, pixels, embedding=vector_of(name)) if as_regions else named


@pytest.fixture(params=["regions", "labelled"])
def stills(request, tmp_path):
    as_regions, frames = request.param == "regions", range(len(SHOWN))
    fused = fuse(
        list,
        summarise(Model(), len(frames), repaired=False),
        frames,
        lambda frame: list(masks_of(frame, as_regions)),
        names=VOCABULARY if as_regions else (),
    )
    path = tuple(Viewpoint(frame, frame / 3, f"{frame}.jpg", None, None) for frame in frames)
    made = Provenance("k", "/input", "digest", {})
    Store(tmp_path).save(fused.as_context("s", made, searched=THINGS, warnings=(), trajectory=path))
    return Store(tmp_path).load("s")


def test_the_order_of_appearance_needs_no_geometry(stills):
    row = answered(stills, ORDER.format("lamp, sofa, door, chair"))
    assert row.skill_answer == "door, sofa, chair, lamp"


def test_of_the_options_the_one_nearest_the_measured_order_is_taken(stills):
    options = "A. lamp, sofa, door, chair", "B. door, chair, sofa, lamp"
    assert answered(stills, ORDER.format("lamp, sofa, door, chair"), *options).skill_answer == "B"


def test_an_order_with_a_thing_that_was_never_seen_is_not_injected(stills):
    assert answered(stills, ORDER.format("lamp, bathtub, door, chair")).route == "video"


def test_a_count_is_at_least_what_one_frame_shows(stills):
    evidence = default_skills().measure(stills, default_skills().parse("How many chairs?"))
    assert evidence.number == 2
    assert "AT_LEAST" in [flag.name for flag in evidence.flags]
    assert answered(stills, "How many bathtubs are there?").route == "video"


def test_what_needs_geometry_says_how_to_film_it(stills):
    row = answered(stills, "How far is the sofa from the door?")
    assert row.skill_answer is None
    assert row.advice.startswith("Film it again: walk slowly, so that each frame overlaps")


def test_without_metres_no_size_counts_against_a_count():
    unknown = Estimate(Basis.UNKNOWN, None, "not measured")
    context = scene(thing("chair", (0, 0, 0), (9, 9, 9)), kind=Kind.SPARSE_POINTS)
    relative = replace(context, contract=replace(context.contract, scale=unknown))
    question = default_skills().parse("How many chairs?")
    doubts = [
        facts_of(default_skills().measure(one, question), one).features.get("too_large", 0)
        for one in (context, relative)
    ]
    assert doubts[0] > doubts[1] == 0
