import json
import shutil
import threading

import pytest

import crossgate
from crossgate import CrossgateError, VlmSettings
from tests.strict_vllm import Rejected
from tests.support import cli, write_jsonl

QUESTIONS = ["How many chairs?", "How many pianos?", "How many cats?", "How many dogs?"]


@pytest.fixture
def questions(tmp_path):
    return write_jsonl(tmp_path / "q.jsonl", *({"scene": "room", "question": q} for q in QUESTIONS))


def by_topic(prompt):
    if "dogs" in prompt:
        raise Rejected("no dogs")
    if "cats" in prompt:
        return {"content": None, "reasoning": "Perhaps 9", "finish_reason": "length"}
    return {"content": "3" if "Measured" in prompt else "0", "reasoning": "Perhaps 9"}


def outcomes(rows):
    return [(row.route, row.vlm_outcome, row.prediction) for row in rows]


EXPECTED = [
    ("evidence", "answered", "3"),
    ("video", "answered", "0"),
    ("video", "cut_off", None),
    ("error", None, None),
]


def test_vllm_is_asked_concurrently_and_rows_keep_their_order(vllm, questions, room_store):
    all_here = threading.Barrier(len(QUESTIONS), timeout=30)
    vllm.say = lambda prompt: (all_here.wait(), by_topic(prompt))[1]
    rows = crossgate.answer(questions, vlm=vllm.url, store=room_store)
    assert outcomes(rows) == EXPECTED
    assert (rows[0].reply, rows[0].reasoning) == ("3", "Perhaps 9")
    assert "no dogs" in rows[3].reason
    assert {seen["parts"].count("image_url") for seen in vllm.seen} == {24}


def test_a_vllm_offline_batch_gives_the_same_rows(vllm, questions, store, tmp_path):
    vllm.say = by_topic
    requests, results = tmp_path / "requests.jsonl", tmp_path / "results.jsonl"
    rows = crossgate.answer(questions, vlm=f"requests:{requests}", store=store)
    assert {(row.vlm_outcome, row.prediction) for row in rows} == {("pending", None)}
    vllm.run_batch(requests, results)
    moved = shutil.move(store, tmp_path / "moved")
    assert outcomes(crossgate.answer(questions, vlm=f"results:{results}", store=moved)) == EXPECTED

    with pytest.raises(CrossgateError, match="no result for this question"):
        other_frames = VlmSettings(f"results:{results}", frames=4)
        crossgate.ask("room", QUESTIONS[0], vlm=other_frames, store=moved)
    with pytest.raises(CrossgateError, match="also an input"):
        crossgate.answer(questions, vlm=f"requests:{questions}", store=moved)


def test_vllm_is_skipped_above_a_confidence_and_the_saving_is_reported(
    vllm, questions, room_store, tmp_path, prefect_server
):
    out = tmp_path / "a.jsonl"
    options = ["--vlm", vllm.url, "--skip-vlm-above", 0.9, "--vlm-frames", 2, "--vlm-max-tokens", 7]
    done = cli(
        "answer",
        questions,
        "--out",
        out,
        *options,
        "--store",
        room_store,
        "--server",
        prefect_server,
    )
    assert "Saved 1 of 4 VLM calls." in done.stderr
    first = json.loads(out.read_text().splitlines()[0])
    assert (first["prediction"], first["vlm_outcome"]) == ("3", "skipped")
    assert [(len(s["parts"]), s["body"]["max_completion_tokens"]) for s in vllm.seen] == [
        (3, 7)
    ] * 3
