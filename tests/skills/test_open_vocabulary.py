"""Questions on objects that have embeddings, each a mix of names' own."""

from dataclasses import replace
from functools import partial

import huggingface_hub
import numpy as np
import pytest

import crossgate
from crossgate._errors import SetupError
from crossgate.context import Appearance, Kind, Store
from crossgate.perception import siglip
from crossgate.skills.binding import bind, bind_among
from crossgate.vocabulary import name_vectors
from crossgate.vocabulary.colours import COLOUR_NAMES
from crossgate.vocabulary.matching import THINGS, VOCABULARY
from crossgate.vocabulary.name_vectors import vector_of
from tests.support import SENSED, answered, injected, python, scene, thing


@pytest.fixture(autouse=True)
def no_names_learned(monkeypatch, tmp_path):
    # The hub's constant is read once, by whichever test imports it first.
    own = partial(huggingface_hub.cached_assets_path, assets_dir=tmp_path / "assets")
    monkeypatch.setattr(huggingface_hub, "cached_assets_path", own)
    name_vectors._at_hand.cache_clear()


def seen(label, center, size, looks=None, objectness=0.95):
    looks = vector_of(label) if looks is None else looks
    appearance = Appearance(looks / np.linalg.norm(looks), objectness)
    return thing(label, center, size, score=objectness, views=8, appearance=appearance)


def bathroom(*more):
    toilet = seen("toilet", (0, 0, 0.4), (0.7, 0.4, 0.8))
    sink = seen("sink", (2.65, 0, 0.85), (0.6, 0.4, 0.2))
    return scene(toilet, sink, *more, kind=Kind.DENSE_DEPTH, scale=SENSED, also_searched=THINGS)


def test_a_name_is_measured():
    gap = injected(bathroom(), "How far is the toilet from the sink?")
    assert float(gap) == pytest.approx(2.0, abs=0.02)


@pytest.mark.parametrize(
    "question",
    ["How many pianos are there?", "How tall is the piano?", "How far is the bed from the sink?"],
)
def test_a_name_that_fits_nothing_goes_to_the_video(question):
    assert answered(bathroom(), question).route == "video"


@pytest.mark.parametrize("objectness", [0.02, 0.1])
@pytest.mark.parametrize("question", ["How many towels are there?", "How tall is the towel?"])
def test_a_weak_match_is_measured_and_left_to_a_strong_vlm(question, objectness):
    row = answered(
        bathroom(seen("towel", (1, 1, 1.1), (0.4, 0.1, 0.6), None, objectness)), question
    )
    assert (row.route, row.skill_answer is None) == ("video", False)
    assert "the towel (towel 2) was detected only weakly" in row.reason


def test_the_best_candidate_is_worth_more_if_the_question_says_there_is_one():
    context = bathroom(seen("towel", (1, 1, 1.1), (0.4, 0.1, 0.6), objectness=0.35))
    assert bind_among(context, "towel", (), exists=False).existence <= 0.35
    assert bind(context, "towel").existence > 0.7


def test_a_colour_selects_where_there_are_embeddings():
    def towel(colour, x, height):
        looks = vector_of("towel") + vector_of(f"{colour} object") / 3
        return seen("towel", (x, 1, 1.1), (0.4, 0.1, height), looks)

    room = bathroom(towel("red", 0, 0.6), towel("blue", 1, 0.9), towel("blue", 2, 0.9))
    assert answered(room, "How tall is the red towel?").skill_answer == "0.60"
    assert answered(room, "How many blue towels are there?").skill_answer == "2"
    assert answered(room, "How tall is the green towel?").skill_answer is None
    assert answered(room, "How many wooden towels are there?").skill_answer is None


def test_size_and_height_tell_apart_what_looks_alike():
    looks = vector_of("rug") + vector_of("picture")
    context = bathroom(
        seen("rug", (1, 1, 0.01), (1.5, 1, 0.02), looks),
        seen("rug", (1, 2, 1.6), (0.7, 0.03, 0.5), looks),
    )
    assert [bind(context, name).instances[0].id for name in ("rug", "picture")] == [2, 3]


def test_a_users_label_overrules_the_looks(tmp_path):
    Store(tmp_path).save(bathroom())
    crossgate.correct("scene", "rename", "sink", "stool", store=tmp_path)
    context = crossgate.load("scene", store=tmp_path)
    assert bind(context, "stool").instances[0].id == 1
    assert answered(context, "How many sinks are there?").route == "video"


def test_a_common_name_needs_no_torch(tmp_path):
    Store(tmp_path).save(bathroom())
    program = (
        "import crossgate, sys; row = crossgate.ask('scene', 'How many sinks?', store=sys.argv[1]);"
        "print(row.skill_answer, 'torch' in sys.modules)"
    )
    assert python("-c", program, tmp_path).stdout.split() == ["1", "False"]


def test_without_the_text_model_a_new_name_goes_to_the_video(monkeypatch):
    def offline(*_):
        raise SetupError("Cannot load the model.")

    monkeypatch.setattr(siglip, "pretrained", offline)
    row = answered(bathroom(), "How tall is the bidet?")
    assert row.route == "video"
    assert "Cannot load the model" in row.reason


def test_a_detectors_own_kind_of_a_thing_still_counts_as_that_thing():
    things = thing("chair", (0, 0, 0.5)), thing("gaming chair", (3, 0, 0.5))
    context = scene(*things, thing("shower curtain", (6, 0, 1)), kind=Kind.DENSE_DEPTH)
    assert answered(context, "How many chairs are there?").skill_answer == "2"
    assert answered(context, "How many curtains are there?").skill_answer is None


@pytest.mark.parametrize("verb", ["mounted", "hung", "installed"])
def test_a_verb_after_a_name_is_no_part_of_it(verb):
    context = scene(thing("clock", (0, 0, 1.5)), thing("door", (3, 0, 1), (1, 1, 2)))
    assert float(injected(context, f"How far from the door is the clock {verb}?")) == 2


@pytest.mark.models
def test_a_new_name_is_encoded_once_and_found_in_a_stored_context(tmp_path, monkeypatch):
    (looks,) = siglip.embed_names(["bidet"])
    bidet = {**seen("toilet", (0, 2, 0.3), (0.6, 0.4, 0.6), looks), "score": 0.3}
    Store(tmp_path).save(bathroom(bidet))
    question = "How tall is the bidet, in cm?"
    assert crossgate.ask("scene", question, store=tmp_path).skill_answer == "60"
    name_vectors._at_hand.cache_clear()
    monkeypatch.delattr(siglip, "embed_names")
    assert crossgate.ask("scene", question, store=tmp_path).skill_answer == "60"


@pytest.mark.models
@pytest.mark.parametrize("name", ["toilet seat", "toilet brush", "wet sink"])
def test_an_object_is_not_injected_for_its_part_or_for_a_description(name):
    assert answered(bathroom(), f"How tall is the {name}?").route == "video"


@pytest.mark.models
def test_the_shipped_vectors_are_the_models_own():
    assert set(name_vectors._at_hand()) == {*VOCABULARY, *COLOUR_NAMES.values()}, "run `make names`"
    names = [*VOCABULARY[::50], "red object"]
    np.testing.assert_allclose(siglip.embed_names(names), list(map(vector_of, names)), atol=1e-3)


def test_embeddings_are_stored_only_where_there_are_any(tmp_path):
    store, context = Store(tmp_path), bathroom()
    store.save(context)
    store.save(replace(scene(thing("bed", (0, 0, 0))), scene="boxes"))
    stored = store.load("scene").instances[1].appearance
    np.testing.assert_allclose(stored.embedding, context.instances[1].appearance.embedding)
    assert len(list(tmp_path.glob("scenes/*/*/embeddings.parquet"))) == 1
