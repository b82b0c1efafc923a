"""Chat-completion requests and responses, as vLLM's server and its `run-batch` take them."""

import base64
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from crossgate._errors import CrossgateError
from crossgate.vlm.interface import Picture, Reply, Schema
from crossgate.vlm.settings import VlmSettings

DEFAULT_FRAMES = 64

# A server tokenises our text together with its own markers, such as <|im_end|> or </think>.
_MARKER = re.compile(r"<(?=[^\s<>]{1,60}>)")
_INDICES_A_SECOND = 1000


class UnfinishedError(CrossgateError):
    """The server gave up on a reply. Asking again may work."""


def request_body(
    pictures: Sequence[Picture],
    prompt: str,
    model: str | None,
    settings: VlmSettings,
    schema: Schema | None = None,
    pattern: str | None = None,
) -> dict[str, Any]:
    """The video comes first, so that the server's prefix cache serves every question on it."""
    decoding = settings.decoded_with(structured=bool(schema))
    times = [picture.time for picture in pictures if picture.time is not None]
    body: dict[str, Any] = {
        "model": model,
        "temperature": decoding.temperature,
        "max_completion_tokens": decoding.max_tokens,
    }
    if decoding.temperature:
        body |= {"top_p": decoding.top_p, "top_k": decoding.top_k, "seed": 0}

    if schema:
        form = {"name": schema["title"].strip("_"), "schema": schema}
        body["response_format"] = {"type": "json_schema", "json_schema": form}
    # The paper does not constrain, and without a reasoning parser this would stop a model thinking.
    elif pattern and not decoding.temperature:
        body["structured_outputs"] = {"regex": pattern}

    content: list[dict[str, Any]] = []
    # A video without times would be given invented ones, and needs two frames to be a video.
    if settings.form == "video" and len(times) == len(pictures) > 1:
        url = f"data:video/jpeg;base64,{','.join(map(_encoded, pictures))}"
        content.append({"type": "video_url", "video_url": {"url": url}})
        body["media_io_kwargs"] = {"video": _timing(times)}
    else:
        for picture in pictures:
            if picture.caption:
                content.append({"type": "text", "text": picture.caption})
            is_a_file = settings.form == "paths" and not picture.mark
            url = (
                picture.path.as_uri()
                if is_a_file
                else f"data:image/jpeg;base64,{_encoded(picture)}"
            )
            content.append({"type": "image_url", "image_url": {"url": url}})
    content.append({"type": "text", "text": _MARKER.sub("< ", prompt)})
    return {**body, "messages": [{"role": "user", "content": content}]}


def without_first_frame(body: dict[str, Any]) -> dict[str, Any]:
    (message,) = body["messages"]
    parts = list(message["content"])
    parts.remove(next(part for part in parts if part["type"] != "text"))
    return body | {"messages": [message | {"content": parts}]}


def _encoded(picture: Picture) -> str:
    return base64.b64encode(picture.read()).decode()


def _timing(times: Sequence[float]) -> dict[str, Any]:
    """The server takes a frame's time as index / fps, so milliseconds carry uneven times."""
    indices = [round(time * _INDICES_A_SECOND) for time in times]
    total = max(indices[-1] + 1, len(indices))
    return {
        "fps": _INDICES_A_SECOND,
        "frames_indices": indices,
        "total_num_frames": total,
        "duration": total / _INDICES_A_SECOND,
        # Without this the server keeps only the first 32 frames.
        "num_frames": len(indices),
        "do_sample_frames": False,
    }


def read_response(body: Any) -> Reply:
    try:
        choice = body["choices"][0]
        message, finish = choice["message"], choice.get("finish_reason")
        reasoning = message.get("reasoning") or message.get("reasoning_content")
        if finish in ("abort", "error"):
            raise UnfinishedError(f"The VLM's reply ended in '{finish}'.")
        if message.get("content") is None and finish in ("stop", None):
            raise UnfinishedError("The VLM's reply has no content.")
        reply = Reply.parse(
            message.get("content") or "",
            reasoning=reasoning,
            cut_off=finish not in ("stop", None),
        )
        usage = body.get("usage") or {}
        names = ("prompt_tokens", "completion_tokens")
        return replace(
            reply, **{name: usage[name] for name in names if type(usage.get(name)) is int}
        )
    except (AttributeError, LookupError, TypeError) as error:
        raise CrossgateError("The VLM's response is not a chat completion.") from error


def error_text(error: Any) -> str:
    """The message inside any of the shapes that servers give an error."""
    error = error[0] if isinstance(error, list) and error else error
    while isinstance(error, dict) and (inner := error.get("message") or error.get("error")):
        error = inner
    return " ".join(str(error).split())
