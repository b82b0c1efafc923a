"""What geometry makes of a question, before the gate or any VLM sees it."""

from collections.abc import Sequence
from dataclasses import dataclass

from crossgate.context import Context
from crossgate.skills import (
    Choice,
    Constraint,
    Evidence,
    Refusal,
    choose_option,
    measure,
    parse_question,
)


@dataclass(frozen=True)
class Measured:
    constraint: Constraint | None
    evidence: Evidence | None = None
    skill_answer: str | None = None
    refusal: Refusal | None = None
    """Why there is no evidence."""


def measure_question(text: str, choices: Sequence[Choice], context: Context) -> Measured:
    constraint = None
    try:
        constraint = parse_question(text, choices)
        evidence = measure(context, constraint)
        if not choices:
            return Measured(constraint, evidence, evidence.text)
        choice, evidence = choose_option(evidence, choices)
        return Measured(constraint, evidence, choice.letter)
    except Refusal as refusal:
        return Measured(constraint, refusal=refusal)
