"""Whether evidence is likelier to help than to hurt, and what of it the VLM is shown."""

from crossgate.gating.decision import Decision, decide
from crossgate.gating.features import Facts, facts_of
from crossgate.gating.filter import describe
from crossgate.gating.gate import Gate, default_gate, read_gate

__all__ = [
    "Decision",
    "Facts",
    "Gate",
    "decide",
    "default_gate",
    "describe",
    "facts_of",
    "read_gate",
]
