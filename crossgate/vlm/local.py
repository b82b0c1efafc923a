"""A model run in this process through transformers."""

import copy
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from crossgate._devices import device, precision
from crossgate._errors import CrossgateError, first_line
from crossgate._files import user_path
from crossgate._models import find_checkpoint, inference, loading
from crossgate.vlm.interface import Picture, Reply, Schema
from crossgate.vlm.reasoning import MARK
from crossgate.vlm.settings import VlmSettings

_DEFAULT_FRAMES = 8
# The inputs that have one entry for each token. The others describe the pictures.
_BY_TOKEN = ("input_ids", "attention_mask", "token_type_ids", "mm_token_type_ids")


@lru_cache(maxsize=1)
def _load(name: str) -> tuple[Any, Any]:
    with loading(name):
        from transformers import AutoModelForImageTextToText, AutoProcessor

        source = str(user_path(name)) if name.startswith("~") else name
        processor = AutoProcessor.from_pretrained(source, trust_remote_code=False)
        if not getattr(processor, "chat_template", None):
            raise ValueError("it is not a vision-language chat model")
        # Tiles multiply the tokens of every frame, which no video model is trained on.
        if hasattr(processor.image_processor, "do_image_splitting"):
            processor.image_processor.do_image_splitting = False
        model = AutoModelForImageTextToText.from_pretrained(
            source, dtype=precision(), trust_remote_code=False
        )
        return processor, model.to(device()).eval()


class LocalVlm:
    """Keeps the latest video's attention cache, so a further question costs only its own tokens."""

    concurrency, is_offline = 1, False

    def __init__(self, argument: str, settings: VlmSettings, *, reuse: bool = True) -> None:
        name = argument
        self.frames = settings.frames or _DEFAULT_FRAMES
        self._name, self._settings, self._reuse = name, settings, reuse
        self._processor, self._model = _load(name)
        self.identity = settings.identity(str(find_checkpoint(name) or name), self.frames)
        tokens = self._processor.tokenizer.get_added_vocab()
        self._control_token = re.compile("|".join(map(re.escape, tokens)) or "(?!)")
        # Marks of reasoning may be special tokens, and without them it would pass for the answer.
        self._silent = {
            number
            for number, token in self._processor.tokenizer.added_tokens_decoder.items()
            if token.special and not MARK.fullmatch(token.content)
        }
        self._video: tuple[object, Any, Any] = (None, None, None)

    def reply(
        self,
        pictures: Sequence[Picture],
        prompt: str,
        schema: Schema | None = None,
        pattern: str | None = None,
    ) -> Reply:
        try:
            inputs = self.encode(pictures, prompt)
            asked = inputs["input_ids"][0]
            thinking = self._processor.decode(asked[-8:]).rstrip().endswith("<think>")
            with inference(self._name):
                inputs = inputs.to(self._model.device, self._model.dtype)
                ready = self._with_cached_video(pictures, inputs) if self._reuse else inputs
                output = self._model.generate(**ready, **self._sampling(schema, thinking))
        except (IndexError, ValueError) as error:
            raise CrossgateError(f"The model {self._name} failed. ({first_line(error)})") from error
        said = output[0, len(asked) :]
        reply = Reply.parse(
            self._processor.decode([one for one in said.tolist() if one not in self._silent]),
            cut_off=said[-1].item() not in self._ends(),
            thinking=thinking,
        )
        return replace(reply, prompt_tokens=len(asked), completion_tokens=len(said))

    def encode(self, pictures: Sequence[Picture], prompt: str) -> Any:
        content: list[dict[str, Any]] = []
        for picture in pictures:
            if picture.caption:
                content.append({"type": "text", "text": picture.caption})
            content.append({"type": "image", "image": picture.open()})
        # A space inside `<image>` and its like keeps a user's text from becoming a control token.
        text = self._control_token.sub(lambda token: f"{token[0][0]} {token[0][1:]}", prompt)
        content.append({"type": "text", "text": text})
        return self._processor.apply_chat_template(
            [{"role": "user", "content": content}],
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
        )

    def _with_cached_video(self, pictures: Sequence[Picture], inputs: Any) -> Any:
        ids, body = inputs["input_ids"][0], self._model.base_model
        places = (ids == getattr(self._model.config, "image_token_id", -1)).nonzero()
        if not len(places):
            return inputs
        # One token further closes the last picture.
        length = int(places[-1]) + 2
        key = (tuple(pictures), ids[:length].tolist())
        if key != self._video[0]:
            self._video = (None, None, None)
            head = {
                k: value[:, :length] if k in _BY_TOKEN else value for k, value in inputs.items()
            }
            cache = body(**head, use_cache=True).cache
            self._video = (key, cache, getattr(body, "rope_deltas", None))
        # Qwen3-VL keeps the offset of the text's positions in the model, where any call changes it.
        body.rope_deltas = self._video[2]
        text = {name: value for name, value in inputs.items() if name in _BY_TOKEN}
        return {**text, "cache": copy.deepcopy(self._video[1])}

    def _ends(self) -> list[int]:
        ends = self._model.generation_config.eos_token_id
        return ends if isinstance(ends, list) else [ends]

    def _sampling(self, schema: Schema | None, thinking: bool) -> dict[str, Any]:
        decoding = self._settings.decoded_with(structured=bool(schema))
        options: dict[str, Any] = {"do_sample": False, "max_new_tokens": decoding.max_tokens}
        if decoding.temperature:
            options |= {"do_sample": True, "temperature": decoding.temperature}
            options |= {"top_p": decoding.top_p, "top_k": decoding.top_k}
        if schema:
            from crossgate.vlm.grammar import SchemaProcessor

            tokenizer, end = self._processor.tokenizer, self._ends()[0]
            options["logits_processor"] = [
                SchemaProcessor(schema, tokenizer, end, thinking=thinking)
            ]
        return options
