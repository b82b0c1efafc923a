"""Whether evidence is likelier to help than to hurt, and what of it the VLM is shown."""

from crossgate.gating.decision import Decision, decide
from crossgate.gating.filter import describe

__all__ = ["Decision", "decide", "describe"]
