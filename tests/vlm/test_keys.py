"""A key goes only to the server that it is meant for."""

import pytest

from crossgate import CrossgateError, VlmSettings
from crossgate.vlm.server import ServerVlm
from tests.strict_vllm import StrictVllm

SECRETS = {
    "OPENAI_API_KEY": "secret-openai",
    "OPENAI_ADMIN_KEY": "secret-admin",
    "OPENAI_ORG_ID": "secret-organisation",
    "OPENAI_PROJECT_ID": "secret-project",
    "OPENAI_CUSTOM_HEADERS": "X-Gateway: secret-gateway\n",
    "GEMINI_API_KEY": "secret-gemini",
}


@pytest.fixture
def secrets(vllm, monkeypatch):
    for name, value in SECRETS.items():
        monkeypatch.setenv(name, value)


def secrets_sent(server, frames):
    server.heard.clear()
    ServerVlm(VlmSettings(server.url)).reply(frames[:1], "Why?")
    return {value for headers in server.heard for value in headers.values() if "secret" in value}


def test_another_server_gets_nothing_of_openais(vllm, frames, secrets, monkeypatch):
    assert secrets_sent(vllm, frames) == set()
    monkeypatch.setenv("VLLM_API_KEY", "secret-vllm")
    assert secrets_sent(vllm, frames) == {"Bearer secret-vllm"}
    monkeypatch.setenv("VLLM_BASE_URL", "http://127.0.0.1:1/v1")
    assert secrets_sent(vllm, frames) == set()


def test_the_server_that_openais_settings_name_gets_them(vllm, frames, secrets, monkeypatch):
    monkeypatch.setenv("VLLM_API_KEY", "secret-vllm")
    monkeypatch.setenv("OPENAI_BASE_URL", vllm.url)
    assert secrets_sent(vllm, frames) == {
        "Bearer secret-openai",
        "secret-organisation",
        "secret-project",
        "secret-gateway",
    }


@pytest.mark.parametrize(
    ("url", "address", "key"),
    [
        ("https://api.openai.com/v1", "10.0.0.1", "secret-openai"),
        ("https://API.openai.com:443/v1", "1.1.1.1", "secret-openai"),
        ("http://api.openai.com/v1", "1.1.1.1", ""),
        ("https://api.openai.com.example.org/v1", "1.1.1.1", ""),
        ("https://generativelanguage.googleapis.com/v1beta/openai", "1.1.1.1", "secret-gemini"),
        ("https://hosted.example.org/v1", "1.1.1.1", ""),
        ("http://vllm:8000/v1", "172.18.0.2", "secret-vllm"),
    ],
)
def test_each_server_has_its_own_key(secrets, monkeypatch, url, address, key):
    from crossgate.vlm.credentials import Credentials

    monkeypatch.setenv("VLLM_API_KEY", "secret-vllm")
    monkeypatch.setattr("socket.getaddrinfo", lambda *_: [(2, 1, 6, "", (address, 0))])
    assert Credentials.for_server(url).key == key


def test_frames_follow_no_redirect_and_take_no_proxy_to_this_machine(vllm, frames, monkeypatch):
    with StrictVllm() as other:
        monkeypatch.setenv("http_proxy", other.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        vllm.faults, vllm.sent_headers = [307], {"Location": f"{other.url}/chat/completions"}
        with pytest.raises(CrossgateError, match="answered 307"):
            ServerVlm(VlmSettings(vllm.url)).reply(frames[:1], "Why?")
        assert not other.heard
