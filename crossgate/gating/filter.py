"""The only part of a context that reaches a prompt: one quantity, its unit, frame and warnings."""

from crossgate.skills.evidence import Evidence


def describe(evidence: Evidence) -> str:
    warnings = "".join(f" Note: {flag.value}." for flag in evidence.flags)
    return f"Measured in 3D: {evidence.sentence}.{warnings}"
