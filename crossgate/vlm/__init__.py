"""Clients for vision-language models."""

from crossgate.vlm.interface import MARK_COLOUR, Picture, Reply, Vlm, VlmClient
from crossgate.vlm.opening import batch_file, open_vlm, split_spec
from crossgate.vlm.settings import VlmSettings

__all__ = [
    "MARK_COLOUR",
    "Picture",
    "Reply",
    "Vlm",
    "VlmClient",
    "VlmSettings",
    "batch_file",
    "open_vlm",
    "split_spec",
]
