"""JSON to and from a VLM's server, with its own key, retries and errors that hold no secret."""

import json
import weakref
from contextlib import suppress
from dataclasses import replace
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

import httpx
from tenacity import RetryCallState, Retrying, retry_if_exception, wait_exponential_jitter

from crossgate._errors import CrossgateError
from crossgate._progress import log
from crossgate.vlm import chat, credentials
from crossgate.vlm.interface import Reply

_TRIES, _PAUSE = 4, wait_exponential_jitter(multiplier=0.5, jitter=0.25)
# Quotas are by the minute, so these pauses add up to three.
_RATE_LIMITED_TRIES, _RATE_LIMITED_PAUSE = 9, wait_exponential_jitter(max=60)
_LONGEST_PAUSE = 120.0
_CONNECT_SECONDS = 10.0
_MAX_ERROR_LENGTH = 400
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


class ServerError(CrossgateError):
    """`status` is None if no response came. `words` are the server's own."""

    def __init__(
        self, message: str, response: httpx.Response | None = None, words: str = ""
    ) -> None:
        super().__init__(message)
        self.words = words
        self.status = response.status_code if response else None
        self.pause = _pause_asked_for(response) if response else None
        # OpenAI gives the status of a rate limit for an empty account too.
        is_spent = response is not None and b"insufficient_quota" in response.content
        self.is_rate_limit = self.status == HTTPStatus.TOO_MANY_REQUESTS and not is_spent
        self.may_pass = self.is_rate_limit or self.status in (None, 408, 409, *range(500, 600))


class Connection:
    def __init__(self, url: str, timeout: float | None) -> None:
        self.url, self._timeout = _base_url(url), timeout
        self.credentials = credentials.Credentials.for_server(self.url)
        # It follows no redirect, which would take the frames to a server that nobody named.
        self._client = httpx.Client(
            headers=self.credentials.headers,
            limits=httpx.Limits(max_connections=None),
            trust_env=urlsplit(self.url).hostname not in _THIS_MACHINE,
        )
        weakref.finalize(self, self._client.close)

    def models(self) -> Any:
        patience = min(_CONNECT_SECONDS, self._timeout or _CONNECT_SECONDS)
        return _retrying()(self._send, "GET", "models", patience)

    def complete(self, body: dict[str, Any]) -> Reply:
        def attempt() -> Reply:
            return chat.read_response(self._send("POST", "chat/completions", self._timeout, body))

        reply = _retrying()(attempt)
        reasoning = reply.reasoning and self.credentials.hidden_in(reply.reasoning)
        return replace(reply, text=self.credentials.hidden_in(reply.text), reasoning=reasoning)

    def _send(self, method: str, path: str, patience: float | None, body: Any = None) -> Any:
        opening = f"The VLM server at {self.url}"
        timeout = httpx.Timeout(patience, connect=_CONNECT_SECONDS)
        # The library's own errors hold the request, key and all, so none is chained.
        try:
            response = self._client.request(
                method, f"{self.url}/{path}", json=body, timeout=timeout
            )
        except httpx.TimeoutException:
            seconds = patience or _CONNECT_SECONDS
            raise ServerError(f"{opening} did not answer within {seconds:g} s.") from None
        except (httpx.RequestError, httpx.InvalidURL):
            advice = "Is it running, and done loading its model?"
            raise ServerError(f"{opening} cannot be reached. {advice}") from None
        text = response.content.decode(errors="replace")
        if not response.is_success:
            words = self.credentials.hidden_in(_message_in(text))
            problem = self._problem(response.status_code, words)
            raise ServerError(f"{opening} {problem}", response, words)
        try:
            return json.loads(text)
        except (RecursionError, ValueError):
            raise CrossgateError(f"{opening} sent a response that cannot be read.") from None

    def _problem(self, status: int, words: str) -> str:
        if status != HTTPStatus.UNAUTHORIZED:
            return f"answered {status}: {words[:_MAX_ERROR_LENGTH]}"
        variable = self.credentials.variable
        refusal = f"refused the key in {variable}" if variable else "wants a key"
        return f"{refusal}. {credentials.ADVICE}"


def _message_in(text: str) -> str:
    with suppress(RecursionError, ValueError):
        return chat.error_text(json.loads(text))
    return chat.error_text(text)


def _retrying() -> Retrying:
    return Retrying(
        retry=retry_if_exception(_may_pass),
        stop=_has_tried_enough,
        wait=_next_pause,
        before_sleep=_note_long_pause,
        reraise=True,
    )


def _may_pass(error: BaseException) -> bool:
    return error.may_pass if isinstance(error, ServerError) else type(error) is chat.UnfinishedError


def _server_error(state: RetryCallState) -> ServerError | None:
    error = state.outcome and state.outcome.exception()
    return error if isinstance(error, ServerError) else None


def _is_rate_limited(state: RetryCallState) -> bool:
    error = _server_error(state)
    return error is not None and error.is_rate_limit


def _has_tried_enough(state: RetryCallState) -> bool:
    return state.attempt_number >= (_RATE_LIMITED_TRIES if _is_rate_limited(state) else _TRIES)


def _next_pause(state: RetryCallState) -> float:
    error = _server_error(state)
    if error and error.pause:
        return error.pause
    return _RATE_LIMITED_PAUSE(state) if _is_rate_limited(state) else _PAUSE(state)


def _note_long_pause(state: RetryCallState) -> None:
    if state.upcoming_sleep > _CONNECT_SECONDS:
        log.info("The VLM server is busy. Asking again in %.0f s.", state.upcoming_sleep)


def _pause_asked_for(response: httpx.Response) -> float | None:
    with suppress(ValueError):
        seconds = float(response.headers.get("Retry-After", ""))
        return min(seconds, _LONGEST_PAUSE) if seconds > 0 else None
    return None


def _base_url(text: str) -> str:
    try:
        url = urlsplit(text)
        valid = bool(url.hostname) and url.port != 0 and text.isprintable()
    except ValueError:
        valid = False
    if not valid:
        raise CrossgateError("--vlm is not a valid URL. Write it as http://HOST:PORT/v1.")
    if "@" in url.netloc or url.query or url.fragment:
        raise CrossgateError(f"The --vlm URL must hold no key or query. {credentials.ADVICE}")
    path = url.path.rstrip("/").removesuffix("/chat/completions")
    return url._replace(path=path or "/v1").geturl()
