from dataclasses import replace

import numpy as np
import pytest

from crossgate.context import Half, Kind, Store
from crossgate.context.rescaling import rescaled
from crossgate.simulation import living_room
from crossgate.simulation.filming import Filming
from crossgate.skills.catalog import default_skills
from tests.support import SENSED, answered, box, scene, thing

SIZE = "How long is the sofa in cm?"


def measured(context, question=SIZE):
    return default_skills().measure(context, default_skills().parse(question))


def sofa_seen_as(*lengths):
    halves = tuple(Half(box((0, 0, 0.4), (x, 0.9, 0.8)), np.zeros(0, bool)) for x in lengths)
    sofa = thing("sofa", (0, 0, 0.4), (2, 0.9, 0.8), views=8, score=0.9, halves=halves)
    return scene(sofa, kind=Kind.DENSE_DEPTH, scale=SENSED)


def test_halves_that_disagree_widen_the_interval_and_leave_the_value():
    steady, unsteady = sofa_seen_as(2, 2), sofa_seen_as(2, 1.02)
    assert (measured(steady).repeatability, measured(steady).view_spread) == (1, 0)
    assert measured(unsteady).repeatability == pytest.approx(0.55)
    assert measured(unsteady).view_spread == pytest.approx(98 / np.sqrt(2))
    sure, unsure = answered(steady, SIZE), answered(unsteady, SIZE)
    assert sure.skill_answer == unsure.skill_answer == "200"
    assert unsure.low < sure.low < sure.high < unsure.high
    assert unsure.confidence <= sure.confidence


def test_fusion_keeps_them_and_they_survive_the_store_and_a_new_scale():
    room = living_room()
    labels = tuple({piece.label for piece in room.furniture})
    context = Filming.asked(0, {}, "rgbd", 0).film_room(room, "room", scene().provenance, labels)
    (sofa,) = (one for one in context.instances if one.label == "sofa")
    earlier, later = sofa.halves
    assert (earlier.seen | later.seen).all()
    assert (earlier.seen != later.seen).any()

    Store().save(context)
    spread = measured(context).view_spread
    assert 0 < spread == pytest.approx(measured(Store().load("room")).view_spread)
    assert measured(rescaled(context, 1.5, SENSED)).view_spread == pytest.approx(1.5 * spread)
    alone = replace(context, instances=(replace(sofa, halves=()),))
    assert measured(alone).view_spread == 0
