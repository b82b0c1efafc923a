"""Stand-ins for the hosted APIs, from the errors that their users report, and for Ollama."""

import pytest

import crossgate
from crossgate import CrossgateError, VlmSettings
from crossgate.context import Store
from crossgate.pipeline.build.settings import BuildSettings
from crossgate.pipeline.maintenance.doctor import examine
from crossgate.vlm.server import ServerVlm
from tests.strict_vllm import Rejected, StrictVllm, require
from tests.support import write_jsonl


class OtherServer(StrictVllm):
    name, listed = "", ""

    def __init__(self):
        super().__init__()
        self.owner, self.models, self.bodies = "other", [self.listed or self.name, "another"], []

    def complete(self, body):
        self.bodies.append(body)
        require(body["model"] == self.name, "The model does not exist.", 404)
        self.check(body)
        response = super().complete(body | {"model": None})
        self.amend(body, response["choices"][0], response["usage"])
        return response

    def check(self, body):
        pass

    def amend(self, body, choice, usage):
        pass


class Gpt4(OtherServer):
    name = "gpt-4.1"

    def check(self, body):
        require("top_k" not in body, "Unrecognized request argument supplied: top_k")
        has_both = {"max_tokens", "max_completion_tokens"} <= body.keys()
        require(not has_both, "Setting both limits at the same time is not supported.")


class Gpt5(Gpt4):
    name = "gpt-5"

    def check(self, body):
        super().check(body)
        require("max_tokens" not in body, "Unsupported: 'max_tokens'. Use 'max_completion_tokens'.")
        require(body.get("temperature", 1) == 1, "Unsupported value: 'temperature' must be 1.")
        require("top_p" not in body, "Unsupported parameter: 'top_p'.")

    def amend(self, body, choice, usage):
        if body["max_completion_tokens"] < 1000:
            choice |= {"message": {"content": ""}, "finish_reason": "length"}


class Gemini(OtherServer):
    name, listed = "gemini-3-flash", "models/gemini-3-flash"

    def check(self, body):
        if unknown := body.keys() & {"seed", "top_k"}:
            error = Rejected(" ".join(f'Unknown name "{one}".' for one in unknown))
            error.body = [error.body]
            raise error


class Ollama(OtherServer):
    """It keeps the last frames that fit, as test_real_servers.py finds of the real one."""

    name, listed, fitting = "llava", "llava:latest", 6

    def amend(self, body, choice, usage):
        frames = sum(part["type"] == "image_url" for part in body["messages"][0]["content"])
        usage["prompt_tokens"] = 20 + 64 * min(frames, self.fitting)


def client(server, **settings):
    return ServerVlm(VlmSettings(server.url, **{"model": server.name} | settings))


@pytest.mark.parametrize("decoding", ["greedy", "paper"])
@pytest.mark.parametrize("kind", [Gpt4, Gpt5, Gemini, Ollama])
def test_a_url_and_a_name_are_enough_and_what_was_learnt_is_kept(kind, decoding, frames):
    with kind() as server:
        vlm = client(server, decoding=decoding)
        assert vlm.reply(frames, "Why?", pattern="[0-9]+").text == "42"
        server.bodies.clear()
        assert vlm.reply(frames, "How?").text == "42"
        (body,) = server.bodies
        assert ("temperature" in body) == (kind is not Gpt5 or decoding == "paper")
        assert ("max_tokens" in body) == (kind is not Gpt5)


def test_a_limit_that_the_user_set_is_kept(frames):
    with Gpt5() as server:
        assert client(server, max_tokens=9).reply(frames, "Why?").state == "cut_off"


def test_a_name_that_is_not_listed_is_tried_before_any_work():
    with Gpt4() as server:
        with pytest.raises(CrossgateError, match=r"does not exist.*has gpt-4\.1, another"):
            client(server, model="gpt-41")
        server.models = ["model.gguf"]
        assert client(server).model == "gpt-4.1"


@pytest.mark.parametrize("fitting", [0, 2, 5])
def test_dropped_frames_are_noticed_by_doctor_and_in_a_run(fitting, room_store, tmp_path):
    rows = ({"scene": "room", "question": f"Why is it {n}?"} for n in range(3))
    questions = write_jsonl(tmp_path / "q.jsonl", *rows)
    with Ollama() as server:
        server.fitting, vlm = fitting, VlmSettings(server.url, model="llava", frames=6)
        (found,) = (one for one in examine(BuildSettings(), vlm, Store()) if one.topic == "server")
        assert found.status == "problem" and "did not see all 6 frames" in found.text
        for row in crossgate.answer(questions, vlm=vlm, store=room_store):
            assert (row.route, row.prediction) == ("error", None) and "--vlm-frames" in row.reason


def test_a_rate_limit_is_waited_out_for_minutes(vllm, frames, monkeypatch):
    pauses = []
    monkeypatch.setattr("time.sleep", pauses.append)
    vllm.faults, vllm.sent_headers = [429] * 8, {}
    assert ServerVlm(VlmSettings(vllm.url)).reply(frames, "Why?").text == "42"
    assert sum(pauses) > 120
    pauses.clear()
    vllm.faults, vllm.sent_headers = [429] * 20, {"Retry-After": "7"}
    with pytest.raises(CrossgateError, match="answered 429"):
        ServerVlm(VlmSettings(vllm.url)).reply(frames, "Why?")
    assert pauses == [7] * 8
