"""Which of the environment's keys is meant for a server. No other is sent to it."""

import os
from dataclasses import dataclass, field
from typing import Self

from crossgate._addresses import is_on_own_network, is_same_server
from crossgate._errors import CrossgateError

_OPENAI = "https://api.openai.com"
_GEMINI = "https://generativelanguage.googleapis.com"
_OPENAI_HEADERS = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}

ADVICE = (
    "Set VLLM_API_KEY for a server on your own network, and VLLM_BASE_URL too for one elsewhere. "
    "OPENAI_API_KEY goes only to OpenAI or to OPENAI_BASE_URL, and GEMINI_API_KEY only to Gemini."
)


@dataclass(frozen=True)
class Credentials:
    variable: str | None = None
    """The one that holds the key."""
    key: str = field(default="", repr=False)
    headers: dict[str, str] = field(default_factory=dict, repr=False)

    @classmethod
    def for_server(cls, url: str) -> Self:
        variable = _variable_for(url)
        if variable is None:
            return cls()
        key = _setting(variable)
        headers = {"Authorization": f"Bearer {key}"}
        if variable == "OPENAI_API_KEY":
            headers |= _openai_headers()
        sent = "".join([*headers, *headers.values()])
        if not (sent.isascii() and sent.isprintable()):
            raise CrossgateError("The API key, or a header, holds a character that none can.")
        return cls(variable, key, headers)

    def hidden_in(self, text: str) -> str:
        # A placeholder as short as "x" or "EMPTY" is no secret, and may be part of an answer.
        return text.replace(self.key, "[API key]") if len(self.key) > len("EMPTY") else text


def _setting(name: str) -> str:
    return os.environ.get(name, "").strip()


def _variable_for(url: str) -> str | None:
    servers = {
        "VLLM_API_KEY": _setting("VLLM_BASE_URL"),
        "OPENAI_API_KEY": _setting("OPENAI_BASE_URL") or _OPENAI,
        "GEMINI_API_KEY": _GEMINI,
    }
    for variable, server in servers.items():
        if _setting(variable) and is_same_server(url, server):
            return variable
    is_unplaced = _setting("VLLM_API_KEY") and not servers["VLLM_API_KEY"]
    # A company's gateway can give a hosted API a private address.
    is_hosted = any(is_same_server(url, server) for server in (_OPENAI, _GEMINI))
    return "VLLM_API_KEY" if is_unplaced and not is_hosted and is_on_own_network(url) else None


def _openai_headers() -> dict[str, str]:
    """As OpenAI's own client reads them."""
    headers = {header: _setting(name) for header, name in _OPENAI_HEADERS.items()}
    for line in _setting("OPENAI_CUSTOM_HEADERS").splitlines():
        header, _, value = line.partition(":")
        headers[header.strip()] = value.strip()
    return {header: value for header, value in headers.items() if value}
