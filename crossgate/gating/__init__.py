"""Whether evidence is likelier to help than to hurt, and what of it the VLM is shown."""

from crossgate.gating.decision import Decision, decide
from crossgate.gating.features import Facts, facts_of
from crossgate.gating.filter import describe
from crossgate.gating.gate import Gate, default_gate, read_gate
from crossgate.gating.plausibility import contradiction_in, warnings_of

__all__ = [
    "Decision",
    "Facts",
    "Gate",
    "contradiction_in",
    "decide",
    "default_gate",
    "describe",
    "facts_of",
    "read_gate",
    "warnings_of",
]
