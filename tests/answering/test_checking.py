"""A VLM's verdicts on doubtful objects, in a room whose objects have embeddings."""

import json
from dataclasses import replace

import pytest

import crossgate
from crossgate.answering.checking import check_objects
from crossgate.context import Appearance, Kind, Store
from crossgate.correcting.verdicts import read_checks
from crossgate.vlm import VlmSettings, open_vlm
from crossgate.vocabulary.matching import THINGS
from crossgate.vocabulary.name_vectors import vector_of
from tests.support import write_jsonl

COUNT = "How many chairs are there?"


class Eye:
    """It names each marked object by the room's true labels, or as it is told to."""

    def __init__(self, context, instead=lambda label, options: label):
        labels = {one.id: one.label for one in context.instances}
        self.labels = {seen.box_xyxy: labels[seen.instance] for seen in context.observations}
        self.instead, self.shown = instead, []

    def reply(self, pictures, prompt, schema):
        if "What is the object" not in prompt:
            return "0"
        options = schema["properties"]["object"]["enum"]
        self.shown.append(self.labels[pictures[0].mark])
        return json.dumps({"object": self.instead(self.shown[-1], options)})


def doubted(store, *, by_looks=True):
    """Stores the room with one chair in doubt, and gives it as it truly is."""
    true = Store(store).load("room")
    chair = next(one for one in true.instances if one.label == "chair")
    instances = []
    for one in true.instances:
        score = 0.3 if one is chair else 0.99
        looks = Appearance(vector_of(one.label), score) if by_looks else None
        instances.append(replace(one, score=score, appearance=looks))
    contract = replace(true.contract, kind=Kind.DENSE_DEPTH, searched=THINGS)
    made = replace(true.provenance, key="doubted")
    Store(store).save(replace(true, instances=instances, contract=contract, provenance=made))
    return true, chair.id


def score_of(number, store):
    return next(i.score for i in crossgate.load("room", store=store).instances if i.id == number)


@pytest.mark.parametrize("by_looks", [True, False])
def test_a_doubtful_object_is_shown_once_and_then_counts(store, by_looks):
    true, _ = doubted(store, by_looks=by_looks)
    eye = Eye(true)
    assert crossgate.ask("room", COUNT, store=store).skill_answer == "2"
    assert crossgate.ask("room", COUNT, vlm=eye, store=store).skill_answer == "3"
    asked = len(eye.shown)
    crossgate.ask("room", COUNT, vlm=eye, store=store)
    assert len(eye.shown) == asked == len(true.instances)
    assert crossgate.ask("room", COUNT, store=store).skill_answer == "3"


def test_a_model_that_cannot_name_sure_objects_changes_nothing(store):
    true, chair = doubted(store)
    eye = Eye(true, lambda label, options: next(one for one in options if one != label))
    crossgate.ask("room", COUNT, vlm=eye, store=store)
    assert len(eye.shown) == len(true.instances) - 1
    assert score_of(chair, store) == 0.3


def test_a_model_that_is_hardly_better_than_guessing_is_asked_no_more(store):
    true, _ = doubted(store)
    eye = Eye(true)
    eye.instead = lambda label, options: label if len(eye.shown) <= 2 else "none of these"
    crossgate.ask("room", COUNT, vlm=eye, store=store)
    checks = read_checks(Store(store), "room", "doubted")
    assert checks.accuracy_of(checks.checks[0].model) > 0
    assert len(eye.shown) == len(true.instances) - 1


def test_none_of_these_lowers_an_object_and_a_person_overrules_that(store):
    true, chair = doubted(store)
    eye = Eye(true)
    eye.labels |= {s.box_xyxy: "none of these" for s in true.observations if s.instance == chair}
    with open_vlm(VlmSettings(eye)) as model:
        assert check_objects(model, Store(store), "room")
    assert score_of(chair, store) < 0.1
    crossgate.correct("room", "rename", chair, "chair", store=store)
    assert crossgate.ask("room", COUNT, store=store).skill_answer == "3"


def test_an_answer_that_turns_on_no_doubt_shows_nothing_and_nor_does_no_check(store):
    eye = Eye(doubted(store)[0])
    crossgate.ask("room", "How far is the sofa from the tv?", vlm=eye, store=store)
    crossgate.ask("room", COUNT, vlm=VlmSettings(eye, check=False), store=store)
    assert not eye.shown


def test_a_batch_with_checks_resumes_and_repeats(store, tmp_path, caplog):
    eye, out = Eye(doubted(store)[0]), tmp_path / "out.jsonl"
    write_jsonl(questions := tmp_path / "q.jsonl", {"scene": "room", "question": COUNT})
    first = crossgate.answer(questions, out=out, vlm=eye, store=store)
    with caplog.at_level("INFO", "crossgate"):
        assert crossgate.answer(questions, out=out, vlm=eye, store=store) == first
    assert first[0].skill_answer == "3"
    assert "1 rows are taken" in caplog.text


def test_verdicts_do_not_outlive_the_numbers_that_they_refer_to(store):
    true, chair = doubted(store)
    crossgate.ask("room", COUNT, vlm=Eye(true), store=store)
    built = Store(store).load("room")
    Store(store).save(replace(built, provenance=replace(built.provenance, key="rebuilt")))
    assert score_of(chair, store) == 0.3
