"""A real vLLM with SmolVLM2. docs/vlm.md says how to install one, and CROSSGATE_VLLM names it."""

import json
import os
import signal
import socket
import subprocess
from contextlib import suppress
from dataclasses import replace

import httpx
import pytest

import crossgate
from crossgate import VlmSettings
from crossgate.context import Store
from crossgate.pipeline.build.settings import BuildSettings
from crossgate.pipeline.maintenance.doctor import examine
from crossgate.vlm import Picture, chat
from tests.support import SMALL_VLM, wait_for, write_jsonl

PROGRAM, MODEL = os.environ.get("CROSSGATE_VLLM"), SMALL_VLM.removeprefix("hf:")
MAX_LENGTH, MAX_IMAGES = 4096, 4
ENVIRONMENT = os.environ | {
    "VLLM_CPU_KVCACHE_SPACE": "2",
    "VLLM_CPU_OMP_THREADS_BIND": "nobind",
    "VLLM_HOST_IP": "127.0.0.1",
    "VLLM_NO_USAGE_STATS": "1",
}
pytestmark = [
    pytest.mark.slow,
    pytest.mark.models,
    pytest.mark.skipif(not PROGRAM, reason="set CROSSGATE_VLLM to a vllm program"),
]


def engine(store):
    return [
        *("--enforce-eager", "--dtype", "float32", "--max-model-len", str(MAX_LENGTH)),
        *("--mm-processor-kwargs", '{"do_image_splitting":false}', "--skip-mm-profiling"),
        *("--limit-mm-per-prompt", json.dumps({"image": MAX_IMAGES})),
        *("--allowed-local-media-path", str(store)),
    ]


@pytest.fixture(scope="module")
def url(room_store):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    command = [PROGRAM, "serve", MODEL, "--host", "127.0.0.1", "--port", port, *engine(room_store)]

    def is_up():
        assert server.poll() is None
        with suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success

    with subprocess.Popen(command, env=ENVIRONMENT, start_new_session=True) as server:
        try:
            wait_for(is_up, 900)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)


@pytest.fixture
def questions(tmp_path):
    return write_jsonl(
        tmp_path / "q.jsonl",
        {"scene": "room", "question": "How many chairs are there?"},
        {"scene": "room", "question": "What colour is the sofa?", "options": ["red", "blue"]},
    )


def check(rows):
    assert [(row.route, row.vlm_outcome) for row in rows] == [
        ("evidence", "answered"),
        ("video", "answered"),
    ]
    # Held to a pattern, each reply is nothing but its answer.
    assert [row.reply for row in rows] == [row.prediction for row in rows]
    assert rows[0].prediction == "3" and rows[0].prompt_tokens > rows[0].completion_tokens > 0


def test_run_batch_takes_frames_by_path(questions, room_store, tmp_path):
    requests, results = tmp_path / "requests.jsonl", tmp_path / "results.jsonl"
    vlm = VlmSettings(f"requests:{requests}", frames=2, form="paths")
    crossgate.answer(questions, vlm=vlm, store=room_store)
    command = [PROGRAM, "run-batch", "-i", requests, "-o", results, "--model", MODEL]
    subprocess.run([*command, *engine(room_store)], env=ENVIRONMENT, check=True)
    check(crossgate.answer(questions, vlm=replace(vlm, vlm=f"results:{results}"), store=room_store))


def test_the_server_answers_a_batch(url, questions, room_store):
    vlm = VlmSettings(url, frames=2, formalise=False)
    check(crossgate.answer(questions, vlm=vlm, store=room_store))


@pytest.mark.parametrize(
    ("settings", "status"),
    [({"frames": 2}, "ok"), ({}, "problem"), ({"frames": 2, "decoding": "paper"}, "problem")],
)
def test_doctor_tells_which_settings_the_server_takes(url, settings, status):
    findings = examine(BuildSettings(), VlmSettings(url, **settings), Store())
    assert [one.status for one in findings if one.topic == "server"] == [status]


@pytest.mark.parametrize(
    ("count", "settings", "changes"),
    [
        (1, {}, {}),
        (1, {"form": "paths"}, {}),
        (1, {"decoding": "paper"}, {}),
        (0, {}, {"structured_outputs": {"regex": "[AB]"}}),
        (0, {}, {"structured_outputs": {"regex": "[AB"}}),
        (MAX_IMAGES + 1, {}, {}),
        (2, {"form": "video"}, {}),
        (0, {}, {"max_completion_tokens": MAX_LENGTH + 1}),
        (0, {}, {"top_p": 0}),
        (0, {}, {"model": "another"}),
    ],
)
def test_the_stand_in_gives_the_real_servers_status(
    url, vllm, room_store, count, settings, changes
):
    vllm.models, vllm.max_model_len = [MODEL], MAX_LENGTH
    vllm.max_images, vllm.media_path = MAX_IMAGES, room_store
    frames = sorted(room_store.glob("stages/frames/*/*.jpg"))[:count]
    pictures = [Picture(path, float(time)) for time, path in enumerate(frames)]
    body = chat.request_body(pictures, "Why?", MODEL, VlmSettings(url, max_tokens=2, **settings))
    real, stand_in = (
        httpx.post(f"{at}/chat/completions", json=body | changes, timeout=600, trust_env=False)
        for at in (url, vllm.url)
    )
    assert real.status_code == stand_in.status_code, real.text
    if real.is_success:
        assert chat.read_response(real.json()).text
        assert stand_in.json()["choices"][0].keys() <= real.json()["choices"][0].keys()
