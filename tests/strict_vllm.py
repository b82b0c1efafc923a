"""A loopback server that accepts and rejects as vLLM 0.35.0 does, with no model behind it.

The rules follow its chat_completion/protocol.py, sampling_params.py, multimodal/media/video.py,
generate/base/protocol.py and launchers/run_batch.py. It is stricter in one way: vLLM ignores a
field that it does not know, and here that is an error, since the setting would be lost.
"""

import base64
import io
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.request import url2pathname

from llguidance import LLMatcher
from PIL import Image

MODEL = "Qwen/Qwen3-VL-32B-Thinking"
FIELDS = {
    *("model", "messages", "temperature", "top_p", "top_k", "seed"),
    *("max_tokens", "max_completion_tokens", "media_io_kwargs", "mm_processor_kwargs"),
    *("response_format", "structured_outputs"),
}


class Rejected(Exception):
    def __init__(self, message, code=400):
        self.code = code
        self.body = {"error": {"message": message, "type": "Error", "param": None, "code": code}}


def require(condition, message, code=400):
    if not condition:
        raise Rejected(message, code)


def jpeg(data):
    try:
        return Image.open(io.BytesIO(base64.b64decode(data, validate=True)), formats=["JPEG"]).size
    except (OSError, ValueError) as error:
        raise Rejected("cannot decode the image") from error


def video_times(url, options):
    """The times at which the model would be told that the frames were taken."""
    head, _, data = url.partition(",")
    require(head == "data:video/jpeg;base64", "not a sequence of JPEGs")
    limit = options.get("num_frames", 32)
    require(limit != 0, "num_frames cannot be 0")
    sizes = [jpeg(part) for part in data.split(",")[: limit if limit > 0 else None]]
    require(len(set(sizes)) == 1, "the frames differ in size")
    indices = options.get("frames_indices", list(range(len(sizes))))
    require(all(type(index) is int for index in indices), "frames_indices must be integers")
    require(len(indices) == len(sizes), "frames_indices must match the number of frames")
    total = options.get("total_num_frames", len(sizes))
    require(type(total) is int and total >= len(sizes), "total_num_frames is too small")
    require(options.get("duration", 0) >= 0, "duration cannot be negative")
    return [index / options.get("fps", 1) for index in indices]


class StrictVllm(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.models, self.key, self.trusts_options, self.max_model_len = (
            [MODEL],
            None,
            False,
            131072,
        )
        self.say = lambda prompt: {"content": "42"}
        self.write = lambda form, prompt: '{"quantity": "none", "objects": []}'
        self.structured, self.owner, self.max_images, self.media_path = [], "vllm", 999, None
        self.faults, self.seen, self.closing = [], [], threading.Event()
        self.heard, self.sent_headers = [], {"Retry-After": "0.01"}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def load_image(self, url):
        if not url.startswith("file:"):
            return jpeg(url.removeprefix("data:image/jpeg;base64,"))
        require(self.media_path, "Cannot load local files without --allowed-local-media-path.")
        path = Path(url2pathname(url.removeprefix("file://")))
        require(self.media_path in path.parents, "not a subpath of --allowed-local-media-path")
        return jpeg(base64.b64encode(path.read_bytes()))

    def complete(self, body):
        require(set(body) <= FIELDS, f"unknown fields {set(body) - FIELDS}")
        require(body.get("model") in (None, *self.models), "The model does not exist.", 404)
        require(0 <= body.get("temperature", 1) <= 2, "temperature must be in [0, 2]")
        require(0 < body.get("top_p", 1) <= 1, "top_p must be in (0, 1]")
        require(type(body.get("top_k", 0)) is int and body.get("top_k", 0) >= -1, "bad top_k")
        tokens = body.get("max_completion_tokens", body.get("max_tokens", 1))
        require(1 <= tokens <= self.max_model_len, "max_completion_tokens is over max_model_len")
        require(
            self.trusts_options
            or not (body.get("media_io_kwargs") or body.get("mm_processor_kwargs")),
            "Per-request options are disabled. Start the server with --trust-request-mm-kwargs.",
        )
        form = body.get("response_format")
        if form:
            require(form["type"] == "json_schema" and form["json_schema"]["name"], "bad format")
            grammar = LLMatcher.grammar_from_json_schema(form["json_schema"]["schema"])
            require(not LLMatcher.validate_grammar(grammar), "the schema cannot be compiled")
        if held := body.get("structured_outputs"):
            require(self.owner == "vllm", "Unrecognized request argument: structured_outputs")
            grammar = LLMatcher.grammar_from_regex(held["regex"])
            require(not (form or LLMatcher.validate_grammar(grammar)), "bad structured_outputs")
        (message,) = body["messages"]
        seen = {"body": body, "parts": [], "times": None}
        for part in message["content"]:
            kind = part.get("type")
            require(kind in ("text", "image_url", "video_url") and kind in part, "bad content part")
            if kind == "image_url":
                self.load_image(part[kind]["url"])
            if kind == "video_url":
                options = body.get("media_io_kwargs", {}).get("video", {})
                seen["times"] = video_times(part[kind]["url"], options)
            seen["parts"].append(part.get("text", kind))
        require(seen["parts"].count("image_url") <= self.max_images, "too many images")
        if form:
            self.structured.append(seen)
            said = {"content": self.write(form["json_schema"]["name"], seen["parts"][-1])}
        else:
            self.seen.append(seen)
            said = self.say(seen["parts"][-1])
        reply = {"role": "assistant", "reasoning": None, **said}
        finish = reply.pop("finish_reason", "stop")
        usage = {"prompt_tokens": len(seen["parts"]), "completion_tokens": 1}
        choice = {"index": 0, "message": reply, "finish_reason": finish}
        return {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "choices": [choice],
            "usage": usage,
        }

    def run_batch(self, requests, results):
        """As `vllm run-batch` does, but last request first."""
        rows = []
        for request in map(json.loads, reversed(requests.read_text().splitlines())):
            assert set(request) == {"custom_id", "method", "url", "body"}
            assert (request["method"], request["url"]) == ("POST", "/v1/chat/completions")
            try:
                code, body, error = 200, self.complete(request["body"]), None
            except Rejected as rejected:
                code, body, error = rejected.code, None, rejected.body
            response = {"status_code": code, "request_id": "vllm-batch-1", "body": body}
            row = {"id": "vllm-1", "custom_id": request["custom_id"], "response": response}
            rows.append(json.dumps({**row, "error": error}))
        results.write_text("\n".join(rows) + "\n")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        cards = [{"id": name, "owned_by": self.server.owner} for name in self.server.models]
        self.route("/v1/models", lambda: {"object": "list", "data": cards})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        fault = self.server.faults.pop(0) if self.server.faults else None
        if fault == "hang":
            self.server.closing.wait()
        elif fault == "half":
            self.send(200, self.server.complete(body), share=0.5)
        elif fault:
            self.send(fault, Rejected(f"trouble with {self.headers['Authorization']}", fault).body)
        else:
            self.route("/v1/chat/completions", lambda: self.server.complete(body))

    def route(self, path, respond):
        if self.server.key and self.headers["Authorization"] != f"Bearer {self.server.key}":
            self.send(401, {"error": "Unauthorized"})
        elif self.path != path:
            self.send(404, {"detail": "Not Found"})
        else:
            try:
                self.send(200, respond())
            except Rejected as rejected:
                self.send(rejected.code, rejected.body)

    def send(self, code, body, share=1):
        self.server.heard.append(self.headers)
        data = json.dumps(body).encode().replace(b"BAD BYTE", b"\xff")
        self.send_response(code)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        for header in self.server.sent_headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(data[: int(share * len(data))])

    def log_message(self, *arguments):
        pass
