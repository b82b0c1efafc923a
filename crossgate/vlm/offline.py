"""The two ends of `vllm run-batch`: a file of requests, and the file of results made from it.

A request's id is a hash of its frames and prompt. So results may come in any order, and one that
was made for other frames or other evidence is never taken.
"""

import json
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from pydantic import BaseModel

from crossgate._errors import CrossgateError
from crossgate._files import key_of, output, read_rows, user_path
from crossgate.vlm import chat
from crossgate.vlm.interface import Picture, Reply, Schema
from crossgate.vlm.settings import VlmSettings


def _request_id(pictures: Sequence[Picture], prompt: str) -> str:
    # A frame's folder is named by its content, wherever the store lies.
    return key_of([(p.path.parts[-2:], p.time, *(p.mark or ())) for p in pictures], prompt)


class RequestWriter:
    concurrency, is_offline = 1, True

    def __init__(self, argument: str, settings: VlmSettings) -> None:
        self.frames = settings.frames or chat.DEFAULT_FRAMES
        self.identity = settings.identity(settings.model, self.frames)
        self._path, self._settings = user_path(argument), settings
        self._written: set[str] = set()

    def __enter__(self) -> None:
        self._held = ExitStack()
        draft = self._held.enter_context(output(self._path))
        self._file = self._held.enter_context(draft.open("w"))

    def __exit__(self, *error: Any) -> None:
        self._held.__exit__(*error)

    def reply(
        self, pictures: Sequence[Picture], prompt: str, schema: Schema | None = None
    ) -> Reply:
        custom_id = _request_id(pictures, prompt)
        if custom_id not in self._written:
            body = chat.request_body(pictures, prompt, self._settings.model, self._settings)
            request = {"custom_id": custom_id, "method": "POST", "url": "/v1/chat/completions"}
            self._file.write(json.dumps({**request, "body": body}) + "\n")
            self._written.add(custom_id)
        return Reply(state="pending")


class _Result(BaseModel):
    custom_id: str
    response: dict[str, Any] | None
    error: Any = None


class ResultReader:
    concurrency, is_offline = 1, True

    def __init__(self, argument: str, settings: VlmSettings) -> None:
        self.frames = settings.frames or chat.DEFAULT_FRAMES
        self.identity = settings.identity(settings.model, self.frames)
        self._path = user_path(argument)
        self._results: dict[str, _Result] = {}
        for result in read_rows(self._path, _Result):
            # Where the results of a second run were appended, a success outranks a failure.
            if not result.error or result.custom_id not in self._results:
                self._results[result.custom_id] = result

    def reply(
        self, pictures: Sequence[Picture], prompt: str, schema: Schema | None = None
    ) -> Reply:
        result = self._results.get(_request_id(pictures, prompt))
        if result is None:
            raise CrossgateError(
                f"{self._path} has no result for this question. Were the requests written from "
                "the same questions, contexts and --vlm-frames?"
            )
        if result.error or not result.response:
            raise CrossgateError(f"The batch request failed: {chat.error_text(result.error)}")
        return chat.read_response(result.response.get("body"))
