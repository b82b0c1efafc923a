"""llama.cpp and Ollama themselves, with SmolVLM2-256M. Each needs its program on the PATH."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress

import httpx
import pytest

from crossgate import CrossgateError, VlmSettings
from crossgate.vlm.server import ServerVlm
from tests.support import SMALL_VLM, wait_for

pytestmark = [pytest.mark.slow, pytest.mark.models]

SCHEMA = {
    "title": "Pick",
    "type": "object",
    "properties": {"pick": {"enum": [7]}},
    "required": ["pick"],
    "additionalProperties": False,
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    from tests.vlm.gguf_model import write_gguf

    return write_gguf(SMALL_VLM.removeprefix("hf:"), tmp_path_factory.mktemp("gguf"))


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serving(command, port, env=None):
    url = f"http://127.0.0.1:{port}/v1"

    def is_up():
        with suppress(httpx.TransportError):
            return httpx.post(f"{url}/chat/completions", trust_env=False).status_code != 503

    with subprocess.Popen(list(map(str, command)), env=env, stderr=subprocess.DEVNULL) as server:
        try:
            wait_for(is_up)
            yield url
        finally:
            server.terminate()


def check_replies(url, frames):
    for decoding in ("greedy", "paper"):
        vlm = ServerVlm(VlmSettings(url, model="smol", decoding=decoding, max_tokens=4))
        reply = vlm.reply([], "Describe a living room at length.")
        assert (reply.state, reply.completion_tokens) == ("cut_off", 4)
    vlm = ServerVlm(VlmSettings(url, model="smol"))
    assert vlm.reply(frames[:1], "Is this a room? Answer yes or no.").text
    assert "".join(vlm.reply([], "Pick one.", SCHEMA).text.split()) == '{"pick":7}'
    return vlm


@needs("llama-server")
def test_llama_cpp_answers_and_refuses_what_does_not_fit(files, frames, port):
    command = ["llama-server", "-m", files[0], "--mmproj", files[1], "-c", 1024, "--port", port]
    with serving(command, port) as url:
        vlm = check_replies(url, frames)
        with pytest.raises(CrossgateError, match="exceeds the available context"):
            vlm.reply(frames * 4, "Why?")


@needs("ollama")
def test_ollama_answers_and_is_caught_dropping_frames(files, frames, port, tmp_path):
    env = os.environ | {"HOME": str(tmp_path), "OLLAMA_HOST": f"127.0.0.1:{port}"}
    env |= {"OLLAMA_CONTEXT_LENGTH": "2048", "OLLAMA_NO_CLOUD": "1"}
    template = '"""<|im_start|>User: {{ .Prompt }}<end_of_utterance>\nAssistant:"""'
    (recipe := tmp_path / "Modelfile").write_text(
        f"FROM {files[0]}\nFROM {files[1]}\nTEMPLATE {template}\n"
    )
    with serving(["ollama", "serve"], port, env) as url:
        subprocess.run(["ollama", "create", "smol", "-f", recipe], env=env, check=True)
        vlm = check_replies(url, frames)
        assert vlm.reply(frames[:2], "Is this a room? Answer yes or no.").text
        with pytest.raises(CrossgateError, match="did not see all 3 frames"):
            vlm.reply(frames[:3], "Is this a room? Answer yes or no.")
