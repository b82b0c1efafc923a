from dataclasses import replace

import numpy as np
import pytest

import crossgate
from crossgate import CrossgateError
from crossgate.context import Basis, Estimate, Kind
from crossgate.context.rescaling import rescaled
from crossgate.correcting.known_length import KnownLength, with_known_length
from crossgate.perception.fusion.scale import settle_scale
from crossgate.simulation import camera_pose
from tests.support import SENSED, filmed, thing

GUESSED = Estimate(Basis.PRIOR, 0.25, "camera height")
MODELLED = Estimate(Basis.MODEL, 0.1, "model")
SIZES = {"sofa": (2, 0.9, 0.85), "chair": (0.5, 0.5, 0.87), "door": (0.9, 0.1, 2.05)}


def room(factor, scale, sizes=None):
    things = (
        thing(label, (3 * n, 0, size[2] / 2), size, views=5, size_error=(0.04, 0.04, 0.04))
        for n, (label, size) in enumerate(sizes or SIZES.items())
    )
    walk = filmed(lambda t: camera_pose((t, 3, 1.5), (0, -1, 0)), range(3), *things)
    walk = replace(walk, contract=replace(walk.contract, kind=Kind.DENSE_DEPTH))
    return rescaled(walk, factor, scale)


def sofa(context):
    return context.instances[0].box.size[0]


@pytest.mark.parametrize("factor", [0.7, 1, 1.4])
def test_typical_sizes_correct_a_guess_and_the_truth_stays_within_its_error(factor):
    settled = settle_scale(room(factor, GUESSED))
    scale = settled.contract.scale
    assert 0.06 < scale.error < 0.15
    assert abs(np.log(sofa(settled) / 2)) < 0.6 * scale.error
    assert (scale.basis, "chair, door, sofa" in scale.method) == (Basis.PRIOR, True)


def test_objects_that_disagree_widen_the_error_and_like_ones_do_not_narrow_it():
    def error(*sizes):
        return settle_scale(room(1, GUESSED, sizes)).contract.scale.error

    chair = ("chair", SIZES["chair"])
    assert error(chair, ("door", (0.5, 0.1, 1.1))) > 1.5 * error(chair, ("door", SIZES["door"]))
    assert error(*[chair] * 6) == pytest.approx(error(chair))


def test_typical_sizes_doubt_a_models_scale_but_never_a_sensors():
    assert settle_scale(room(1.05, MODELLED)).contract.scale == MODELLED
    doubted = settle_scale(room(1.5, MODELLED))
    assert (sofa(doubted), doubted.contract.scale.error > 0.4) == (3, True)
    assert settle_scale(room(1.5, SENSED)).contract.scale == SENSED


@pytest.mark.parametrize(
    "text",
    [
        "sofa=2m",
        " The Couch : 200 CM ",
        "sofa = 2,0 metres",
        "sofa=78.74in",
        "sofa 78.74 in",
        "camera=1.5m",
    ],
)
def test_one_known_length_sets_every_length(text):
    unknown = room(7, Estimate(Basis.UNKNOWN, None, ""))
    known = with_known_length(unknown, KnownLength.parse(text))
    assert known.instances[2].box.center == pytest.approx((6, 0, 1.025), rel=1e-4)
    assert known.trajectory[2].T_world_camera[:3, 3] == pytest.approx((2, 3, 1.5), rel=1e-4)
    assert known.contract.scale.basis is Basis.USER
    assert 0.01 < known.contract.scale.error < 0.06


@pytest.mark.parametrize("text", ["sofa", "sofa=2", "=2m", "sofa=0m", "sofa=2m2", "sofa=2,100mm"])
def test_an_unclear_length_is_refused(text):
    with pytest.raises(CrossgateError, match="known length"):
        KnownLength.parse(text)


def test_a_length_that_cannot_be_placed_says_why():
    def refused(context, name, why):
        with pytest.raises(CrossgateError, match=why):
            with_known_length(context, KnownLength(name, 1))

    plain = room(1, GUESSED)
    refused(plain, "piano", "one of: chair, door, sofa, camera")
    refused(room(1, GUESSED, [("bed", (1, 1, 1)), ("bed", (2, 1, 1))]), "bed", "unlike sizes")
    refused(replace(plain, contract=replace(plain.contract, distorted=True)), "sofa", "distorted")


def test_a_build_takes_a_known_length_and_is_undone_by_one_without(room_capture, store):
    def fridge(**options):
        crossgate.build(room_capture, store=store, profile="cpu", **options)
        return float(crossgate.ask("room", "How tall is the fridge in cm?", store=store).prediction)

    assert fridge(known_length="sofa=4.2m") == pytest.approx(360, rel=0.04)
    assert fridge() == pytest.approx(180, rel=0.04)
