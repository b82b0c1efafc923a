"""Clients for vision-language models."""

from crossgate.vlm.interface import Picture, Reply, Vlm, VlmClient
from crossgate.vlm.opening import batch_file, open_vlm, split_spec
from crossgate.vlm.settings import VlmSettings

__all__ = [
    "Picture",
    "Reply",
    "Vlm",
    "VlmClient",
    "VlmSettings",
    "batch_file",
    "open_vlm",
    "split_spec",
]
