"""Clients for vision-language models."""

from crossgate._errors import CrossgateError
from crossgate.vlm.interface import Picture, Vlm
from crossgate.vlm.local import LocalVlm

__all__ = ["Picture", "Vlm", "open_vlm"]


def open_vlm(spec: str) -> Vlm | None:
    """The model that a `--vlm` value names, loaded and ready, or None for `none`."""
    kind, _, name = spec.strip().partition(":")
    if kind.lower() == "none" and not name:
        return None
    if kind.lower() == "hf" and name.strip():
        return LocalVlm(name.strip())
    # The value is not repeated, since a server's URL may hold a key.
    raise CrossgateError(
        "--vlm must be none, or hf:MODEL with a transformers model's name or folder, such as "
        "hf:HuggingFaceTB/SmolVLM2-256M-Video-Instruct."
    )
