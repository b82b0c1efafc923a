"""What a server other than vLLM takes, learnt from its own refusals and not from its name."""

import re
from typing import Any

from crossgate._progress import log
from crossgate.vlm.connection import Connection, ServerError
from crossgate.vlm.interface import Reply

_OPTIONAL = ("temperature", "top_p", "top_k", "seed")
# Ollama ignores the newer name in silence, while a server that lacks the older one says so.
_OLDER_LIMIT, _NEWER_LIMIT = "max_tokens", "max_completion_tokens"
_UNKNOWN = re.compile(rf"{_NEWER_LIMIT}|unsupported|not supported|unknown|unrecogni", re.IGNORECASE)
_REASONING_TOKENS = 16_384


class Dialect:
    """Unless the user set the limit of a reply, a model that reasons may be given a higher one."""

    def __init__(self, connection: Connection, *, may_raise_limit: bool) -> None:
        self._connection, self._may_raise_limit = connection, may_raise_limit
        self._refused: set[str] = set()
        self._least_limit = 0

    def complete(self, body: dict[str, Any]) -> Reply:
        """`body` is as vLLM takes it. Each further request has learnt something, so they end."""
        limit = max(body[_NEWER_LIMIT], self._least_limit)
        sent = body | {_OLDER_LIMIT: limit, _NEWER_LIMIT: limit}
        unused = _OLDER_LIMIT if _OLDER_LIMIT in self._refused else _NEWER_LIMIT
        sent = {name: sent[name] for name in sent if name not in self._refused and name != unused}
        try:
            reply = self._connection.complete(sent)
        except ServerError as error:
            if not self._learn_from(error, sent):
                raise
            return self.complete(body)
        only_reasoned = reply.state == "cut_off" and not reply.text
        if only_reasoned and self._may_raise_limit and limit < _REASONING_TOKENS:
            if not self._least_limit:
                log.warning("The VLM reasons first, so it may use %d tokens.", _REASONING_TOKENS)
            self._least_limit = _REASONING_TOKENS
            return self.complete(body)
        return reply

    def _learn_from(self, error: ServerError, sent: dict[str, Any]) -> bool:
        if error.status not in (400, 422):
            return False
        named = {*re.findall(r"\w+", error.words)} & sent.keys()
        refused = named & {*_OPTIONAL}
        # A complaint about the limit's size names it too.
        if _UNKNOWN.search(error.words):
            refused |= named & {_OLDER_LIMIT}
        for name in sorted(refused - self._refused - {_OLDER_LIMIT}):
            log.warning("The VLM server refuses our %s, so its own default is used.", name)
        self._refused |= refused
        return bool(refused)
