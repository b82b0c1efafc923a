"""A model behind an OpenAI-compatible server: vLLM, llama.cpp, Ollama or a hosted API."""

from collections.abc import Callable, Hashable, Sequence
from http import HTTPStatus
from threading import Lock
from typing import Any

from crossgate._errors import CrossgateError
from crossgate.vlm import chat
from crossgate.vlm.connection import Connection, ServerError
from crossgate.vlm.dialect import Dialect
from crossgate.vlm.interface import Picture, Reply, Schema
from crossgate.vlm.settings import VlmSettings

_MAX_OFFER_LENGTH = 400


class ServerVlm:
    is_offline = False

    def __init__(self, settings: VlmSettings, argument: str = "") -> None:
        self.frames = settings.frames or chat.DEFAULT_FRAMES
        self.concurrency = settings.concurrency
        self._settings = settings
        self._connection = Connection(settings.vlm.strip(), settings.timeout)
        owners = self._owners()
        # It takes every field that we send, and refuses a request that it cannot read whole.
        self._is_vllm = set(owners.values()) == {"vllm"}
        dialect = Dialect(self._connection, may_raise_limit=settings.max_tokens is None)
        self._complete: Callable[[dict[str, Any]], Reply] = (
            self._connection.complete if self._is_vllm else dialect.complete
        )
        self._sees_all: dict[Hashable, bool] = {}
        self._checking = Lock()
        self.model = self._choose_model(list(owners))
        # Its address is left out, as a server that is started again often gets another.
        self.identity = settings.identity(self.model, self.frames)

    def reply(
        self,
        pictures: Sequence[Picture],
        prompt: str,
        schema: Schema | None = None,
        pattern: str | None = None,
    ) -> Reply:
        pattern = pattern if self._is_vllm else None
        body = chat.request_body(pictures, prompt, self.model, self._settings, schema, pattern)
        reply = self._complete(body)
        if pictures and reply.prompt_tokens and not self._is_vllm:
            # Requests of about one length fare alike, so one of them is checked.
            length = len(pictures), pictures[0].open().size, len(prompt).bit_length()
            if not self._saw_every_frame(body, reply.prompt_tokens, length):
                raise CrossgateError(
                    f"The VLM server at {self._connection.url} did not see all {len(pictures)} "
                    f"frames: it counted {reply.prompt_tokens} tokens, and no fewer with one frame "
                    "less. Lower --vlm-frames, or give the server a longer context (for Ollama, "
                    "OLLAMA_CONTEXT_LENGTH) and a model that takes pictures."
                )
        return reply

    def _saw_every_frame(self, body: dict[str, Any], tokens: int, length: Hashable) -> bool:
        """A frame's tokens differ by model. But a frame that was seen takes some."""
        with self._checking:
            if length not in self._sees_all:
                fewer = self._complete(chat.without_first_frame(body)).prompt_tokens or 0
                self._sees_all[length] = fewer < tokens
            return self._sees_all[length]

    def _owners(self) -> dict[str, object]:
        """By model. Asking now shows, before any long work, that the server takes our key."""
        try:
            listing = self._connection.models()
            return {str(card["id"]): card.get("owned_by") for card in listing["data"] or ()}
        except ServerError as error:
            # Some servers have no list, and some keys may not read it.
            is_unlisted = error.status in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND)
            if is_unlisted and self._settings.model:
                return {}
            raise
        except (LookupError, TypeError) as error:
            url = self._connection.url
            raise CrossgateError(f"{url} is not an OpenAI-compatible server.") from error

    def _choose_model(self, served: list[str]) -> str:
        asked = self._settings.model
        if asked in served or (asked is None and len(served) == 1):
            return asked or served[0]
        names = self._connection.credentials.hidden_in(", ".join(served))
        offer = names[:_MAX_OFFER_LENGTH] or "no model"
        advice = f"The server at {self._connection.url} has {offer}. Name one with --vlm-model."
        if asked is None or self._is_vllm:
            raise CrossgateError(advice)
        # Gemini lists NAME as models/NAME, Ollama as NAME:latest, and llama.cpp takes any name.
        if not {f"models/{asked}", f"{asked}:latest"} & {*served}:
            try:
                self._complete(chat.request_body([], "Say yes.", asked, self._settings))
            except ServerError as error:
                raise CrossgateError(f"{error} {advice}" if served else str(error)) from None
        return asked
