"""The scene `room` of the released store has frames, and its input is gone."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

import crossgate
from crossgate import CrossgateError
from crossgate.answering.analysis.picking import pick
from crossgate.context import Store
from crossgate.generating.frames import Frames
from crossgate.pipeline.batch.run import open_batch
from crossgate.pipeline.batch.settings import AnswerSettings
from crossgate.vlm import VlmSettings, open_vlm
from tests.support import flip_a_bit, write_jsonl

MEASURED, FOR_THE_EYE = "How many sofas are there?", "Is this a cosy room?"


@pytest.fixture
def store(tmp_path):
    return shutil.copytree(Path(__file__).parents[1] / "context/format-1", tmp_path / "old")


@pytest.fixture
def frame(store):
    return next(store.glob("stages/frames/*/0000001.jpg"))


def lose_the_checksums(frame):
    frame.with_name("checksums.json").unlink()


@pytest.mark.parametrize("harm", [flip_a_bit, Path.unlink, lose_the_checksums])
@pytest.mark.parametrize("by_name", [True, False])
def test_the_measurement_is_the_answer_and_nothing_is_sent(store, frame, vllm, harm, by_name):
    scene = "room" if by_name else crossgate.load("room", store=store)
    harm(frame)
    row = crossgate.ask(scene, MEASURED, vlm=vllm.url, store=store)
    assert (row.route, row.prediction, row.skill_answer) == ("evidence", "1", "1")
    assert str(frame.parent) in row.reason and "the VLM was not asked" in row.reason
    with pytest.raises(CrossgateError, match="missing or damaged"):
        crossgate.ask(scene, FOR_THE_EYE, vlm=vllm.url, store=store)
    assert not vllm.seen


def test_an_input_that_cannot_mend_them_costs_no_measurement(store, frame, vllm, tmp_path):
    (junk := tmp_path / "room.mp4").write_text("junk")
    manifest = Store(store).manifest_path("room")
    manifest.write_text(json.dumps({**json.loads(manifest.read_text()), "path": str(junk)}))
    flip_a_bit(frame)
    assert crossgate.ask("room", MEASURED, vlm=vllm.url, store=store).prediction == "1"
    assert not vllm.seen


def test_a_batch_asks_again_once_they_are_mended(store, frame, vllm, tmp_path):
    rows = ({"scene": "room", "question": text} for text in (MEASURED, FOR_THE_EYE))
    files = write_jsonl(tmp_path / "q.jsonl", *rows), tmp_path / "a.jsonl"

    def answers():
        settings = AnswerSettings(VlmSettings(vllm.url, formalise=False))
        with open_batch(*files, Store(store), settings) as batch:
            batch.measuring("room", {})()
            for _, wait in batch.asking():
                with suppress(CrossgateError):
                    wait()
            return batch.answers

    flip_a_bit(frame)
    assert [(row.route, row.prediction) for row in answers()] == [
        ("evidence", "1"),
        ("error", None),
    ]
    assert not vllm.seen
    flip_a_bit(frame)
    assert [row.vlm_outcome for row in answers()] == ["answered"] * 2


def test_neither_a_pick_nor_a_training_set_takes_them(store, vllm):
    room = crossgate.load("room", store=store)
    for frame in store.glob("stages/frames/*/*.jpg"):
        flip_a_bit(frame)
    with open_vlm(VlmSettings(vllm.url)) as vlm, pytest.raises(CrossgateError, match="damaged"):
        pick(vlm, store, room, "the soft one", room.instances)
    assert not vllm.structured
    with pytest.raises(CrossgateError, match="damaged"):
        Frames.of(room, store, None)
