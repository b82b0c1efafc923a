"""A model run in this process through transformers."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from crossgate._errors import CrossgateError, first_line
from crossgate._models import device, loading
from crossgate.vlm.interface import Picture

_MAX_REPLY_TOKENS = 64


@lru_cache(maxsize=1)
def _load(name: str) -> tuple[Any, Any]:
    with loading(name):
        from transformers import AutoModelForImageTextToText, AutoProcessor

        source = str(Path(name).expanduser()) if name.startswith("~") else name
        processor = AutoProcessor.from_pretrained(source, trust_remote_code=False)
        if not getattr(processor, "chat_template", None):
            raise ValueError("it is not a vision-language chat model")
        # Tiles multiply the tokens of every frame, which no video model is trained on.
        if hasattr(processor.image_processor, "do_image_splitting"):
            processor.image_processor.do_image_splitting = False
        model = AutoModelForImageTextToText.from_pretrained(
            source, dtype="auto" if device() == "cuda" else "float32", trust_remote_code=False
        )
        return processor, model.to(device()).eval()


class LocalVlm:
    def __init__(self, name: str) -> None:
        self._name = name
        self._processor, self._model = _load(name)
        tokens = self._processor.tokenizer.get_added_vocab()
        self._control_token = re.compile("|".join(map(re.escape, tokens)) or "(?!)")

    def reply(self, pictures: Sequence[Picture], prompt: str) -> str:
        import torch

        inputs = self.encode(pictures, prompt).to(self._model.device, self._model.dtype)
        try:
            with torch.inference_mode():
                output = self._model.generate(
                    **inputs, do_sample=False, max_new_tokens=_MAX_REPLY_TOKENS
                )
        except RuntimeError as error:
            raise CrossgateError(f"The model {self._name} failed. ({first_line(error)})") from error
        new_tokens = output[0, inputs["input_ids"].shape[1] :]
        return str(self._processor.decode(new_tokens, skip_special_tokens=True)).strip()

    def encode(self, pictures: Sequence[Picture], prompt: str) -> Any:
        content: list[dict[str, Any]] = []
        for picture in pictures:
            if picture.time is not None:
                content.append({"type": "text", "text": f"Frame at {picture.time:.1f} s:"})
            content.append({"type": "image", "image": _open(picture)})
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


def _open(picture: Picture) -> Any:
    from PIL import Image

    try:
        with Image.open(picture.path) as image:
            return image.convert("RGB")
    except OSError as error:
        raise CrossgateError(
            f"The stored frame {picture.path} is missing or damaged. Delete its folder, if it "
            "is there, and build the scene again."
        ) from error
