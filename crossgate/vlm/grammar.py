"""Holding a local model's reply to a JSON schema."""

from functools import lru_cache
from typing import Any

import llguidance
import llguidance.hf
import numpy as np
import torch


@lru_cache(maxsize=1)
def _vocabulary(tokenizer: Any, size: int, end: int) -> llguidance.LLTokenizer:
    return llguidance.hf.from_tokenizer(tokenizer, n_vocab=max(size, len(tokenizer)), eos_token=end)


class SchemaProcessor:
    """A logits processor. A model that is `thinking` is left free until it closes its thoughts."""

    def __init__(self, schema: dict[str, Any], tokenizer: Any, end: int, *, thinking: bool) -> None:
        self._grammar = llguidance.LLMatcher.grammar_from_json_schema(
            schema, defaults={"whitespace_flexible": False}
        )
        self._tokenizer, self._end = tokenizer, end
        self._waits_for = tokenizer.convert_tokens_to_ids("</think>") if thinking else None
        self._matcher: llguidance.LLMatcher | None = None

    def __call__(self, tokens: Any, scores: Any) -> Any:
        last, size = int(tokens[0, -1]), scores.shape[-1]
        if self._matcher is not None:
            self._matcher.consume_token(last)
        elif self._waits_for in (None, last):
            vocabulary = _vocabulary(self._tokenizer, size, self._end)
            self._matcher = llguidance.LLMatcher(vocabulary, self._grammar, log_level=0)
        else:
            return scores
        bits = np.frombuffer(self._matcher.compute_bitmask(), np.uint8)
        allowed = np.unpackbits(bits, count=size, bitorder="little").astype(bool)
        return scores.masked_fill(~torch.from_numpy(allowed).to(scores.device), -torch.inf)
